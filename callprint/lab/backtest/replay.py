"""One run of the detector over a trial, with what it would have decided at any q."""

from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

from callprint.lab.backtest.trials import Trial
from callprint.lab.planting import Pair
from callprint.progress import Advance
from callprint_detector.cases.alerts import Alert, Tier
from callprint_detector.closing import close_tick
from callprint_detector.controls.family import window_at
from callprint_detector.controls.textbook import overlap_curves
from callprint_detector.deciding.findings import Finding
from callprint_detector.deciding.report import Health
from callprint_detector.deciding.tallies import By, groups_of
from callprint_detector.graph import Graph
from callprint_detector.live.replay import Replay
from callprint_detector.method import Method
from callprint_detector.records.calls import Floats
from callprint_detector.records.lines import Line, LineKey
from callprint_detector.scoring.graph import whole_lines
from callprint_detector.scoring.looks import Look
from callprint_detector.scoring.matches import Span
from callprint_detector.ticks import tick_of


class Revision(NamedTuple):
    """A published revision, without its evidence."""

    case_id: str
    pair: Pair
    tier: Tier
    chance: float | None
    # The tick on which the new line was connected.
    since: int
    # What each line of its chain owes, if that is stated.
    debts: tuple[tuple[str, float], ...] = ()

    @classmethod
    def of(cls, alert: Alert) -> "Revision":
        """Keep as much of an alert or a lead as a backtest counts."""
        pair = alert.new_number, alert.old_number
        debts = tuple((one.number, float(one.debt)) for one in alert.chain if one.debt is not None)
        return cls(alert.id, pair, alert.tier, alert.chance, tick_of(alert.new_connected), debts)


@dataclass(frozen=True)
class Day:
    """What a run had decided when one day closed."""

    tick: int
    # The smallest q at which each pair in the window alerts today.
    q_values: dict[Pair, float]
    # The returners' new numbers that are in the window, and have had a look.
    due: frozenset[str]
    family_size: int
    health: Health | None
    revisions: list[Revision]


@dataclass
class Run:
    """What one null decided on one trial, day by day."""

    trial: Trial
    days: list[Day] = field(default_factory=list)
    # Each pair's (q-value, age of the new line), on the days when the q-value fell.
    falls: dict[Pair, list[tuple[float, int]]] = field(default_factory=dict)
    # The lines that had a look, and the numbers of those that had enough contacts at one.
    new_lines: int = 0
    tested: set[str] = field(default_factory=set)
    # The groups of each of those lines, by its number.
    groups: dict[str, dict[By, str]] = field(default_factory=dict)
    # Honest lines' hypotheses at their last look, and the p-values of those that were kept.
    honest_hypotheses: int = 0
    honest_p_values: list[float] = field(default_factory=list)
    # For each day's honest newcomers: how many there were, and their overlap curves.
    overlaps: list[tuple[int, dict[str, Floats]]] = field(default_factory=list)
    # When each pair was signalled, in seconds since 1970.
    signals: dict[Pair, float] = field(default_factory=dict)

    @property
    def counted_lines(self) -> int:
        """The new lines that rates are taken over: with planting, just the planted ones."""
        trial = self.trial
        return len(trial.returners | trial.honest) if trial.is_planted else self.new_lines

    def without_recall(self) -> "Run":
        """Return a copy that judges pairs as this does, but has no returners to find."""
        trial = replace(
            self.trial, truth=frozenset(), earlier=self.trial.truth | self.trial.earlier
        )
        return replace(self, trial=trial, days=[replace(day, due=frozenset()) for day in self.days])

    def ages(self, q: float) -> dict[Pair, int]:
        """Give every pair that ever alerts at `q`, with the days from connection to the alert."""
        return {
            pair: next(age for value, age in falls if value <= q)
            for pair, falls in self.falls.items()
            if falls[-1][0] <= q
        }

    @property
    def busiest(self) -> Day:
        """The last day with the most returners being examined, whether they alerted or not."""
        return max(reversed(self.days), key=lambda day: (len(day.due), day.family_size))


def replay(
    graph: Graph,
    trial: Trial,
    method: Method,
    start: int,
    advance: Advance,
    overlap_look: int = 0,
    live: Replay | None = None,
) -> Run:
    """Close the trial's ticks on its graph, whose calls begin on `start`.

    At `method.q` this is what `scan` raises. Other levels reuse this run's q-values. Honest
    lines' overlaps are counted at the age `overlap_look`, unless that is 0.
    `live` gives the signals.
    """
    run = Run(trial)
    latest: dict[LineKey, Look] = {}
    p_values: dict[LineKey, list[float]] = {}
    for tick in trial.ticks:
        for signal in live.signals(graph, tick) if live else ():
            run.signals.setdefault(Revision.of(signal).pair, signal.raised.timestamp())
        closing = close_tick(graph, method, start, tick)
        latest.update((look.line, look) for look in closing.looks)
        run.tested.update(
            look.line.number for look in closing.looks if look.contacts >= method.min_contacts
        )
        q_values, seen = dict[Pair, float](), set[LineKey]()
        # A line's p-values are taken as they last stood in the window.
        p_values |= {look.line: [] for look in closing.looks}
        for key, some in groupby(sorted(closing.tested, key=_line), _line):
            p_values[key] = [finding.p_value for finding in some]
        for finding in closing.tested:
            if finding.new.key in seen:
                continue
            seen.add(finding.new.key)
            pair, value = (finding.new.number, finding.old.number), finding.q_value
            q_values[pair] = value
            falls = run.falls.setdefault(pair, [])
            if not falls or value < falls[-1][0]:
                falls.append((value, tick + 1 - finding.new.since))
        window = window_at(method, start, tick)
        due = trial.returners.intersection(key.number for key in latest if key.since in window)
        report, revisions = closing.report, list(map(Revision.of, closing.revisions))
        run.days.append(Day(tick, q_values, due, report.family_size, report.health, revisions))
        if overlap_look:
            since = tick + 1 - overlap_look
            connected = graph.lines.connected(range(since, since + 1))
            cohort = [
                line
                for line in whole_lines(graph.lines, connected.keys())
                if line.number in trial.honest and line.key in latest
                if latest[line.key].contacts >= method.min_contacts
            ]
            _add_overlaps(run, graph, method, cohort, overlap_look)
        advance(1)
    run.new_lines = len(latest)
    lines = graph.lines.of({key.number for key in latest})
    run.groups = {k.number: groups_of(lines[k], latest[k].contacts) for k in latest if k in lines}
    honest = [key for key in latest if key.number in trial.honest]
    run.honest_hypotheses = sum(latest[key].hypotheses for key in honest)
    run.honest_p_values = [p_value for key in honest for p_value in p_values[key]]
    return run


def _add_overlaps(run: Run, graph: Graph, method: Method, cohort: list[Line], look: int) -> None:
    if cohort:
        stop = cohort[0].since + look
        hubs = graph.contacts.hubs(range(stop - method.history, stop), method)
        curves = overlap_curves(graph, cohort, Span(cohort[0].since, look, method, hubs))
        if len(curves["observed"]) > 1:
            run.overlaps.append((len(cohort), curves))


def _line(finding: Finding) -> LineKey:
    return finding.new.key
