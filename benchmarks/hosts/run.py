"""One history through the hosts, with a burst of faults on each day."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from random import Random
from threading import Event, Lock
from time import monotonic, sleep, strftime

from benchmarks.hosts.faults import Fault, Saboteur
from benchmarks.hosts.network import Network, PacketCount
from benchmarks.hosts.servers import Servers
from benchmarks.hosts.site import CONSOLE, PROGRAMS, SERVICES, Site
from callprint.service import privacy_log
from callprint.service.timekeeping import Timekeeper
from callprint_cypher.privacy.log import stored_entries
from callprint_detector.cases.verdicts import Verdict
from callprint_detector.errors import Outage
from callprint_ingest.stream.positions import Barrier, by_partition
from harness.decisions import Decisions
from harness.deployment import eventually
from harness.feed import Feed
from harness.histories import History

RESUME_SECONDS = 60
_PATIENCE_SECONDS, _MOST_OPEN_DAYS = 600, 6
_RESTORES = ("restore", "lose_store")
_ERRANDS = ("verdict", "forget", "hold", "verdict", "forget", "backup", *_RESTORES)


@dataclass
class Tally:
    """What has happened so far, over all runs."""

    faults: Counter[str] = field(default_factory=Counter)
    others: Counter[str] = field(default_factory=Counter)
    # For each burst, the seconds from its last repair until all work had resumed.
    resumed: list[float] = field(default_factory=list)


class _PatientFeed(Feed):
    """Sends again until Kafka has acknowledged, as an operator's own producer would."""

    _sending = Lock()

    def send(self, calls=(), events=()):
        with self._sending:
            _despite_outages(partial(super().send, calls, events))


class _ConsoleDecisions(Decisions):
    """Gives verdicts through the console's API, which may fail to take one during a fault."""

    def _record(self, case_id, note):
        body = {"verdict": "unsure", "note": f"{note} ({self._random.random():.4f})"}
        path = f"/api/v1/cases/{case_id}/verdicts"
        answer = eventually(lambda: self._deployment.ask(CONSOLE, path, body, 120), 300)
        return Verdict.model_validate_json(answer).id


class Run:
    """Each burst overlaps with the day's records, and with one errand of an operator or analyst."""

    def __init__(
        self, network: Network, servers: Servers, site: Site, history: History, seed: int
    ) -> None:
        self._servers, self._site, self._history = servers, site, history
        self._random = Random(seed)
        self._saboteur = Saboteur(network, servers, site, self._random)
        self._feed = _PatientFeed(site, history, source_wait=48)
        self._decisions = _ConsoleDecisions(site, self._feed, self._random)

    def play(self, faults_a_day: int, tally: Tally) -> None:
        """Go through the history, and raise `AssertionError` unless it ends as a clean run does."""
        site, feed, days = self._site, self._feed, len(self._history.ticks)
        self._decisions.back_up()
        site.set_clock(self._random.choice((-420, 420)))
        for host in PROGRAMS:
            site.start(host)
        feed.through(0)
        self._await_work()
        errands = self._random.sample(_ERRANDS, len(_ERRANDS))
        while feed.day < days:
            self._burst(faults_a_day, errands[feed.day % len(errands)], tally)
        feed.finish()
        feed.settle()
        tally.others["repeated messages"] += feed.check()
        tally.others.update({kind: len(site.records(kind)) for kind in ("alerts", "leads")})
        self._decisions.check()
        for log in site.folder.glob("*.log"):
            assert "Traceback" not in log.read_text(), f"{log} has a traceback"
        assert not site.crashes, site.crashes

    def warm_up(self) -> None:
        """Go through the history with no fault, so that Neo4j has planned its queries."""
        feed = self._feed
        feed.finish()
        for host in (SERVICES[0], CONSOLE):
            self._site.start(host)
        for day in range(feed.day - 1):
            eventually(lambda day=day: feed.closed() >= day, _PATIENCE_SECONDS)
        feed.settle()
        feed.check()
        eventually(lambda: self._site.ask(CONSOLE, "/api/v1/cases", seconds=_PATIENCE_SECONDS))

    def _burst(self, count: int, errand: str, tally: Tally) -> None:
        self._servers.await_serving()
        # Otherwise a backlog of days could close after the last fault.
        self._feed.await_closed(self._feed.day - _MOST_OPEN_DAYS)
        work, faults = self._prepare(errand), self._saboteur.plan(count)
        began, repaired = strftime("%H:%M:%S"), Event()
        with ExitStack() as lasting, ThreadPoolExecutor(count + 2) as pool:
            feeding = pool.submit(self._keep_feeding, repaired)
            working = pool.submit(work)
            try:
                met = list(pool.map(partial(self._cause, lasting), faults))
            finally:
                repaired.set()
            last_repair = monotonic()
            if errand in _RESTORES:
                # The services are stopped on purpose until it has succeeded.
                working.result()
                last_repair = max(last_repair, self._restarted)
            feeding.result()
            slowest = self._await_work()
            tally.resumed.append(seconds := monotonic() - last_repair)
            working.result()
            real = [fault for fault, packets in zip(faults, met, strict=True) if packets()]
        tally.faults.update(fault.kind for fault in real)
        tally.others.update({errand: 1, "long faults": sum(fault.is_long for fault in real)})
        print(
            f"{began} day {self._feed.day - 1}: {len(real)} faults and {errand}; "
            f"resumed in {seconds:.0f} s, last {slowest}",
            flush=True,
        )
        if seconds > RESUME_SECONDS:
            print(*(f"    {fault}" for fault in faults), sep="\n", flush=True)

    def _cause(self, lasting: ExitStack, fault: Fault) -> PacketCount:
        """Cause a fault at its time, and repair it. One that meets no packet does not count."""
        sleep(fault.begins)
        cause = getattr(self._saboteur, fault.kind)(fault.host)
        if fault.kind == "forget_connections":
            return lasting.enter_context(cause)
        with cause as packets:
            sleep(fault.lasts)
            met = packets() if packets else 1
        return lambda: met

    def _keep_feeding(self, repaired: Event) -> None:
        """Send the next day, which makes the last one due, and then repeat it to keep work up."""
        feed = self._feed
        sleep(self._random.uniform(0, 4))
        feed.through(feed.day)
        while not repaired.wait(1):
            feed.send_day(feed.day - 1)

    def _prepare(self, errand: str) -> Callable[[], object]:
        """Do what an errand needs beforehand, and return the part that is to meet the faults."""
        decisions, site = self._decisions, self._site
        if errand == "forget":
            return partial(decisions.forget, decisions.add_a_bystander())
        if errand == "lose_store":
            # What has not left the store goes with it.
            eventually(lambda: not site.store.unsent(1) and self._is_copied())
        if errand in _RESTORES:
            site.stop_all()
            return partial(self._restore, lost=errand == "lose_store")
        return {
            "verdict": decisions.judge,
            "hold": decisions.hold_or_lift,
            "backup": decisions.back_up,
        }[errand]

    def _is_copied(self) -> bool:
        copied = privacy_log.read(self._site.cluster)
        return all(entry in copied for entry in stored_entries(self._site.connection))

    def _restore(self, *, lost: bool) -> None:
        self._decisions.restore(lost=lost)
        for host in PROGRAMS:
            self._site.start(host)
        self._restarted = monotonic()

    def _await_work(self) -> str:
        """Wait until every part is seen to work, and return the one that took longest."""
        site, store = self._site, self._site.store
        # Some of its records go to each partition, and so to each service.
        self._feed.send_day(self._feed.day - 1)
        ends = _despite_outages(lambda: Barrier(site.cluster, 0))
        keeper, closed_before = Timekeeper(store, site.settings.service), store.state().closed

        def is_closing_days() -> bool:
            state = store.state()
            return state.closed > closed_before or state.closed >= keeper.progress(state).due

        def keeps_up(host: str) -> bool:
            shown = site.metric(host, "last_closed_tick") or 0
            is_current = shown > closed_before or shown == store.state().closed
            return is_current and bool(site.ask(host, "/readyz"))

        signs: dict[str, Callable[[], object]] = {
            "ingest": lambda: not ends.remaining(by_partition(store.positions())),
            "closing": is_closing_days,
            "publishing": lambda: not store.unsent(1),
            **{host: partial(keeps_up, host) for host in SERVICES},
            CONSOLE: lambda: site.ask(CONSOLE, "/api/v1/cases"),
        }
        slowest, deadline = "the feed", monotonic() + _PATIENCE_SECONDS
        for name, sign in signs.items():
            while not sign():
                assert monotonic() < deadline, f"{name} did not resume"
                slowest = name
                site.restart_the_dead()
                sleep(0.3)
        return slowest


def _despite_outages(work: Callable[[], object]) -> object:
    deadline = monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return work()
        except Outage:
            if monotonic() > deadline:
                raise
            sleep(0.3)
