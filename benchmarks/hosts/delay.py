"""What 20 ms between a service and its servers does to ingest, a closing and a signal."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import cycle
from math import ceil
from statistics import median
from time import monotonic, sleep

import polars as pl

from benchmarks.hosts.network import DELAY_MILLISECONDS, Network
from benchmarks.hosts.servers import PORTS
from benchmarks.hosts.site import SERVICES, Site
from benchmarks.speed.bench import LIVE_BATCH, send
from callprint.files.sending import Sender
from callprint.lab import simulation
from callprint_detector.ticks import TICK, day_of, tick_of
from callprint_ingest.parsing.batches import call_messages
from harness.deployment import eventually
from harness.feed import drained

SCENARIO = simulation.FullScenario(
    subscribers=5000,
    history_days=14,
    churn_days=17,
    tail_days=0,
    joiners=0.004,
    leavers=0.004,
    returner_share=0.5,
    min_gap_days=0,
)
_START = tick_of(SCENARIO.start)
# Days count from 0. Some are loaded, the next are streamed and closed, and the last give signals.
_LOADED, _STREAMED, _LIVE = range(16), range(16, 27), range(27, 30)
_HOST = SERVICES[0]
_INGEST_TURNS, _PATIENCE_SECONDS = 5, 900
# A returner with fewer calls seldom gets a signal, and each that gets none is waited for.
_CALLS_FOR_A_SIGNAL, _SECONDS_FOR_A_SIGNAL = 6, 10


@dataclass
class Cost:
    """What one batch, closing or signal took. Requests include the service's routine polling."""

    is_delayed: bool
    seconds: float = 0
    neo4j_requests: float = 0
    kafka_requests: float = 0


class Study:
    """Times each kind of work with and without the delay by turns, on one service."""

    def __init__(self, network: Network, site: Site) -> None:
        self._network, self._site = network, site
        self._operator = simulation.Operator(SCENARIO)

    def rows(self) -> Iterator[str]:
        """Yield the lines of a table of medians."""
        self._load()
        yield f"| work | alone | with {DELAY_MILLISECONDS} ms | Neo4j requests | Kafka requests |"
        yield "|---|---|---|---|---|"
        yield _row(f"A batch of {LIVE_BATCH:,} calls", self._batches())
        yield _row("A closing", self._closings())
        yield _row("From a call to its signal", self._signals())

    def _load(self) -> None:
        site, folder = self._site, self._site.folder / "operator"
        simulation.write(self._operator, folder, form="parquet")
        files, last = sorted((folder / "calls").iterdir()), day_of(_START + _LOADED[-1])
        lines = "--lines", folder / "lines.csv"
        site.cli("load", *files[: len(_LOADED)], *lines, "--alert-from", last)
        site.cli("run", "--through", last)
        self._store = site.store

    def _batches(self) -> list[Cost]:
        """Drain backlogs with signals off. The first only warms the servers."""
        site, costs = self._site, []
        site.configure({"CALLPRINT_BATCH_SIZE": str(LIVE_BATCH), "CALLPRINT_SIGNALS": "false"})
        calls = self._calls(_STREAMED)
        backlogs = calls.iter_slices(ceil(len(calls) / _INGEST_TURNS))
        for backlog, is_delayed in zip(backlogs, cycle((False, True))):
            before = self._stored()
            send(site, backlog)
            site.start(_HOST, "--role", "ingest")
            first = self._await_stored(before + 1)
            batches = (before + len(backlog) - first) / LIVE_BATCH
            with self._measuring(is_delayed, share=1 / batches) as cost:
                self._await_stored(before + len(backlog))
            costs.append(cost)
            site.stop_all()
        return costs[1:]

    def _closings(self) -> list[Cost]:
        """Time days that close one after another. The first two only warm the detector."""
        self._site.start(_HOST, "--role", "detect")
        costs = []
        for day, is_delayed in zip(_STREAMED[:-1], cycle((False, True))):
            with self._measuring(is_delayed) as cost:
                self._await_closed(day)
            costs.append(cost)
        self._site.stop_all()
        return costs[2:]

    def _signals(self) -> list[Cost]:
        """Send one returner's first calls at a time, and wait until its signal is in Kafka."""
        site, costs = self._site, list[Cost]()
        site.configure({"CALLPRINT_SIGNALS": "true"})
        site.start(_HOST, "--role", "ingest")
        eventually(lambda: site.ask(_HOST, "/readyz") and drained(site))
        topic = site.cluster.require(["signals"])
        calls, sender = self._calls(_LIVE), Sender(site.cluster, site.producer)
        returners = {new for new, _ in self._operator.truth}
        for event in self._operator.events():
            is_live = event.event == "connected" and event.time // TICK - _START in _LIVE
            if not (is_live and event.number in returners):
                continue
            own = calls.filter(pl.any_horizontal(pl.col("caller", "callee") == event.number))
            if len(own) < _CALLS_FOR_A_SIGNAL:
                continue
            ends = site.cluster.end_offsets(topic)
            with self._measuring(is_delayed=len(costs) % 2 == 1) as cost:
                sender.calls(call_messages(own))
                deadline = monotonic() + _SECONDS_FOR_A_SIGNAL
                while site.cluster.end_offsets(topic) == ends and monotonic() < deadline:
                    sleep(0.03)
            if cost.seconds < _SECONDS_FOR_A_SIGNAL:
                costs.append(cost)
            sleep(1)
        return costs[2:]

    @contextmanager
    def _measuring(self, is_delayed: bool, share: float = 1) -> Iterator[Cost]:
        """Measure the block, and keep `share` of its time and requests."""
        network, cost = self._network, Cost(is_delayed)
        with ExitStack() as stack:
            if is_delayed:
                stack.enter_context(network.delaying(_HOST))
            neo4j = stack.enter_context(network.counting_requests(_HOST, PORTS["bolt"]))
            kafka = stack.enter_context(network.counting_requests(_HOST, PORTS["kafka"]))
            began = monotonic()
            yield cost
            cost.seconds = share * (monotonic() - began)
            cost.neo4j_requests, cost.kafka_requests = share * neo4j(), share * kafka()

    def _calls(self, days: range) -> pl.DataFrame:
        calls = pl.concat(map(self._operator.call_table, days))
        return calls.with_columns(source=pl.lit(None, pl.String))

    def _stored(self) -> int:
        return sum(position["offset"] for position in self._store.positions())

    def _await_stored(self, count: int) -> int:
        eventually(lambda: self._stored() >= count, _PATIENCE_SECONDS)
        return self._stored()

    def _await_closed(self, day: int) -> None:
        eventually(lambda: self._store.state().closed >= _START + day, _PATIENCE_SECONDS)


def _row(work: str, costs: list[Cost]) -> str:
    delayed = [cost for cost in costs if cost.is_delayed]
    alone = [cost for cost in costs if not cost.is_delayed]
    cells = [
        f"{work}, {len(costs)} times",
        *(f"{median(cost.seconds for cost in some):.2f} s" for some in (alone, delayed)),
        f"{median(cost.neo4j_requests for cost in alone):.1f}",
        f"{median(cost.kafka_requests for cost in alone):.1f}",
    ]
    return f"| {' | '.join(cells)} |"
