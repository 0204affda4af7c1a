"""Caches the window's lines and decisions, so that a closing need not read them again."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Generic, TypeVar

import numpy as np

from callprint_detector.controls.fits import Fit
from callprint_detector.records.calls import Ints32
from callprint_detector.records.lines import NEVER, Line
from callprint_detector.scoring.columns import Columns
from callprint_detector.scoring.tables import LineTable, Looks, LookTable

_Table = TypeVar("_Table", bound=Columns)


class Recent(Generic[_Table]):
    """A table of stored rows, from some tick on.

    The rows are read once, and then kept up to date with the detector's own writes.
    """

    def __init__(self, ticks_of: Callable[[_Table], Ints32]) -> None:
        """`ticks_of` gives the column by which rows are asked for."""
        self._ticks_of, self._start = ticks_of, NEVER
        self.table: _Table | None = None

    def on(self, ticks: range, read: Callable[[range], _Table]) -> _Table:
        """The rows of these ticks. Rows of earlier ticks leave the cache.

        `read` fetches rows when the cache does not go back far enough.
        """
        if self.table is None or ticks.start < self._start:
            self.table = read(range(ticks.start, NEVER))
        self._start, days = ticks.start, self._ticks_of(self.table)
        self.table = self.table.take((days >= ticks.start) & (days < NEVER))
        is_wanted = self._ticks_of(self.table) < ticks.stop
        return self.table if is_wanted.all() else self.table.take(is_wanted)


class Window:
    """The caches of all that a closing reads of earlier days' decisions and lines."""

    def __init__(self) -> None:
        self._connected = Recent[LineTable](lambda lines: lines.since)
        self._cut = Recent[LineTable](lambda lines: lines.cut)
        # Numbers with their new lines. They wait, so that the tables are copied once a day.
        self._derived: dict[str, Sequence[Line]] = {}
        self.looks = Recent[LookTable](lambda looks: looks.since)
        self._fits: dict[tuple[int, int], Fit] = {}
        self._fits_from = NEVER

    @property
    def connected(self) -> Recent[LineTable]:
        """The lines, by their tick of connection."""
        self._catch_up()
        return self._connected

    @property
    def cut(self) -> Recent[LineTable]:
        """The lines, by their tick of cut."""
        self._catch_up()
        return self._cut

    def fits(self, ticks: range, read: Callable[[range], Iterable[Fit]]) -> list[Fit]:
        """The fits of these connection ticks. `read` is as in `Recent.on`."""
        is_cached = ticks.start >= self._fits_from
        fits = self._fits.values() if is_cached else read(range(ticks.start, NEVER))
        self._fits = {(fit.since, fit.look): fit for fit in fits if fit.since >= ticks.start}
        self._fits_from = ticks.start
        return [fit for fit in self._fits.values() if fit.since < ticks.stop]

    def note_lines(self, lines: Mapping[str, Sequence[Line]]) -> None:
        """Note that these are now all the lines of these numbers."""
        if self._connected.table is not None or self._cut.table is not None:
            self._derived.update(lines)

    def note_closing(self, looks: Looks, fits: Sequence[Fit]) -> None:
        """Note that these looks and fits were stored."""
        if self.looks.table is not None:
            self.looks.table = self.looks.table.with_later(looks.table)
        self._fits.update(((fit.since, fit.look), fit) for fit in fits)

    def _catch_up(self) -> None:
        derived, self._derived = self._derived, {}
        if not derived:
            return
        fresh = LineTable.of([line for lines in derived.values() for line in lines])
        for recent in (self._connected, self._cut):
            if (table := recent.table) is not None:
                is_stale = np.fromiter(map(derived.__contains__, table.number.tolist()), bool)
                recent.table = LineTable.join([table.take(~is_stale), fresh])
