"""What a cohort's controls showed. The store keeps these."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from callprint_detector.controls.ranks import Curves, bin_widths
from callprint_detector.records.calls import Floats, Ints

HALF = 0.5
# The strong controls that a fit remembers: the top 1% of `max_controls`' default.
MOST_STRONG = 2500


@dataclass(frozen=True)
class Fit:
    """The controls of one connection tick and look, and what they say about the detector."""

    since: int
    # The look's days.
    look: int
    controls: int
    # Controls by statistic, in equal bins over [0, 2].
    histogram: tuple[int, ...]
    # How returners rank among them.
    curves: Curves
    # Held-out controls with a small p-value, and the most that a calibrated null expects.
    held_out_passed: int
    held_out_expected: float
    # The `line_id` of the strong controls' best matches, strongest first.
    strong: tuple[int, ...]
    # The lines that could be candidates.
    eligible: int
    # The share of controls whose tail is at most `HALF`. It is less where many have no match.
    better_half: float
    # There were no more lines to take as controls.
    exhausted: bool = False
    # The most contacts in each size group but the last, and `histogram` on each group's scale.
    sizes: tuple[int, ...] = ()
    histograms: tuple[tuple[int, ...], ...] = ()
    # As `returners.shares_by_size` gives them.
    by_size: Mapping[str, tuple[float, ...]] = field(default_factory=dict)

    @cached_property
    def strong_ids(self) -> Ints:
        """`strong`, as an array."""
        return np.array(self.strong, np.int64)

    @cached_property
    def lifts(self) -> Floats:
        """`curves`, as an array."""
        return np.array(self.curves)

    @cached_property
    def widths(self) -> Floats:
        """The share of honest lines in each bin of rank."""
        return bin_widths(self.controls)

    @cached_property
    def found(self) -> Floats:
        """For each kind of returner, the share whose best match is their own old line."""
        return np.asarray(self.lifts @ self.widths)

    @property
    def is_full(self) -> bool:
        """Whether `strong` was cut short, as there were more strong controls than it keeps."""
        return len(self.strong) == MOST_STRONG

    def histogram_for(self, contacts: int) -> tuple[int, ...]:
        """The controls' histogram, on the scale of a line with so many contacts."""
        return self.histograms[bisect_left(self.sizes, contacts)] if self.sizes else self.histogram
