"""Closing a tick: derive its lines, score them, weigh and decide, and revise the cases.

Every read is as of that tick, so the same records always give the same result.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial

import numpy as np

from callprint_detector.cases.alerts import Alert
from callprint_detector.cases.evidence import Draft, write_alerts
from callprint_detector.cases.open_cases import OpenCases
from callprint_detector.cases.revisions import of_day, revise
from callprint_detector.controls.cohort import Examined
from callprint_detector.controls.cuts import Cuts
from callprint_detector.controls.examining import Examiner
from callprint_detector.controls.family import Family, window_at
from callprint_detector.controls.fits import Fit
from callprint_detector.deciding.decisions import Decision
from callprint_detector.deciding.findings import Finding
from callprint_detector.deciding.health import check_health
from callprint_detector.deciding.report import Funnel, Report
from callprint_detector.deciding.tallies import tally
from callprint_detector.evidence.model import Model
from callprint_detector.evidence.rotations import find_rotations
from callprint_detector.graph import Closing, Graph
from callprint_detector.method import Method
from callprint_detector.nulls import NULLS, Day, Stage
from callprint_detector.records import volumes
from callprint_detector.scoring.looks import Look
from callprint_detector.scoring.tables import Looks, among
from callprint_detector.ticks import TICK


def close_tick(
    graph: Graph,
    method: Method,
    start: int,
    tick: int,
    stage: Stage = nullcontext,
    *,
    tallied: bool = False,
) -> Closing:
    """Close the next tick of a graph whose calls begin on `start`. May raise `Overtaken`.

    If `tallied`, it also finds the rotations, and counts the window's lines by group.
    """
    with stage("derive"):
        graph.lines.derive(tick)
        before = read_family(graph, method, start, tick)
        cases = OpenCases(graph, method, tick, (before.lines, before.cuts.lines))
        stored = graph.decisions.model()
    model, null = stored if stored.method == method.id else Model(), NULLS[method.null]
    examiner = Examiner(graph, before, start, model.ranks, null.examine, uses_clues=null.uses_clues)

    def decided(cohorts: Sequence[Examined]) -> tuple[Looks, Family, Decision]:
        looks = Looks(look for cohort in cohorts for look in cohort.looks)
        family = before.with_looks(looks, _fits(cohorts))
        ranks = {one.fit.look: one.ranks for one in cohorts if one.fit and one.ranks}
        return looks, family, null.decide(Day(graph, family, model, ranks, cases.all, stage))

    people = cases.people()
    with stage("score"):
        cohorts = examiner.examine(people)
    looks, family, decision = decided(cohorts)

    # The day's own alerts may show who is who, and then its looks are made once more.
    if (shown := cases.people(decision.findings)) != people:
        people, first = shown, cohorts
        with stage("score"):
            cohorts = examiner.examine(people)
        if cohorts != first:
            looks, family, decision = decided(cohorts)

    with stage("close"):
        hubs = sum(map(examiner.is_hub, looks))
        report = _report(graph, start, family, looks, hubs, decision, cases)

        span_of = cache(partial(examiner.span, people=people))

        def draft(finding: Finding) -> Draft:
            at = finding.new.since, finding.look.days
            return Draft(finding, span_of(*at), family.fits.get(at), (tick + 1) * TICK)

        def write(findings: Sequence[Finding]) -> list[Alert]:
            written = write_alerts(graph, method, people, list(map(draft, findings)))
            return [of_day(alert, report, family_size=family.size) for alert in written]

        alerts, leads = revise(graph, cases, decision.findings, write, report)
        rotations = find_rotations(family, decision.model) if tallied else []
        if tallied:
            matches = {key: case.old_number for key, case in cases.all.items()}
            matches |= {one.case.new: one.old_number for one in (*alerts, *leads)}
            report = replace(report, tallies=tally(family, rotations, matches))
        closing = Closing(
            report=report,
            looks=looks,
            fits=_fits(cohorts),
            alerts=alerts,
            leads=leads,
            model=decision.model,
            tested=decision.tested,
            findings=decision.findings,
            rotations=rotations,
        )
        graph.decisions.close(closing)
    return closing


def _fits(cohorts: Sequence[Examined]) -> list[Fit]:
    return [cohort.fit for cohort in cohorts if cohort.fit]


def read_family(graph: Graph, method: Method, start: int, tick: int) -> Family:
    """Read the window as of `tick`.

    Each line keeps just its latest look, so `tick` must be the last closed one or the next.
    """
    window = window_at(method, start, tick)
    lines = graph.lines.connected(window)
    rows = np.flatnonzero(method.tests_each(lines.number, lines.segment))
    lines = lines.take(rows[np.argsort(lines.id[rows])])
    looks = graph.decisions.looks(window)
    cut_on = range(window.start - method.lookback, tick + 1)
    return Family(
        method=method,
        tick=tick,
        window=window,
        lines=lines,
        looks=looks.take(among(looks.id, lines.id)),
        fits={(fit.since, fit.look): fit for fit in graph.decisions.fits(window)},
        cuts=Cuts(graph.lines.cut_on(cut_on), cut_on, method),
        stored_lines=graph.lines,
        stored_looks=graph.decisions.looks_at,
    )


def _report(
    graph: Graph,
    start: int,
    family: Family,
    looks: Sequence[Look],
    hubs: int,
    decision: Decision,
    cases: OpenCases,
) -> Report:
    method, tick = family.method, family.tick
    tested = sum(look.contacts >= method.min_contacts for look in looks)
    before = range(max(start, tick - volumes.USUAL_TICKS), tick)
    sketches = graph.decisions.volumes(range(before.start, tick + 1))
    return Report(
        tick=tick,
        tested=tested,
        untested=len(looks) - tested,
        family_size=family.size,
        passing=decision.count("alert"),
        reviews=decision.count("review"),
        threshold=1 / decision.needed(method.q),
        health=check_health(family, decision),
        volumes=volumes.assess(sketches, before, tick, method.degraded_below),
        hubs=hubs,
        funnel=Funnel.of(looks, decision.findings, method.min_contacts),
        near_misses=cases.near_misses(decision.findings),
    )
