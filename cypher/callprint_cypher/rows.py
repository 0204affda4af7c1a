"""The detector's records as nodes' properties, and back. Changing these changes the format."""

import json
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

import msgspec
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

FIT, REPORT, MODEL = TypeAdapter(Fit), TypeAdapter(Report), TypeAdapter(Model)
read_look = msgspec.json.Decoder(Look).decode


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
    row = msgspec.structs.asdict(line)
    keys = {f"{t}_key": trait_key(t, spelling(t, row[t])) for t in TRAITS if row[t]}
    return row | keys | {"rank": rank(line.number)}


def lines_of(rows: Sequence[Properties]) -> list[Line]:
    """Read lines from their properties. A field that one lacks gets its default."""
    return msgspec.convert(rows, list[Line])


def look_row(look: Look) -> Properties:
    """Make a look's properties. Its id is that of its line's case, so a later look replaces it."""
    body = msgspec.json.encode(look).decode()
    return {"id": case_id(look.line), "since": look.line.since, "body": body}


def fit_row(fit: Fit) -> Properties:
    """Make a fit's properties. There is one fit for each day of connection and each look."""
    return {"since": fit.since, "look": fit.look, "body": FIT.dump_json(fit).decode()}


def bounds(ticks: range) -> dict[str, int]:
    """Turn a range of ticks into a query's parameters `lo` and `hi`."""
    return {"lo": ticks.start, "hi": ticks.stop}
