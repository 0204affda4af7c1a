"""`callprint_detector.graph.Graph` without a server."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from callprint_detector.memory.decisions import MemoryDecisions
from callprint_detector.memory.lines import MemoryLines
from callprint_detector.memory.shard import MemoryShard
from callprint_detector.memory.share import Share, share_out
from callprint_detector.records import volumes
from callprint_detector.records.calls import Calls
from callprint_detector.records.contacts import in_history
from callprint_detector.records.lines import LineEvent
from callprint_detector.scoring.shards import Shard, ShardedContacts, Shards

T = TypeVar("T")


class LocalShards(list[MemoryShard]):
    """`Shards` that are all in this process."""

    def ask(self, questions: Sequence[tuple[int, Callable[[Shard], T]]]) -> list[T]:
        """Put each question to its shard, one after another."""
        return [question(self[at]) for at, question in questions]


class MemoryGraph:
    """A graph whose calls begin on the tick `start`.

    Lines and decisions are in this process. So are the contacts, unless `shards` is given: a
    function from the graph's lines to wherever they are.
    """

    def __init__(
        self, start: int = 0, shards: Callable[[MemoryLines], Shards] | None = None
    ) -> None:
        self.start = start
        self.lines = MemoryLines()
        self.decisions = MemoryDecisions(self.lines, start - 1)
        self._share = Share()
        local = LocalShards([MemoryShard(self._share, self.lines)])
        self.contacts = ShardedContacts(shards(self.lines) if shards else local)

    def add(self, calls: Calls | None = None, events: Iterable[LineEvent] = ()) -> None:
        """Add records, as a set union. Calls before the start are left out.

        Calls can be added only while the contacts are in this process.
        """
        if calls is not None:
            share_out(calls, [self._share], self.start)
            volumes.unite(self.decisions.sketches, volumes.sketch(in_history(calls, self.start)))
        self.lines.add(events)

    def begin(self, start: int, first_tick: int) -> None:
        """Fix the start once the calls are in, as it is not known before they are all read."""
        self.prune(start)
        self.start, self.decisions.closed = start, first_tick - 1

    def prune(self, before: int) -> None:
        """Drop the contacts, handsets, volumes, looks and fits of earlier ticks."""
        self._share.drop_before(before)
        self.decisions.prune(before)
