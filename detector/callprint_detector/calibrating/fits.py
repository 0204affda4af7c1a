"""What a cohort's controls showed. The store keeps these."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from callprint_detector.records.calls import Floats, Ints

# A match is strong if at most this share of controls has one as good.
STRONG = 0.05
HALF = 0.5


@dataclass(frozen=True)
class Fit:
    """The controls of one connection tick and look, and what they say about the detector."""

    since: int
    # The look's days.
    look: int
    controls: int
    # Controls by statistic, in equal bins over [0, 2].
    histogram: tuple[int, ...]
    # The tails of established lines scored with their own past visible: 1 where that was missed.
    returner_tails: tuple[float, ...]
    # Held-out controls with a small p-value, and the most that a calibrated null expects.
    held_out_passed: int
    held_out_expected: float
    # The `line_id` of the strong controls' best matches, strongest first.
    strong: tuple[int, ...]
    # The lines that could be candidates.
    eligible: int
    # Of the known returners that could be tested, the share whose best match was their own past.
    found: float
    # The share of controls whose tail is at most `HALF`. It is less where many have no match.
    better_half: float
    # There were no more lines to take as controls.
    exhausted: bool = False
    # The most contacts in each size group but the last, and `histogram` on each group's scale.
    sizes: tuple[int, ...] = ()
    histograms: tuple[tuple[int, ...], ...] = ()

    @cached_property
    def strong_ids(self) -> Ints:
        """`strong`, as an array."""
        return np.array(self.strong, np.int64)

    @cached_property
    def tails(self) -> Floats:
        """`returner_tails`, as an array."""
        return np.array(self.returner_tails)

    def histogram_for(self, contacts: int) -> tuple[int, ...]:
        """The controls, as a line with so many contacts is compared with them."""
        return self.histograms[bisect_left(self.sizes, contacts)] if self.sizes else self.histogram
