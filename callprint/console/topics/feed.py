"""The state of Kafka and the feed, read in the background so that no page waits for it."""

import logging
from itertools import count
from threading import Event

from callprint.service.status import Status, read_status
from callprint.settings import Settings
from callprint_detector.errors import CallprintError
from callprint_ingest.kafka import Cluster

log = logging.getLogger(__name__)
_EVERY_SECONDS = 5
# The whole status costs both servers more than asking whether Kafka answers.
_STATUS_EVERY = 6


class FeedWatch:
    """Keeps the feed's latest `status`. That is None until it is read, and while it cannot be."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.status: Status | None = None
        self.kafka_down = False
        # Set once the first attempt to read it has ended.
        self.tried = Event()

    def keep_fresh(self, stop: Event) -> None:
        """Refresh until told to stop."""
        for turn in count():
            self._refresh(whole=turn % _STATUS_EVERY == 0 or self.status is None)
            if stop.wait(_EVERY_SECONDS):
                return

    def _refresh(self, *, whole: bool) -> None:
        """Ask whether Kafka answers and, if `whole`, read the status. A dead server blocks this."""
        reached = False
        try:
            with Cluster(self._settings.kafka) as cluster:
                cluster.partitions([self._settings.kafka.topic("verdicts")])
            reached, self.kafka_down = True, False
            if whole:
                self.status = read_status(self._settings)
        except CallprintError as error:
            if self.status or not self.tried.is_set():
                log.warning("the feed's state is unknown: %s", error)
            self.status, self.kafka_down = None, not reached
        self.tried.set()
