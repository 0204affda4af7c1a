"""The ingest role: Kafka to graph."""

from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor

from callprint.service.role import Every, Role, Servers
from cypher.graph.writer import Writer
from detector.ticks import TICK
from ingest.kafka import GroupConsumer, Partition, Producer
from ingest.parsing.messages import Decoder
from ingest.stream import dead_letters, positions
from ingest.stream.consumer import Batch, Consumer


class Ingest(Role):
    name = "ingest"

    def work(self, servers: Servers) -> None:
        kafka, service, goal = self.settings.kafka, self.settings.service, self.context.goal
        store, writer = servers.store, Writer(servers.store.connection)
        topics = [kafka.topic("calls"), kafka.topic("lines")]
        start, upkeep = store.state().start, Every(2)
        with (
            GroupConsumer(kafka, kafka.topic("ingest"), topics, service.poll_interval) as group,
            ThreadPoolExecutor(1) as background,
        ):
            consumer = Consumer(
                group,
                servers.cluster,
                store.positions,
                Decoder(self.settings.reading),
                lateness=service.lateness_seconds,
                skip_bad=service.skip_bad,
            )
            # One batch is read while the one before it is written.
            writing: Future[Batch] | None = None
            while True:
                self.pulse()
                if upkeep.due():
                    consumer.check()
                    self.metrics.show_lag(positions.lag(servers.cluster, store.positions()))
                    self.working()
                with self.metrics.stage.labels("read").time():
                    batch = consumer.read(service.batch_size)
                if writing:
                    stored = writing.result().delivery.positions
                    group.commit({Partition(p.topic, p.partition): p.offset for p in stored})
                    writing = None
                if batch:
                    writing = background.submit(self._store, batch, servers.producer, writer, start)
                elif goal and not goal.remaining(store.positions()):
                    return

    def _store(self, batch: Batch, producer: Producer, writer: Writer, start: int) -> Batch:
        """The order of durable steps. A crash between any two repeats work, and loses none.

        1. Dead letters are acknowledged, since the position is about to pass them.
        2. Records and positions are stored in one transaction.
        3. The caller commits the offsets, which only lag tools read.
        """
        with self.metrics.stage.labels("write").time():
            for record, refusal in batch.dead:
                dead_letters.bury(producer, record, refusal)
            producer.confirm()
            delivery = batch.delivery
            reached = [position._asdict() for position in delivery.positions]
            closed = writer.write(delivery.calls, delivery.events, reached)
        self._count(batch, start, closed)
        return batch

    def _count(self, batch: Batch, start: int, closed: int) -> None:
        outcomes = Counter({(kind, "empty"): count for kind, count in batch.empty.items()})
        for record, refusal in batch.dead:
            outcomes[record.topic.rsplit(".", 1)[-1], "dead_letter"] += 1
            self.metrics.dead_letters.labels(refusal.cause).inc()
        for event in batch.delivery.events:
            outcomes["lines", "late" if start < event.time // TICK <= closed else "stored"] += 1
        if calls := batch.delivery.calls:
            self.metrics.last_call.set_to_current_time()
            ticks = calls.tick[calls.is_contact()]
            outcomes["calls", "no_contact"] = len(calls) - len(ticks)
            outcomes["calls", "before_start"] = int((ticks < start).sum())
            outcomes["calls", "late"] = int(((ticks >= start) & (ticks <= closed)).sum())
            outcomes["calls", "stored"] = int((ticks > closed).sum())
        for labels, count in outcomes.items():
            self.metrics.records.labels(*labels).inc(count)
        self.context.progress("records", outcomes.total())
