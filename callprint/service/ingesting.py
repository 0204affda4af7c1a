"""The ingest role: Kafka to graph."""

import logging
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from threading import Thread

from callprint.service.input_checks import InputChecks
from callprint.service.role import Context, Every, Role, Servers
from callprint.service.signalling import MOST_WAITING, Signaller
from callprint_cypher.connection import Connection
from callprint_cypher.failures import Overload
from callprint_cypher.graph.writer import Part, Writer
from callprint_cypher.tombstones import erased_in, read_tombstones
from callprint_detector.ticks import TICK
from callprint_ingest.kafka import GroupConsumer, Partition, Record
from callprint_ingest.parsing.batches import Refusal
from callprint_ingest.parsing.messages import Decoder
from callprint_ingest.stream import dead_letters
from callprint_ingest.stream.consumer import Batch, Consumer

log = logging.getLogger(__name__)
# Full batches that must go well before a reduced batch size is doubled again.
_BATCHES_TO_GROW = 200
_SECONDS_FOR_SIGNALS = 60
# If so many records have come while the last batch was stored, signals give way.
_BACKLOG = 5000


class Ingest(Role):
    """Any number may run. Kafka's consumer group shares the partitions among them."""

    name = "ingest"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.signaller = Signaller(context) if self.settings.service.signals else None
        # Records in Kafka that the store lacks, as last counted.
        self._unread = 0
        self._batch_size = self.settings.service.batch_size
        self._being_written = self._full_batches = 0
        self._checks = InputChecks(self.settings.reading, self.metrics)
        self.metrics.batch_size.set_function(lambda: self._batch_size)

    def on_overload(self, overload: Overload) -> None:
        """Try smaller batches first."""
        if self._being_written > 1:
            self._batch_size, self._full_batches = max(1, self._being_written // 4), 0
            log.warning("ingest now stores %d records at a time", self._batch_size)
        else:
            super().on_overload(overload)
        self._being_written = 0

    def run(self) -> None:
        """With the signaller beside it. At a goal, that gets a little time for the last records."""
        if not self.signaller:
            return super().run()
        signalling = Thread(target=self.signaller.run, name="signals", daemon=True)
        signalling.start()
        try:
            super().run()
        finally:
            self.signaller.finish()
        signalling.join(0 if self.context.stop.is_set() else _SECONDS_FOR_SIGNALS)

    def work(self, servers: Servers) -> None:
        """Read, validate and store batches, from wherever the store has reached."""
        kafka, service, goal = self.settings.kafka, self.settings.service, self.context.goal
        store, writer = servers.store, Writer(servers.store.connection)
        topics = [kafka.topic("calls"), kafka.topic("lines")]
        state, upkeep = store.state(), Every(2)
        start, method = state.start, state.method or self.settings.method
        with (
            GroupConsumer(kafka, kafka.topic("ingest"), topics, service.poll_interval) as group,
            ThreadPoolExecutor(1) as background,
        ):
            consumer = Consumer(
                group,
                servers.cluster,
                servers.positions,
                Decoder(self.settings.reading, self.settings.registry),
                lateness=service.lateness_seconds,
                skip_bad=service.skip_bad,
            )
            # One batch is read while the one before it is written.
            writing: Future[Batch] | None = None
            while True:
                self.pulse()
                if upkeep.due():
                    found = consumer.check()
                    self.check_shards(store.connection)
                    self.metrics.show_lag(found.lag)
                    consumer.require_progress(found)
                    self._unread = sum(found.lag.values())
                    # While records wait, only storing some shows that a fault has passed.
                    if self.waiting == "starting" or consumer.has_caught_up(found.lag):
                        self.working()
                    self._checks.review(store, method)
                with self.metrics.stage.labels("read").time():
                    batch = consumer.read(self._batch_size)
                # This write is queued first, so that Neo4j never waits for this thread.
                earlier, writing = writing, None
                if batch:
                    reached = [position._asdict() for position in batch.positions]
                    parts = writer.prepare(batch.calls, batch.events, reached)
                    step = partial(self._store, batch, parts, servers, writer, start)
                    writing = background.submit(_after, earlier, step)
                    self._checks.add(batch)
                if earlier:
                    stored = earlier.result().positions
                    group.commit({Partition(p.topic, p.partition): p.offset for p in stored})
                if not batch and goal and not goal.remaining(servers.positions()):
                    self._checks.review(store, method, now=True)
                    return

    def _store(
        self, batch: Batch, parts: list[Part], servers: Servers, writer: Writer, start: int
    ) -> Batch:
        """The order of durable steps. A crash between any two repeats work, and loses none.

        1. Dead letters are acknowledged, since the position is about to pass them.
        2. Records are stored, and the positions with the last of them.
        3. The caller commits the offsets, which only lag tools read.
        """
        with self.metrics.stage.labels("write").time():
            dead_letters.send(servers.producer, _not_erased(servers.store.connection, batch.dead))
            self._being_written = batch.size
            closed = writer.store(parts)
            self._being_written = 0
        if self.signaller and batch.size and max(self._unread, batch.size) <= MOST_WAITING:
            self.signaller.offer(batch, is_behind=batch.size >= min(self._batch_size, _BACKLOG))
        self._count(batch, start, closed)
        if batch.size:
            self.succeeded()
        self._full_batches += batch.size >= self._batch_size
        if self._full_batches >= _BATCHES_TO_GROW:
            most = self.settings.service.batch_size
            self._batch_size, self._full_batches = min(2 * self._batch_size, most), 0
        return batch

    def _count(self, batch: Batch, start: int, closed: int) -> None:
        outcomes = Counter({(kind, "empty"): count for kind, count in batch.empty.items()})
        outcomes["calls", "skipped"] = batch.skipped
        for record, refusal in batch.dead:
            outcomes[record.topic.rsplit(".", 1)[-1], "dead_letter"] += 1
            self.metrics.dead_letters.labels(refusal.cause).inc()
        for event in batch.events:
            outcomes["lines", "late" if start < event.time // TICK <= closed else "stored"] += 1
        if calls := batch.calls:
            self.metrics.last_call.set_to_current_time()
            ticks = calls.tick[calls.is_contact()]
            outcomes["calls", "no_contact"] = len(calls) - len(ticks)
            outcomes["calls", "before_start"] = int((ticks < start).sum())
            outcomes["calls", "late"] = int(((ticks >= start) & (ticks <= closed)).sum())
            outcomes["calls", "stored"] = int((ticks > closed).sum())
        for labels, count in outcomes.items():
            self.metrics.records.labels(*labels).inc(count)
        self.context.progress("records", outcomes.total())


def _not_erased(
    connection: Connection, dead: list[tuple[Record, Refusal]]
) -> list[tuple[Record, Refusal]]:
    """Leave out the refused records that name an erased number, as good ones are turned away."""
    tombstones = read_tombstones(connection) if dead else None
    if not tombstones:
        return dead
    kept = []
    for record, refusal in dead:
        text = dead_letters.text_of(record.key, record.value)
        if not erased_in(connection, text, record.timestamp / 1000, tombstones):
            kept.append((record, refusal))
    return kept


def _after(earlier: Future[Batch] | None, step: Callable[[], Batch]) -> Batch:
    """If the earlier write failed, so does this, as its positions would pass those records."""
    if earlier:
        earlier.result()
    return step()
