"""The detector's records as nodes' properties, and back. Changing these changes the format."""

import json
from collections.abc import Sequence
from dataclasses import fields
from hashlib import blake2b
from typing import Any

from pydantic import TypeAdapter

from callprint_detector.cases.alerts import case_id
from callprint_detector.controls.fits import Fit
from callprint_detector.deciding.report import Report
from callprint_detector.evidence.model import Model
from callprint_detector.records.lines import Line, LineEvent, rank
from callprint_detector.scoring.identifiers import event_keys, event_kinds
from callprint_detector.scoring.likeness import TRAITS, spelling, trait_key
from callprint_detector.scoring.looks import Look
from callprint_detector.ticks import TICK

Properties = dict[str, Any]

LOOK, FIT, REPORT = TypeAdapter(Look), TypeAdapter(Fit), TypeAdapter(Report)
MODEL = TypeAdapter(Model)
LINE_FIELDS = [field.name for field in fields(Line)]


def event_row(event: LineEvent) -> Properties:
    """Make an event's properties. Its id comes from its content, so a repeat adds nothing."""
    given = {name: value for name, value in event._asdict().items() if value is not None}
    digest = blake2b(json.dumps(given, sort_keys=True).encode(), digest_size=12).hexdigest()
    return given | search_properties(event) | {"id": digest, "pending": event.time // TICK}


def search_properties(event: LineEvent) -> Properties:
    """Give the `keys` by which screening finds an event, and their `kinds` as one text."""
    keys = event_keys(event)
    return {"keys": keys, "kinds": " ".join(event_kinds(event))} if keys else {}


def line_row(line: Line) -> Properties:
    """Make a line's properties: its fields, and the hashes by which it is searched."""
    row = {name: getattr(line, name) for name in LINE_FIELDS}
    keys = {f"{t}_key": trait_key(t, spelling(t, row[t])) for t in TRAITS if row[t]}
    return row | keys | {"rank": rank(line.number)}


def lines_of(rows: Sequence[Sequence[Any]]) -> list[Line]:
    """Read lines from rows of their `LINE_FIELDS`. A field that a row lacks gets its default.

    They are filled by position, which is four times as quick, as a closing reads many.
    """
    if not rows:
        return []
    columns: list[list[Any]] = []
    for field, column in zip(fields(Line), zip(*rows, strict=True), strict=True):
        if field.default == ():
            columns.append([tuple(value) if value else () for value in column])
        else:
            columns.append([field.default if value is None else value for value in column])
    return list(map(Line, *columns))


def look_row(look: Look) -> Properties:
    """Make a look's properties. Its id is that of its line's case, so a later look replaces it."""
    body = LOOK.dump_json(look).decode()
    return {"id": case_id(look.line), "since": look.line.since, "body": body}


def fit_row(fit: Fit) -> Properties:
    """Make a fit's properties. There is one fit for each day of connection and each look."""
    return {"since": fit.since, "look": fit.look, "body": FIT.dump_json(fit).decode()}


def bounds(ticks: range) -> dict[str, int]:
    """Turn a range of ticks into a query's parameters `lo` and `hi`."""
    return {"lo": ticks.start, "hi": ticks.stop}
