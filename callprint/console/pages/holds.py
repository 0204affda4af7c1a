"""Holds: placing and lifting one, and the list of all."""

from flask import Blueprint, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from callprint.console import audit
from callprint.console.backend import backend
from callprint.console.casework.drafts import posted_draft
from callprint.console.casework.filters import Filters
from callprint.console.pages.cases import case_page
from callprint.console.roles import needs
from callprint_cypher.privacy import holds

pages = Blueprint("holds", __name__)


@pages.get("/holds")
@needs("admin")
def listed() -> str:
    """List the holds, oldest first."""
    found = holds.holds(backend().connection)
    audit.record("listed holds", cases=found)
    alerts = {case.alert.id: case.alert for case in backend().casebook.histories(list(found))}
    return render_template("holds.html", holds=found, alerts=alerts)


@pages.post("/cases/<case_id>/hold")
@needs("admin")
def hold(case_id: str) -> ResponseReturnValue:
    """Place a hold on a case or, with `lift`, lift it. A verdict that was being typed is kept."""
    case_id, form = backend().case(case_id).alert.id, request.form
    try:
        done = (
            _lift(case_id, form["lift"])
            if form.get("lift")
            else _place(case_id, form.get("reason", ""))
        )
    except holds.HoldChanged as changed:
        abort(409, f"{changed}.")
    flash(done, f"{case_id}/hold")
    if (draft := posted_draft()) and draft.has_verdict:
        return case_page(case_id, draft._replace(reason="", lift=""), "")
    filters = Filters.of(request.args).arguments
    return redirect(url_for("cases.case", case_id=case_id, **filters), 303)


def _place(case_id: str, reason: str) -> str:
    reason = reason.strip()
    if not 0 < len(reason) <= holds.LONGEST_REASON:
        abort(400, f"Give the hold a reason of up to {holds.LONGEST_REASON} characters.")
    holds.place_hold(backend().connection, case_id, reason, g.visitor.name)
    audit.record("placed a hold", cases=[case_id], detail=reason)
    return "The case is on hold."


def _lift(case_id: str, seen: str) -> str:
    """Lift a hold, and say what was done. `seen` is the time of the hold that the page showed."""
    try:
        time = float(seen)
    except ValueError:
        abort(400, "Open the case again, and lift the hold that it shows.")
    if not holds.lift_hold(backend().connection, case_id, time):
        return "The hold had been lifted already."
    audit.record("lifted a hold", cases=[case_id])
    return "The hold is lifted."
