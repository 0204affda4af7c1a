"""A history sent to Kafka a day at a time, and what a clean run makes of it."""

import json
from contextlib import closing
from copy import copy
from itertools import cycle

from kafka import KafkaProducer

from callprint_cypher.store.state import Store
from callprint_detector.ticks import TICK, moment
from callprint_ingest.parsing.batches import CANONICAL_TIME, line_message
from callprint_ingest.stream.positions import by_partition, survey
from harness.deployment import eventually


def call(caller, callee, start, **more):
    if isinstance(start, int):
        start = moment(start).strftime(CANONICAL_TIME)
    return json.dumps({"caller": caller, "callee": callee, "start": start, **more}).encode()


def create_store(deployment, start, **variables):
    deployment.configure({f"CALLPRINT_{name.upper()}": str(v) for name, v in variables.items()})
    Store(deployment.connection, start).use_method(deployment.settings.method)
    deployment.cluster.create_missing()


def drained(deployment):
    stored = by_partition(deployment.store.positions())
    return not any(survey(deployment.cluster, stored).lag.values())


class Feed:
    """Days count from 0. Calls go to the first three partitions, so any other is idle."""

    def __init__(self, deployment, history, **variables):
        self.deployment, self.history = deployment, history
        # The next day to send.
        self.day = 0
        self.bad, self.erased = set(), set()
        deployment.configure(history.variables())
        create_store(deployment, history.start, **{"prune_every": 1, "source_wait": 0} | variables)
        # The last day is due once another has begun. That one is the last again, a day later.
        last = history.ticks[-1]
        self._morrow = [(a, b, t + TICK, s) for a, b, t, s in history.calls if t // TICK == last]

    def through(self, day):
        while self.day <= day:
            self.send_day(self.day)
            self.day += 1

    def finish(self):
        """The rest of the history, and a day after it, on which its last day is due."""
        self.through(len(self.history.ticks))

    def send_day(self, day):
        """Afterwards the day before is due, and this one is not."""
        start = self.history.start
        events = [e for e in self.history.events if max(0, e.time // TICK - start) == day]
        calls = [c for c in self.history.calls + self._morrow if c[2] // TICK - start == day]
        self.send(calls, events)

    def send(self, calls=(), events=()):
        producer = self.deployment.producer
        for event in events:
            producer.send("lines", line_message(event), event.number.encode())
        for (*record, source), partition in zip(calls, cycle(range(3))):
            handset = self.history.handsets.get(record[0])
            value = call(*record, source=source, caller_device=handset)
            producer.send_all("calls", [value], partition)
        producer.confirm()

    def send_bad(self, value=None):
        value = value or call("bad", str(len(self.bad)), "yesterday")
        self.bad.add(value)
        self.deployment.producer.send_all("calls", [value], len(self.bad) % 3)
        self.deployment.producer.confirm()

    def send_oversize(self, size):
        """From a producer that compresses, so that the topic's limit lets it in."""
        value, kafka = (
            call("big", str(len(self.bad)), 0, note="x" * size),
            self.deployment.settings.kafka,
        )
        self.bad.add(value[:1_000_000])
        options = {"compression_type": "gzip", "max_request_size": 2 * size}
        with closing(KafkaProducer(**kafka.client_options(), **options)) as producer:
            producer.send(kafka.topic("calls"), value, partition=len(self.bad) % 3).get(60)

    def send_wild(self, calls):
        """Calls with a wrong date. They are stored like any others, and must close nothing."""
        self.history.calls += calls
        self.send(calls)

    def closed(self):
        """The last closed day."""
        return self.deployment.store.state().closed - self.history.start

    def await_closed(self, day):
        """Each day has the whole patience, so a slow machine is not taken for a stuck service."""
        for each in range(self.closed() + 1, day + 1):
            eventually(lambda each=each: self.closed() >= each)

    def settle(self):
        """Wait until all that was sent is stored, closed if it is due, pruned and published."""
        deployment, history = self.deployment, self.history
        eventually(lambda: drained(deployment))
        self.await_closed(self.day - 2)
        horizon = history.start + self.day - 2 - history.method.retention
        eventually(lambda: deployment.store.state().pruned >= horizon)
        eventually(lambda: not deployment.store.unsent(1))

    def check(self, closings=None):
        """Require a clean run's graph, alerts and dead letters. Gives the repeats on the topic."""
        deployment, history = self.deployment, self.history
        closings = closings or history.closings(tallied=True)
        assert deployment.store.last_report() == closings[-1].report

        horizon = history.ticks[-1] - history.method.retention
        sent = copy(history)
        sent.calls = history.calls + self._morrow
        kept = [(a, b, [t for t in ticks if t >= horizon]) for a, b, ticks in sent.contacts()]
        assert deployment.contacts() == [
            contact for contact in kept if contact[2] and self.erased.isdisjoint(contact[:2])
        ]

        repeats = 0
        for kind in ("alerts", "leads"):
            published = [record.value for record in deployment.records(kind)]
            expected = [alert.to_bytes() for one in closings for alert in getattr(one, kind)]
            assert list(dict.fromkeys(published)) == expected
            repeats += len(published) - len(expected)
        assert {record.value for record in deployment.records("dead-letters")} == self.bad
        return repeats
