"""Chores that run beside the work, in threads of their own.

Each is tried again after a failure, which is logged once. None can stop the work or another chore.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event, Thread
from time import monotonic, time

from callprint.cases.people import is_new_line, is_old_line
from callprint.cases.results import Results
from callprint.service import privacy_log
from callprint.service.metrics import Metrics
from callprint.service.publishing import send_unsent
from callprint.service.role import Every
from callprint.service.verdicts import VerdictReader
from callprint.settings import Settings
from callprint_cypher.cases.kinds import Kind
from callprint_cypher.connection import Connection
from callprint_cypher.privacy.erasing import finish_erasures
from callprint_cypher.store import signals
from callprint_cypher.store.state import Store
from callprint_detector.cases.erasure import ERASED
from callprint_detector.cases.signals import Signal
from callprint_detector.records.lines import by_number
from callprint_ingest.kafka import Cluster, Producer, read_topic
from callprint_ingest.stream import positions

log = logging.getLogger(__name__)
_HOUR = 3600
# How long a run that has reached its goal waits for the last round of its chores.
_LAST_ROUND_SECONDS = 60


class Chore(ABC):
    """A chore is done as the process starts, then every `seconds`, and once more as it ends."""

    # What is left undone while it fails, for the log.
    undone: str
    seconds: float = 2

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def do(self, store: Store) -> None:
        """Do one round. It may block, and may raise anything."""

    def run(self, stop: Event, last_round: Event) -> None:
        """Do rounds until told to stop, and one more if `last_round` is then set."""
        failing, store = False, None
        with Connection(self.settings.neo4j) as connection:
            while True:
                is_last = stop.is_set()
                try:
                    self.do(store := store or Store(connection))
                    failing = False
                except Exception as error:
                    if not failing and (last_round.is_set() or not stop.is_set()):
                        log.warning("%s: %s", self.undone, error)
                    failing = True
                if is_last or (stop.wait(self.seconds) and not last_round.is_set()):
                    return


class CopyPrivacyLog(Chore):
    """This chore publishes each new erasure, hold and accepted setting."""

    undone = "the privacy log of erasures and holds cannot be kept up"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._published: object = None
        self._renew_at = 0.0

    def do(self, store: Store) -> None:
        version = store.connection.value("store/privacy_log_version")
        # A topic that was emptied, or that expires its records, is filled again within the hour.
        if any(version) and (version != self._published or monotonic() > self._renew_at):
            with Cluster(self.settings.kafka) as cluster:
                privacy_log.exchange(store.connection, cluster)
            self._published, self._renew_at = version, monotonic() + _HOUR


class FinishErasures(Chore):
    """This chore finishes an erasure whose command was killed, and deletes what others left."""

    undone = "an erasure cannot be finished"
    seconds = 5

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._pending: object = None
        self._hourly = Every(_HOUR)

    def do(self, store: Store) -> None:
        connection = store.connection
        # A command that still runs gets a round to finish by itself, and to count what it finds.
        pending = connection.read("erasure/pending")
        if pending and pending == self._pending:
            finish_erasures(connection)
            log.info("finished %d erasures that had been cut short", len(pending))
        self._pending = pending
        if self._hourly.due():
            connection.run("erasure/drop_clearings", now=time())


class EndSignals(Chore):
    """This chore clears each signal that will not become a case, even with signals off."""

    undone = "signals cannot be cleared"

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        super().__init__(settings)
        self._metrics = metrics
        self._checked: object = None

    def do(self, store: Store) -> None:
        connection, state = store.connection, store.connection.value("store/state")
        version = [state[name] for name in ("closed", "erasures", "messages")]
        version.append(connection.value("signals/count_events"))
        if version != self._checked and (standing := signals.standing(connection)):
            unfounded = _unfounded(Results.of_store(store), standing)
            self._metrics.signals.labels("cleared").inc(signals.end(connection, unfounded))
        self._checked = version
        if store.unsent(1, Kind.SIGNALS):
            with Cluster(self.settings.kafka) as cluster, Producer(self.settings.kafka) as producer:
                cluster.create_missing([Kind.SIGNALS])
                send_unsent(store, producer, Kind.SIGNALS, reconnect=False)


def _unfounded(results: Results, standing: Sequence[Signal]) -> set[str]:
    """Return the ids of the signals whose old line is erased, or is no longer a suspect.

    A line that the store lacks is no reason: after a restore, its events may be still to come.
    """
    lines = by_number(results.lines(*{n for s in standing for n in (s.new_number, s.old_number)}))
    found = set()
    for signal in standing:
        new = next((n for n in lines.get(signal.new_number, ()) if is_new_line(signal, n)), None)
        old = next((o for o in lines.get(signal.old_number, ()) if is_old_line(signal, o)), None)
        if signal.old_number == ERASED:
            found.add(signal.id)
        elif new and old and results.method and not results.method.suspects(new, old):
            # Nor is an old line that looks sound only because its cut is still to come.
            events = results.events([old.number]).get(old.number, ())
            if any(event.time == signal.old_cut.timestamp() for event in events):
                found.add(signal.id)
    return found


class Trim(Chore):
    """This chore deletes from Kafka what is older than `trim_after`, and has been read."""

    undone = "Kafka is not trimmed"
    seconds = _HOUR

    def do(self, store: Store) -> None:
        kafka = self.settings.kafka
        with Cluster(kafka) as cluster:
            # No verdict may leave its topic unread, even if no console has ever run.
            reader = VerdictReader(store.connection)
            for records in read_topic(cluster, Kind.VERDICTS):
                reader.take_in(records)
            positions.trim(
                cluster, positions.by_partition(store.positions()), kafka.trim_after or 0
            )


@contextmanager
def doing(chores: Sequence[Chore]) -> Iterator[None]:
    """Do these chores while the block runs, and for a last round if it ends well."""
    stop, last_round = Event(), Event()
    threads = [
        Thread(target=chore.run, args=(stop, last_round), name=type(chore).__name__, daemon=True)
        for chore in chores
    ]
    for thread in threads:
        thread.start()
    try:
        yield
        last_round.set()
    finally:
        stop.set()
    end = monotonic() + _LAST_ROUND_SECONDS
    for thread in threads:
        thread.join(max(0, end - monotonic()))
