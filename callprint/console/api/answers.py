"""The types of the API's answers, and of its smaller query strings."""

from dataclasses import fields
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Literal

from callprint.cases.comparing import Candidate, SideBySide
from callprint.cases.dealers import DealerRate
from callprint.cases.debts import Totals
from callprint.cases.explaining import Explanation
from callprint.cases.people import PersonLine
from callprint.console.api.contract import shape
from callprint_cypher.cases.by_hand import HandCase
from callprint_cypher.console.audit import AuditEntry
from callprint_detector.cases.alerts import Alert
from callprint_detector.cases.signals import Signal
from callprint_detector.cases.verdicts import Judgement, Measure, Verdict


def _fields(kind: Any) -> dict[str, Any]:
    return {field.name: field.type for field in fields(kind)}


def _list(kind: Any) -> Any:
    """Make the type `list[kind]` of a model that is built at run time, which mypy would refuse."""
    return list[kind]


ON = shape("On", on=(date | None, None))
BY_HAND = shape("ByHand", by_hand=(bool, False))
DAYS = shape("Days", days=(int, 90))
MONTH = shape("Month", month=(str | None, None))
SEARCH = shape("Text", search=(str, ""))

_HANDLING = {"totals": Totals | None, "action": Measure | None, "ticket": str | None}
_ROW = shape(
    "QueueRow",
    alert=Alert | HandCase,
    opened=date,
    verdict=Judgement | None,
    recovered=Decimal | None,
    **_HANDLING,
)
CASES = shape("Cases", cases=_list(_ROW), after=str | None, count=int)
CASE = shape(
    "Case",
    sentence=str,
    revisions=list[Alert | HandCase],
    verdicts=list[Verdict],
    verdict=Verdict | None,
    seen=str,
    group=list[str],
    **_HANDLING,
)
CUSTOMER = shape("ForTheCustomer", number=str, paragraphs=list[str])
OPENED = shape("Opened", id=str, revision=int)
SETTINGS = shape("Settings", settings_id=str, first_day=date, values=dict[str, Any])
SIGNALS = shape("Signals", guaranteed=Literal[False], signals=list[Signal])
_FIGURES = dict.fromkeys(("score", "p_value", "q_value", "chance"), float | None)
_WEAK = shape("WeakMatch", new_number=str, old_number=str, overlap=int, **_FIGURES)
BELOW = shape("BelowThreshold", guaranteed=Literal[False], matches=_list(_WEAK))
NUMBER = shape(
    "Number",
    **_fields(Explanation),
    lines=list[PersonLine],
    verdicts=dict[str, Verdict],
    totals=Totals,
    owed=Decimal | None,
)
LINES = shape("Lines", lines=_list(shape("FoundLine", **_fields(PersonLine), matched=str)))
SIMILAR = shape("Similar", guaranteed=Literal[False], line=PersonLine, candidates=list[Candidate])
COMPARED = shape("Compared", guaranteed=Literal[False], **_fields(SideBySide))
DEALERS = shape("Dealers", days=int, dealers=list[DealerRate])
AUDIT = shape("Audit", entries=list[AuditEntry], before=float | None)
_CHANGE = shape(
    "Change",
    type=Literal["alert", "lead", "signal", "verdict"],
    timestamp=datetime,
    data=Alert | Signal | Verdict,
)
CHANGES = shape("Changes", changes=_list(_CHANGE), after=str, more=bool)
