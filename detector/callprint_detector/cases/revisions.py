"""Decides which cases get a new revision. A case that has not changed is not published again."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256

from callprint_detector.cases import chains
from callprint_detector.cases.alerts import Alert, case_id
from callprint_detector.cases.graph import CaseGraph
from callprint_detector.cases.open_cases import OpenCases
from callprint_detector.deciding.findings import Finding
from callprint_detector.deciding.report import Report
from callprint_detector.records.lines import Line, LineKey
from callprint_detector.scoring.people import People
from callprint_detector.ticks import TICK, moment

_STRENGTH = {"lead": 1, "review": 2, "alert": 3}


def revise(
    graph: CaseGraph,
    cases: OpenCases,
    findings: Sequence[Finding],
    write: Callable[[Sequence[Finding]], list[Alert]],
    report: Report,
) -> tuple[list[Alert], list[Alert]]:
    """The revisions that one closing publishes, as a list for alerts and a list for leads.

    A case is revised when a finding is news, when it is cleared, or when its debt or group changes.
    `write` turns findings into alerts, which get their revision numbers here.
    """
    people = cases.people()
    news = {one.new.key: one for one in findings if _is_news(one, cases, people)}
    pairs = cases.pairs | {key: (one.new, one.old) for key, one in news.items()}
    groups, revisions = _groups(pairs), dict[LineKey, Alert]()
    for key, alert in zip(news, write(list(news.values())), strict=True):
        number = cases.all[key].revision + 1 if key in cases.all else 1
        revisions[key] = alert.model_copy(update={"revision": number, "group": groups.get(key)})

    changing = (k for k, (_, old) in cases.pairs.items() if old.debt is not None or k in groups)
    others = {case_id(key): key for key in (*cases.clearances, *changing) if key not in revisions}
    lasts = graph.decisions.alerts(list(others))
    lines = graph.lines.of(
        {o.number for last in lasts.values() for o in chains.earlier_lines(last)}
    )
    for name, last in lasts.items():
        key = others[name]
        if because := cases.clearances.get(key):
            revisions[key] = _next(last, report, tier="cleared", cleared_because=because)
            continue
        chain = chains.brought_up_to_date(lines, chains.earlier_lines(last), pairs[key][1])
        debt, group = chains.debt_of(chain), groups.get(key, last.group)
        if (debt, group) != (last.old_debt, last.group):
            revisions[key] = _next(
                last,
                report,
                chain=chain,
                old_debt=debt,
                group=group,
                new_debt=chains.owed(pairs[key][0]),
            )

    alerts, leads = list[Alert](), list[Alert]()
    for key, revision in sorted(revisions.items()):
        tier = cases.all[key].tier if revision.tier == "cleared" else revision.tier
        (leads if tier == "lead" else alerts).append(revision)
    return alerts, leads


def _groups(pairs: Mapping[LineKey, tuple[Line, Line]]) -> dict[LineKey, str]:
    """Name a group for each case that shares both its new and its old account with another."""
    names = {
        key: sha256(f"{new.account}\n{old.account}".encode()).hexdigest()[:20]
        for key, (new, old) in pairs.items()
        if new.account and old.account
    }
    sizes = Counter(names.values())
    return {key: name for key, name in names.items() if sizes[name] > 1}


def _is_news(finding: Finding, cases: OpenCases, people: People) -> bool:
    """Whether a finding opens a case, raises its tier, or points it at another person.

    A weaker finding about the same person is no news, and nor is a lead in place of a higher tier.
    """
    key = finding.new.key
    if finding.tier is None or key not in cases.all or cases.all[key].tier == "cleared":
        return finding.tier is not None
    before, now = _STRENGTH[cases.all[key].tier], _STRENGTH[finding.tier]
    if finding.tier == "lead" and now < before:
        return False
    return (
        key not in cases.pairs or now > before or not people.same(cases.pairs[key][1], finding.old)
    )


def of_day(alert: Alert, report: Report, **changes: object) -> Alert:
    """A copy of an alert with these changes, and the time and degraded sources of a closing."""
    sources = report.degraded_sources
    raised = moment((report.tick + 1) * TICK)
    day = {"raised": raised, "degraded": bool(sources), "degraded_sources": sources}
    return alert.model_copy(update=day | changes)


def _next(last: Alert, report: Report, **changes: object) -> Alert:
    return of_day(last, report, revision=last.revision + 1, **changes)
