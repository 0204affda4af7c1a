"""The queue's filters, as pages and programs give them."""

from collections.abc import Mapping
from typing import Any, Literal

from flask import abort
from pydantic import BaseModel, Field

from callprint.cases.numbers import search_parts
from callprint.console.backend import backend
from callprint.console.figures.dealers import MOST_DAYS, counted_returners
from callprint_cypher.cases.casebook import Order, Selection, is_place
from callprint_detector.cases.verdicts import Judgement, Measure

_VERDICTS: dict[str, tuple[str, ...] | None] = {
    "open": ("none", "unsure"),
    "cleared": None,
    "all": None,
}


class Filters(BaseModel):
    """Which cases to list, and in what order.

    A case is open until it is cleared, or its pair has a verdict other than "unsure".
    """

    # If none is given: the open cases, but for a search all.
    show: Literal["open", "cleared", "all", Judgement] | None = None
    tier: Literal["alert", "review", "lead", "by_hand"] | None = None
    dealer: str | None = Field(None, max_length=200)
    segment: str | None = Field(None, max_length=200)
    # Only the cases that the dealers' ranking counts over so many days.
    returners: int | None = Field(None, ge=1, le=MOST_DAYS)
    action: Measure | None = None
    reason: str | None = Field(None, max_length=200)
    alike: bool = False
    search: str | None = Field(None, max_length=200)
    sort: Order = "chance"
    leads: bool = True
    by_hand: bool = True
    after: str = Field("", max_length=200)

    @classmethod
    def of(cls, arguments: Mapping[str, str], **defaults: object) -> "Filters":
        """Read the filters from a query string, in which an empty value counts as not given."""
        given = {name: value.strip() for name, value in arguments.items() if value.strip()}
        filters = cls.model_validate(defaults | given)
        if filters.after and not is_place(filters.after, filters.sort):
            abort(
                400, "after: give what the page before gave, with the same sort, or leave it out."
            )
        return filters

    @property
    def shown(self) -> str:
        """The value of `show`. By default a search shows all cases, and a list the open ones."""
        return self.show or ("all" if self.search else "open")

    @property
    def arguments(self) -> dict[str, Any]:
        """The query arguments for a link that keeps these filters."""
        return self.model_dump(exclude_defaults=True, exclude={"after"})

    def selection(self, *, grouped: bool = False) -> Selection:
        """Turn these filters into what the store is asked."""
        reading, dealer = backend().reading, self.dealer and self.dealer.lower()
        if self.sort in ("debt", "owed"):
            # Working the ledger out puts the cases in these orders.
            backend().ledger()
        return Selection(
            order=self.sort,
            cleared={"open": False, "cleared": True}.get(self.shown),
            tier=self.tier,
            leads=self.leads or self.tier == "lead",
            by_hand=self.by_hand or self.tier == "by_hand",
            grouped=grouped,
            dealer=dealer,
            segment=self.segment and self.segment.lower(),
            action=self.action,
            ids=counted_returners(backend(), self.returners, dealer) if self.returners else None,
            verdicts=_VERDICTS.get(self.shown, (self.shown,)),
            reason=self.reason,
            alike=self.alike,
            text=self.search and self.search.lower(),
            numbers=search_parts(self.search, reading) if self.search else (),
        )


FILTER_NAMES = tuple(name for name in Filters.model_fields if name != "after")
