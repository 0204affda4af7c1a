"""One history through service processes, with a random fault each day."""

import signal
import time
from collections import Counter
from collections.abc import Sequence
from random import Random
from subprocess import Popen

from callprint.stack import Stack
from tests.deployment import Deployment, eventually
from tests.faults.feed import Feed
from tests.histories import History

SERVICE_FAULTS = ("kill", "terminate", "freeze", "join", "replay", "bad_record")
SERVER_FAULTS = ("kill_kafka", "kill_neo4j")
_MOST_SERVICES = 3


class Round:
    """Every service has both roles. Each fault is the method of its name."""

    def __init__(
        self,
        deployment: Deployment,
        history: History,
        seed: int,
        pause: float = 2.0,
        stack: Stack | None = None,
    ) -> None:
        """`pause` is the most seconds between a day's records and its fault."""
        self._deployment, self._history, self._stack = deployment, history, stack
        self._random, self._pause = Random(seed), pause
        self._feed = Feed(deployment, history, batch_size=self._random.choice((100, 1000, 100_000)))
        self._started: list[Popen[bytes]] = []
        self._services: list[Popen[bytes]] = []

    def run(self, faults: Sequence[str]) -> Counter[str]:
        """Each of `faults` happens at least once. Gives counts of what happened."""
        feed, random, days = self._feed, self._random, len(self._history.ticks)
        plan = [*faults, *random.choices(SERVICE_FAULTS, k=days - len(faults))]
        random.shuffle(plan)
        self.join()
        self.join()
        for day, fault in enumerate(plan):
            self._await_a_service()
            feed.through(day)
            time.sleep(random.uniform(0, self._pause))
            getattr(self, fault)()
        feed.finish()
        feed.settle()
        repeats = feed.check()
        for service in self._started:
            log = service.log.read_text()
            assert "Traceback" not in log, log
            assert service not in self._services or service.poll() is None, log
        alerts = len(self._deployment.alerts())
        return Counter(plan) + Counter(rounds=1, alerts=alerts, repeated_alerts=repeats)

    def join(self) -> None:
        if len(self._services) == _MOST_SERVICES:
            self._end(signal.SIGTERM)
        self._services.append(self._deployment.spawn("run"))
        self._started.append(self._services[-1])

    def kill(self) -> None:
        self._end(signal.SIGKILL)
        self.join()

    def terminate(self) -> None:
        self._end(signal.SIGTERM)
        if not self._services:
            self.join()

    def freeze(self) -> None:
        service = self._random.choice(self._services)
        service.send_signal(signal.SIGSTOP)
        # At the usual pause, some freezes outlast the group's session of 10 s.
        time.sleep(self._random.choice((0.5, 1, 6)) * self._pause)
        service.send_signal(signal.SIGCONT)

    def replay(self) -> None:
        self._feed.send_day(self._random.randrange(self._feed.day))

    def bad_record(self) -> None:
        self._feed.send_bad()

    def kill_kafka(self) -> None:
        self._restart("kafka")

    def kill_neo4j(self) -> None:
        self._restart("neo4j")

    def _restart(self, server: str) -> None:
        assert self._stack
        # A service that finds a server down as it starts exits, as it should.
        eventually(lambda: all(map(_has_started, self._services)))
        self._stack.kill(server)
        self._stack.start(server)
        self._deployment.reconnect()

    def _await_a_service(self) -> None:
        eventually(lambda: any(map(_has_started, self._services)))

    def _end(self, number: int) -> None:
        """The oldest goes, since it is the likeliest to be at work."""
        service = self._services.pop(0)
        eventually(lambda: _has_started(service))
        service.send_signal(number)
        status = service.wait(60)
        assert status == (0 if number == signal.SIGTERM else -number), service.log.read_text()


def _has_started(service: Popen[bytes]) -> bool:
    log = service.log.read_text()
    assert service.poll() is None, log
    return "metrics are at" in log
