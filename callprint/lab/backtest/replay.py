"""One run of the detector over a trial, with what it would have decided at any q."""

from collections import defaultdict
from dataclasses import dataclass, field

from callprint.lab.backtest.trials import Pair, Trial
from callprint.progress import Advance
from detector.closing import close_tick, window_at
from detector.deciding.decisions import decide
from detector.deciding.looks import Look
from detector.deciding.report import Health
from detector.memory import MemoryGraph
from detector.method import Method
from detector.nulls.textbook import overlap_curves
from detector.records.calls import Floats
from detector.records.lines import Line, LineKey
from detector.scoring.matches import Span


@dataclass(frozen=True)
class Day:
    # The smallest q at which each pair in the window alerts today.
    q_values: dict[Pair, float]
    # The returns whose new line is in the window, and has had a look.
    due: frozenset[Pair]
    family_size: int
    health: Health | None


@dataclass
class Run:
    trial: Trial
    days: list[Day] = field(default_factory=list)
    # Each pair's (q-value, age of the new line), on the days when the q-value fell.
    falls: dict[Pair, list[tuple[float, int]]] = field(default_factory=dict)
    # The new numbers that had enough contacts at some look.
    tested: set[str] = field(default_factory=set)
    # Honest lines' hypotheses at their last look, and the p-values of those that were kept.
    honest_hypotheses: int = 0
    honest_p_values: list[float] = field(default_factory=list)
    # For each day's honest newcomers: how many there were, and their overlap curves.
    overlaps: list[tuple[int, dict[str, Floats]]] = field(default_factory=list)

    def ages(self, q: float) -> dict[Pair, int]:
        """Every pair that ever alerts at `q`, with the days from its connection to the alert."""
        return {
            pair: next(age for value, age in falls if value <= q)
            for pair, falls in self.falls.items()
            if falls[-1][0] <= q
        }

    def judged(self, q: float) -> set[Pair]:
        return set(filter(self.trial.can_judge, self.ages(q)))

    @property
    def fullest(self) -> Day:
        """The last day on which the window held the most. The alerts have no say in which."""
        return max(reversed(self.days), key=lambda day: (len(day.due), day.family_size))


def replay(trial: Trial, method: Method, advance: Advance, overlap_look: int | None = None) -> Run:
    """At `method.q` this is what `scan` raises. Other levels reuse this run's p-values."""
    start, run = trial.log.span.start, Run(trial)
    graph = MemoryGraph()
    graph.add(trial.log.calls(), trial.log.events)
    graph.begin(start, trial.ticks.start)
    latest: dict[LineKey, Look] = {}
    for tick in trial.ticks:
        closing = close_tick(graph, method, start, tick)
        latest.update((look.line, look) for look in closing.looks)
        run.tested.update(
            look.line.number for look in closing.looks if look.contacts >= method.min_contacts
        )
        window = graph.connected(window_at(method, start, tick))
        lines = {line.key: line for line in window if line.key in latest}
        q_values = {}
        for finding in decide(graph, method, lines, [latest[k] for k in sorted(lines)]).findings:
            pair, value = (finding.new.number, finding.old.number), finding.q_value
            q_values[pair] = value
            falls = run.falls.setdefault(pair, [])
            if not falls or value < falls[-1][0]:
                falls.append((value, tick + 1 - finding.new.since))
        numbers = {key.number for key in lines}
        due = frozenset(pair for pair in trial.truth if pair[0] in numbers)
        run.days.append(Day(q_values, due, closing.report.family_size, closing.report.health))
        if overlap_look:
            cohort = [
                line
                for key, line in sorted(lines.items())
                if key.since + overlap_look == tick + 1 and key.number in trial.honest
                if latest[key].contacts >= method.min_contacts
            ]
            _add_overlaps(run, graph, method, cohort, overlap_look)
        advance(1)
    _add_honest(run, graph, method, [latest[key] for key in latest if key.number in trial.honest])
    return run


def _add_overlaps(
    run: Run, graph: MemoryGraph, method: Method, cohort: list[Line], look: int
) -> None:
    if cohort:
        stop = cohort[0].since + look
        hubs = graph.hubs(range(stop - method.history, stop), method)
        curves = overlap_curves(graph, cohort, Span(cohort[0].since, look, method, hubs))
        if len(curves["observed"]) > 1:
            run.overlaps.append((len(cohort), curves))


def _add_honest(run: Run, graph: MemoryGraph, method: Method, looks: list[Look]) -> None:
    by_old = defaultdict(list)
    for look in looks:
        run.honest_hypotheses += look.hypotheses
        for suspect in look.suspects:
            by_old[suspect.line].append((look.line.since, suspect.p_value))
    for key, old in graph.lines({key.number for key in by_old}).items():
        run.honest_p_values += [p for since, p in by_old[key] if method.is_watched(old, since)]
