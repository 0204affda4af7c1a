"""Files to Kafka: the line events, then all calls in tick order."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from callprint.files.intake import Intake
from callprint.files.stored_spelling import require_stored_spelling
from callprint.health import LARGE_LATE_SHARE
from callprint.progress import Track, untracked
from callprint.settings import Settings
from callprint_cypher.connection import Connection
from callprint_cypher.store.shards import opening_state
from callprint_detector.errors import CallprintError
from callprint_detector.method import Method
from callprint_detector.records.lines import NEVER, LineEvent
from callprint_detector.ticks import TICK, day_of
from callprint_ingest.kafka import Cluster, Producer
from callprint_ingest.parsing.batches import CallBatch, call_messages, line_message
from callprint_ingest.parsing.identifiers import require_keyed
from callprint_ingest.stream.keys import record_key

log = logging.getLogger(__name__)
_RUN = 500


class Sender:
    """Sends to the input topics, which it creates if they are missing."""

    def __init__(self, cluster: Cluster, producer: Producer) -> None:
        cluster.create_missing()
        for risk in cluster.risks():
            log.warning("%s", risk)
        calls = cluster.partitions([cluster.settings.topic("calls")])
        self._partitions = cycle(sorted(partition for _, partition in calls))
        self._producer = producer

    def events(self, events: Sequence[LineEvent]) -> None:
        """Send line events, and return once Kafka has them all."""
        require_keyed(events)
        for event in events:
            message = line_message(event)
            self._producer.send("lines", message, record_key(message))
        self._producer.confirm()

    def calls(self, messages: list[bytes]) -> None:
        """Send calls and wait for Kafka, so that no partition runs a tick ahead of another."""
        for at in range(0, len(messages), _RUN):
            self._producer.send_all("calls", messages[at : at + _RUN], next(self._partitions))
        self._producer.confirm()


class Spool(TemporaryDirectory[str]):
    """Calls on disk by tick. All input is read before any is sent, so a bad file sends nothing."""

    def __init__(self, batches: Iterable[CallBatch]) -> None:
        super().__init__(prefix="callprint-")
        self.count = 0
        self.calls_by_tick: Counter[int] = Counter()
        self._parts: list[tuple[int, int, Path]] = []
        for batch in batches:
            self.count += len(batch)
            for (tick,), frame in batch.frame.group_by(pl.col("start") // TICK):
                self.calls_by_tick[tick] += len(frame)
                path = Path(self.name) / f"{len(self._parts)}.arrow"
                frame.write_ipc(path, compression="lz4")
                self._parts.append((tick, len(self._parts), path))

    def send(self, sender: Sender, track: Track = untracked, stop: int = NEVER) -> None:
        """Send the unsent calls before the tick `stop`, in order, and wait for Kafka."""
        due = sorted(part for part in self._parts if part[0] < stop)
        self._parts = [part for part in self._parts if part[0] >= stop]
        advance = track("calls", sum(self.calls_by_tick[tick] for tick in {t for t, *_ in due}))
        for *_, path in due:
            messages = call_messages(pl.read_ipc(path).sort("start", maintain_order=True))
            sender.calls(messages)
            advance(len(messages))


def check_against_store(intake: Intake, settings: Settings) -> range:
    """Refuse to respell the store's lines, and take its reason codes. Returns its closed ticks.

    It does nothing where no store can be asked, as `send` needs none.
    """
    with ExitStack() as resources:
        try:
            connection = resources.enter_context(Connection(settings.neo4j))
            state = opening_state(connection)
        except CallprintError:
            return range(0)
        require_stored_spelling(connection, settings.reading, writes=False)
    if state and "method" in state:
        intake.follow(Method.model_validate_json(state["method"]))
    return range(state["start"], state["closed"] + 1) if state else range(0)


def warn_of_late(spool: Spool, closed: range) -> None:
    """Log a warning if many of the calls are on ticks that are `closed` already."""
    late = sum(n for tick, n in spool.calls_by_tick.items() if tick in closed)
    if late and late >= LARGE_LATE_SHARE * spool.count:
        log.warning(
            "%s of these calls (%.0f%%) are late: the days through %s are closed. Unless they were "
            "sent before, those days were examined without them, and alerts may have been missed. "
            "Send all sources' files in one command",
            *(f"{late:,}", 100 * late / spool.count, day_of(closed[-1])),
        )
