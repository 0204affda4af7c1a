"""The detect role: close the ticks that are due, publish, and prune."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from time import monotonic

from callprint.health import Warnings
from callprint.service.input_checks import share_in_calls
from callprint.service.publishing import send_unsent
from callprint.service.role import Context, Every, Role, Servers
from callprint.service.soundness import fault_in
from callprint.service.timekeeping import Standstill, Timekeeper
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.privacy.retention import expire
from callprint_cypher.store.accepted import method_on
from callprint_cypher.store.state import State, Store, same_method
from callprint_detector.closing import close_tick
from callprint_detector.errors import InputError
from callprint_detector.graph import Overtaken
from callprint_detector.records.traffic import require_reached
from callprint_detector.ticks import day_of, tick_of
from callprint_ingest.kafka.cluster import ESSENTIAL
from callprint_ingest.stream.positions import Barrier, survey

log = logging.getLogger(__name__)
_IDLE_SECONDS = 0.2
_LEAST_IN_CALLS = 0.5
_OF_A_GOAL = ("load", "no_ingest", "late")


class _Pace:
    """This decides when to work out again which days are due.

    With many sources and open days that is slow, and must not crowd ingest out. So it waits for
    the store to change, and rests ten times as long as it last took.
    """

    def __init__(self) -> None:
        self._seen: object = None
        self._rested = 0.0

    def allows(self, picture: object) -> bool:
        return picture != self._seen and monotonic() >= self._rested

    def forget(self) -> None:
        """Allow the next check even if the store is unchanged, as the clock may bring a day due."""
        self._seen = None

    @contextmanager
    def timed(self, picture: object) -> Iterator[None]:
        began = monotonic()
        yield
        self._seen, self._rested = picture, began + 10 * (monotonic() - began)


class Detect(Role):
    """This role closes days. If several run, one closes a given day and the others drop it."""

    name = "detect"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._warnings, self._told = Warnings(), set[str]()
        self._attempts: Counter[int] = Counter()
        self._standstill = Standstill(self.settings.service.stall_limit)
        self._sampled_on: int | None = None
        self._few_in_calls = False

    def work(self, servers: Servers) -> None:
        """When a day comes due, note Kafka's ends, wait until those are stored, and close it."""
        store, goal, upkeep = servers.store, self.context.goal, Every(2)
        keeper = Timekeeper(store, self.settings.service, self.settings.reading.accept_input)
        # It keeps the window from one day to the next.
        self._graph = Neo4jGraph(store.connection)
        barrier, pace = goal, _Pace()
        while True:
            state, stored = store.state(), servers.positions()
            if upkeep.due():
                self._keep_up(servers, state)
                self._look_for_lines_in_calls(store, state)
                pace.forget()

            if not barrier or state.loading or barrier.remaining(stored):
                if pace.allows((state, stored)):
                    with pace.timed((state, stored)):
                        due = self._due(keeper, state)
                    if not barrier and due > state.closed:
                        barrier = Barrier(servers.cluster, due)
                self.context.stop.wait(_IDLE_SECONDS)
                continue

            # What was unread may have changed the picture, as when wild calls came first.
            with pace.timed((state, stored)):
                due = self._due(keeper, state)
            through = self._checked_goal(store) if goal else min(barrier.through, due)
            with suppress(Overtaken):
                self._close_through(servers, keeper, through, upkeep)
            if not goal:
                barrier = None
            elif store.state().closed >= through:
                self._finish(servers)
                return

    def _finish(self, servers: Servers) -> None:
        self._look_for_lines_in_calls(servers.store, servers.store.state())
        while self._publish(servers):
            self.context.stop.wait(_IDLE_SECONDS)

    def _keep_up(self, servers: Servers, state: State) -> None:
        same_method(state.method or self.settings.method, self.settings.method)
        self.check_shards(servers.store.connection)
        stored = servers.positions()
        self.metrics.show_lag(lag := survey(servers.cluster, stored).lag)
        self._standstill.note(stored, unread=sum(lag.values()))
        self.metrics.show_closed(state.closed, servers.store.last_report())
        self._publish(servers)
        # If the same day keeps failing, only closing it shows that the fault has passed.
        if self._attempts[state.closed + 1] < 2:
            self.working()

    def _look_for_lines_in_calls(self, store: Store, state: State) -> None:
        if self._sampled_on == state.closed:
            return
        self.metrics.idle_events.set(self._graph.lines.idle_events())
        share, self._sampled_on = share_in_calls(store, state), state.closed
        if share is not None:
            self.metrics.in_calls.set(share)
            if share < _LEAST_IN_CALLS and not self._few_in_calls:
                log.warning(
                    "only %.0f%% of active lines appear in recent calls. Look for missing calls, "
                    "or for numbers written in two forms, and then set --region or --rewrite",
                    100 * share,
                )
            self._few_in_calls = share < _LEAST_IN_CALLS

    def _due(self, keeper: Timekeeper, state: State) -> int:
        progress = keeper.progress(state)
        progress.holds.update(self._standstill.holds())
        self.metrics.show_time(progress)
        problems = progress.problems
        if self.context.goal:
            # The operator has said how far to go, whatever the calls say.
            problems = {key: words for key, words in problems.items() if key in _OF_A_GOAL}
        self.held = tuple(cause for cause in progress.holds if cause in problems)
        for key in sorted(problems.keys() - self._told):
            log.warning("%s", problems[key])
        self._told = set(problems)
        return progress.due

    def _checked_goal(self, store: Store) -> int:
        assert self.context.goal
        through, alert_from = self.context.goal.through, self.settings.service.alert_from
        if not self.context.accept_jump:
            reached = store.reached()
            require_reached("--through", through, reached)
            if alert_from:
                require_reached("--alert-from", tick_of(alert_from), reached)
        state, accepted = store.state(), self.settings.reading.accept_input
        if through > state.closed and (fault := fault_in(store, state, through, accepted)):
            raise InputError(fault)
        return through

    def _close_through(
        self, servers: Servers, keeper: Timekeeper, through: int, upkeep: Every
    ) -> None:
        store, alert_from = servers.store, self.settings.service.alert_from
        if alert_from and (self.context.goal or through >= tick_of(alert_from) - 1):
            store.skip_to(tick_of(alert_from), accept_jump=True)
        while (state := store.state()).closed < through and not state.loading:
            if upkeep.due():
                self._keep_up(servers, state)
            with self.untimed():
                self._close(servers, keeper, state)

    def _close(self, servers: Servers, keeper: Timekeeper, state: State) -> None:
        tick, metrics = state.closed + 1, self.metrics
        present = same_method(state.method or self.settings.method, self.settings.method)
        method = method_on(servers.store.connection, tick, present)
        self._attempts = Counter({tick: self._attempts[tick] + 1})
        closing = close_tick(self._graph, method, state.start, tick, self._stage, tallied=True)
        report, tiers = closing.report, Counter(alert.tier for alert in closing.revisions)
        metrics.tested.inc(report.tested)
        metrics.untested.inc(report.untested)
        for tier, count in tiers.items():
            metrics.alerts.labels(tier).inc(count)
        metrics.show_closed(tick, report)
        log.info(
            "closed %s: %d tested, %d alerts, %d for review, %d cleared, %d leads",
            *(day_of(tick), report.tested, tiers["alert"], tiers["review"], tiers["cleared"]),
            tiers["lead"],
        )
        self._warnings.about(report)
        self._publish(servers)
        self.context.progress("ticks", 1)
        soonest = state.pruned + self.settings.service.prune_every
        if tick - present.retention >= soonest:
            horizon = keeper.traffic(state).horizon(tick, max(method.retention, present.retention))
            if horizon >= soonest:
                with self._stage("prune"):
                    self._graph.prune(horizon, method)
        if tick % self.settings.service.prune_every == 0:
            with self._stage("prune"):
                expired = expire(servers.store, self.settings.retention.periods)
            if any(expired):
                log.info("expired %d cases, %d lines, %d line events, %d audit entries", *expired)
        self.succeeded()

    def _publish(self, servers: Servers) -> bool:
        """Send the messages that wait. Return True if another process is sending some of them."""
        store = servers.store
        while oldest := store.unsent(1, *ESSENTIAL):
            self.metrics.unsent.set(store.count_unsent())
            # A producer cannot tell a missing topic from a broker that is down.
            servers.cluster.require([oldest[0].kind])
            with self._stage("publish"):
                sent = send_unsent(store, servers.producer, *ESSENTIAL, reconnect=False)
            self.metrics.published.inc(sent)
            if not sent:
                return True
        self.metrics.unsent.set(0)
        return False

    def _stage(self, name: str) -> AbstractContextManager[object]:
        return self.metrics.stage.labels(name).time()
