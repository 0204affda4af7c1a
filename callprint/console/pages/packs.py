"""A month's pack, as a page that prints and as a workbook."""

import re
from datetime import date
from decimal import Decimal

from flask import Blueprint, Response, abort, render_template, request

from callprint.cases import sentences
from callprint.cases.debts import month_of
from callprint.console import audit
from callprint.console.backend import backend
from callprint.console.figures.downloads import workbook_download
from callprint.console.figures.packs import Cell, read_pack
from callprint.console.roles import needs
from callprint_detector.ticks import day_of

pages = Blueprint("packs", __name__)
_MOST_ACTIONS = 200


@pages.get("/pack")
@needs("viewer")
def pack() -> str:
    """Show a month's pack. In print it names no line, and on screen it also lists the actions."""
    month, state = _month(), backend().store.state()
    found, as_of = read_pack(backend(), month)
    if actions := found.actions.rows[:_MOST_ACTIONS]:
        audit.record("listed actions", cases=(str(case_id) for _, case_id, *_ in actions))
    return render_template(
        "pack.html",
        month=month,
        months=sorted({f"{month:%Y-%m}", *map(month_of, range(state.start, state.closed + 2))}),
        closed=day_of(state.closed),
        pack=found,
        actions=actions,
        as_of=as_of,
        shown=_shown,
    )


@pages.get("/pack.xlsx")
@needs("admin")
def workbook() -> Response:
    """Send a month's pack as a workbook, with the ledger and the actions line by line too."""
    month = _month()
    found = read_pack(backend(), month).value
    by_line = [found.ledger, found.actions]
    numbers = dict.fromkeys(str(number) for table in by_line for number, *_ in table.rows)
    audit.record("exported a month's pack", numbers=numbers, detail=f"{month:%Y-%m}")
    return workbook_download(f"callprint-{month:%Y-%m}.xlsx", [*found.tables, *by_line])


def _month() -> date:
    """Return the first day of the month asked for, which by default is the last closed day's."""
    asked = request.args.get("month") or month_of(backend().store.state().closed)
    if not re.fullmatch(r"[12][0-9]{3}-(0[1-9]|1[0-2])", asked):
        abort(400, "month: write it as 2025-04.")
    return date.fromisoformat(f"{asked}-01")


def _shown(cell: Cell) -> str:
    if cell is None or isinstance(cell, Decimal):
        return sentences.money(cell)
    if isinstance(cell, float):
        return f"{cell:,.1f}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)
