"""The queue, and its export."""

from flask import Blueprint, Response, g, render_template, request

from callprint.cases.explaining import why_not
from callprint.cases.numbers import digits_of
from callprint.cases.tables import FIRST_COLUMNS, LATER_COLUMNS, csv_row
from callprint.console import audit
from callprint.console.backend import backend
from callprint.console.downloads import csv_download
from callprint.console.filters import Filters
from callprint.console.listing import PAGE, read_page
from callprint.console.roles import needs

pages = Blueprint("queue", __name__)
_EXPORTED = (*FIRST_COLUMNS, "verdict", *LATER_COLUMNS, "recovered")


@pages.get("/")
@needs("viewer")
def queue() -> str:
    """A search also shows what the other filters hide, or says why there is no case."""
    filters, casebook, results = Filters.of(request.args), backend().casebook, backend().results()
    page, hidden, reason = read_page(filters), [], None
    if filters.search and not page.after and not filters.after:
        everywhere = Filters(search=filters.search, sort=filters.sort).selection(backend().reading)
        listed = {entry.alert.id for entry in page.entries}
        if everywhere != filters.selection(backend().reading):
            hidden = [e for e in casebook.page(everywhere, "", PAGE) if e.alert.id not in listed]
        if hidden:
            audit.record("listed cases", cases=(entry.alert.id for entry in hidden))
        if page.number and not results.cases_naming([page.number]):
            reason = why_not(results, page.number, results.line(page.number))
    return render_template(
        "queue.html",
        filters=filters,
        page=page,
        hidden=hidden,
        why_not=reason,
        dialled=bool(digits_of(filters.search or "")),
        reasons=sorted({*casebook.reasons(), *filter(None, [filters.reason])}),
        claims=backend().claims.of_others(g.visitor.holder),
        today=results.closed + 1,
    )


@pages.get("/cases.csv")
@needs("admin")
def export() -> Response:
    """Every case that passes the filters, in the queue's order."""
    filters = Filters.of(request.args)
    asked = ", ".join(f"{name}={value}" for name, value in filters.arguments.items())
    audit.record("exported cases", detail=asked or None)
    rows = (
        csv_row(entry.alert) | {"verdict": entry.verdict, "recovered": entry.recovered}
        for entry in backend().casebook.entries(filters.selection(backend().reading))
    )
    return csv_download("cases.csv", _EXPORTED, rows)
