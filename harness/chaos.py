"""One history through service processes, with random faults each day."""

import signal
import time
from collections import Counter
from collections.abc import Sequence
from random import Random
from subprocess import Popen

from callprint.stack import Stack
from callprint_detector.ticks import TICK
from harness.decisions import Decisions
from harness.deployment import Deployment, eventually
from harness.feed import Feed, drained
from harness.freezing import frozen, frozen_holding_the_lock
from harness.histories import History

SERVICE_FAULTS = (
    *("kill", "terminate", "freeze", "freeze_lock_holder", "join"),
    *("replay", "bad_record", "oversize_record", "wild_times", "fast_clock"),
)
SERVER_FAULTS = ("kill_kafka", "kill_neo4j", "freeze_kafka", "freeze_neo4j")
STORE_FAULTS = ("backup", "restore", "lose_store", "forget", "hold", "verdict")
_NEO4J_TIMEOUT = 6
_MOST_OPEN_DAYS = 6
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
        self._feed = Feed(
            deployment,
            history,
            batch_size=self._random.choice((100, 1000, 100_000)),
            source_wait=48,
            neo4j_timeout=_NEO4J_TIMEOUT,
        )
        self._started: list[Popen[bytes]] = []
        self._services: list[Popen[bytes]] = []
        self._decisions = Decisions(deployment, self._feed, self._random)

    def run(self, faults: Sequence[str], a_day: int = 1) -> Counter[str]:
        """Each of `faults` happens at least once. Gives counts of what happened."""
        feed, random, days = self._feed, self._random, len(self._history.ticks)
        common = [fault for fault in faults if fault not in SERVER_FAULTS]
        plan = [*faults, *random.choices(common, k=a_day * days - len(faults))]
        if with_restores := not set(faults).isdisjoint(STORE_FAULTS):
            self.backup()
        random.shuffle(plan)
        self.join()
        self.join()
        for at, fault in enumerate(plan):
            self._await_a_service()
            # Otherwise most days would close after the last fault.
            feed.await_closed(at // a_day - _MOST_OPEN_DAYS)
            feed.through(at // a_day)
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
        if with_restores:
            self._end_with_a_loss()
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
        # One that is starting would take the freeze for a server that is down, and exit.
        eventually(lambda: _has_started(service))
        with frozen(service.pid):
            # At the usual pause, some freezes outlast the group's session of 10 s.
            time.sleep(self._random.choice((0.5, 1, 6)) * self._pause)

    def freeze_lock_holder(self) -> None:
        """It stays frozen until the others have stored all that it left."""
        if len(self._services) < 2:
            self.join()
        eventually(lambda: all(map(_has_started, self._services)))
        with frozen_holding_the_lock(self._deployment, self.replay):
            self.replay()
            eventually(lambda: drained(self._deployment))

    def wild_times(self) -> None:
        random, today = self._random, self._history.start + self._feed.day
        tick = random.choice((today + 1, today + 4, today + 30, int(time.time()) // TICK - 1))
        count = random.randint(1, 9)
        self._feed.send_wild(
            [("wild", f"w{n}", tick * TICK + 80_000, "north") for n in range(count)]
        )

    def fast_clock(self) -> None:
        """One switch sends its whole day again, dated a year ahead."""
        today = self._history.start + self._feed.day - 1
        calls = [c for c in self._history.calls if c[2] // TICK == today and c[3] == "south"]
        self._feed.send_wild([(a, b, at + 365 * TICK, source) for a, b, at, source in calls])

    def oversize_record(self) -> None:
        self._feed.send_oversize(self._random.choice((1_048_000, 3_000_000, 40_000_000)))

    def replay(self) -> None:
        self._feed.send_day(self._random.randrange(self._feed.day))

    def bad_record(self) -> None:
        self._feed.send_bad()

    def backup(self) -> None:
        self._decisions.back_up()

    def restore(self, *, lost: bool = False) -> None:
        """From any backup so far, with the services stopped."""
        if lost:
            # A verdict that has not left the store goes with it.
            eventually(lambda: not self._deployment.store.unsent(1))
        while self._services:
            self._end(signal.SIGTERM)
        self._decisions.restore(lost=lost)
        self.join()
        self._await_a_service()

    def lose_store(self) -> None:
        self.restore(lost=True)

    def forget(self) -> None:
        self._decisions.forget(self._decisions.add_a_bystander())

    def hold(self) -> None:
        self._decisions.hold_or_lift()

    def verdict(self) -> None:
        self._decisions.judge()

    def _end_with_a_loss(self) -> None:
        """Erasing a case's line changes the alerts, so it comes after they have been checked."""
        self._decisions.forget_a_case()
        self.hold()
        self.verdict()
        self.lose_store()
        self._feed.settle()
        self._decisions.check()

    def kill_kafka(self) -> None:
        self._restart("kafka")

    def kill_neo4j(self) -> None:
        self._restart(self._a_shard())

    def freeze_kafka(self) -> None:
        self._freeze_server("kafka", self._random.choice((3, 20)))

    def freeze_neo4j(self) -> None:
        self._freeze_server(self._a_shard(), self._random.choice((3, 2 * _NEO4J_TIMEOUT)))

    def _a_shard(self) -> str:
        assert self._stack
        return self._random.choice([name for name in self._stack.running() if name != "kafka"])

    def _freeze_server(self, server: str, seconds: float) -> None:
        assert self._stack
        eventually(lambda: all(map(_has_started, self._services)))
        with frozen(self._stack.pids()[server]):
            time.sleep(seconds)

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
    assert service.poll() is None, f"it ended with status {service.returncode}:\n{log}"
    return "metrics are at" in log
