"""Verdicts between the store and Kafka, both ways. The pages work on while Kafka is down."""

import logging
from collections.abc import Callable
from threading import Event

from pydantic import ValidationError

from callprint.console.desk import Desk
from callprint.service.publishing import send_unsent
from detector.cases.verdicts import Verdict
from detector.errors import CallprintError
from ingest.kafka import Cluster, Producer, read_topic

log = logging.getLogger(__name__)
_PAUSE_SECONDS = 5


def keep_up(work: Callable[[Desk, Event], None], desk: Desk, stop: Event) -> None:
    said = None
    while not stop.is_set():
        try:
            work(desk, stop)
        except CallprintError as error:
            if said != str(error) and not stop.is_set():
                log.warning("verdicts are waiting: %s", error)
            said = str(error)
            stop.wait(_PAUSE_SECONDS)


def publish_verdicts(desk: Desk, stop: Event) -> None:
    with Cluster(desk.settings.kafka) as cluster, Producer(desk.settings.kafka) as producer:
        cluster.create_missing(["verdicts"])
        while not stop.is_set():
            desk.recorded.clear()
            while send_unsent(desk.store, producer, "verdicts"):
                pass
            desk.recorded.wait(_PAUSE_SECONDS)


def follow_verdicts(desk: Desk, stop: Event) -> None:
    """From the topic's beginning each time: it is short, and a repeat changes nothing."""
    with Cluster(desk.settings.kafka) as cluster:
        cluster.create_missing(["verdicts"])
        known = desk.casebook.verdict_ids()
        for records in read_topic(cluster, "verdicts", follow=True):
            if stop.is_set():
                return
            for record in records:
                where = f"{record.topic}, partition {record.partition}, offset {record.offset}"
                try:
                    verdict = Verdict.model_validate_json(record.value or b"")
                except ValidationError as error:
                    first = error.errors()[0]
                    field = "".join(f"{name}: " for name in first["loc"][:1])
                    log.warning("%s is not a verdict: %s%s", where, field, first["msg"])
                    continue
                if verdict.id not in known and not desk.casebook.add(verdict, publish=False):
                    log.warning("%s is a verdict on an unknown case", where)
