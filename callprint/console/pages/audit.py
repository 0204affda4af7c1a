"""Searching the audit log."""

from datetime import date
from typing import get_args

from flask import Blueprint, render_template, request
from pydantic import BaseModel, Field

from callprint.cases.numbers import known_number, search_parts
from callprint.cases.results import Results
from callprint.console import audit
from callprint.console.backend import backend
from callprint.console.roles import needs
from callprint_cypher.console.audit import Action, AuditEntry, AuditSearch
from callprint_detector.cases.alerts import case_id
from callprint_detector.records.lines import LineKey
from callprint_detector.ticks import TICK, tick_of

pages = Blueprint("audit", __name__)
PAGE = 100


class Search(BaseModel):
    """The audit page's filters. `first` and `last` are UTC days, and both are included."""

    user: str | None = Field(None, max_length=200)
    action: Action | None = None
    # A number, a case's id or its start, or part of what was searched for.
    about: str | None = Field(None, max_length=200)
    first: date | None = None
    last: date | None = None
    before: float | None = Field(None, allow_inf_nan=False)


def read_entries() -> tuple[Search, list[AuditEntry], float | None]:
    """Return the query string's search, a page of its entries, and the next page's `before`."""
    search = Search.model_validate({k: v.strip() for k, v in request.args.items() if v.strip()})
    results, reading, about = backend().results(), backend().reading, search.about
    number = known_number(results, about, reading) if about else None
    cases = backend().casebook.quoting(number) if number else []
    wanted = AuditSearch(
        since=tick_of(search.first or date.min) * TICK,
        before=search.before or (tick_of(search.last or date.max) + 1) * TICK,
        user=search.user,
        action=search.action,
        text=about,
        numbers=search_parts(about, reading) if about else (),
        cases=[about or "", *cases, *_own_ids(results, number)],
    )
    found = backend().audit_log.search(wanted, PAGE + 1)
    audit.record("searched the audit log", numbers=filter(None, [number]), detail=about)
    return search, found[:PAGE], found[PAGE - 1].time if len(found) > PAGE else None


def _own_ids(results: Results, number: str | None) -> list[str]:
    """List every id that a case of this number could have had, since the case may have expired."""
    ticks = range(results.start, results.closed + 1)
    return [case_id(LineKey(number, tick)) for tick in ticks] if number else []


@pages.get("/audit")
@needs("admin")
def log() -> str:
    """Show a page of the audit log, newest first."""
    search, entries, before = read_entries()
    return render_template(
        "audit.html",
        search=search,
        arguments=search.model_dump(exclude_none=True, exclude={"before"}),
        entries=entries,
        before=before,
        actions=sorted(get_args(Action)),
    )
