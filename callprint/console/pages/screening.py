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
    """Show and answer the form. It is posted, so that no URL or proxy's log has the applicant."""
    answer, problem, form = None, None, request.form
    if request.method == "POST":
        identifiers = {
            key.removeprefix("kind:"): value
            for key, value in form.items()
            if key.startswith("kind:")
        }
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
