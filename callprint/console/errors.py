"""What the console says when something is wrong. No library's own wording is shown."""

import logging

from flask import request
from flask_limiter import RateLimitExceeded
from flask_wtf.csrf import CSRFError  # type: ignore[import-untyped]
from pydantic import ValidationError
from pydantic_core import ErrorDetails
from werkzeug.exceptions import HTTPException

from callprint.cases.numbers import AmbiguousNumber
from callprint_detector.errors import CallprintError

log = logging.getLogger(__name__)
# The models of what visitors send. A failure of any other is the console's own fault.
_REQUESTS = ("Filters", "NewVerdict", "Search", "Pair", "Polling")
_BY_STATUS = {
    404: "There is no such page.",
    405: "This address does not take that kind of request.",
    413: "That is too much to send at once.",
}
# By the start of the name that pydantic gives the fault.
_ADVICE = {
    "missing": "this is needed",
    "literal": "give one of {expected}",
    "string_too_long": "give at most {max_length:,} characters",
    "string": "give text",
    "bool": "give true or false",
    "int": "give a whole number",
    "date": "write a day as 2025-04-01",
    "greater_than_equal": "give {ge} or more",
    "less_than_equal": "give {le} or less",
    "less_than": "give less than {lt:,}",
    "decimal_max_places": "give at most {decimal_places} decimal places",
    "decimal": "give an amount, such as 1200.50",
    "float": "give a number",
    "finite": "give a number",
}


def in_words(error: Exception) -> tuple[int, str]:
    """Give a failure's status and message. A server's own words go to the log alone."""
    if isinstance(error, CSRFError):
        return 400, "The form had expired. Send it again."
    if isinstance(error, RateLimitExceeded):
        return 429, "Too many wrong passwords for this user. Try again in five minutes."
    if isinstance(error, HTTPException):
        status, is_ours = error.code or 500, error.description != type(error).description
        usual = _BY_STATUS.get(status, "The request could not be understood.")
        return status, str(error.description) if is_ours else usual
    if isinstance(error, ValidationError) and error.title in _REQUESTS:
        return 400, _advice(error.errors()[0])
    if isinstance(error, AmbiguousNumber):
        return 400, f"{str(error).capitalize()}."
    if isinstance(error, CallprintError):
        log.warning("%s failed: %s", request.url_rule, error)
        return 503, "The store is not answering. Try again shortly."
    log.error("%s failed", request.url_rule, exc_info=error)
    return 500, "Something went wrong in the console. Its log has the details."


def _advice(fault: ErrorDetails) -> str:
    if not fault["loc"]:
        return "Send one JSON object."
    fitting = (words for start, words in _ADVICE.items() if fault["type"].startswith(start))
    advice = next(fitting, "this value cannot be used").format_map(fault.get("ctx", {}))
    return f"{fault['loc'][0]}: {advice}."
