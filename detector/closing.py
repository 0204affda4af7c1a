"""Closing a tick: look, decide, revise cases, store. Every read is as of that tick."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext

from detector.cases import revisions
from detector.cases.alerts import Alert, case_id
from detector.cases.evidence import write_alert
from detector.deciding.decisions import Decision, decide
from detector.deciding.family import Family
from detector.deciding.family import window_at as window_at
from detector.deciding.health import check_health
from detector.deciding.looks import Fit, Look
from detector.deciding.report import Closing, Report
from detector.graph import Graph
from detector.method import Method
from detector.nulls import NULLS
from detector.nulls.cohort import Cohort, Established
from detector.records import volumes
from detector.records.lines import Line, LineKey
from detector.scoring.matches import Span
from detector.scoring.people import People
from detector.scoring.rings import Scorer

# Wraps a named stage, so that the caller can time it. The detector itself has no clock.
Stage = Callable[[str], AbstractContextManager[object]]


def close_tick(
    graph: Graph, method: Method, start: int, tick: int, stage: Stage = nullcontext
) -> Closing:
    """Close the next tick of a graph whose calls begin on `start`. May raise `Overtaken`."""
    with stage("derive"):
        graph.lines.derive(tick)
        day = _Day(graph, method, start, tick)
    with stage("score"):
        decision = day.examine()
    with stage("decide"):
        closing = day.conclude(decision)
    with stage("close"):
        graph.decisions.close(closing)
    return closing


class _Day:
    def __init__(self, graph: Graph, method: Method, start: int, tick: int) -> None:
        self.graph, self.method, self.start, self.tick = graph, method, start, tick
        self.family = Family.read(graph, method, start, tick)
        self.looks: list[Look] = []
        self.fits: list[Fit] = []
        self.people = People()
        self._hubs: dict[int, frozenset[str]] = {}
        self._scorer = Scorer(graph.contacts)
        self._established = Established(graph.lines, method, start, tick)

        window = self.family.window
        recent = range(window.start - method.lookback, window.stop)
        self.cases = {case.new: case for case in graph.decisions.cases(recent, touched=tick)}
        open_cases = [case for case in self.cases.values() if case.tier != "cleared"]
        numbers = {number for case in open_cases for number in (case.new.number, case.old_number)}
        self.clearances = revisions.clearances(open_cases, graph.lines.of(numbers))
        self.alerted = {
            case.new.number: case.old_number
            for case in sorted(open_cases)
            if case.tier == "alert" and case.new.since in recent and case.new not in self.clearances
        }

    def examine(self) -> Decision:
        """Make the looks that are due and decide; then once more, if a ring may be showing."""
        due = self.family.due()
        self._read_as_one(self.alerted)
        decision = self._look(due)
        found = {f.new.number: f.old.number for f in decision.findings if f.tier == "alert"}
        if self._read_as_one(self.alerted | found) and due:
            decision = self._look(due)
        return decision

    def conclude(self, decision: Decision) -> Closing:
        method, tick = self.method, self.tick
        tested = sum(look.contacts >= method.min_contacts for look in self.looks)
        before = range(max(self.start, tick - volumes.USUAL_TICKS), tick)
        sketches = self.graph.decisions.volumes(range(before.start, tick + 1))
        report = Report(
            tick=tick,
            tested=tested,
            untested=len(self.looks) - tested,
            family_size=decision.family_size,
            passing=decision.passing,
            threshold=decision.threshold,
            health=check_health(self.family, decision),
            volumes=volumes.assess(sketches, before, tick, method.degraded_below),
        )
        return Closing(report, self.looks, self.fits, self._revise(decision, report))

    def _read_as_one(self, alerted: Mapping[str, str]) -> bool:
        before = self.people
        self.people = People.of(alerted.items() if self.method.rings else ())
        return self.people != before

    def _look(self, due: Mapping[tuple[int, int], list[Line]]) -> Decision:
        family = self.family
        size = len(family.looks.keys() | {line.key for lines in due.values() for line in lines})
        self.looks, self.fits = [], []
        for (since, days), lines in due.items():
            span = self._span(since, days)
            probes = [line for line in lines if line.number not in span.hubs]
            cohort = Cohort(probes, span, self.graph, self._scorer, self._established, size)
            looks, fit = NULLS[self.method.null](cohort)
            hubs = (line for line in lines if line.number in span.hubs)
            self.looks += [*looks, *(Look(hub.key, days, self.method.null) for hub in hubs)]
            self.fits += [fit] if fit else []
        family.update(self.looks, self.fits)
        return decide(family, self.graph.lines)

    def _span(self, since: int, days: int) -> Span:
        stop, method = since + days, self.method
        if stop not in self._hubs:
            self._hubs[stop] = self.graph.contacts.hubs(range(stop - method.history, stop), method)
        return Span(since, days, method, self._hubs[stop], self.people)

    def _revise(self, decision: Decision, report: Report) -> list[Alert]:
        alerts: dict[LineKey, Alert] = {}
        for finding in decision.findings:
            key, days = finding.new.key, finding.look.days
            case = self.cases.get(key)
            if revisions.is_news(finding, case):
                span, fit = self._span(key.since, days), self.family.fits.get((key.since, days))
                revision = case.revision + 1 if case else 1
                alerts[key] = write_alert(self.graph, finding, span, fit, report, revision)
        withdrawn = {case_id(key): key for key in self.clearances if key not in alerts}
        for name, last in self.graph.decisions.alerts(list(withdrawn)).items():
            key = withdrawn[name]
            alerts[key] = revisions.cleared(last, self.clearances[key], report)
        return [alerts[key] for key in sorted(alerts)]
