"""Verdicts between the store and Kafka, both ways. The pages work on while Kafka is down."""

import logging
from collections.abc import Callable
from threading import Event

from callprint.console.backend import Backend
from callprint.service.publishing import send_unsent
from callprint.service.verdicts import VerdictReader
from callprint_cypher.cases.kinds import Kind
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
        cluster.create_missing([Kind.VERDICTS])
        while not stop.is_set():
            backend.queued.clear()
            while send_unsent(backend.store, producer, Kind.VERDICTS, Kind.LINES):
                pass
            backend.queued.wait(_PAUSE_SECONDS)


def follow_verdicts(backend: Backend, stop: Event) -> None:
    """Take in the verdicts that others publish, until told to stop."""
    with Cluster(backend.settings.kafka) as cluster:
        cluster.create_missing([Kind.VERDICTS])
        reader = VerdictReader(backend.connection)
        for records in read_topic(cluster, Kind.VERDICTS, follow=True):
            if stop.is_set():
                return
            if reader.take_in(records):
                backend.queued.set()
