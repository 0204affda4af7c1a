"""Writes the alerts for findings, with their evidence as it stands at that moment."""

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple, get_args

from callprint_detector.cases.alerts import (
    Alert,
    Clue,
    ClueName,
    EarlierLine,
    IdentifierClue,
    WeightPart,
    case_id,
)
from callprint_detector.cases.chains import chains_of, debt_of, owed
from callprint_detector.cases.comparison import Comparison, comparison_of, first_tick
from callprint_detector.cases.graph import CaseGraph
from callprint_detector.controls.fits import Fit
from callprint_detector.deciding.findings import Finding
from callprint_detector.evidence.clues import IDENTIFIER
from callprint_detector.method import Method
from callprint_detector.scoring import likeness
from callprint_detector.scoring.matches import Span
from callprint_detector.scoring.people import People
from callprint_detector.ticks import moment


class Draft(NamedTuple):
    """A finding that is to be written up as an alert."""

    finding: Finding
    # Its look's span, and the controls that it was ranked among.
    span: Span
    fit: Fit | None
    time: int


def write_alerts(
    graph: CaseGraph, method: Method, people: People, drafts: Sequence[Draft]
) -> list[Alert]:
    """Write the alerts for some findings. The graph is asked about all of them at once.

    Scores and evidence are read from the graph now, and p-values are those of the looks.
    """
    if not drafts:
        return []
    pairs = [(finding.new, finding.old) for finding, *_ in drafts]
    sinces = [draft.span.since for draft in drafts]
    # An old cut's calls may have been pruned, and an alert must not depend on whether they have.
    recent = [(finding.old, span) for finding, span, *_ in drafts if not finding.suspect.is_old]
    numbers = {new.number for new, _ in pairs} | {old.number for old, _ in recent}
    first = min([*sinces, *(first_tick(old, span) for old, span in recent)])
    circles = graph.contacts.days(numbers, range(first, max(one.span.stop for one in drafts)))
    verdicts = likeness.compare_all(graph.lines, method, pairs, sinces)
    chains = chains_of(graph, people, pairs)

    alerts = []
    for draft, (new, old), alike, chain in zip(drafts, pairs, verdicts, chains, strict=True):
        past = {} if draft.finding.suspect.is_old else circles[old.number]
        calls = {new.number: circles[new.number], old.number: past}
        alerts.append(_alert(draft, comparison_of(new, old, draft.span, calls, alike), chain))
    return alerts


def _alert(draft: Draft, both: Comparison, chain: tuple[EarlierLine, ...]) -> Alert:
    finding, span, fit, time = draft
    new, old, look, method = finding.new, finding.old, finding.look, span.method
    assert finding.tier and new.connected_time is not None and old.cut_time is not None
    second, runner_up, as_high = look.runner_up_line, look.runner_up, look.controls_as_high
    if finding.suspect in look.others:
        # A handset or an identifier led here, and the best match by contacts is the rival.
        second, runner_up = next(((s.line, s.score) for s in look.suspects), (None, 0.0))
        as_high = look.controls
    elif second == old.key:
        # A textbook null lists several suspects, so the runner-up may since have become the first.
        second, runner_up = None, 0.0
    return Alert(
        id=case_id(new.key),
        revision=1,
        tier=finding.tier,
        raised=moment(time),
        new_number=new.number,
        new_connected=moment(new.connected_time),
        new_account=new.account,
        old_number=old.number,
        old_connected=None if old.connected_time is None else moment(old.connected_time),
        old_cut=moment(old.cut_time),
        old_reason=next((reason for reason in old.reasons if method.watches((reason,))), None),
        old_account=old.account,
        look_days=look.days,
        overlap=both.overlap,
        new_contacts=both.new_contacts,
        old_contacts=both.old_contacts,
        score=both.score,
        runner_up=runner_up if second else 0.0,
        runner_up_number=second.number if second else None,
        null=look.null,
        controls=look.controls,
        controls_as_high=as_high,
        control_histogram=fit.histogram_for(look.contacts) if fit and look.controls else (),
        p_value=finding.p_value,
        q_value=finding.q_value,
        family_size=0,
        settings_id=method.id,
        likeness=both.likeness,
        evidence=both.evidence,
        segment=new.segment,
        dealer=new.dealer,
        new_debt=owed(new),
        chain=chain,
        old_debt=debt_of(chain),
        **_weighing(finding),
    )


def _weighing(finding: Finding) -> dict[str, Any]:
    """The fields of an alert that give its evidence, term by term."""
    if finding.evidence is None:
        return {}
    parts, clues, identifiers = [], [], []
    odds = finding.odds * finding.evidence.contacts
    for name, present, exact in finding.evidence.factors:
        factor, kind = _rounded(exact), name.removeprefix(IDENTIFIER)
        parts.append(WeightPart(part=kind, factor=factor))
        if name != kind:
            identifiers.append(IdentifierClue(kind=kind, present=present, factor=factor))
        elif name in get_args(ClueName):
            clues.append(Clue(clue=name, present=present, factor=factor))
        else:
            odds *= factor
    return {
        "e_value": _rounded(finding.evidence.ratio),
        "chance": finding.chance,
        "contact_chance": round(odds / (1 + odds), 12),
        "clues": tuple(clues),
        "identifiers": tuple(identifiers),
        "weight": prod((part.factor for part in parts), start=1.0),
        "weight_parts": tuple(parts),
    }


def _rounded(factor: float) -> float:
    return float(f"{factor:.6g}")
