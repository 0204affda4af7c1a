"""Verdicts between the store and Kafka, both ways. The pages work on while Kafka is down."""

import logging
from collections.abc import Callable
from math import inf
from threading import Event
from time import time

from pydantic import ValidationError

from callprint.console.backend import Backend
from callprint.service.publishing import send_unsent
from callprint_cypher.cases.judging import UnknownCase, take_in_verdict
from callprint_detector.cases.verdicts import Verdict
from callprint_detector.errors import CallprintError
from callprint_ingest.kafka import Cluster, Producer, read_topic

log = logging.getLogger(__name__)
_PAUSE_SECONDS = 5


def keep_trying(work: Callable[[Backend, Event], None], backend: Backend, stop: Event) -> None:
    """Run the work until told to stop, and start it again after each failure."""
    said = None
    while not stop.is_set():
        try:
            work(backend, stop)
        except CallprintError as error:
            if said != str(error) and not stop.is_set():
                log.warning("verdicts are waiting: %s", error)
            said = str(error)
            stop.wait(_PAUSE_SECONDS)


def publish_verdicts(backend: Backend, stop: Event) -> None:
    """Send the outbox's verdicts, and the line events that they gave rise to."""
    with Cluster(backend.settings.kafka) as cluster, Producer(backend.settings.kafka) as producer:
        cluster.create_missing(["verdicts"])
        while not stop.is_set():
            backend.queued.clear()
            while send_unsent(backend.store, producer, "verdicts", "lines"):
                pass
            backend.queued.wait(_PAUSE_SECONDS)


def follow_verdicts(backend: Backend, stop: Event) -> None:
    """From the topic's beginning each time: it is short, and a repeat changes nothing.

    A verdict waits for its case, which a store that is catching up may raise on any later day.
    """
    with Cluster(backend.settings.kafka) as cluster:
        cluster.create_missing(["verdicts"])
        known, tried_at = backend.casebook.verdict_ids(), backend.store.state().closed
        waiting: list[tuple[Verdict, float]] = []
        for records in read_topic(cluster, "verdicts", follow=True):
            if stop.is_set():
                return
            if waiting and (closed := backend.store.state().closed) != tried_at:
                waiting, tried_at = [one for one in waiting if not _taken_in(backend, *one)], closed
            for record in records:
                where = f"{record.topic}, partition {record.partition}, offset {record.offset}"
                try:
                    verdict = Verdict.model_validate_json(record.value or b"")
                except ValidationError as error:
                    first = error.errors()[0]
                    field = "".join(f"{name}: " for name in first["loc"][:1])
                    log.warning("%s is not a verdict: %s%s", where, field, first["msg"])
                    continue
                arrived = min(record.timestamp / 1000 if record.timestamp > 0 else inf, time())
                if verdict.id not in known and not _taken_in(backend, verdict, arrived):
                    log.warning("%s is a verdict on an unknown case, and waits for it", where)
                    waiting.append((verdict, arrived))


def _taken_in(backend: Backend, verdict: Verdict, arrived: float) -> bool:
    try:
        take_in_verdict(backend.connection, verdict, arrived)
    except UnknownCase:
        return False
    backend.queued.set()
    return True
