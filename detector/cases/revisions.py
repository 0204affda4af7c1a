"""When a case gets a new revision. Nothing else repeats."""

from collections.abc import Iterable, Mapping

from detector.cases.alerts import Alert, Case, Clearance
from detector.cases.erasure import ERASED
from detector.deciding.decisions import Finding
from detector.deciding.report import Report
from detector.records.lines import NEVER, Line, LineKey
from detector.ticks import TICK, moment


def is_news(finding: Finding, case: Case | None) -> bool:
    if finding.tier is None:
        return False
    if case is None or case.tier == "cleared":
        return True
    return (case.tier, finding.tier) == ("review", "alert") or case.old_number != finding.old.number


def clearances(cases: Iterable[Case], lines: Mapping[LineKey, Line]) -> dict[LineKey, Clearance]:
    """The open cases that the lines' present state no longer supports, and why."""
    tenures: dict[str, list[Line]] = {}
    for line in lines.values():
        tenures.setdefault(line.number, []).append(line)
    found: dict[LineKey, Clearance] = {}
    for case in cases:
        new = lines.get(case.new)
        held = (o for o in tenures.get(case.old_number, ()) if o.since <= case.old_cut <= o.until)
        old = min(held, key=lambda line: line.since, default=None)
        if case.old_number == ERASED:
            found[case.new] = "erased"
        elif new is None or old is None:
            found[case.new] = "voided"
        elif old.cut == NEVER:
            found[case.new] = "not_cut"
        elif old.shares_account(new):
            found[case.new] = "same_account"
    return found


def cleared(last: Alert, because: Clearance, report: Report) -> Alert:
    return last.model_copy(
        update={
            "revision": last.revision + 1,
            "tier": "cleared",
            "raised": moment((report.tick + 1) * TICK),
            "cleared_because": because,
            "degraded": bool(report.degraded_sources),
            "degraded_sources": report.degraded_sources,
        }
    )
