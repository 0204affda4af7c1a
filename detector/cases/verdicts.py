"""An analyst's verdict, as case managers read and write it."""

from hashlib import sha256
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

Judgement = Literal["fraud", "same_person", "different_person", "unsure"]
LONGEST_NOTE = 4000


class Verdict(BaseModel):
    """Never changed: a second thought is a new verdict, and a case shows its latest."""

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
    """The revision of the case that the analyst saw."""

    @property
    def id(self) -> str:
        """Equal for a repeat, however its JSON is laid out."""
        parts = (self.case_id, self.analyst, repr(self.time.timestamp()), self.verdict, self.note)
        return sha256("\n".join(parts).encode()).hexdigest()[:24]
