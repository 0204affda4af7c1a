"""The detect role: close the ticks that are due, publish, and prune."""

import logging
from collections import Counter
from contextlib import AbstractContextManager, suppress

from callprint.service.health import UNFINISHED_LOAD, Warnings
from callprint.service.publishing import publish
from callprint.service.role import Every, Role, Servers
from cypher.graph.neo4j_graph import Neo4jGraph
from cypher.store.state import Message, State, require_same
from detector.closing import close_tick
from detector.graph import Overtaken
from detector.ticks import day_of
from ingest.stream import positions
from ingest.stream.positions import Barrier

log = logging.getLogger(__name__)
_IDLE_SECONDS = 0.2


class Detect(Role):
    """Any number may run. Only one closes a given tick, and the others' work on it is dropped."""

    name = "detect"

    def work(self, servers: Servers) -> None:
        store, goal = servers.store, self.context.goal
        barrier, upkeep, warnings, was_loading = goal, Every(2), Warnings(), False
        self._publish(servers)
        waited: list[Message] = []
        while True:
            state, stored = store.state(), store.positions()
            require_same(state.method or self.settings.method, self.settings.method)
            ours = [p for p in stored.values() if p.topic == self.settings.kafka.topic("calls")]
            time = positions.event_time(ours)
            if upkeep.due():
                self.metrics.show_lag(positions.lag(servers.cluster, stored))
                self.metrics.show_closed(state.closed, store.last_report())
                # A fresh message is left to the detector that stored it, or both would send it.
                oldest = store.unsent(1)
                if oldest == waited:
                    self._publish(servers)
                waited = oldest
                self.working()
            if time is not None:
                self.metrics.event_time.set(time)
                due = positions.due_tick(time, self.settings.service.lateness_seconds)
                self.metrics.due.set(due)
                if (
                    due > state.closed
                    and (not barrier or barrier.through <= state.closed)
                    and not goal
                ):
                    barrier = Barrier(servers.cluster, due)

            if state.loading and not was_loading:
                log.warning(UNFINISHED_LOAD)
            was_loading = state.loading
            if state.loading or not barrier or barrier.remaining(stored):
                self.context.stop.wait(_IDLE_SECONDS)
            elif state.closed < barrier.through:
                with suppress(Overtaken), self.untimed():
                    self._close(servers, state, warnings)
            elif goal:
                self._publish(servers)
                return
            else:
                barrier = None

    def _close(self, servers: Servers, state: State, warnings: Warnings) -> None:
        method, tick, metrics = self.settings.method, state.closed + 1, self.metrics
        graph = Neo4jGraph(servers.store.connection)
        closing = close_tick(graph, method, state.start, tick, self._stage)
        report, tiers = closing.report, Counter(alert.tier for alert in closing.alerts)
        metrics.tested.inc(report.tested)
        metrics.untested.inc(report.untested)
        for tier, count in tiers.items():
            metrics.alerts.labels(tier).inc(count)
        metrics.show_closed(tick, report)
        log.info(
            "closed %s: %d tested, %d alerts, %d for review, %d cleared",
            *(day_of(tick), report.tested, tiers["alert"], tiers["review"], tiers["cleared"]),
        )
        warnings.about(report)
        self._publish(servers)
        self.context.progress("ticks", 1)
        horizon = tick - method.retention
        if horizon >= state.pruned + self.settings.service.prune_every:
            with self._stage("prune"):
                graph.prune(horizon)

    def _publish(self, servers: Servers) -> None:
        with self._stage("publish"):
            publish(servers.store, servers.producer, self.metrics)

    def _stage(self, name: str) -> AbstractContextManager[object]:
        return self.metrics.stage.labels(name).time()
