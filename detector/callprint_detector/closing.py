"""Closing a tick: records, score, calibrate, decide, cases. Every read is as of that tick."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from operator import attrgetter

from callprint_detector.calibrating.calibration import Calibration, calibrate
from callprint_detector.calibrating.cuts import Cuts
from callprint_detector.calibrating.examining import Examiner
from callprint_detector.calibrating.family import Family, window_at
from callprint_detector.calibrating.holders import HolderRates
from callprint_detector.calibrating.pairs import held_pairs, watched_pairs
from callprint_detector.cases.alerts import Alert
from callprint_detector.cases.evidence import write_alert
from callprint_detector.cases.open_cases import OpenCases
from callprint_detector.cases.revisions import of_day, revise
from callprint_detector.deciding.decisions import Decision, decide, resolution
from callprint_detector.deciding.findings import Finding
from callprint_detector.deciding.health import check_health
from callprint_detector.deciding.report import Report
from callprint_detector.graph import Closing, Graph
from callprint_detector.method import Method
from callprint_detector.records import volumes
from callprint_detector.scoring.looks import Look
from callprint_detector.ticks import TICK

# Wraps a named stage, so that the caller can time it. The detector itself has no clock.
Stage = Callable[[str], AbstractContextManager[object]]


def close_tick(
    graph: Graph, method: Method, start: int, tick: int, stage: Stage = nullcontext
) -> Closing:
    """Close the next tick of a graph whose calls begin on `start`. May raise `Overtaken`."""
    with stage("derive"):
        graph.lines.derive(tick)
        before, cases = read_family(graph, method, start, tick), OpenCases(graph, method, tick)
        stored, due = graph.decisions.calibration(), before.due()
    ranks = stored.ranks if stored.method == method.id else {}
    size = len(before.looks.keys() | {line.key for lines in due.values() for line in lines})
    examiner, people = Examiner(graph, before, start, ranks), cases.people()
    # The day's own alerts may show who is who, and then its looks are made once more.
    cohorts = None
    for is_last in (False, True):
        with stage("score"):
            earlier, cohorts = cohorts, examiner.examine(due, people, resolution(size, method))
        if cohorts == earlier:
            break
        with stage("calibrate"):
            looks = [look for cohort in cohorts for look in cohort.looks]
            fits = [cohort.fit for cohort in cohorts if cohort.fit]
            family = before.with_looks(looks, fits)
            fresh = {one.fit.look: one.ranks for one in cohorts if one.fit and one.ranks}
            pairs, held = watched_pairs(graph, family), held_pairs(graph, family)
            holders = HolderRates.learn(graph, family, held)
            calibration, own = calibrate(family, pairs, {**ranks, **fresh}, holders)
        with stage("decide"):
            decision = decide(family, pairs, held, calibration, own)
        if is_last or (shown := cases.people(decision.findings)) == people:
            break
        people = shown

    def write(finding: Finding, revision: int) -> Alert:
        at = finding.new.since, finding.look.days
        span = examiner.span(*at, people)
        alert = write_alert(graph, finding, span, family.fits.get(at), (tick + 1) * TICK)
        return of_day(alert, report, revision=revision, family_size=family.size)

    with stage("close"):
        hubs = sum(map(examiner.is_hub, looks))
        report = _report(graph, start, family, looks, hubs, calibration, decision, cases)
        alerts, leads = revise(graph, cases, decision.findings, write, report)
        closing = Closing(
            report, looks, fits, alerts, leads, calibration, decision.tested, decision.findings
        )
        graph.decisions.close(closing)
    return closing


def read_family(graph: Graph, method: Method, start: int, tick: int) -> Family:
    """Each line keeps just its latest look, so `tick` is the last closed one or the next."""
    window = window_at(method, start, tick)
    lines = {line.key: line for line in graph.lines.connected(window) if method.tests(line)}
    # In one order, so that sums of floats do not depend on the store.
    stored = sorted(graph.decisions.looks(window), key=attrgetter("line"))
    looks = {look.line: look for look in stored if look.line in lines}
    fits = {(fit.since, fit.look): fit for fit in graph.decisions.fits(window)}
    cut = graph.lines.cut_on(range(window.start - method.lookback, tick + 1))
    return Family(method, tick, window, lines, looks, fits, Cuts(cut, method))


def _report(
    graph: Graph,
    start: int,
    family: Family,
    looks: Sequence[Look],
    hubs: int,
    calibration: Calibration,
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
        threshold=decision.threshold,
        health=check_health(family, calibration, decision, cases.all),
        volumes=volumes.assess(sketches, before, tick, method.degraded_below),
        hubs=hubs,
        near_misses=cases.near_misses(decision.findings),
    )
