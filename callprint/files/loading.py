"""History from files straight into the graph, merged per pair."""

import hashlib
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice

from callprint.files.doubts import shared_account, unknown_reasons, warn_of_reasons
from callprint.files.intake import Intake
from callprint.progress import Track, untracked
from callprint.settings import Settings
from cypher.connection import Connection
from cypher.graph.writer import Writer, chunks
from cypher.store.state import Store
from detector.errors import InputError
from detector.records import volumes
from detector.records.calls import Calls
from detector.records.contacts import Contacts, in_history
from detector.records.lines import LineEvent
from detector.ticks import TICK, day_of, tick_of

log = logging.getLogger(__name__)
# What is merged before it is written. Together they bound memory, at under 2 GB.
MOST_CONTACT_TICKS, MOST_NUMBERS = 8_000_000, 1_500_000


@dataclass
class Loaded:
    calls: int = 0
    # Among `calls`, those that an earlier load of the same files had stored.
    resumed: int = 0
    events: int = 0


def load(settings: Settings, intake: Intake, track: Track = untracked) -> Loaded:
    """Creates the store if there is none. No day closes until the load has finished."""
    with Connection(settings.neo4j) as connection:
        return _Load(connection, settings, intake, track).run()


class _Load:
    def __init__(
        self, connection: Connection, settings: Settings, intake: Intake, track: Track
    ) -> None:
        self._connection, self._intake, self._track = connection, intake, track
        self._service, self._method = settings.service, settings.method
        self._id, self._loaded = _identity(intake), Loaded()
        self._contacts = Contacts()
        self._sketches: dict[tuple[str, int], volumes.Sketch] = {}
        # A new store waits for its start, which only the calls can tell.
        self._store: Store | None = None
        if connection.value("store/state"):
            self._store = Store(connection, self._given_start())

    def run(self) -> Loaded:
        intake, loaded = self._intake, self._loaded
        events = intake.events()
        # A line file that cannot be read should fail before the long part.
        first_events = list(islice(events, 1))
        done = self._store.loaded(self._id) if self._store else 0
        for batch in intake.calls(self._track("bytes", intake.size)):
            loaded.calls += len(batch)
            if loaded.calls <= done:
                loaded.resumed = loaded.calls
                continue
            self._gather(batch.calls())
            contacts = self._contacts
            if len(contacts) >= MOST_CONTACT_TICKS or len(contacts.numbers) >= MOST_NUMBERS:
                self._flush(self._open(read_all=False))
        store = self._open(read_all=True)
        self._flush(store)
        self._add_events(store, chain(first_events, events))
        if self._service.alert_from:
            store.skip_to(tick_of(self._service.alert_from))
        store.end_load()
        start = store.state().start
        if early := sum(n for tick, n in intake.calls_by_tick.items() if tick < start):
            log.warning("%d calls before the start, %s, were left out", early, day_of(start))
        return loaded

    def _gather(self, calls: Calls) -> None:
        calls = in_history(calls, 0)
        self._contacts.add(calls)
        volumes.unite(self._sketches, volumes.sketch(calls))

    def _flush(self, store: Store) -> None:
        start, writer = store.state().start, Writer(self._connection)
        self._contacts.drop_before(start)
        sketches = {key: sketch for key, sketch in self._sketches.items() if key[1] >= start}
        store.begin_load()
        pairs = len(self._contacts.merged()[0])
        writer.write_history(self._contacts, sketches, self._track("pairs", pairs))
        store.note_loaded(self._id, self._loaded.calls)
        self._contacts, self._sketches = Contacts(), {}

    def _add_events(self, store: Store, batches: Iterable[list[LineEvent]]) -> None:
        state, writer = store.state(), Writer(self._connection)
        start, method = state.start, state.method or self._method
        unknown, established = unknown_reasons([], method), store.counts().events > 0
        doubt = None
        for events in chunks(chain.from_iterable(batches)):
            writer.write(events=events)
            self._loaded.events += len(events)
            unknown += unknown_reasons(events, method)
            doubt = doubt or shared_account(events)
            established |= any(e.event == "connected" and e.time // TICK <= start for e in events)
        warn_of_reasons(unknown)
        if doubt:
            log.warning("%s", doubt)
        if not established:
            log.warning(
                "the store has no established lines yet, and cannot alert without them: load or "
                "send every existing subscriber as a `connected` event with its old date"
            )

    def _open(self, *, read_all: bool) -> Store:
        if self._store is None:
            start = self._given_start()
            if start is None:
                start = self._first_tick(read_all)
            self._store = Store(self._connection, start)
        return self._store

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


def _identity(intake: Intake) -> str:
    """The same bytes, read in the same way, are the same load whatever the files' folder."""
    digest = hashlib.sha256(intake.reading.model_dump_json(exclude_defaults=True).encode())
    for path in intake.call_files:
        with path.open("rb") as file:
            # Some formats take the subscriber from the file's name.
            digest.update(path.name.encode(errors="replace"))
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
