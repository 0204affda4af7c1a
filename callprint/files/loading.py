"""Loads call history from files straight into Neo4j, with each pair's calls merged first."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from callprint.files.holding import Held, HeldHere, Reader
from callprint.files.intake import Intake, Snapshot
from callprint.files.stored_spelling import require_own_key, require_stored_spelling
from callprint.progress import Track, untracked
from callprint.settings import Settings
from callprint_cypher.connection import Connection
from callprint_cypher.graph.history import write_history
from callprint_cypher.graph.writer import Writer, chunks
from callprint_cypher.store import loads
from callprint_cypher.store.shards import opening_state
from callprint_cypher.store.state import Store
from callprint_detector.errors import InputError
from callprint_detector.records import traffic
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK, day_of, tick_of
from callprint_ingest.files.sources import Source, digest_of, size_of
from callprint_ingest.files.text import one_ahead
from callprint_ingest.parsing.identifiers import require_keyed

log = logging.getLogger(__name__)
# What one process merges before it writes. Only the first such part can be created, not merged.
MOST_BYTES = 2 << 30
_MOST_EVENTS = 1_000_000


@dataclass
class Loaded:
    """How many calls and line events a load read."""

    calls: int = 0
    # Among `calls`, those that an earlier load of the same files had stored.
    resumed: int = 0
    events: int = 0


def load(
    settings: Settings,
    intake: Intake,
    track: Track = untracked,
    *,
    reader: Reader | None = None,
    prepare: Callable[[Connection], None] = lambda _: None,
    accept_jump: bool = False,
    abandon: bool = False,
) -> Loaded:
    """Load files into the store, and create the store if there is none.

    No day closes until the load has finished. `abandon` gives up every other load that is
    unfinished. `prepare` is given a store that the load has created, before any record is written.
    """
    with Connection(settings.neo4j) as connection:
        return _Load(connection, settings, intake, track, prepare).run(reader, accept_jump, abandon)


class _Load:
    def __init__(
        self,
        connection: Connection,
        settings: Settings,
        intake: Intake,
        track: Track,
        prepare: Callable[[Connection], None],
    ) -> None:
        self._prepare = prepare
        self._connection, self._intake, self._track = connection, intake, track
        self._service, self._loaded = settings.service, Loaded()
        lines = (f.source if isinstance(f, Snapshot) else f for f in intake.line_files)
        self._marks = [_mark(file) for file in (*intake.call_files, *lines)]
        self._written = False
        # A new store waits for its start, which only the calls can tell.
        self._store: Store | None = None
        if opening_state(connection):
            self._store = Store(connection, self._given_start())
            intake.follow(self._store.state().method or intake.method)
            require_stored_spelling(connection, intake.reading)
        else:
            require_own_key(connection, intake.reading)

    def run(self, reader: Reader | None, accept_jump: bool, abandon: bool) -> Loaded:
        intake, alert_from = self._intake, self._service.alert_from
        with self._marked():
            events = self._checked_events()
            load_id = _identity(intake)
            held = reader(intake, self._track) if reader else self._read_here(load_id)
            self._loaded.calls = intake.calls_by_tick.total()
            if alert_from and not accept_jump:
                traffic.require_reached("--alert-from", tick_of(alert_from), self._reached())
            store = self._write(held, load_id, read_all=True)
        self._add_events(store, events)
        if alert_from:
            store.skip_to(tick_of(alert_from), accept_jump=True)
        if loads.finish(self._connection, self._marks, others=abandon):
            log.warning(
                "another load is unfinished, and no day closes until it is: run that one again, "
                "or give it up by adding --abandon to this one"
            )
        start = store.state().start
        if early := sum(n for tick, n in intake.calls_by_tick.items() if tick < start):
            log.warning("%d calls before the start, %s, were left out", early, day_of(start))
        return self._loaded

    def _checked_events(self) -> Iterable[list[LineEvent]]:
        """Read and check every line event before anything is stored, and return them.

        If they are too many to keep in memory, the result reads the files a second time.
        """
        intake, kept, count = self._intake, list[list[LineEvent]](), 0
        for events in intake.events():
            require_keyed(events)
            count += len(events)
            if count <= _MOST_EVENTS or intake.inference.infer_lines:
                kept.append(events)
        intake.require_sound()
        if sum(map(len, kept)) == count:
            return kept
        return replace(intake.only(()), warns=False, on_refusal=None).events()

    @contextmanager
    def _marked(self) -> Iterator[None]:
        """Mark the store as being loaded, which keeps days from closing.

        The mark is taken off again if the input proves unusable before anything was written.
        """
        before = loads.begin(self._connection, self._marks) if self._store else None
        try:
            yield
        except InputError:
            if self._store and not self._written:
                loads.cancel(self._connection, self._marks, before)
            raise

    def _read_here(self, load_id: str) -> Held:
        """Read the calls in this process, and return those that are still to be written.

        Whenever the calls in memory outgrow `MOST_BYTES`, they are written to the store.
        """
        intake, loaded, held = self._intake, self._loaded, HeldHere()
        done = loads.stored_calls(self._connection, load_id) if self._store else 0
        for batch in one_ahead(intake.calls(self._track("bytes", intake.size))):
            loaded.calls += len(batch)
            if loaded.calls <= done:
                loaded.resumed = loaded.calls
                continue
            held.add(batch.calls())
            if held.shares[0].size >= MOST_BYTES:
                if not self._written:
                    intake.require_sound()
                self._write(held, load_id, read_all=False)
                held = HeldHere()
        return held

    def _reached(self) -> int:
        """The last day with traffic, in the files or in the store."""
        read = self._intake.calls_by_tick
        known = [traffic.span_of(read)[-1]] if read else []
        known += [self._store.reached()] if self._store else []
        return max(known, default=self._given_start() or 0)

    def _write(self, held: Held, load_id: str, *, read_all: bool) -> Store:
        if self._store is None:
            start = self._given_start()
            start = self._first_tick(read_all) if start is None else start
            self._store = Store(self._connection, start)
            loads.begin(self._connection, self._marks)
            require_own_key(self._connection, self._intake.reading, adopt=True)
            self._prepare(self._connection)
        start, self._written = self._store.state().start, True
        held.drop_before(start)
        sketches = {key: sketch for key, sketch in held.sketches.items() if key[1] >= start}
        advance = self._track("pairs", held.pair_count())
        write_history(self._connection, held.pairs(), held.pairs(uses=True), sketches, advance)
        loads.note_calls(self._connection, load_id, self._loaded.calls)
        return self._store

    def _add_events(self, store: Store, batches: Iterable[list[LineEvent]]) -> None:
        start, writer = store.state().start, Writer(self._connection)
        established = store.counts().events > 0
        for events in chunks(chain.from_iterable(batches)):
            writer.write(events=events)
            self._loaded.events += len(events)
            established |= any(e.event == "connected" and e.time // TICK <= start for e in events)
        if not established:
            log.warning(
                "the store has no established lines yet, and cannot alert without them: load or "
                "send every existing subscriber as a `connected` event with its old date"
            )

    def _given_start(self) -> int | None:
        return tick_of(self._service.start) if self._service.start else None

    def _first_tick(self, read_all: bool) -> int:
        intake = self._intake
        if not intake.call_files:
            raise InputError("a new store needs calls, or --start DATE")
        if not read_all:
            intake = intake.only(intake.call_files)
            intake.warns = False
            for _ in intake.calls(self._track("Finding the start", intake.size)):
                pass
        return intake.ticks().start


def _mark(file: Source) -> loads.Mark:
    """Two hashes by which a later load knows this file: of its path, and of its name and size.

    The first outlasts a correction, and the second a move. They are hashes because a file's name
    may be a phone number.
    """
    place = str(file.resolve() if isinstance(file, Path) else file)
    one, other = (
        hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
        for text in (place, f"{file.name}\n{size_of(file)}")
    )
    return one, other


def _identity(intake: Intake) -> str:
    """An id for this load, by which it resumes after an interruption.

    The same bytes, read in the same way, get the same id whatever the files' folder.
    """
    reading = intake.reading.model_dump_json(
        exclude_defaults=True, exclude={"identifier_key", "accept_input"}
    )
    digest = hashlib.sha256(reading.encode())
    for file in intake.call_files:
        # Some formats take the subscriber from the file's name.
        digest.update(file.name.encode(errors="replace"))
        digest.update(digest_of(file))
    return digest.hexdigest()
