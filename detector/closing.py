"""Closing a tick: look, decide, revise cases, store. Every read is as of that tick."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

from detector.cases import revisions as cases
from detector.cases.alerts import Alert, case_id
from detector.cases.evidence import write_alert
from detector.deciding import fdr
from detector.deciding.decisions import Decision, decide
from detector.deciding.looks import Fit, Look
from detector.deciding.report import Closing, Report, check_health
from detector.graph import Graph
from detector.method import Method
from detector.nulls import NULLS
from detector.nulls.cohort import Cohort
from detector.records import volumes
from detector.records.lines import Line, LineKey
from detector.scoring.matches import Span
from detector.scoring.rings import Scorer, aliases_of

# Wraps a named stage, so that the caller can time it. The detector itself has no clock.
Stage = Callable[[str], AbstractContextManager[object]]


def close_tick(
    graph: Graph, method: Method, start: int, tick: int, stage: Stage = nullcontext
) -> Closing:
    """Close the next tick of a graph whose calls begin on `start`. May raise `Overtaken`."""
    with stage("derive"):
        graph.derive(tick)
        day = _Day(graph, method, start, tick)
    with stage("score"):
        decision = day.examine()
    with stage("decide"):
        closing = day.conclude(decision)
    with stage("close"):
        graph.close(closing)
    return closing


def window_at(method: Method, start: int, tick: int) -> range:
    """The connection ticks of the family that is tested as `tick` closes."""
    return range(max(start + 1, tick + 1 - method.window), tick + 1)


@dataclass
class _Day:
    graph: Graph
    method: Method
    start: int
    tick: int
    _hubs: dict[int, frozenset[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        graph, method, tick = self.graph, self.method, self.tick
        window = window_at(method, self.start, tick)
        self.lines = {line.key: line for line in graph.connected(window) if method.tests(line)}
        looks, fits = graph.family(window)
        self.looks = {look.line: look for look in looks if look.line in self.lines}
        self.fits = {(fit.since, fit.look): fit for fit in fits}
        self.new_looks: dict[LineKey, Look] = {}
        self.new_fits: dict[tuple[int, int], Fit] = {}
        self.aliases: Mapping[str, str] = {}

        recent = range(window.start - method.lookback, window.stop)
        self.cases = {case.new: case for case in graph.cases(recent, touched=tick)}
        standing = [case for case in self.cases.values() if case.tier != "cleared"]
        numbers = {number for case in standing for number in (case.new.number, case.old_number)}
        self.clearances = cases.clearances(standing, graph.lines(numbers))
        self.alerted = {
            case.new.number: case.old_number
            for case in sorted(standing)
            if case.tier == "alert" and case.new.since in recent and case.new not in self.clearances
        }

    def examine(self) -> Decision:
        """Make the looks that are due and decide; then once more, if a ring may be showing."""
        due, scorer = self._due(), Scorer(self.graph)
        self._read_as_one(self.alerted)
        decision = self._look(due, scorer)
        found = {f.new.number: f.old.number for f in decision.findings if f.tier == "alert"}
        if self._read_as_one(self.alerted | found) and due:
            decision = self._look(due, scorer)
        return decision

    def conclude(self, decision: Decision) -> Closing:
        graph, method, tick = self.graph, self.method, self.tick
        tested = sum(look.contacts >= method.min_contacts for look in self.new_looks.values())
        threshold = fdr.threshold(decision.passing + 1, decision.family_size, method.q)
        before = range(max(self.start, tick - volumes.USUAL_TICKS), tick)
        sketches = graph.volumes(range(before.start, tick + 1))
        report = Report(
            tick=tick,
            tested=tested,
            untested=len(self.new_looks) - tested,
            family_size=decision.family_size,
            passing=decision.passing,
            threshold=threshold,
            health=check_health(self._family(), self.fits | self.new_fits, threshold, method.q),
            volumes=volumes.assess(sketches, before, tick, method.degraded_below),
        )
        alerts = self._revise(decision, report)
        return Closing(report, list(self.new_looks.values()), list(self.new_fits.values()), alerts)

    def _due(self) -> dict[tuple[int, int], list[Line]]:
        """Lines by connection tick and look. One that arrived late gets its latest look."""
        due: dict[tuple[int, int], list[Line]] = {}
        for key in sorted(self.lines):
            age = self.tick + 1 - key.since
            days = max((look for look in self.method.looks if look <= age), default=0)
            if days > (self.looks[key].days if key in self.looks else 0):
                due.setdefault((key.since, days), []).append(self.lines[key])
        return due

    def _read_as_one(self, alerted: Mapping[str, str]) -> bool:
        before = self.aliases
        self.aliases = aliases_of(alerted.items()) if self.method.rings else {}
        return self.aliases != before

    def _look(self, due: Mapping[tuple[int, int], list[Line]], scorer: Scorer) -> Decision:
        size = len(self.looks.keys() | {line.key for lines in due.values() for line in lines})
        for (since, days), lines in sorted(due.items()):
            span = self._span(since, days)
            probes = [line for line in lines if line.number not in span.hubs]
            cohort = Cohort(probes, span, self.graph, scorer, self.start, size)
            looks, fit = NULLS[self.method.null](cohort)
            hubs = (
                Look(hub.key, days, self.method.null) for hub in lines if hub.number in span.hubs
            )
            self.new_looks.update((look.line, look) for look in (*looks, *hubs))
            if fit:
                self.new_fits[since, days] = fit
        return decide(self.graph, self.method, self.lines, self._family())

    def _family(self) -> list[Look]:
        return sorted((self.looks | self.new_looks).values(), key=lambda look: look.line)

    def _span(self, since: int, days: int) -> Span:
        stop = since + days
        if stop not in self._hubs:
            self._hubs[stop] = self.graph.hubs(range(stop - self.method.history, stop), self.method)
        return Span(since, days, self.method, self._hubs[stop], self.aliases)

    def _revise(self, decision: Decision, report: Report) -> list[Alert]:
        fits = self.fits | self.new_fits
        alerts: dict[LineKey, Alert] = {}
        for finding in decision.findings:
            key, days = finding.new.key, finding.look.days
            case = self.cases.get(key)
            if cases.is_news(finding, case):
                span, fit = self._span(key.since, days), fits.get((key.since, days))
                revision = case.revision + 1 if case else 1
                alerts[key] = write_alert(self.graph, finding, span, fit, report, revision)
        for key, because in self.clearances.items():
            if key not in alerts and (last := self.graph.alert(case_id(key))):
                alerts[key] = cases.cleared(last, because, report)
        return [alerts[key] for key in sorted(alerts)]
