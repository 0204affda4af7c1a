"""Files' calls, merged per pair and held in memory: in this process, or on Dask's workers."""

import ctypes
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

import pyarrow as pa

from callprint.files.intake import Intake, Piece
from callprint.progress import Advance, Track
from callprint_detector.memory import MemoryGraph
from callprint_detector.memory.codes import checksums
from callprint_detector.memory.graph import LocalShards
from callprint_detector.memory.lines import MemoryLines
from callprint_detector.memory.shard import MemoryShard
from callprint_detector.memory.share import Share, share_out
from callprint_detector.records import volumes
from callprint_detector.records.calls import Calls
from callprint_detector.records.contacts import Pair, in_history
from callprint_detector.records.lines import LineEvent
from callprint_detector.scoring.shards import Shards
from callprint_ingest.files.text import one_ahead

T = TypeVar("T")
# Applied to each batch where it is read. It may not depend on how the calls are batched.
Change = Callable[[Calls], Calls]
PAIRS_A_PAGE = 100_000


class Held(Protocol):
    """Calls that have been read."""

    sketches: dict[tuple[str, int], volumes.Sketch]

    def drop_before(self, tick: int) -> None:
        """Forget the contacts and handsets of earlier ticks."""

    def shards(self, lines: MemoryLines, events: Sequence[LineEvent]) -> Shards:
        """The contacts as shards. Their lines follow `lines`, which are made of these events."""

    def pair_count(self) -> int:
        """About how many `pairs` there are."""

    def pairs(self, *, uses: bool = False) -> Iterator[Pair]:
        """Every pair once, or every use of a handset as (number, handset, ticks)."""


class Reader(Protocol):
    """A way to read files' calls into memory: in this process, or on Dask's workers."""

    def __call__(self, intake: Intake, track: Track, change: Change | None = None) -> Held:
        """Read all of an intake's calls."""


class CallHolder(Protocol):
    """Workers that read calls and keep them."""

    def hold(
        self,
        pieces: Sequence[Piece],
        read: Callable[[Piece, Callable[[Calls], None]], T],
        progress: Advance,
    ) -> tuple[Held, Iterator[T]]:
        """Have each piece `read` into a function that holds its calls. Results come in order."""


class HeldHere:
    """Calls held in this process, split into shards. `Held` documents its methods."""

    def __init__(self, shards: int = 1) -> None:
        self.shares = [Share() for _ in range(shards)]
        self.sketches: dict[tuple[str, int], volumes.Sketch] = {}

    def add(self, calls: Calls) -> None:
        """Take one more batch."""
        share_out(calls, self.shares)
        volumes.unite(self.sketches, volumes.sketch(in_history(calls, 0), checksums(calls.numbers)))

    def drop_before(self, tick: int) -> None:
        for share in self.shares:
            share.drop_before(tick)

    def shards(self, lines: MemoryLines, events: Sequence[LineEvent]) -> Shards:
        [share] = self.shares
        for table in (share.pairs, share.uses):
            _give_back_memory()
            table.lay_out()
        _give_back_memory()
        return LocalShards([MemoryShard(share, lines)])

    def pair_count(self) -> int:
        return sum(share.pairs.pair_count for share in self.shares)

    def pairs(self, *, uses: bool = False) -> Iterator[Pair]:
        [share] = self.shares
        for first in range(0, share.count(uses=uses), PAIRS_A_PAGE):
            yield from share.page(first, PAIRS_A_PAGE, uses=uses)


def _give_back_memory() -> None:
    """Return freed memory to the system.

    Allocators keep what reading has freed, a fifth of all, and closings cannot use it.
    """
    pa.default_memory_pool().release_unused()
    # Only glibc has it.
    if trim := getattr(ctypes.pythonapi, "malloc_trim", None):
        trim(0)


def read_here(intake: Intake, track: Track, change: Change | None = None) -> Held:
    """The `Reader` that needs no other process."""
    held = HeldHere()
    for batch in one_ahead(intake.calls(track("bytes", intake.size))):
        held.add(change(batch.calls()) if change else batch.calls())
    return held


def graph_of(held: Held, events: Iterable[LineEvent], start: int, first_tick: int) -> MemoryGraph:
    """A graph with no tick closed, whose next is `first_tick`. `held` can serve any number."""
    events = list(events)
    held.drop_before(start)
    graph = MemoryGraph(start, lambda lines: held.shards(lines, events))
    graph.add(events=events)
    graph.decisions.sketches = dict(held.sketches)
    graph.begin(start, first_tick)
    return graph
