"""What the service's roles share: stopping, and waiting out an outage."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from threading import Event
from time import monotonic

from callprint.progress import Advance
from callprint.service.metrics import Metrics
from callprint.settings import Settings
from cypher.connection import Connection
from cypher.store.state import Store
from detector.errors import Outage
from ingest.kafka import Cluster, Producer
from ingest.stream.positions import Barrier

log = logging.getLogger(__name__)
_LONGEST_PAUSE = 5.0


class Stopped(Exception):
    """The service was asked to stop. Whatever was under way is safe to abandon."""


@dataclass(frozen=True)
class Context:
    settings: Settings
    metrics: Metrics = field(default_factory=Metrics)
    stop: Event = field(default_factory=Event)
    # With one, a role ends when its part is done.
    goal: Barrier | None = None
    # Progress towards the goal, in "records" and "ticks".
    bars: Mapping[str, Advance] = field(default_factory=dict)

    def progress(self, what: str, count: int) -> None:
        if what in self.bars:
            self.bars[what](count)


@dataclass(frozen=True)
class Servers:
    store: Store
    cluster: Cluster
    producer: Producer


class Role(ABC):
    """A role holds nothing that the store lacks, so after any outage it simply starts again."""

    name: str

    def __init__(self, context: Context) -> None:
        self.context = context
        self.settings, self.metrics = context.settings, context.metrics
        self.last_progress = monotonic()
        # Why it is not working, while it is not.
        self.waiting: str | None = "starting"
        self._untimed = False
        self.metrics.waiting.labels(self.name).set_function(lambda: self.waiting is not None)

    @abstractmethod
    def work(self, servers: Servers) -> None:
        """Return when the goal is met. May raise `Outage` or `Stopped` at any point."""

    def run(self) -> None:
        pause = 0.25
        while True:
            try:
                with ExitStack() as resources:
                    self.work(self._connect(resources))
                # Its part is done, while the other role may go on for hours.
                self._untimed = True
                return
            except Stopped:
                return
            except Outage as outage:
                if self.waiting in (None, "starting"):
                    pause = 0.25
                    self.metrics.outages.labels(self.name).inc()
                    log.warning("%s is waiting: %s", self.name, outage)
                self.waiting, self.last_progress = str(outage), monotonic()
                pause = min(2 * pause, _LONGEST_PAUSE)
                if self.context.stop.wait(pause):
                    return

    def pulse(self) -> None:
        """Note progress, and stop here if asked to."""
        self.last_progress = monotonic()
        if self.context.stop.is_set():
            raise Stopped

    def stalled(self) -> bool:
        limit = self.settings.service.stall_limit
        return not self._untimed and monotonic() - self.last_progress > limit

    @contextmanager
    def untimed(self) -> Iterator[None]:
        """For queries that grow with the store. A restart would only begin them again."""
        self._untimed = True
        try:
            yield
        finally:
            self.last_progress = monotonic()
            self._untimed = False

    def working(self) -> None:
        """Note that both servers have answered."""
        if self.waiting not in (None, "starting"):
            log.info("%s is working again", self.name)
        self.waiting = None

    def _connect(self, resources: ExitStack) -> Servers:
        store = Store(resources.enter_context(Connection(self.settings.neo4j, self.pulse)))
        cluster = resources.enter_context(Cluster(self.settings.kafka))
        return Servers(store, cluster, resources.enter_context(Producer(self.settings.kafka)))


class Every:
    """Says yes at once, and then once in so many seconds."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._next = seconds, 0.0

    def due(self) -> bool:
        if monotonic() < self._next:
            return False
        self._next = monotonic() + self._seconds
        return True
