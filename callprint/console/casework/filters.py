"""The queue's filters, as pages and programs give them."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, Field

from callprint.cases.numbers import search_parts
from callprint_cypher.cases.casebook import Order, Selection
from callprint_detector.cases.verdicts import Judgement
from callprint_ingest.parsing.reading import Reading

_VERDICTS: dict[str, tuple[str, ...] | None] = {
    "open": ("none", "unsure"),
    "cleared": None,
    "all": None,
}


class Filters(BaseModel):
    """A case is open until it is cleared, or its pair has a firm verdict."""

    # If none is given: the open cases, but for a search all.
    show: Literal["open", "cleared", "all"] | Judgement | None = None
    tier: Literal["alert", "review", "lead", "by_hand"] | None = None
    dealer: str | None = Field(None, max_length=200)
    reason: str | None = Field(None, max_length=200)
    alike: bool = False
    search: str | None = Field(None, max_length=200)
    sort: Order = "chance"
    leads: bool = True
    by_hand: bool = True
    after: str = Field("", max_length=200)

    @classmethod
    def of(cls, arguments: Mapping[str, str], **defaults: object) -> "Filters":
        """From a query string, in which an empty value counts as not given."""
        given = {name: value.strip() for name, value in arguments.items() if value.strip()}
        return cls.model_validate(defaults | given)

    @property
    def shown(self) -> str:
        """`show`, or what stands for it."""
        return self.show or ("all" if self.search else "open")

    @property
    def arguments(self) -> dict[str, Any]:
        """For a link that keeps these filters."""
        return self.model_dump(exclude_defaults=True, exclude={"after"})

    def selection(self, reading: Reading, *, grouped: bool = False) -> Selection:
        """`reading` says how a typed number is spelt in the records."""
        return Selection(
            order=self.sort,
            cleared={"open": False, "cleared": True}.get(self.shown),
            tier=self.tier,
            leads=self.leads or self.tier == "lead",
            by_hand=self.by_hand or self.tier == "by_hand",
            grouped=grouped,
            dealer=self.dealer,
            verdicts=_VERDICTS.get(self.shown, (self.shown,)),
            reason=self.reason,
            alike=self.alike,
            text=self.search and self.search.lower(),
            numbers=search_parts(self.search, reading) if self.search else (),
        )


FILTER_NAMES = tuple(name for name in Filters.model_fields if name != "after")
