"""The sizes of candidates' past circles, to which the textbook nulls are fitted."""

import numpy as np

from callprint_detector.memory.circles import CircleReader
from callprint_detector.records.calls import Bools, Ints32


class PastCircles:
    """Counts of the circles that lines had before one day.

    Each look at that day's new lines asks for them again. A line's row never changes, so only the
    rows that have come or gone since are counted.
    """

    def __init__(self, reader: CircleReader, is_hub: Bools) -> None:
        self._reader, self.is_hub = reader, is_hub
        self._counted = np.zeros(0, bool)
        # The size of each counted row's circle, and how many of the circles each node is in.
        self.sizes = np.zeros(0, np.int32)
        self.memberships = np.zeros(len(is_hub), np.int32)

    @property
    def nbytes(self) -> int:
        """The memory that it takes."""
        return sum(one.nbytes for one in (self.is_hub, self._counted, self.sizes, self.memberships))

    def count(self, wanted: Bools, nodes: Ints32, lo: Ints32, hi: Ints32) -> None:
        """Count just the `wanted` rows. Each row's circle is its node's, on its ticks [lo, hi)."""
        more = 0, len(wanted) - len(self._counted)
        counted, self.sizes = np.pad(self._counted, more), np.pad(self.sizes, more)
        for sign, rows in (-1, counted & ~wanted), (1, wanted & ~counted):
            sizes, memberships = self._reader.count(nodes[rows], lo[rows], hi[rows], self.is_hub)
            self.sizes[rows] = sizes
            self.memberships += sign * memberships
        self._counted = wanted
