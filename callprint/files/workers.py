"""Files on Dask: its tasks read them, it shuffles their pairs to shards, and its workers score.

Everything on a worker can be made again from the files, so Dask's own recovery applies. Tasks
change their inputs only by set unions and by moving on in time, which may be repeated.
"""

import hashlib
import logging
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from operator import getitem
from pathlib import Path
from typing import Any, TypeVar

import cryptography  # noqa: F401  Dask makes keys with it, and would miss it only later.
import dask
from distributed import Client, KilledWorker, LocalCluster, Security, as_completed
from distributed.client import FutureCancelledError

from callprint.files.checking.tally import Tally
from callprint.files.holding import PAIRS_A_PAGE, Change, Held, HeldHere
from callprint.files.intake import Intake, Piece
from callprint.progress import Advance, Track
from callprint_detector.errors import CallprintError, InputError, Outage
from callprint_detector.memory.lines import MemoryLines
from callprint_detector.memory.shard import MemoryShard
from callprint_detector.memory.share import Share
from callprint_detector.records import volumes
from callprint_detector.records.calls import Calls
from callprint_detector.records.contacts import Pair
from callprint_detector.records.lines import LineEvent
from callprint_detector.scoring.shards import Shard, Shards, homes

T = TypeVar("T")
Add = Callable[[Calls], None]
# Small files are read several to a task.
_BYTES_A_TASK = 32 << 20
_PATIENCE_SECONDS = 60


@contextmanager
def on_dask(workers: int | None, scheduler: str | None) -> Iterator["Workers"]:
    """Start so many Dask workers, which nobody else can reach, or else use a running cluster."""
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        # Line events travel inside the tasks, so that a lost shard can be made again.
        warnings.filterwarnings("ignore", "Sending large graph")
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        cluster = scheduler or stack.enter_context(_own_cluster(workers))
        try:
            client = stack.enter_context(Client(cluster, timeout=10, set_as_default=False))
            client.wait_for_workers(workers or 1, timeout=_PATIENCE_SECONDS)
        except (OSError, ValueError) as error:
            raise Outage(f"cannot use the Dask scheduler at {cluster}: {error}") from None
        try:
            if scheduler:
                _require_same_code(client)
            yield Workers(client)
            if scheduler:
                # A worker may have joined since.
                _require_same_code(client)
        except KilledWorker:
            raise CallprintError(
                "Dask's workers keep dying, most likely for lack of memory: add more of them"
            ) from None
        except FutureCancelledError:
            raise Outage(f"lost the Dask scheduler at {cluster}") from None


@contextmanager
def _own_cluster(workers: int | None) -> Iterator[Any]:
    # Dask always opens ports for its web pages, which ask for no login.
    no_pages: dict[str, list[str]] = {
        f"distributed.{role}.http.routes": [] for role in ("scheduler", "worker")
    }
    with (
        dask.config.set(no_pages),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            # A shard is one large value, which spilling to disk would only slow.
            memory_limit=0,
            host="127.0.0.1",
            # A scheduler runs whatever it is sent, so it wants TLS, with a key made for this run.
            security=Security.temporary(),
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster


def _require_same_code(client: Any) -> None:
    """Refuse workers that run other code, as they would score differently with no sign of it."""

    # Nested, so that Dask sends its code: a worker's callprint may lack it, or be missing.
    def digest() -> str:
        found = hashlib.sha256()
        for package in ("callprint", "callprint_detector", "callprint_ingest"):
            if (spec := find_spec(package)) and spec.origin:
                for file in sorted(Path(spec.origin).parent.rglob("*.py")):
                    found.update(file.read_text("utf-8").encode())
        return found.hexdigest()

    ours = digest()
    if others := sorted(at for at, theirs in client.run(digest).items() if theirs != ours):
        raise InputError(
            f"Dask's workers at {', '.join(others[:5])} have another callprint than this one, "
            f"{version('callprint')}, or none: install the same on each, and restart them"
        )


class Workers:
    """A `Reader` and `CallHolder` that keeps one shard on each of the workers that it finds."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._addresses: list[str] = sorted(client.nthreads())

    def __call__(self, intake: Intake, track: Track, change: Change | None = None) -> Held:
        read = partial(_tallied, change=change)
        held, tallies = self.hold(intake.pieces(), read, track("bytes", intake.size))
        intake.gather(tallies)
        return held

    def hold(
        self, pieces: Sequence[Piece], read: Callable[[Piece, Add], T], progress: Advance
    ) -> tuple[Held, Iterator[T]]:
        """As `CallHolder.hold`."""
        count, groups = len(self._addresses), _grouped(pieces)
        task = dask.delayed(pure=False, traverse=False)
        reads = [task(_read)(task(group), read, count) for group in groups]
        shares = []
        for at, address in enumerate(self._addresses):
            with dask.annotate(workers=[address], allow_other_workers=True):
                share = task(Share)()
                for read in reads:
                    share = task(_absorbed)(share, task(getitem)(read, at))
            shares.append(share)
        sketches, results = ([task(getitem)(one, at) for one in reads] for at in (count, count + 1))
        futures = self._client.compute([*shares, *sketches, *results], optimize_graph=False)

        held = _HeldByWorkers(self, futures[:count])
        sizes = dict(zip(futures[count:], groups, strict=False))
        for done, more in as_completed(sizes, loop=self._client.loop, with_results=True):
            volumes.unite(held.sketches, more)
            progress(sum(piece.size for piece in sizes[done]))
        return held, (one for future in futures[count + len(groups) :] for one in future.result())

    def submit(self, at: int, function: Callable[..., object], *arguments: object) -> Any:
        """Start a function on the worker of shard `at`, or on any if that one has gone."""
        where = {"workers": [self._addresses[at]], "allow_other_workers": True}
        return self._client.submit(function, *arguments, pure=False, **where)

    def gather(self, futures: list[Any]) -> list[Any]:
        """Wait for these futures, and return their results."""
        return list(self._client.gather(futures))


class _HeldByWorkers:
    def __init__(self, workers: Workers, shares: list[Any]) -> None:
        self._workers, self._shares = workers, shares
        self.sketches: dict[tuple[str, int], volumes.Sketch] = {}

    def drop_before(self, tick: int) -> None:
        self._shares = self._each(_dropped, tick)

    def shards(self, lines: MemoryLines, events: Sequence[LineEvent]) -> Shards:
        where = homes((event.number for event in events), len(self._shares)).tolist()
        shards = []
        for at, share in enumerate(self._shares):
            own = _Events(event for event, home in zip(events, where, strict=True) if home == at)
            shards.append(self._workers.submit(at, _shard, share, own))
        return _WorkerShards(self._workers, shards, lines)

    def pair_count(self) -> int:
        held = sum(self._workers.gather(self._each(Share.count)))
        return round(held / (2 - 1 / len(self._shares)))

    def pairs(self, *, uses: bool = False) -> Iterator[Pair]:
        shards, submit = len(self._shares), self._workers.submit
        for at, share in enumerate(self._shares):
            count = submit(at, lambda share: share.count(uses=uses), share).result()
            for first in range(0, count, PAIRS_A_PAGE):
                yield from submit(at, _own_page, share, first, uses, at, shards).result()

    def _each(self, function: Callable[..., object], *arguments: object) -> list[Any]:
        submit = self._workers.submit
        return [submit(at, function, share, *arguments) for at, share in enumerate(self._shares)]


class _WorkerShards:
    def __init__(self, workers: Workers, shards: list[Any], lines: MemoryLines) -> None:
        self._workers, self._shards, self._lines = workers, shards, lines

    def __len__(self) -> int:
        return len(self._shards)

    def ask(self, questions: Sequence[tuple[int, Callable[[Shard], T]]]) -> list[T]:
        submit, tick = self._workers.submit, self._lines.tick
        return self._workers.gather(
            [submit(at, _answer, self._shards[at], tick, question) for at, question in questions]
        )


class _Events:
    """Keeps Dask from searching millions of events for futures."""

    def __init__(self, events: Iterable[LineEvent]) -> None:
        self.events = list(events)


def _grouped(pieces: Sequence[Piece]) -> list[list[Piece]]:
    groups: list[list[Piece]] = []
    size = _BYTES_A_TASK
    for piece in pieces:
        if size >= _BYTES_A_TASK:
            groups.append([])
            size = 0
        groups[-1].append(piece)
        size += piece.size
    return groups


def _read(pieces: Sequence[Piece], read: Callable[[Piece, Add], T], shards: int) -> list[object]:
    """Read some pieces. Returns each shard's share, the sketches, and then the pieces' results."""
    held = HeldHere(shards)
    results = [read(piece, held.add) for piece in pieces]
    return [*held.shares, held.sketches, results]


def _tallied(piece: Piece, add: Add, change: Change | None) -> Tally:
    tally = Tally()
    for batch in piece.calls(tally):
        add(change(batch.calls()) if change else batch.calls())
    return tally


def _absorbed(share: Share, more: Share) -> Share:
    share.absorb(more)
    return share


def _dropped(share: Share, tick: int) -> Share:
    share.drop_before(tick)
    return share


def _shard(share: Share, own: _Events) -> MemoryShard:
    return MemoryShard(share, MemoryLines(own.events))


def _answer(shard: MemoryShard, tick: int | None, question: Callable[[Shard], T]) -> T:
    if tick is not None:
        shard.lines.derive(tick)
    return question(shard)


def _own_page(share: Share, first: int, uses: bool, at: int, shards: int) -> list[Pair]:
    """One page of a shard's pairs. A pair is on two shards, so only its smaller end's gives it."""
    page = share.page(first, PAIRS_A_PAGE, uses=uses)
    where = homes((number for number, *_ in page), shards).tolist()
    return [pair for pair, home in zip(page, where, strict=True) if home == at]
