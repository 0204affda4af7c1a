"""What returners are like at this operator: what they keep, when they come, and what they show.

It is learnt without labels. Each watched match counts as its chance of being a returner. A line is
always judged by the lesson from before its connection, so it never teaches the model that tests it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from callprint_detector.controls.returners import KEEPS
from callprint_detector.evidence.clues import Count, count_clues, pattern_of
from callprint_detector.evidence.pairs import Pair
from callprint_detector.records.calls import Floats, Ints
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
    """Counts of returners. With none, the guesses hold."""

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
        """From the window's pairs, and half of what the lines before the window taught.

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

    def gap_curve(self, gaps: Ints, honest: Floats) -> Floats:
        """How much likelier a returner is at each gap. It averages 1 over the `honest` gaps."""
        guess = 2 ** (-np.abs(gaps) / _HALF_LIFE)
        seen, expected = self._smoothed
        # The guess weighs as much as one returner near each gap, or several in all.
        curve = (seen + guess / guess.mean()) / (expected + 1)
        return np.asarray(_EVEN + (1 - _EVEN) * curve / (curve @ honest))

    @cached_property
    def _smoothed(self) -> Floats:
        if not self.gaps:
            return np.zeros((2, 1))
        days = np.arange(len(self.gaps))
        kernel = np.exp(-((np.subtract.outer(days, days) / _WIDTH) ** 2) / 2)
        return np.asarray(np.array([self.gaps, self.even_gaps]) @ kernel)


def _half(counts: Sequence[float]) -> Floats | float:
    return np.array(counts) / 2 if counts else 0.0


def _mix(counts: Floats) -> Floats:
    """The guess is that the more of the circle a kind keeps, the more common it is."""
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
