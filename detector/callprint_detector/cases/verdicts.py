"""An analyst's verdict, as case managers read and write it."""

from datetime import UTC, datetime
from decimal import Decimal
from hashlib import sha256
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, field_validator

Judgement = Literal["fraud", "same_person", "different_person", "unsure"]
Measure = Literal["barred", "deposit", "collections", "none"]
Amount = Annotated[Decimal, Field(ge=0, lt=10**12, decimal_places=4)]
LONGEST_NOTE, LONGEST_TICKET = 4000, 200
# The fields that people type, which may name anybody, with their greatest lengths.
FREE_TEXT = {"note": LONGEST_NOTE, "ticket": LONGEST_TICKET}


class Verdict(BaseModel):
    """An analyst's judgement of a match.

    It is never changed: a second thought is a new verdict, and a pair of lines shows its latest.
    """

    model_config = ConfigDict(
        frozen=True, serialize_by_alias=True, validate_by_name=True, use_attribute_docstrings=True
    )

    version: Literal[1] = Field(1, alias="schema")
    case_id: str = Field(min_length=1, max_length=64)
    """The alert's `id`, and the message's key."""
    verdict: Judgement
    """`same_person` is the same person, but no fraud."""
    note: str = Field("", max_length=LONGEST_NOTE)
    analyst: str = Field(min_length=1, max_length=200)
    time: AwareDatetime
    revision: int | None = Field(None, ge=1)
    """The revision that the analyst saw. From 1,000,000 on it is a signal, or a match opened by
    hand, which no closing published. Null is the latest on arrival."""
    old_number: str | None = Field(None, max_length=256)
    """The old line that was judged against the case's new line. Null is that of `revision`."""
    old_connected: AwareDatetime | None = None
    """Tells that line from others that have had its number."""
    recovered: Amount | None = None
    """All that has been recovered in this case so far. The latest amount given stands, within
    the debt, and only for lines whose debt billing has not lowered."""
    action: Measure | None = None
    """What was done about the new line. Null leaves its last action standing."""
    ticket: str | None = Field(None, max_length=LONGEST_TICKET)
    """The case's reference in another system. Null leaves the last one standing."""

    @field_validator("time")
    @classmethod
    def _in_utc(cls, time: datetime) -> datetime:
        # The calendar's first and last days, which some systems send for "none", may not convert.
        return time.astimezone(UTC) if 1 < time.year < 9999 else time

    @property
    def id(self) -> str:
        """A hash of its content, which is equal for a repeat however the JSON is laid out."""
        parts = [self.case_id, self.analyst, repr(self.time.timestamp()), self.verdict, self.note]
        if self.recovered is not None:
            parts.append(f"{self.recovered:.4f}")
        if self.action or self.ticket:
            parts.append(repr((self.action, self.ticket)))
        return sha256("\n".join(parts).encode()).hexdigest()[:24]
