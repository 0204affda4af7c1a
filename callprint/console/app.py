"""The web application: its routes, its headers, and what it says when something is wrong."""

import secrets

from flask import Flask, Response, current_app, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFProtect  # type: ignore[import-untyped]
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException, TooManyRequests

from callprint.cases import sentences
from callprint.cases.tables import clue_words
from callprint.cases.zone import show_dates_in
from callprint.console.api.routes import api
from callprint.console.backend import Backend
from callprint.console.casework.drafts import posted_draft
from callprint.console.casework.judging import Overtaken
from callprint.console.entry.access import LOGIN_LASTS, Access
from callprint.console.errors import in_words
from callprint.console.figures import pictures
from callprint.console.pages import (
    audit,
    cases,
    holds,
    lines,
    overview,
    packs,
    queue,
    rotations,
    screening,
)
from callprint.console.roles import may, needs
from callprint.reports import pages as reports
from callprint_detector.errors import CallprintError
from callprint_detector.ticks import day_of, moment

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def create_app(backend: Backend, access: Access) -> Flask:
    """Build the console's WSGI application. It starts no thread: `serving` does that."""
    app, settings = Flask(__package__), backend.settings.console
    secret = settings.console_secret
    show_dates_in(backend.reading.zone)
    app.config.update(
        SECRET_KEY=secret.get_secret_value() if secret else secrets.token_hex(32),
        MAX_CONTENT_LENGTH=64 << 10,
        PERMANENT_SESSION_LIFETIME=LOGIN_LASTS,
        SESSION_COOKIE_NAME="callprint",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=settings.console_https,
        SESSION_REFRESH_EACH_REQUEST=False,
        WTF_CSRF_FIELD_NAME="csrf",
        # It would ask for the referrer, which these pages never send.
        WTF_CSRF_SSL_STRICT=False,
        WTF_CSRF_TIME_LIMIT=None,
    )
    app.extensions["backend"] = backend
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(
        feed=backend.feed,
        clue_words=clue_words,
        may=may,
        pictures=pictures,
        sentences=sentences,
    )
    app.jinja_env.filters.update(
        chance=sentences.chance,
        day=sentences.day,
        day_of=day_of,
        minute=sentences.minute,
        moment=moment,
        money=sentences.money,
        percent=reports.percent,
        thousands="{:,}".format,
    )
    access.install(app)
    csrf = CSRFProtect(app)
    csrf.exempt(api)
    csrf.exempt(cases.reopen_draft)
    app.add_url_rule("/report.css", "stylesheet", _stylesheet)
    app.add_url_rule("/glossary", "glossary", _glossary)
    for module in (audit, cases, holds, lines, overview, packs, queue, rotations, screening):
        app.register_blueprint(module.pages)
    app.register_blueprint(api)
    app.after_request(_secured)
    app.register_error_handler(Exception, _explained)
    return app


def _stylesheet() -> Response:
    return Response(reports.stylesheet(), mimetype="text/css")


@needs("viewer")
def _glossary() -> str:
    """Show an analyst's words. `make docs` writes the template from the manual's glossary."""
    return render_template("glossary.html")


def _secured(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if current_app.config["SESSION_COOKIE_SECURE"]:
        response.headers["Strict-Transport-Security"] = "max-age=31536000"
    return response


def _explained(error: Exception) -> ResponseReturnValue:
    """Answer any failure in words. A verdict or a hold that was being sent is shown again."""
    status, message = in_words(error)
    if request.path.startswith("/api/"):
        wait = error.retry_after if isinstance(error, TooManyRequests) else None
        return jsonify(error=message), status, {"Retry-After": str(wait)} if wait else {}
    if request.endpoint == "login" and status != 413:
        access: Access = current_app.extensions["access"]
        return access.login_page(request.args.get("next"), message), status
    draft = posted_draft()
    told = isinstance(error, Overtaken)
    if draft and status in (400, 409):
        try:
            return cases.case_page(draft.case, draft, message, told=told), status
        except (CallprintError, HTTPException, ValidationError) as second:
            status, message = in_words(second)
    return render_template("error.html", status=status, message=message, draft=draft), status
