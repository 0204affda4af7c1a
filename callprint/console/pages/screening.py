"""The page on which a shop asks about an applicant."""

from collections.abc import Mapping

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import BadRequest

from callprint.cases.screening import known_kinds
from callprint.console import screening
from callprint.console.backend import backend
from callprint.console.roles import needs

pages = Blueprint("screening", __name__)


@pages.route("/screen", methods=["GET", "POST"])
@needs("screener")
def screen() -> ResponseReturnValue:
    """The form is posted, so that nothing of the applicant is in an address or a proxy's log."""
    answer, problem, form = None, None, request.form
    if request.method == "POST":
        identifiers = {key[5:]: value for key, value in form.items() if key.startswith("kind:")}
        given = {name: form.get(name) for name in ("device", "name", "address")}
        try:
            answer = screening.screen(given | {"identifiers": identifiers})
        except BadRequest as error:
            problem = error.description
    kinds = known_kinds(backend().store, backend().reading)
    # A whole answer clears the form for the next applicant. Anything else may need correcting.
    typed: Mapping[str, str] = {} if answer and not answer.cautions else form
    page = render_template("screen.html", answer=answer, problem=problem, kinds=kinds, typed=typed)
    return page, 400 if problem else 200
