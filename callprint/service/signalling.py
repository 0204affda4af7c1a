"""Signals: young lines are judged as their records are stored, in a thread of their own."""

import logging
from collections.abc import Sequence
from threading import Condition
from time import monotonic, time

import numpy as np

from callprint.service.publishing import send_unsent
from callprint.service.role import Context, Every, Role, Servers
from callprint_cypher.cases.kinds import Kind
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.store import signals
from callprint_cypher.store.state import State, Store
from callprint_detector.cases.alerts import case_id
from callprint_detector.evidence.model import Model
from callprint_detector.live.signals import find_signals, young_since
from callprint_detector.ticks import TICK
from callprint_ingest.stream.consumer import Batch

log = logging.getLogger(__name__)
# The service is catching up while so many records wait, or records are so many days past a closing.
MOST_WAITING, _MOST_OPEN_DAYS = 20_000, 4
# While ingest is behind, a round rests this many times as long as it worked.
_REST, _LONGEST_REST = 15, 3.0
_PAUSE_AFTER_FAULT = 30


class Signaller(Role):
    """One runs beside each ingest worker. What it misses, the next closing finds all the same."""

    name = "signals"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._touches: list[Batch] = []
        self._news, self._ending, self._is_behind = Condition(), False, False
        self._day: tuple[object, Model, frozenset[str]] | None = None
        self._young: tuple[object, frozenset[str]] = None, frozenset()

    def offer(self, batch: Batch, *, is_behind: bool) -> None:
        """Take records that have just been stored. It never blocks, and keeps few."""
        with self._news:
            self._touches.append(batch)
            self._is_behind = is_behind
            while sum(one.size for one in self._touches) > MOST_WAITING:
                self._touches.pop(0)
            self._news.notify()

    def finish(self) -> None:
        """End after the records that have been offered."""
        with self._news:
            self._ending = True
            self._news.notify()

    def run(self) -> None:
        """As a role does, but no fault ends it or the service."""
        while not self.context.stop.is_set():
            try:
                return super().run()
            except Exception as error:
                self.waiting = type(error).__name__
                self.metrics.outages.labels(self.name).inc()
                log.warning("signals failed, and begin again soon: %s: %s", self.waiting, error)
            with self._news:
                if self._news.wait_for(lambda: self._ending, _PAUSE_AFTER_FAULT):
                    return

    def work(self, servers: Servers) -> None:
        """A burst of records for one line gives one scoring."""
        store, upkeep = servers.store, Every(2)
        servers.cluster.create_missing([Kind.SIGNALS])
        while True:
            with self._news:
                self._news.wait_for(lambda: self._touches or self._ending, 0.5)
                touches, self._touches, ending = self._touches, [], self._ending
            self.pulse()
            routine = upkeep.due() or ending
            if not (touches or routine):
                continue
            began, state = monotonic(), store.state()
            raised = self._signal(store, state, touches) if touches else 0
            self.metrics.signals.labels("signal").inc(raised)
            if raised:
                send_unsent(store, servers.producer, Kind.SIGNALS, reconnect=False)
            if touches:
                self.metrics.signal_delay.observe(time() - min(one.arrived for one in touches))
            self.succeeded()
            if ending:
                return
            rest = min(_LONGEST_REST, _REST * (monotonic() - began))
            with self._news:
                self._news.wait_for(lambda: self._ending or not self._is_behind, rest)

    def _signal(self, store: Store, state: State, touches: Sequence[Batch]) -> int:
        method, connection = state.method, store.connection
        if method is None or method.null != "controls" or state.loading:
            return 0
        ticks = range(young_since(state.start, state.closed), state.closed + 1 + _MOST_OPEN_DAYS)
        # It is read after the records were taken, so it knows a line that another worker stored.
        if (key := (ticks, connection.value("signals/count_events"))) != self._young[0]:
            self._young = key, signals.connected(connection, ticks)
        if not (times := _latest(touches, self._young[1], ticks)):
            return 0
        graph = Neo4jGraph(connection, max(state.closed + 1, max(times.values()) // TICK))
        graph.read_once()
        lines = {case_id(k): line for k, line in graph.lines.of(times).items() if k.since in ticks}
        taken = signals.taken(connection, lines)
        touched = {
            line: times[line.number]
            for name, line in lines.items()
            if name not in taken and line.since <= times[line.number] // TICK
        }
        if self._day is None or self._day[0] != (state.closed, method):
            hubs = graph.contacts.hubs(
                range(state.closed + 1 - method.history, state.closed + 1), method
            )
            self._day = (state.closed, method), graph.decisions.model(), hubs
        found = find_signals(graph, self._day[1], method, self._day[2], touched)
        return signals.add(connection, found, state.erasures) if found else 0


def _latest(touches: Sequence[Batch], young: frozenset[str], ticks: range) -> dict[str, int]:
    """The time of each young number's latest record on these ticks."""
    records = [(e.number, e.time) for one in touches for e in one.events if e.number in young]
    for calls in (one.calls for one in touches if one.calls):
        # The last place stands for a withheld party.
        is_young = np.fromiter(map(young.__contains__, [*calls.numbers, ""]), bool)
        for side in (calls.caller, calls.callee):
            rows = np.flatnonzero(is_young[side])
            records += [(calls.numbers[side[row]], int(calls.time[row])) for row in rows]
    return dict(sorted(record for record in records if record[1] // TICK in ticks))
