"""The web application: its routes, its headers, and what it says when something is wrong."""

import secrets
from datetime import timedelta

from flask import Flask, Response, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from callprint.cases import sentences, tables
from callprint.console.access import Access
from callprint.console.api import api
from callprint.console.desk import Desk
from callprint.console.pages import pages
from callprint.reports import pages as reports
from detector.errors import InputError, Outage
from detector.ticks import day_of

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def create_app(desk: Desk, access: Access) -> Flask:
    app, settings = Flask(__package__), desk.settings.console
    secret = settings.console_secret
    app.config.update(
        SECRET_KEY=secret.get_secret_value() if secret else secrets.token_hex(32),
        MAX_CONTENT_LENGTH=64 << 10,
        PERMANENT_SESSION_LIFETIME=timedelta(hours=8),
        SESSION_COOKIE_NAME="callprint",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=settings.console_https,
    )
    app.extensions["desk"] = desk
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(sentences=sentences, likeness_words=tables.likeness_words)
    app.jinja_env.filters.update(
        day=sentences.day, day_of=day_of, percent=reports.percent, thousands="{:,}".format
    )
    access.install(app)
    app.add_url_rule("/report.css", "stylesheet", _stylesheet)
    app.register_blueprint(pages)
    app.register_blueprint(api)
    app.after_request(_secured)
    for failure in (HTTPException, ValidationError, InputError, Outage):
        app.register_error_handler(failure, _explained)
    return app


def _stylesheet() -> Response:
    return Response(reports.stylesheet(), mimetype="text/css")


def _secured(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _explained(error: Exception) -> ResponseReturnValue:
    status, message = 400, str(error)
    if isinstance(error, HTTPException):
        status, message = error.code or 500, error.description or error.name
    elif isinstance(error, ValidationError):
        first = error.errors()[0]
        message = f"{first['loc'][0]}: {first['msg']}" if first["loc"] else first["msg"]
    elif isinstance(error, Outage):
        status, message = 503, f"The store did not answer. Try again shortly. ({error})"
    if request.path.startswith("/api/"):
        return jsonify(error=message), status
    return render_template("error.html", status=status, message=message), status
