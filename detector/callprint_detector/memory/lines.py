"""`callprint_detector.graph.Lines` in memory. Its methods are documented there."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from operator import attrgetter

import numpy as np

from callprint_detector.memory.codes import encode
from callprint_detector.memory.events import MemoryEvents
from callprint_detector.memory.growing import Sorted, appended
from callprint_detector.records.calls import Bools, Ints, Ints32
from callprint_detector.records.lines import (
    NEVER,
    Line,
    LineEvent,
    LineKey,
    derive_from,
    rank,
)
from callprint_detector.scoring.columns import objects
from callprint_detector.scoring.graph import Spelt, Trait, customers_of
from callprint_detector.scoring.likeness import spelling
from callprint_detector.scoring.matches import Probes, Span
from callprint_detector.scoring.tables import LineTable
from callprint_detector.ticks import TICK


class MemoryLines:
    """Lines in columns. A number with a new event gets new rows, and its old ones are retired."""

    def __init__(self, events: Iterable[LineEvent] = ()) -> None:
        self._events = MemoryEvents()
        self._pending: dict[int, list[str]] = defaultdict(list)
        # Each number's latest row. Its earlier lines are the rows just before.
        self._latest: dict[str, int] = {}
        # The earliest row of each number that has several.
        self._earliest: dict[str, int] = {}
        # Rows by the hash of a trait's spelling, and by their numbers' `rank`.
        self._by_trait: dict[Trait, Sorted] = defaultdict(Sorted)
        self._by_rank = Sorted()
        # The last tick that was derived, and the numbers whose events it took.
        self.touched: set[str] = set()
        self.tick: int | None = None
        # One row a line, in every one of these.
        self.table = LineTable.of([])
        self._lines = self.key = self._numbers = self._accounts = objects(())
        self.code, self.present = np.zeros(0, np.int64), np.zeros(0, bool)
        self.add(events)

    def add(self, events: Iterable[LineEvent]) -> None:
        """Add events, as a set union. Lines change only when they are next derived."""
        for event in events:
            self._events.add(event)
            self._pending[event.time // TICK].append(event.number)

    def derive(self, tick: int) -> None:
        if tick != self.tick:
            self.touched, self.tick = set(), tick
        due = {n for t in list(self._pending) if t <= tick for n in self._pending.pop(t)}
        if not due:
            return
        derived = derive_from(self._events, due, (tick + 1) * TICK).lines
        self.touched |= derived.keys()
        self.present[self._rows(derived)] = False
        lines: list[Line] = []
        for number in sorted(derived):
            self._latest.pop(number, None)
            self._earliest.pop(number, None)
            if len(derived[number]) > 1:
                self._earliest[number] = len(self._lines) + len(lines)
            if derived[number]:
                lines += derived[number]
                self._latest[number] = len(self._lines) + len(lines) - 1
        self._append(lines)

    def of(self, numbers: Collection[str]) -> Mapping[LineKey, Line]:
        rows = self._rows(numbers)
        return dict(zip(self.key[rows].tolist(), self._lines[rows].tolist(), strict=True))

    def customers(self, numbers: Collection[str]) -> Iterable[tuple[str, int, str, str]]:
        return customers_of(self._lines[self._rows(numbers)].tolist())

    def events(self, numbers: Collection[str]) -> list[LineEvent]:
        return self._events.events_before(numbers, (NEVER + 1) * TICK)

    def every_event(self) -> list[LineEvent]:
        """Every stored event, in the order in which it was added."""
        return list(self._events.every)

    def numbers_with(self, keys: Sequence[int], stop: int, most: int) -> Mapping[int, list[str]]:
        return self._events.numbers_with(keys, stop * TICK, most)

    def unsettled(self, ticks: range) -> Mapping[tuple[str, ...], int]:
        table = self.table
        return Counter(table.reasons[self._on(table.cut, ticks) & ~table.settled].tolist())

    def connected(self, ticks: range) -> LineTable:
        return self.table.take(self._on(self.table.since, ticks))

    def established(self, before: int, after: str | None, count: int) -> Probes:
        first = np.searchsorted(self._by_rank.keys, rank(after) if after else -1, "right")
        table, left, rows = self.table, self._by_rank.rows[first:], np.zeros(0, np.int64)
        while len(left) and len(rows) < count:
            some, left = left[: 2 * count], left[2 * count :]
            wanted = self.present[some] & (table.cut[some] == NEVER) & (table.since[some] < before)
            rows = np.append(rows, some[wanted])[:count]
        return Probes(
            number=self._numbers[rows],
            segment=table.segment[rows],
            account=self._accounts[rows],
            since=table.since[rows].astype(np.int64),
            until=table.until[rows].astype(np.int64),
            id=table.id[rows],
            owner=table.owner[rows],
        )

    def cut_on(self, ticks: range) -> LineTable:
        return self.table.take(self._on(self.table.cut, ticks))

    def eligible(self, span: Span) -> int:
        return int(np.count_nonzero(self.candidates(span)))

    def spelt(self, asked: Sequence[Spelt], most: int) -> Mapping[int, list[LineKey]]:
        found: dict[int, list[LineKey]] = {}
        present, cuts = self.present.data, self.table.cut.data
        for trait in {one.trait for one in asked}:
            places = [place for place, one in enumerate(asked) if one.trait == trait]
            hashes = [hash(asked[place].spelling) for place in places]
            for place, rows in zip(places, self._spellings(trait).find(hashes), strict=True):
                cut_from = asked[place].cut_from
                wanted = (self.key[row] for row in rows if present[row] and cuts[row] >= cut_from)
                if keys := list(islice(wanted, most)):
                    found[place] = keys
        return found

    def candidates(self, span: Span) -> Bools:
        """Marks the rows of the lines that may be candidates for this span."""
        recent = self.table.cut >= span.since - span.method.lookback
        marked: Bools = self.present & (self.table.since < span.since) & recent
        return marked

    def _spellings(self, trait: Trait) -> Sorted:
        """Rows by the hash of a trait's spelling. Spelling is slow, so it waits for this need."""
        index = self._by_trait[trait]
        if len(more := self._lines[len(index) :]):
            values = map(attrgetter(trait), more)
            index.add(np.fromiter((hash(v and spelling(trait, v)) for v in values), np.int64))
        return index

    def _rows(self, numbers: Collection[str]) -> Ints:
        """The rows of these numbers' lines. Each number's come oldest first."""
        rows = [
            row
            for number in self._earliest.keys() & numbers
            for row in range(self._earliest[number], self._latest[number])
        ]
        rows += [row for row in map(self._latest.get, numbers) if row is not None]
        return np.array(rows, np.int64)

    def _on(self, days: Ints32, ticks: range) -> Bools:
        """Marks the rows in use whose day is among these ticks."""
        return np.asarray(self.present & (days >= ticks.start) & (days < ticks.stop))

    def _append(self, lines: list[Line]) -> None:
        numbers, more = [line.number for line in lines], vars(LineTable.of(lines))
        self.table = LineTable(
            **{name: appended(column, more[name]) for name, column in vars(self.table).items()}
        )
        self._lines = appended(self._lines, objects(lines))
        self.key = appended(self.key, objects(line.key for line in lines))
        self._numbers = appended(self._numbers, objects(numbers))
        self._accounts = appended(self._accounts, objects(line.account for line in lines))
        self.code = appended(self.code, encode(numbers))
        self.present = appended(self.present, np.ones(len(lines), bool))
        self._by_rank.add(np.fromiter(map(rank, numbers), np.int64))
