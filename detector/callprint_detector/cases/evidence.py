"""Writes the alert for a finding, with its evidence as it stands at that moment."""

from math import prod
from typing import Any, get_args

from callprint_detector.cases.alerts import (
    Alert,
    Clue,
    ClueName,
    IdentifierClue,
    WeightPart,
    case_id,
)
from callprint_detector.cases.chains import chain_of, debt_of, owed
from callprint_detector.cases.comparison import compare
from callprint_detector.cases.graph import CaseGraph
from callprint_detector.controls.fits import Fit
from callprint_detector.deciding.findings import Finding
from callprint_detector.evidence.clues import IDENTIFIER
from callprint_detector.scoring.matches import Span
from callprint_detector.ticks import moment


def write_alert(
    graph: CaseGraph, finding: Finding, span: Span, fit: Fit | None, time: int
) -> Alert:
    """Write the alert for a finding.

    Its score and evidence are read from the graph now, and its p-value is that of the look.
    """
    new, old, look, method = finding.new, finding.old, finding.look, span.method
    assert finding.tier and new.connected_time is not None and old.cut_time is not None
    calls = None
    if finding.suspect.is_old:
        # Its calls may have been pruned, and an alert must not depend on whether they have.
        own = graph.contacts.circle(new.number, range(span.since, span.stop))
        calls = {new.number: own, old.number: {}}
    both, chain = compare(graph, new, old, span, calls), chain_of(graph, span.people, new, old)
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
