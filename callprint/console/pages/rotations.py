"""True gross adds and true churn, and if the setting allows it, the rotations themselves."""

from flask import Blueprint, abort, render_template, request

from callprint.console import audit
from callprint.console.backend import backend
from callprint.console.figures.turnover import read_pairs, read_turnover
from callprint.console.roles import needs

pages = Blueprint("rotations", __name__)
_MOST_PAIRS = 500


@pages.get("/rotations")
@needs("viewer")
def counts() -> str:
    """Show the counts by month and by dealer. They name no line."""
    month = request.args.get("month") or None
    turnover = read_turnover(backend(), month)
    if month and month not in (one.month for one in turnover.months):
        abort(400, "month: no new line was counted in it. Write it as 2025-04.")
    shows_pairs = backend().settings.console.rotations
    return render_template("rotations.html", turnover=turnover, month=month, pairs=shows_pairs)


@pages.get("/rotations/pairs")
@needs("admin")
def pairs() -> str:
    """List the latest rotations line by line, for one dealer if that is given."""
    if not backend().settings.console.rotations:
        abort(403, "Linking honest customers is switched off. The setting `rotations` allows it.")
    dealer = request.args.get("dealer", "").casefold()
    found = [one for one in read_pairs(backend()) if dealer in ("", (one.dealer or "").casefold())]
    shown = found[::-1][:_MOST_PAIRS]
    numbers = [number for one in shown for number in (one.new_number, one.old_number)]
    audit.record("listed rotations", numbers=numbers)
    return render_template("rotation_pairs.html", pairs=shown, count=len(found))
