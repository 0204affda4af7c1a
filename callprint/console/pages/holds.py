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
from callprint_detector.errors import InputError

pages = Blueprint("holds", __name__)


@pages.get("/holds")
@needs("admin")
def listed() -> str:
    """Oldest first."""
    found = holds.holds(backend().connection)
    audit.record("listed holds", cases=found)
    alerts = {case.alert.id: case.alert for case in backend().casebook.histories(list(found))}
    return render_template("holds.html", holds=found, alerts=alerts)


@pages.post("/cases/<case_id>/hold")
@needs("admin")
def hold(case_id: str) -> ResponseReturnValue:
    """Keep a case from retention and erasure, or with `lift` let it go. A typed verdict is kept."""
    backend().case(case_id)
    if "lift" in request.form:
        if holds.lift_hold(backend().connection, case_id):
            audit.record("lifted a hold", cases=[case_id])
    else:
        reason = request.form.get("reason", "").strip()
        if not 0 < len(reason) <= holds.LONGEST_REASON:
            abort(400, f"Give the hold a reason of up to {holds.LONGEST_REASON} characters.")
        try:
            holds.place_hold(backend().connection, case_id, reason, g.visitor.name)
        except InputError as refused:
            abort(409, f"{refused}.")
        audit.record("placed a hold", cases=[case_id], detail=reason)
    done = "The hold is lifted." if "lift" in request.form else "The case is on hold."
    if draft := posted_draft():
        return case_page(case_id, draft, done)
    flash(done, case_id)
    filters = Filters.of(request.args).arguments
    return redirect(url_for("cases.case", case_id=case_id, **filters), 303)
