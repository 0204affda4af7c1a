"""Judging young lines as their records arrive."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from callprint_detector.cases.alerts import case_id
from callprint_detector.cases.evidence import Draft, write_alerts
from callprint_detector.cases.graph import CaseGraph
from callprint_detector.cases.signals import YOUNG_DAYS, Signal
from callprint_detector.controls.drawing import looks_of
from callprint_detector.controls.ranks import bin_widths
from callprint_detector.deciding.decisions import likeliest
from callprint_detector.deciding.findings import Finding
from callprint_detector.evidence.learning import shown_by
from callprint_detector.evidence.model import Model
from callprint_detector.evidence.pairs import Pair, with_housemates
from callprint_detector.method import Method
from callprint_detector.records.lines import Line, LineKey
from callprint_detector.scoring.clues import with_clues
from callprint_detector.scoring.looks import Look
from callprint_detector.scoring.matches import Probes, Span
from callprint_detector.scoring.people import People
from callprint_detector.scoring.ranking import match
from callprint_detector.ticks import TICK


def young_since(start: int, closed: int) -> int:
    """The first tick on which a line that is still young was connected."""
    return max(start + 1, closed + 2 - YOUNG_DAYS)


def find_signals(
    graph: CaseGraph,
    model: Model,
    method: Method,
    hubs: frozenset[str],
    touched: Mapping[Line, int],
) -> list[Signal]:
    """Judge young lines, and return a signal for each that is likely enough to be a returner.

    `touched` maps each line to the time of its latest record. A line that has a case gets no
    signal.
    """
    cases = graph.decisions.alerts([case_id(line.key) for line in touched])
    cohorts = defaultdict(list)
    for line, time in touched.items():
        if method.tests(line) and line.number not in hubs and case_id(line.key) not in cases:
            days = min(YOUNG_DAYS, max(1, time // TICK + 1 - line.since))
            cohorts[line.since, days].append(line)
    spans = {at: Span(*at, method, hubs) for at in sorted(cohorts)}
    looks = [look for at in spans for look in _looks(graph, model, cohorts[at], spans[at])]
    checked = with_clues(graph, method, {line.key: line for line in touched}, looks)
    drafts = [
        Draft(replace(finding, tier="lead"), span, None, touched[finding.new])
        for at, span in spans.items()
        for finding in _findings(graph, model, cohorts[at], checked, span)
        if (finding.chance or 0) >= method.signal_chance
    ]
    alerts = write_alerts(graph, method, People(), drafts)
    signals = [Signal.model_validate(dict(alert) | {"tier": "signal"}) for alert in alerts]
    return sorted(signals, key=lambda signal: (signal.raised, signal.id))


def _findings(
    graph: CaseGraph,
    model: Model,
    lines: Sequence[Line],
    checked: Mapping[LineKey, Look],
    span: Span,
) -> Iterator[Finding]:
    """Yield, for each line, the defaulter whom it most likely continues. `checked` has its look.

    Shared contacts count only once a closing has scored controls to compare them with.
    """
    looks, found = [checked[line.key] for line in lines], 0.0
    if ranks := model.ranks.get(model.nearest(span.days)):
        found = shown_by(model, span.since, np.array(ranks.curves) @ bin_widths(len(ranks.values)))
    best = _with_housemates(graph, model, _best_matches(graph, model, lines, looks, span), span)
    options = defaultdict(list, {pair.new.key: [(pair, model.weigh(pair))] for pair in best})
    older = graph.lines.of({one.line.number for look in looks for one in look.others})
    for new, look in zip(lines, looks, strict=True):
        for suspect in look.others:
            if (old := older.get(suspect.line)) and span.method.suspects(new, old):
                pair = Pair(new, old, look, suspect)
                options[new.key].append((pair, model.weigh(pair, found if look.hypotheses else 0)))
    return (likeliest(model, some) for some in options.values())


def _looks(graph: CaseGraph, model: Model, lines: Sequence[Line], span: Span) -> list[Look]:
    ranks = model.ranks.get(model.nearest(span.days))
    return looks_of(lines, match(graph.contacts, Probes.of(lines), span), span, ranks)


def _best_matches(
    graph: CaseGraph, model: Model, lines: Sequence[Line], looks: Sequence[Look], span: Span
) -> list[Pair]:
    older = graph.lines.of({look.suspects[0].line.number for look in looks if look.suspects})
    return [
        Pair.of_best_match(new, old, look, model.ranks[model.nearest(span.days)].curves)
        for new, look in zip(lines, looks, strict=True)
        if look.suspects and (old := older.get(look.suspects[0].line))
        if span.method.suspects(new, old)
    ]


def _with_housemates(
    graph: CaseGraph, model: Model, pairs: Sequence[Pair], span: Span
) -> list[Pair]:
    """Note in each pair which other new lines match the same old line, as a household would.

    A closing can compare all the window's lines. Here only the new lines that these have been in
    contact with are scored.
    """
    if not pairs:
        return []
    ticks, ours = range(span.since, span.stop), {pair.new.key for pair in pairs}
    circles = graph.contacts.days({key.number for key in ours}, ticks)
    called = graph.lines.of(
        {number for circle in circles.values() for number in circle} - span.hubs
    )
    recent = range(span.since - span.method.window, span.stop)
    new = [line for key, line in sorted(called.items()) if key.since in recent and key not in ours]
    rivals = _best_matches(graph, model, new, _looks(graph, model, new, span), span) if new else []
    numbers = {key.number for key in ours} | {line.number for line in new}
    return with_housemates(graph, [*pairs, *rivals], numbers, ticks, span.method)[: len(pairs)]
