"""The queue, and its export."""

from collections.abc import Iterator, Sequence
from hashlib import sha256

from flask import Blueprint, Response, g, render_template, request
from flask.typing import ResponseReturnValue

from callprint.cases.debts import read_debts
from callprint.cases.explaining import why_not
from callprint.cases.numbers import digits_of
from callprint.cases.tables import (
    FIRST_COLUMNS,
    LAST_COLUMNS,
    LATER_COLUMNS,
    NEWEST_COLUMNS,
    csv_row,
)
from callprint.console import audit
from callprint.console.api.contract import refuse_unknown
from callprint.console.backend import backend
from callprint.console.casework.filters import Filters
from callprint.console.casework.listing import (
    PAGE,
    debts_of,
    read_page,
    read_signals,
    record_signals,
)
from callprint.console.figures.downloads import csv_download
from callprint.console.roles import needs
from callprint_cypher.privacy.holds import holds
from callprint_detector.cases.signals import Signal

pages = Blueprint("queue", __name__)
_MONEY = ("found", "recovered", "outstanding")
_EXPORTED: tuple[str, ...] = (*FIRST_COLUMNS, "verdict", *LATER_COLUMNS, "recovered", *LAST_COLUMNS)
_EXPORTED += ("action", "ticket", "found", "outstanding", *NEWEST_COLUMNS)


@pages.get("/")
@needs("viewer")
def queue() -> str:
    """Show the queue. A search also shows what the other filters hide, or why there is no case."""
    filters, casebook, results = Filters.of(request.args), backend().casebook, backend().results()
    page = read_page(filters, grouped=True)
    hidden, reason = [], None
    if filters.search and not page.after and not filters.after:
        everywhere = Filters(search=filters.search, sort=filters.sort).selection()
        listed = {one for entry in page.entries for one in (entry.alert.id, *entry.others)}
        if everywhere != filters.selection():
            hidden = [e for e in casebook.page(everywhere, "", PAGE) if e.alert.id not in listed]
        if hidden:
            audit.record("listed cases", cases=(entry.alert.id for entry in hidden))
        if page.number and not results.cases_naming([page.number]):
            reason = why_not(results, page.number, results.line(page.number))
    signals = read_signals(filters)
    record_signals(signals)
    choices = backend().kept.get("choices", casebook.choices).value
    return render_template(
        "queue.html",
        filters=filters,
        page=page,
        hidden=hidden,
        signals=signals,
        signals_mark=_mark_of(signals),
        held=holds(backend().connection),
        why_not=reason,
        dialled=bool(digits_of(filters.search or "")),
        reasons=_offered(choices.reasons, filters.reason),
        dealers=_offered(choices.dealers, filters.dealer),
        segments=_offered(choices.segments, filters.segment),
        ledger=debts_of([*page.entries, *hidden]),
        claims=backend().claims.of_others(g.visitor.claimant),
        today=results.closed + 1,
    )


def _offered(values: Sequence[str], chosen: str | None) -> list[tuple[str, str]]:
    """List a filter's options: any, and each value once in any letter case, the chosen included."""
    spellings = {value.lower(): value for value in (*values, chosen) if value}
    return [("", "Any"), *((value, value) for _, value in sorted(spellings.items()))]


@pages.get("/signals")
@needs("viewer")
def signals() -> ResponseReturnValue:
    """Send an open queue its signals afresh, or 204 if its `mark` shows that they are the same."""
    filters = Filters.of(request.args)
    found = read_signals(filters)
    if request.args.get("mark") == _mark_of(found):
        return "", 204
    record_signals(found)
    return render_template(
        "signals.html", signals=found, signals_mark=_mark_of(found), filters=filters
    )


def _mark_of(signals: Sequence[Signal]) -> str:
    return sha256(" ".join(one.id for one in signals).encode()).hexdigest()[:16]


@pages.get("/cases.csv")
@needs("admin")
def export() -> Response:
    """Send every case that passes the filters as CSV, in the queue's order."""
    refuse_unknown(request.args, Filters.model_fields)
    filters = Filters.of(request.args)
    asked = ", ".join(f"{name}={value}" for name, value in filters.arguments.items())
    ledger, exported = read_debts(backend().results()), []

    def rows() -> Iterator[dict[str, object]]:
        for entry in backend().casebook.entries(filters.selection()):
            exported.append(entry.alert.id)
            totals = ledger.of_case(entry.alert.id)
            money = {name: getattr(totals, name, None) for name in _MONEY}
            yield csv_row(entry.alert) | entry._asdict() | money
        # The file is not sent until its last row has been read.
        audit.record("exported cases", cases=exported, detail=asked or None)

    return csv_download("cases.csv", _EXPORTED, rows())
