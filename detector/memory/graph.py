"""`detector.graph.Graph` in one process."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from detector.deciding.window import Flat
from detector.memory.codes import MISSING, encode
from detector.memory.decisions import MemoryDecisions
from detector.memory.lines import MemoryLines
from detector.memory.pairs import PairTicks
from detector.memory.shard import MemoryShard
from detector.records import volumes
from detector.records.calls import Calls
from detector.records.contacts import in_history
from detector.records.lines import LineEvent
from detector.scoring.shards import Shard, ShardedContacts

T = TypeVar("T")


class LocalShards(list[MemoryShard]):
    """`Shards` that are all in this process."""

    def ask(self, questions: Sequence[tuple[int, Callable[[Shard], T]]]) -> list[T]:
        return [question(self[at]) for at, question in questions]


class MemoryGraph(Flat):
    """A graph whose calls begin on the tick `start`."""

    def __init__(self, start: int = 0) -> None:
        self.start = start
        self.lines = MemoryLines()
        self.decisions = MemoryDecisions(self.lines, start - 1)
        self._pairs = PairTicks()
        self.contacts = ShardedContacts(LocalShards([MemoryShard(self._pairs, self.lines)]))

    def add(self, calls: Calls | None = None, events: Iterable[LineEvent] = ()) -> None:
        """A set union: doing it twice changes nothing. Calls before the start are left out."""
        if calls is not None:
            calls = in_history(calls, self.start)
            self._pairs.add(calls.numbers, calls.caller, calls.callee, calls.tick)
            volumes.unite(self.decisions.sketches, volumes.sketch(calls))
        self.lines.add(events)

    def begin(self, start: int, first_tick: int) -> None:
        """Fix the start once the calls are in, as it is not known before they are all read."""
        self.prune(start)
        self.start, self.decisions.closed = start, first_tick - 1

    def prune(self, before: int) -> None:
        """Drop the contacts, volumes, looks and fits of earlier ticks."""
        self._pairs.drop_before(before)
        self.decisions.prune(before)

    @property
    def numbers(self) -> Sequence[str]:
        return self._pairs.names(np.arange(len(self._pairs)))

    def knows(self, number: str) -> bool:
        return bool(self._pairs.find(encode([number]))[0] != MISSING)
