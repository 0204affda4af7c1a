"""`detector.graph.Lines` in memory. Its methods are documented there."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

import numpy as np

from detector.cases.alerts import Trait
from detector.cases.likeness import spelling, trait_key
from detector.graph import Census
from detector.memory.codes import encode
from detector.records.calls import Bools, Ints
from detector.records.lines import (
    NEVER,
    Line,
    LineEvent,
    LineKey,
    derive_lines,
    line_id,
    owner_id,
    rank,
)
from detector.scoring.matches import Objects, Span, objects
from detector.ticks import TICK


class MemoryLines:
    """Lines in columns. A number with a new event gets new rows, and its old ones are retired."""

    def __init__(self, events: Iterable[LineEvent] = ()) -> None:
        self._events: dict[str, tuple[LineEvent, ...]] = {}
        self._pending: dict[int, list[str]] = defaultdict(list)
        # Each number's latest row. Its earlier tenures are the rows just before.
        self._latest: dict[str, int] = {}
        self._trait_keys: dict[Trait, Ints] = {}
        self._by_rank = np.zeros(0, np.int64)
        # The numbers whose events the last tick took.
        self.touched: set[str] = set()
        self._tick: int | None = None
        self._lines: Objects = objects(())
        self.key: Objects = objects(())
        self.present = np.zeros(0, bool)
        self._set_columns(np.zeros((6, 0), np.int64))
        self.add(events)

    def add(self, events: Iterable[LineEvent]) -> None:
        """A set union. Lines change only when they are next derived."""
        for event in events:
            self._events[event.number] = (*self._events.get(event.number, ()), event)
            self._pending[event.time // TICK].append(event.number)

    def derive(self, tick: int) -> None:
        if tick != self._tick:
            self.touched, self._tick = set(), tick
        due = {n for t in list(self._pending) if t <= tick for n in self._pending.pop(t)}
        if not due:
            return
        self.touched |= due
        self.present[[row for number in due for row in self._rows(number)]] = False
        lines: list[Line] = []
        for number in sorted(due):
            self._latest.pop(number, None)
            for line in derive_lines(e for e in self._events[number] if e.time // TICK <= tick):
                self._latest[number] = len(self._lines) + len(lines)
                lines.append(line)
        self._append(lines)

    def of(self, numbers: Collection[str]) -> Mapping[LineKey, Line]:
        return {self.key[row]: self._lines[row] for number in numbers for row in self._rows(number)}

    __call__ = of

    def connected(self, ticks: range) -> list[Line]:
        inside = self.present & (self.since >= ticks.start) & (self.since < ticks.stop)
        return list(self._lines[inside])

    def established(self, before: int, after: Line | None, count: int) -> list[Line]:
        if len(self._by_rank) < len(self._rank):
            # Nearly sorted already, which a stable sort makes use of.
            rows = np.append(self._by_rank, np.arange(len(self._by_rank), len(self._rank)))
            self._by_rank = rows[np.argsort(self._rank[rows], kind="stable")]
        wanted = self.present & (self.cut == NEVER) & (self.since < before)
        wanted &= self._rank > (rank(after.number) if after else -1)
        return list(self._lines[self._by_rank[wanted[self._by_rank]][:count]])

    def census(self, span: Span) -> Census:
        eligible = self.eligible(span)
        cut = self._lines[eligible & (self.cut < span.since + span.method.grace)]
        return Census(int(eligible.sum()), Counter(line.reasons for line in cut))

    def holders(self, trait: Trait, spelling: str, most: int) -> int:
        same = self._keys_of(trait) == trait_key(trait, spelling)
        return min(most, int(np.count_nonzero(same & self.present)))

    def eligible(self, span: Span) -> Bools:
        """Marks the rows that may be candidates for a span."""
        recent = self.cut >= span.since - span.method.lookback
        return self.present & (self.since < span.since) & recent

    def _rows(self, number: str) -> range:
        last = self._latest.get(number, -1)
        first = last + 1
        while first and self.present[first - 1] and self.key[first - 1].number == number:
            first -= 1
        return range(first, last + 1)

    def _append(self, lines: list[Line]) -> None:
        keys = objects(line.key for line in lines)
        rows = (
            (key.since, line.cut, line_id(key), owner_id(key, line.account), rank(key.number))
            for key, line in zip(keys, lines, strict=True)
        )
        table = np.fromiter(rows, np.dtype((np.int64, 5)), len(lines)).T
        more = np.vstack([encode([line.number for line in lines]), table])
        self._set_columns(np.hstack([self._table, more]))
        self._lines = np.concatenate([self._lines, objects(lines)])
        self.key = np.concatenate([self.key, keys])
        self.present = np.append(self.present, np.ones(len(lines), bool))

    def _set_columns(self, table: Ints) -> None:
        self._table = np.ascontiguousarray(table)
        self.code, self.since, self.cut, self.id, self.owner, self._rank = self._table

    def _keys_of(self, trait: Trait) -> Ints:
        """Spelling every name is slow, and is left until a match needs it."""
        known = self._trait_keys.get(trait, np.zeros(0, np.int64))
        if len(known) < len(self._lines):
            values = (getattr(line, trait) for line in self._lines[len(known) :])
            keys = (trait_key(trait, spelling(trait, value)) if value else -1 for value in values)
            known = self._trait_keys[trait] = np.append(known, np.fromiter(keys, np.int64))
        return known
