"""Why a number's line alerted, or why it did not."""

from dataclasses import dataclass

from callprint.cases.sentences import day
from cypher.cases.casebook import Casebook
from cypher.graph.neo4j_graph import Neo4jGraph
from cypher.store.state import Store
from detector.cases.alerts import Alert, case_id
from detector.closing import window_at
from detector.deciding.looks import STRONG, Look
from detector.deciding.window import decision_at
from detector.graph import Graph
from detector.method import Method
from detector.records.lines import NEVER, Line
from detector.ticks import day_of


@dataclass(frozen=True)
class Explanation:
    number: str
    # The latest revision of every case that has this number as its new or its old line.
    cases: list[Alert]
    # For the number's latest line, unless that has a case.
    why_not: str | None


def explain(store: Store, number: str) -> Explanation:
    state, graph = store.state(), Neo4jGraph(store.connection)
    cases = Casebook(store.connection).naming([number])
    line = max(graph.lines([number]).values(), key=lambda line: line.since, default=None)
    if line and case_id(line.key) in {alert.id for alert in cases}:
        return Explanation(number, cases, None)
    if state.method is None or state.closed < state.start:
        return Explanation(number, cases, "No day has been closed yet, so nothing was examined.")
    reasons = Reasons(graph, state.method, state.start, state.closed)
    return Explanation(number, cases, reasons.for_line(line) if line else reasons.no_line(number))


@dataclass(frozen=True)
class Reasons:
    """The method's steps in order. The first that a line fails is its reason."""

    graph: Graph
    method: Method
    start: int
    closed: int

    def no_line(self, number: str) -> str:
        seen = self.graph.circle(number, range(self.start, NEVER))
        return (
            f"No line event up to {_day(self.closed)} names this number, so it is not known as a "
            "subscriber's. "
        ) + ("It does appear in calls." if seen else "No stored call has it either.")

    def for_line(self, line: Line) -> str:
        method = self.method
        if line.since <= self.start:
            return f"This line was there when the history began, on {_day(self.start)}: never new."
        if not method.tests(line):
            return "This line is not tested: its number or its segment is on an ignore list."
        looks, _ = self.graph.family(range(line.since, line.since + 1))
        look = next((look for look in looks if look.line == line.key), None)
        opening = f"This line was connected on {_day(line.since)}."
        if look is None and line.since in window_at(method, self.start, self.closed):
            return f"{opening} Its first look comes as {self._due(line, method.looks[0])} closes."
        if look is None:
            return f"{opening} It has left the {method.window}-day window, and no look is kept."
        later = [days for days in method.looks if line.since + days > self.closed + 1]
        more = f" Its next look comes as {self._due(line, later[0])} closes." if later else ""
        return f"{opening} In its first {look.days} days, {self._for_look(line, look)}{more}"

    def _for_look(self, line: Line, look: Look) -> str:
        method, stop = self.method, line.since + look.days
        if look.contacts < method.min_contacts:
            if line.number in self.graph.hubs(range(stop - method.history, stop), method):
                return f"it had over {method.hub_limit:,} contacts, and a hub is not tested."
            return f"it had {look.contacts} contacts, and a test needs {method.min_contacts}."
        if not look.suspects:
            whom = "older line" if look.controls or look.null == "controls" else "watched line"
            return f"no {whom} shared enough of its {look.contacts} contacts to be a candidate."
        best = look.suspects[0]
        match = (
            f"its best match was {best.line.number}, with {best.overlap} of its {look.contacts} "
            f"contacts and a score of {best.score:.2f}."
        )
        old = self.graph.lines([best.line.number]).get(best.line)
        if excuse := self._unwatched(line, old):
            return f"{match} {excuse}"
        if best.p_value >= 1:
            return (
                f"{match} That is ordinary: {look.controls_as_high:,} of {look.controls:,} "
                f"comparable lines matched someone as well, and only the top {STRONG:.0%} count."
            )
        findings = decision_at(self.graph, method, self.start, self.closed).findings
        finding = next((finding for finding in findings if finding.new.key == line.key), None)
        if finding is None:
            return f"{match} That line is watched, but the match never passed within the window."
        return (
            f"{match} That line is watched and the match is strong, but its q-value of "
            f"{finding.q_value:.2g} is over the {method.q:g} that an alert needs."
        )

    def _unwatched(self, line: Line, old: Line | None) -> str | None:
        method = self.method
        if old is None:
            return "That line has since been voided."
        if old.shares_account(line):
            return "Both belong to one account."
        if old.cut == NEVER:
            return "That line has not been cut, so it is not watched."
        if not method.watches(old.reasons):
            reasons = ", ".join(old.reasons) or "no stated reason"
            return f"That line was cut for {reasons}, which is not watched."
        if not method.is_watched(old, line.since):
            return f"That line's cut, on {_day(old.cut)}, is too far from the connection to count."
        return None

    def _due(self, line: Line, days: int) -> str:
        return _day(max(line.since + days - 1, self.closed + 1))


def _day(tick: int) -> str:
    return day(day_of(tick))
