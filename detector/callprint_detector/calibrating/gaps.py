"""How long after a cut returners come, against the gaps that an honest match would have.

Returners come within weeks, and somebody's twin at any time.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from callprint_detector.calibrating.family import Family
from callprint_detector.calibrating.pairs import Pair
from callprint_detector.calibrating.returners import StandIn
from callprint_detector.calibrating.watched import ControlHits
from callprint_detector.records.calls import Floats, Ints

# Gaps this many days apart count as alike: the SD of a Gaussian kernel.
_WIDTH = 4.0
# Until returners show otherwise, they are taken to be half as likely for each month of gap.
_PRIOR_HALF_LIFE, _PRIOR_RETURNERS = 30.0, 1.0
# The share of the weight that is spread evenly, for returners who come when no other does.
_EVEN = 0.1
# Controls' gaps count once there are more of them than this.
_PRIOR_CONTROLS = 20


@dataclass(frozen=True)
class Gaps:
    """Each array is by gap, from `first` on."""

    first: int = 0
    # Returners at about this gap, and how many there would be if their gaps were honest lines'.
    seen: tuple[float, ...] = ()
    expected: tuple[float, ...] = ()
    # How much further than the watched lines' own gaps the controls' lean to the returners'.
    lean: float = 1.0
    # The households' lines that are watched for the window's last tick.
    watched: tuple[int, ...] = ()

    @classmethod
    def learn(
        cls, family: Family, stand_ins: Sequence[StandIn], hits: Mapping[int, ControlHits]
    ) -> Self:
        """Honest gaps are those to the lines that are really watched, however the cuts fell."""
        method, cuts = family.method, family.cuts
        gaps = np.arange(1 - method.grace, method.lookback + 1)
        tested = Counter[int]()
        for (since, _), lines in family.tested.items():
            tested[since] += lines
        honest = sum((n * cuts.counts(s)[0] for s, n in tested.items()), np.zeros(len(gaps)))
        prior = 2 ** (-np.abs(gaps) / _PRIOR_HALF_LIFE)
        seen = _seen(stand_ins, gaps) + _PRIOR_RETURNERS * prior / prior.mean()
        returners = sum(one.share for one in stand_ins)
        expected = returners * honest @ _alike(gaps, gaps) / max(1.0, honest.sum())
        expected = expected + _PRIOR_RETURNERS
        ratio = seen / expected

        # Circles drift, so honest matches may lean to recent cuts too. The controls show how far.
        found = sum((one.found.sum(axis=0) for one in hits.values()), np.zeros(len(gaps)))
        even = sum((one.expected.sum(axis=0) for one in hits.values()), np.zeros(len(gaps)))
        usual = _mean(ratio, even)
        lean = (found @ ratio / usual + _PRIOR_CONTROLS) / (found.sum() + _PRIOR_CONTROLS)
        watched = cuts.counts(family.tick)[0]
        arrays = tuple(seen.tolist()), tuple(expected.tolist())
        return cls(int(gaps[0]), *arrays, max(1.0, float(lean)), tuple(watched.tolist()))

    def factor(self, pair: Pair, own: Sequence[StandIn] = ()) -> float:
        """It averages 1 over an honest line's watched matches. `own` are left out of the lesson."""
        ratio = self._ratio
        if own:
            gaps = np.arange(self.first, self.first + len(ratio))
            ratio = np.maximum(0, ratio - _seen(own, gaps) / self.expected)
        mean = _mean(ratio, np.array(self.watched) if pair.watched is None else pair.watched)
        at = min(max(pair.gap - self.first, 0), len(ratio) - 1)
        return _EVEN + (1 - _EVEN) * float(ratio[at]) / (mean * self.lean)

    @cached_property
    def _ratio(self) -> Floats:
        return np.asarray(np.divide(self.seen, self.expected))


def _seen(stand_ins: Sequence[StandIn], gaps: Ints) -> Floats:
    theirs = np.array([one.pair.gap for one in stand_ins], np.int64)
    return np.asarray(np.dot([one.share for one in stand_ins], _alike(theirs, gaps)))


def _alike(gaps: Ints, others: Ints) -> Floats:
    apart = np.abs(np.subtract.outer(gaps, others))
    return np.exp(-((np.arange(apart.max(initial=0) + 1) / _WIDTH) ** 2) / 2)[apart]


def _mean(values: Floats, weights: Floats | Ints) -> float:
    return float(values @ weights / total if (total := weights.sum()) else values.mean())
