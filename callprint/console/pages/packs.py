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


@pages.get("/pack")
@needs("viewer")
def pack() -> str:
    """It names no line, so it can be handed on."""
    month, state = _month(), backend().store.state()
    return render_template(
        "pack.html",
        month=month,
        months=sorted({f"{month:%Y-%m}", *map(month_of, range(state.start, state.closed + 2))}),
        closed=day_of(state.closed),
        tables=read_pack(backend(), month, with_lines=False),
        shown=_shown,
    )


@pages.get("/pack.xlsx")
@needs("admin")
def workbook() -> Response:
    """The page's tables, and the ledger line by line."""
    month = _month()
    tables = read_pack(backend(), month, with_lines=True)
    numbers = (str(number) for number, *_ in tables[-1].rows)
    audit.record("exported a month's pack", numbers=numbers, detail=f"{month:%Y-%m}")
    return workbook_download(f"callprint-{month:%Y-%m}.xlsx", tables)


def _month() -> date:
    """The first day of the month that is asked for, or of the last closed day's."""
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
