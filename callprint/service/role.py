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
from callprint_cypher.connection import Connection
from callprint_cypher.failures import Overload
from callprint_cypher.store.state import Store
from callprint_detector.errors import CallprintError, Outage
from callprint_ingest.kafka import Cluster, Producer
from callprint_ingest.stream.positions import Barrier, Positions, by_partition

log = logging.getLogger(__name__)
_LONGEST_PAUSE = 5.0
# Another client may have had the memory, or the lock, the first time.
_MOST_OVERLOADS = 3


class Stopped(Exception):
    """The service was asked to stop. Whatever was under way is safe to abandon."""


@dataclass(frozen=True)
class Context:
    """What the roles of one process share."""

    settings: Settings
    metrics: Metrics = field(default_factory=Metrics)
    stop: Event = field(default_factory=Event)
    # With one, a role ends when its part is done.
    goal: Barrier | None = None
    # The operator means --through and --alert-from, however far past the calls they are.
    accept_jump: bool = False
    # Progress towards the goal, in "records" and "ticks".
    bars: Mapping[str, Advance] = field(default_factory=dict)

    def progress(self, what: str, count: int) -> None:
        """Move a bar on, if there is one."""
        if what in self.bars:
            self.bars[what](count)


@dataclass(frozen=True)
class Servers:
    """One role's clients, until the next outage."""

    store: Store
    cluster: Cluster
    producer: Producer

    def positions(self) -> Positions:
        """Return how far into each partition the store reaches now."""
        return by_partition(self.store.positions())


class Role(ABC):
    """A role is one of the service's loops. After an outage it starts again from the store."""

    name: str

    def __init__(self, context: Context) -> None:
        self.context = context
        self.settings, self.metrics = context.settings, context.metrics
        self.last_progress = monotonic()
        # Why it is not working, while it is not.
        self.waiting: str | None = "starting"
        # Why no day closes although the servers answer, in words that name nobody.
        self.held: tuple[str, ...] = ()
        self._untimed, self._overloads = False, 0
        self.metrics.waiting.labels(self.name).set_function(lambda: self.waiting is not None)

    @abstractmethod
    def work(self, servers: Servers) -> None:
        """Do the role's work until the goal is met. It may raise `Outage` or `Stopped` anywhere."""

    def run(self) -> None:
        """Work until stopped or done, waiting out outages. Any other failure is raised."""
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
                if isinstance(outage, Overload):
                    self.on_overload(outage)
                if self.waiting in (None, "starting"):
                    pause = 0.25
                    self.metrics.outages.labels(self.name).inc()
                # What follows the colon varies from one attempt to the next.
                if str(outage).split(": ")[0] != str(self.waiting).split(": ")[0]:
                    log.warning("%s is waiting: %s", self.name, outage)
                self.waiting, self.last_progress = str(outage), monotonic()
                pause = min(2 * pause, _LONGEST_PAUSE)
                if self.context.stop.wait(pause):
                    return

    def on_overload(self, overload: Overload) -> None:
        """Stop with the cause, rather than try for ever what Neo4j's limits do not allow."""
        self._overloads += 1
        if self._overloads >= _MOST_OVERLOADS:
            raise CallprintError(
                f"{self.name} stopped after {self._overloads} attempts: {overload} Raise that "
                "limit in Neo4j's settings, and start the service again. Nothing is lost"
            ) from overload

    def succeeded(self) -> None:
        """Note that a piece of real work is done."""
        self._overloads = 0
        self.working()

    def check_shards(self, connection: Connection) -> None:
        """Raise the `Outage` of the first shard that is down, and show every shard's state."""
        down = connection.shards_down()
        for number in range(1, len(connection.shards) + 1):
            self.metrics.shard_up.labels(number).set(number not in down)
        if down:
            raise down[min(down)]

    def pulse(self) -> None:
        """Note progress, and stop here if asked to."""
        self.last_progress = monotonic()
        if self.context.stop.is_set():
            raise Stopped

    def stalled(self) -> bool:
        """Say whether the role's loop has stood still for longer than `stall_limit`."""
        limit = self.settings.service.stall_limit
        return not self._untimed and monotonic() - self.last_progress > limit

    @contextmanager
    def untimed(self) -> Iterator[None]:
        """Suspend `stall_limit` for work that grows with the store. A restart only repeats it."""
        self._untimed = True
        try:
            yield
        finally:
            self.last_progress = monotonic()
            self._untimed = False

    def working(self) -> None:
        """Note that whatever it was waiting for has come back."""
        if self.waiting not in (None, "starting"):
            log.info("%s is working again", self.name)
        self.waiting = None

    def _connect(self, resources: ExitStack) -> Servers:
        connection = resources.enter_context(Connection(self.settings.neo4j, self.pulse))
        self.check_shards(connection)
        store = Store(connection)
        cluster = resources.enter_context(Cluster(self.settings.kafka))
        return Servers(store, cluster, resources.enter_context(Producer(self.settings.kafka)))


class Every:
    """This timer is due at once, and then once in so many seconds."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._next = seconds, 0.0

    def due(self) -> bool:
        """Say whether the time has come. If it has, the wait begins again."""
        if monotonic() < self._next:
            return False
        self._next = monotonic() + self._seconds
        return True
