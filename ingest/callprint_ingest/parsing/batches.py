"""What reading gives: the valid records, and a refusal for each of the others."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import polars as pl

from callprint_detector.errors import InputError
from callprint_detector.records.calls import NOBODY, UNNAMED_SOURCE, Calls, Ints
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import moment

RECORD_LIMIT = 256 * 1024
FIELD_LIMIT = 256
CANONICAL_TIME = "%Y-%m-%dT%H:%M:%SZ"
# Stands for bytes that are not text in a file's encoding. Unicode keeps it from any other use.
BAD_BYTES = "\ufdd0"
HANDSETS = ("caller_device", "callee_device")
# The prefix that marks an identifier in a message as hashed already.
HASHED = "callprint-hash:"

Cause = Literal[
    "avro",
    "bad_event",
    "bad_field",
    "bad_number",
    "bad_time",
    "date_order",
    "encoding",
    "future",
    "missing_field",
    "not_json",
    "ragged_row",
    "spreadsheet",
    "too_long",
    "unclosed_quote",
]


class Refusal(NamedTuple):
    """A refused record, and why. `row` is a file's line from 1, or a message's index from 0."""

    origin: str
    row: int
    cause: Cause
    detail: str


class Emptied(NamedTuple):
    """How many values of an optional field were unusable, with the first as an example.

    Such a value is left empty, and its record is kept.
    """

    values: int
    example: Refusal


class BadValue(InputError):
    """Raised for a value that breaks a rule. Its record is refused if the field is required."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(detail)
        self.cause: Cause = cause


def add_emptied(total: dict[str, Emptied], more: Mapping[str, Emptied]) -> dict[str, Emptied]:
    """Add up two counts of emptied values by field, and keep each field's earlier example."""
    added = dict(total)
    for name, one in more.items():
        before = total.get(name)
        added[name] = Emptied(before.values + one.values, before.example) if before else one
    return added


def overlong_record(origin: str, row: int) -> Refusal:
    """Make the refusal of a record that is longer than `RECORD_LIMIT`."""
    return Refusal(origin, row, "too_long", f"the record is over {RECORD_LIMIT // 1024} KiB")


def check_text(text: str) -> None:
    """Raise `BadValue` if a field is too long, or was not text in its file's encoding."""
    if BAD_BYTES in text:
        shown = text[:40].replace(BAD_BYTES, "?")
        raise BadValue("encoding", f"{shown!r} is not valid text; set --encoding, such as cp1252")
    if len(text) > FIELD_LIMIT:
        raise BadValue("too_long", f"{text[:20]!r}… is over {FIELD_LIMIT} characters")


@dataclass(frozen=True)
class CallBatch:
    """Valid calls in their input's order, with each one's row and duration."""

    _calls: Calls
    rows: Ints
    durations: pl.Series
    refused: list[Refusal]
    # Rows that a filter left out.
    skipped: int = 0
    # The calls' `numbers`, if their maker has them as a column already.
    _numbers: pl.Series | None = None
    emptied: dict[str, Emptied] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def calls(self) -> Calls:
        """Give the calls in the form that the detector takes."""
        return self._calls

    @property
    def numbers(self) -> pl.Series:
        """The distinct numbers, which the calls' parties index."""
        given = self._numbers
        return pl.Series(list(self._calls.numbers), dtype=pl.String) if given is None else given

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The calls as a table of `row` and `CallRecord`'s fields.

        Null is nobody, or no handset.
        """
        calls, numbers = self._calls, self.numbers
        sources = pl.Series(calls.sources, dtype=pl.String).replace(UNNAMED_SOURCE, None)
        devices = pl.Series(list(calls.devices), dtype=pl.String)

        def handsets(which: Ints | None) -> pl.Series:
            if which is None:
                return pl.repeat(None, len(calls), dtype=pl.String, eager=True)
            return devices.gather(pl.Series(which).replace(NOBODY, None))

        return pl.DataFrame(
            {
                "row": self.rows,
                "caller": numbers.gather(pl.Series(calls.caller).replace(NOBODY, None)),
                "callee": numbers.gather(pl.Series(calls.callee).replace(NOBODY, None)),
                "start": calls.time,
                "duration": self.durations,
                "source": sources.gather(calls.source),
                "caller_device": handsets(calls.caller_device),
                "callee_device": handsets(calls.callee_device),
            }
        )

    def messages(self) -> list[bytes]:
        """Write each call as its canonical Kafka message."""
        return call_messages(self.frame)


@dataclass(frozen=True)
class LineBatch:
    """The events of the valid `rows`. One row of a snapshot may give several."""

    events: list[LineEvent]
    rows: Ints
    refused: list[Refusal]
    skipped: int = 0
    emptied: dict[str, Emptied] = field(default_factory=dict)
    # How many of the refused rows are cuts, or may be.
    lost_cuts: int = 0


def call_messages(frame: pl.DataFrame) -> list[bytes]:
    """Write each row of a `CallBatch.frame`, or of several joined, as its canonical message."""
    start = pl.from_epoch("start").dt.to_string(CANONICAL_TIME)
    fields = ("caller", "callee", start, "duration", "source")
    record = pl.struct(*fields).struct.json_encode()
    if any(frame[name].count() for name in HANDSETS):
        has_one = pl.any_horizontal(pl.col(HANDSETS).is_not_null())
        longer = pl.struct(*fields, *HANDSETS).struct.json_encode()
        record = pl.when(has_one).then(longer).otherwise(record)
    return frame.select(record.cast(pl.Binary)).to_series().to_list()


def line_message(event: LineEvent) -> bytes:
    """Write an event as its canonical message, which any settings read back as the same event."""
    record = {name: value for name, value in event._asdict().items() if value}
    record["time"] = moment(event.time).strftime(CANONICAL_TIME)
    if event.identifiers:
        digests: dict[str, list[str]] = {}
        for kind, _, digest in (word.partition(":") for word in event.identifiers.split()):
            digests.setdefault(kind, []).append(digest)
        record["identifiers"] = {kind: HASHED + " ".join(own) for kind, own in digests.items()}
    return json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode()
