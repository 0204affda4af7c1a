"""What returners are like at this operator: what they keep, when they come, and what they show.

It is learnt without labels. Each watched match counts as its chance of being a returner. A line is
always judged by the lesson from before its connection, so it never teaches the model that tests it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from callprint_detector.controls.returners import KEEPS
from callprint_detector.evidence.clues import Count, count_clues, pattern_of
from callprint_detector.evidence.pairs import Pair
from callprint_detector.records.calls import Floats
from callprint_detector.records.lines import owner_id

# Gaps this many days apart count as alike: the SD of a Gaussian kernel. Wider ones gained nothing.
_WIDTH = 4.0
# Until returners show otherwise, they are taken to be half as likely for each month of gap.
_HALF_LIFE = 30.0
# This share of returners is taken to come at any time, so that no gap ever rules one out.
_EVEN = 0.1
# Enough rounds of expectation–maximisation for a fit that begins at yesterday's answer.
ROUNDS = 20


@dataclass(frozen=True)
class Lesson:
    """Counts of the returners seen so far. Until there are some, first guesses are used."""

    # By the share of their circle that they keep, as in `KEEPS`.
    keeps: tuple[float, ...] = (0.0,) * len(KEEPS)
    # By gap, and how many there would be if they came at the gaps of honest matches.
    gaps: tuple[float, ...] = ()
    even_gaps: tuple[float, ...] = ()
    clues: Mapping[str, Count] = field(default_factory=dict)

    @classmethod
    def learn(
        cls,
        pairs: Sequence[Pair],
        chances: Floats,
        found: Floats,
        honest_gaps: Floats,
        first_gap: int,
        earlier: "Lesson",
    ) -> Self:
        """Count the window's pairs by their chances, and add half of the `earlier` lesson.

        `found` is the share of each kind of returner whom the window's looks would find.
        """
        # The lines of one account come back together, and tell no more than one line does.
        owners = [owner_id(pair.old.key, pair.old.account) for pair in pairs]
        _, account = np.unique(owners, return_inverse=True)
        weights = chances / np.maximum(1, np.bincount(account, chances))[account]

        at = np.array([pair.gap - first_gap for pair in pairs], np.int64)
        gaps = np.bincount(at, weights, len(honest_gaps)) + _half(earlier.gaps)
        even_gaps = weights.sum() * honest_gaps + _half(earlier.even_gaps)

        patterns = (pattern_of(pair.suspect) for pair in pairs)
        clues = count_clues(zip(patterns, weights.tolist(), strict=True))
        for clue, before in earlier.clues.items():
            now = clues.get(clue, Count())
            clues[clue] = Count(now.shown + before.shown / 2, now.checked + before.checked / 2)

        keeps = _keeps(pairs, weights, found, _half(earlier.keeps))
        return cls(tuple(keeps.tolist()), tuple(gaps.tolist()), tuple(even_gaps.tolist()), clues)

    @cached_property
    def mix(self) -> tuple[float, ...]:
        """The share of returners of each kind."""
        return tuple(_mix(np.array(self.keeps)).tolist())

    def gap_curve(self, first_gap: int, honest: Floats) -> Floats:
        """How much likelier a returner is at each gap. It averages 1 over the `honest` gaps."""
        curve = _gap_shape(self.gaps, self.even_gaps, first_gap, len(honest))
        return np.asarray(_EVEN + (1 - _EVEN) * curve / (curve @ honest))


@lru_cache(maxsize=256)
def _gap_shape(
    seen: tuple[float, ...], even: tuple[float, ...], first_gap: int, count: int
) -> Floats:
    """A lesson's `gaps` over its `even_gaps`, smoothed. Each lesson serves for a whole window."""
    days = np.arange(count)
    guess = 2 ** (-np.abs(first_gap + days) / _HALF_LIFE)
    near_seen, near_even = np.array([seen, even]) @ _kernel(count) if seen else (0.0, 0.0)
    # The guess weighs as much as one returner near each gap, or several in all.
    return np.asarray((near_seen + guess / guess.mean()) / (near_even + 1))


@lru_cache(maxsize=1)
def _kernel(count: int) -> Floats:
    days = np.arange(count)
    return np.asarray(np.exp(-((np.subtract.outer(days, days) / _WIDTH) ** 2) / 2))


def _half(counts: Sequence[float]) -> Floats | float:
    return np.array(counts) / 2 if counts else 0.0


def _mix(counts: Floats) -> Floats:
    """The share of each kind of returner, from their counts and a first guess.

    The guess is that the more of the circle a kind keeps, the more common it is.
    """
    with_guess = counts + 2 * np.array(KEEPS)
    return np.asarray(with_guess / with_guess.sum())


def _keeps(
    pairs: Sequence[Pair], weights: Floats, found: Floats, earlier: Floats | float
) -> Floats:
    """How many returners there are of each kind, those that went unfound included."""
    lifts = np.array([pair.lifts for pair in pairs]).reshape(-1, len(KEEPS))
    counts = np.zeros(len(KEEPS))
    for _ in range(ROUNDS):
        mix = _mix(counts + earlier)
        belonging = lifts * mix / (lifts @ mix)[:, None]
        unfound = weights.sum() * mix * (1 - found) / (mix @ found)
        counts = weights @ belonging + unfound
    return counts + earlier
