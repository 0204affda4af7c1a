"""Screening an applicant, and finding the line behind a match, for the page and the API alike."""

import re
from math import inf

from flask import abort, current_app

from callprint.cases.screening import Applicant, Screening, reference, screen_store
from callprint.console import audit
from callprint.console.backend import backend
from callprint.files.stored_spelling import require_own_key
from callprint_cypher.console.audit import AuditSearch
from callprint_detector.errors import InputError
from callprint_detector.records.lines import Line


def screen(given: object) -> Screening:
    """Screen the applicant that a request gives, and record that in the audit log.

    Answers 400 if the request is at fault, and 429 to a screener who has asked too often.
    """
    current_app.extensions["access"].count_screening()
    store, reading = backend().store, backend().reading
    try:
        applicant = Applicant.of(given)
    except InputError as error:
        abort(400, f"{error}.")
    try:
        if applicant.identifiers:
            require_own_key(store.connection, reading)
    except InputError as error:
        abort(503, f"The console cannot match identifiers, as {error}.")
    # Reach the store first, so that its refusal is not blamed on the request below.
    store.state()
    try:
        found = screen_store(store, reading, applicant)
    except InputError as error:
        abort(400, f"{error}.")
    audit.record("screened an applicant", numbers=found.numbers, detail=found.detail)
    return found.answer


def line_behind(text: str) -> Line | None:
    """Find the line that a reference stands for, as long as the audit log has its screening."""
    if not re.fullmatch("[0-9a-f]{16}", wanted := text.lower()):
        return None
    search = AuditSearch(0, inf, action="screened an applicant", text=wanted)
    numbers = [one for entry in backend().audit_log.search(search, 1) for one in entry.numbers]
    salt = backend().connection.value("store/state")["salt"].encode()
    for line in backend().results().lines(*numbers):
        if reference(line, salt) == wanted:
            audit.record("looked up a reference", numbers=[line.number], detail=wanted)
            return line
    return None
