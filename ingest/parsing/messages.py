"""JSON records, whether they are Kafka messages or come from a file."""

from codecs import BOM_UTF8
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import BaseModel, ValidationError

from ingest.parsing.batches import (
    RECORD_LIMIT,
    BadValue,
    CallBatch,
    LineBatch,
    Refusal,
    overlong_record,
)
from ingest.parsing.reading import Reading
from ingest.parsing.records import CallRecord, LineRecord, mapped
from ingest.parsing.rules import Rows, Rules

# Schema Registry puts a zero byte and a four-byte schema id before the record.
_FRAME = 5
# How an Avro container, and a single Avro object, begin.
_AVRO = (b"Obj\x01", b"\xc3\x01")


class Decoder:
    """Never raises, whatever the bytes. A row is an index into the values given."""

    def __init__(self, reading: Reading, origin: str = "message") -> None:
        self._origin = origin
        self._rules = Rules(reading)
        calls = reading.wanted_calls()
        self._calls = JsonRecords(CallRecord, {**calls.optional, **calls.mapping})
        self._lines = JsonRecords(LineRecord, reading.line_columns)

    def calls(self, values: Sequence[bytes], not_after: Sequence[int] | None = None) -> CallBatch:
        """`not_after` gives the latest start that each message may have."""
        rows = self._calls.rows(self._origin, values, range(len(values)))
        latest = None if not_after is None else np.asarray(not_after, dtype=np.int64)[rows.row]
        return self._rules.calls(rows, latest)

    def lines(self, values: Sequence[bytes]) -> LineBatch:
        return self._rules.lines(self._lines.rows(self._origin, values, range(len(values))))


class JsonRecords:
    """Reduces JSON objects to columns of text."""

    def __init__(self, record: type[BaseModel], mapping: Mapping[str, str]) -> None:
        self._model = mapped(record, tuple(mapping.items()))
        # The same as `model_validate_json`, less a third of its time.
        self._validate = self._model.__pydantic_validator__.validate_json

    def rows(self, origin: str, values: Sequence[bytes], places: Sequence[int]) -> Rows:
        records: list[dict[str, Any]] = []
        kept: list[int] = []
        refused: list[Refusal] = []
        validate = self._validate
        for place, value in zip(places, values, strict=True):
            if len(value) > RECORD_LIMIT:
                refused.append(overlong_record(origin, place))
                continue
            try:
                records.append(validate(value).__dict__)
            except ValidationError:
                try:
                    records.append(self._unframed(value).__dict__)
                except BadValue as bad:
                    refused.append(Refusal(origin, place, bad.cause, str(bad)))
                    continue
            kept.append(place)
        fields = {
            name: _texts([record[name] for record in records]) for name in self._model.model_fields
        }
        return Rows(origin, np.array(kept, dtype=np.int64), fields, refused)

    def _unframed(self, value: bytes) -> BaseModel:
        framed = value.startswith(b"\0") and len(value) > _FRAME
        body = (value[_FRAME:] if framed else value).removeprefix(BOM_UTF8)
        try:
            return self._model.model_validate_json(body)
        except ValidationError as error:
            bad = self._explained(error)
        binary = (framed and not body.startswith(b'{"')) or value.startswith(_AVRO)
        if binary and bad.cause == "not_json":
            raise BadValue("avro", "the record looks like Avro or Protobuf; publish JSON")
        raise bad

    def _explained(self, error: ValidationError) -> BadValue:
        first = error.errors(include_url=False)[0]
        if first["type"] == "json_invalid":
            return BadValue("not_json", f"the record is not UTF-8 JSON: {first['ctx']['error']}")
        if not first["loc"]:
            return BadValue("not_json", "the record is not a JSON object")
        if first["type"] == "missing":
            path = ".".join(map(str, first["loc"]))
            return BadValue("missing_field", f"the record has no field {path!r}")
        field, value = first["loc"][0], first["input"]
        if isinstance(value, float):
            detail = f"{field} {value} is a float, and may have lost digits; write it as text"
            return BadValue("spreadsheet", detail)
        shown = "null" if value is None else f"a {type(value).__name__}"
        return BadValue("bad_field", f"{field} must be text, and is {shown}")


def _texts(values: list[Any]) -> pa.Array:
    try:
        return pa.array(values, pa.string())
    except (pa.ArrowTypeError, pa.ArrowInvalid):
        return pa.array([None if value is None else str(value) for value in values], pa.string())
