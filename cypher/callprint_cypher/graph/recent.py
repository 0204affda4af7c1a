"""Caches the window's lines and decisions, so that a closing need not read them again."""

from collections.abc import Callable, Hashable, Iterable
from operator import attrgetter
from typing import Generic, TypeVar

from callprint_detector.controls.fits import Fit
from callprint_detector.records.lines import NEVER, Line
from callprint_detector.scoring.looks import Look

T = TypeVar("T")


class Recent(Generic[T]):
    """A cache of one kind of stored row, from some tick on.

    The rows are read once, and then kept up to date with the detector's own writes.
    """

    def __init__(self, tick: str, *key: str) -> None:
        """`tick` and `key` name the attributes of a row that give its tick and identify it.

        A later row replaces one with the same key.
        """
        self._tick: Callable[[T], int] = attrgetter(tick)
        self._key: Callable[[T], Hashable] = attrgetter(*key)
        self._rows: list[T] = []
        self._start = NEVER

    def on(self, ticks: range, read: Callable[[range], Iterable[T]]) -> list[T]:
        """The rows of these ticks.

        Rows of earlier ticks leave the cache. `read` fetches rows when the cache does not go back
        far enough.
        """
        rows = read(range(ticks.start, NEVER)) if ticks.start < self._start else self._rows
        self._start = ticks.start
        self._rows = [row for row in rows if ticks.start <= self._tick(row) < NEVER]
        return [row for row in self._rows if self._tick(row) < ticks.stop]

    def replace(self, rows: Iterable[T], keys: Iterable[Hashable] = ()) -> None:
        """Note that these rows were written, and that those with further `keys` were deleted."""
        if self._start < NEVER:
            rows = list(rows)
            gone = {*keys, *map(self._key, rows)}
            self._rows = [row for row in self._rows if self._key(row) not in gone] + rows


class Window:
    """The caches of all that a closing reads of earlier days' decisions and lines."""

    def __init__(self) -> None:
        self.connected, self.cut = Recent[Line]("since", "number"), Recent[Line]("cut", "number")
        self.looks = Recent[Look]("line.since", "line")
        self.fits = Recent[Fit]("since", "since", "look")
