"""The alert for a finding, with the evidence that is frozen into it."""

from collections.abc import Mapping
from math import sqrt

from detector.cases import likeness
from detector.cases.alerts import Alert, SharedContact, Trait, case_id
from detector.deciding.decisions import Finding
from detector.deciding.looks import Fit
from detector.deciding.report import Report
from detector.graph import Graph
from detector.records.lines import Line
from detector.scoring.matches import Span
from detector.ticks import TICK, moment

Circle = Mapping[str, list[int]]


def past_ticks(old: Line, span: Span) -> range:
    end = min(span.since, old.cut)
    return range(max(old.since, end - span.method.history), end)


def circles(graph: Graph, new: Line, old: Line, span: Span) -> tuple[Circle, Circle]:
    """The new line's circle in the span and the old line's before it, each without the other."""

    def read(line: Line, ticks: range, other: Line) -> Circle:
        return {
            contact: days
            for contact, days in graph.contacts.circle(line.number, ticks).items()
            if contact != other.number and not span.method.ignores(contact)
        }

    now = range(span.since, min(span.stop, new.until))
    return read(new, now, old), read(old, past_ticks(old, span), new)


def shared_contacts(
    new: Line, old: Line, now: Circle, past: Circle, span: Span
) -> tuple[SharedContact, ...]:
    """Each shared contact's term of the score, as a share of their sum."""

    def person_of(number: str) -> str:
        alias = span.people.by_number.get(number)
        return alias.person if alias else number

    def by_person(circle: Circle) -> dict[str, list[str]]:
        people: dict[str, list[str]] = {}
        for contact in sorted(circle.keys() - span.hubs):
            people.setdefault(person_of(contact), []).append(contact)
        return people

    ours, theirs = by_person(now), by_person(past)
    themselves = {person_of(line.number) for line in (new, old)}
    end = past_ticks(old, span).stop
    terms = []
    for person in sorted((ours.keys() & theirs.keys()) - themselves):
        new_ticks = sorted(t for contact in ours[person] for t in now[contact])
        old_ticks = sorted(t for contact in theirs[person] for t in past[contact])
        v = sum(2 ** ((t - end) / span.method.half_life) for t in old_ticks)
        contact = next((c for c in ours[person] if c != person), person)
        terms.append((sqrt(len(new_ticks) * v), contact, person, new_ticks, old_ticks))
    total = sum(term for term, *_ in terms)
    return tuple(
        SharedContact(
            contact=contact,
            share=round(term / total, 9),
            old_contact=person if person != contact else None,
            old_days=tuple(sorted({t - span.since for t in old_ticks})),
            new_days=tuple(sorted({t - span.since for t in new_ticks})),
        )
        for term, contact, person, new_ticks, old_ticks in sorted(terms, key=lambda t: -t[0])
    )


def write_alert(
    graph: Graph, finding: Finding, span: Span, fit: Fit | None, report: Report, revision: int
) -> Alert:
    new, old, look, method = finding.new, finding.old, finding.look, span.method
    assert finding.tier and new.connected_time is not None and old.cut_time is not None
    now, past = circles(graph, new, old, span)

    # A textbook null lists several suspects, so the runner-up may since have become the first.
    second = look.runner_up_line if look.runner_up_line != old.key else None

    def is_common(trait: Trait, spelling: str) -> bool:
        return graph.lines.holders(trait, spelling, method.common_limit + 1) > method.common_limit

    return Alert(
        id=case_id(new.key),
        revision=revision,
        tier=finding.tier,
        raised=moment((report.tick + 1) * TICK),
        new_number=new.number,
        new_connected=moment(new.connected_time),
        new_account=new.account,
        old_number=old.number,
        old_connected=None if old.connected_time is None else moment(old.connected_time),
        old_cut=moment(old.cut_time),
        old_reason=next((reason for reason in old.reasons if method.watches((reason,))), None),
        old_account=old.account,
        look_days=look.days,
        overlap=finding.suspect.overlap,
        new_contacts=len(now),
        old_contacts=len(past),
        score=finding.suspect.score,
        runner_up=look.runner_up if second else 0.0,
        runner_up_number=second.number if second else None,
        null=look.null,
        controls=look.controls,
        controls_as_high=look.controls_as_high,
        control_histogram=fit.histogram if fit and look.controls else (),
        p_value=finding.suspect.p_value,
        q_value=finding.q_value,
        family_size=report.family_size,
        settings_id=method.id,
        degraded=bool(report.degraded_sources),
        degraded_sources=report.degraded_sources,
        likeness=likeness.compare(new, old, is_common),
        evidence=shared_contacts(new, old, now, past, span),
    )
