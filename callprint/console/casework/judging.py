"""Taking a verdict from a person or a program."""

from datetime import UTC, datetime

from flask import abort, g
from pydantic import BaseModel, Field
from werkzeug.exceptions import Conflict

from callprint.cases import sentences
from callprint.console import audit
from callprint.console.backend import backend
from callprint_cypher.cases.judging import StaleVerdict, UnknownCase, record_verdict
from callprint_detector.cases.verdicts import (
    LONGEST_NOTE,
    LONGEST_TICKET,
    Amount,
    Judgement,
    Measure,
    Verdict,
)


class Overtaken(Conflict):
    """Raised for a verdict on a case that has changed since its sender saw it. It says how."""


class NewVerdict(BaseModel):
    """A verdict as its sender gives it. The console adds who sent it, and when."""

    verdict: Judgement
    note: str = Field("", max_length=LONGEST_NOTE)
    revision: int | None = Field(None, ge=1)
    recovered: Amount | None = None
    action: Measure | None = None
    ticket: str | None = Field(None, max_length=LONGEST_TICKET)
    # Whether the rest of the case's group gets the verdict too.
    group: bool = False
    # The case's `seen_mark` as the sender saw it. If given, a stale verdict is refused.
    seen: str | None = Field(None, max_length=64)


def judge(case_id: str, new: NewVerdict) -> list[Verdict]:
    """Store the visitor's verdict and have it published. Answers 404, or 409 if it is stale.

    Gives the verdict on this case, and then any on the rest of its group.
    """
    backend().case(case_id)
    given = new.model_dump(exclude={"seen", "group"})
    verdict = Verdict(case_id=case_id, analyst=g.visitor.name, time=datetime.now(UTC), **given)
    try:
        stored = record_verdict(backend().connection, verdict, new.seen, group=new.group)
    except UnknownCase:
        abort(404, "There is no such case.")
    except StaleVerdict as stale:
        raise Overtaken(_what_changed(case_id, stale)) from None
    backend().queued.set()
    if fresh := [one.case_id for one in stored if one.time == verdict.time]:
        audit.record("judged case", cases=fresh, detail=verdict.verdict)
    return stored


def _what_changed(case_id: str, stale: StaleVerdict) -> str:
    if stale.change == "revision":
        return "The case has no such revision."
    if stale.change == "pair":
        return "The case has been matched with another old line since you opened it."
    if stale.change == "group":
        return "The group's other cases have changed since you opened this one."
    if not (verdicts := backend().case(case_id).verdicts):
        return "The case's verdicts are not those that you saw."
    last = verdicts[-1].verdict
    words = sentences.JUDGEMENTS[last.verdict].lower()
    return f"{last.analyst} has judged this case since you opened it: {words}."
