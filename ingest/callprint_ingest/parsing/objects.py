"""Records that are objects, in JSON or Avro, from a Kafka message or a file."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json
from pydantic import ValidationError
from pydantic_core import from_json

from callprint_ingest.parsing.avro import Registry, split_frame
from callprint_ingest.parsing.batches import (
    HANDSETS,
    RECORD_LIMIT,
    BadValue,
    Refusal,
    overlong_record,
)
from callprint_ingest.parsing.columns import Fields, RowFilter
from callprint_ingest.parsing.faults import Rows, joined
from callprint_ingest.parsing.money import unmistakable
from callprint_ingest.parsing.records import AVRO_TYPES, mapped

# How an Avro container, and a single Avro object, begin.
_AVRO = (b"Obj\x01", b"\xc3\x01")
_IDS = ("caller", "callee", "number", "other", "account", "device", *HANDSETS)
_ENVELOPES = ("payload", "after")
# Lines with no brace but at their ends, so that no record can run into the next, or hide another.
_FLAT = re.compile(rb"(?:\{[^{}\n]{0,%d}+\}\n)++" % (RECORD_LIMIT - 2))
# What `unwrapped` gives for a change record that leaves no row.
DELETED = object()


class ObjectReader:
    """Reduces objects to columns of text. `paths` gives the keys that are not a field's own."""

    def __init__(
        self,
        fields: Fields,
        paths: Mapping[str, str],
        filters: Sequence[RowFilter] = (),
        registry: Registry | None = None,
    ) -> None:
        self._model = mapped(fields.record, tuple(paths.items()))
        self._flag, self._paths = fields.flag, paths
        self._filters, self._registry = filters, registry
        self._unwraps = not any(path.split(".")[0] in _ENVELOPES for path in paths.values())

    def rows(self, origin: str, values: Sequence[Any], places: Sequence[int]) -> Rows:
        """Turn records into `Rows`.

        Each value is a message's bytes, or an object already parsed.
        """
        if columns := self._canonical(values):
            return Rows(origin, np.array(places, np.int64), columns, [], self._paths)
        records: list[dict[str, Any]] = []
        kept: list[int] = []
        refused: list[Refusal] = []
        # The same as `model_validate_json`, less a third of its time.
        validate = self._model.__pydantic_validator__.validate_json
        for place, value in zip(places, values, strict=True):
            if type(value) is bytes:
                if len(value) > RECORD_LIMIT:
                    refused.append(overlong_record(origin, place))
                    continue
                if not self._filters and value[:1] == b"{":
                    try:
                        records.append(validate(value).__dict__)
                    except ValidationError:
                        pass
                    else:
                        kept.append(place)
                        continue
            try:
                if record := self._record(self._parsed(value) if type(value) is bytes else value):
                    records.append(record)
                    kept.append(place)
            except BadValue as bad:
                refused.append(Refusal(origin, place, bad.cause, str(bad)))
        fields = {
            name: _texts([record[name] for record in records], name)
            for name in self._model.model_fields
        }
        skipped = len(values) - len(kept) - len(refused)
        return Rows(
            origin, np.array(kept, dtype=np.int64), joined(fields), refused, self._paths, skipped
        )

    def _canonical(self, values: Sequence[Any]) -> dict[str, pa.Array] | None:
        """Parse a whole batch at once, if every message is as `send` writes it. Else give None."""
        if self._paths or self._filters or set(map(type, values)) != {bytes}:
            return None
        data, fields = b"\n".join([*values, b""]), self._model.model_fields
        if not _FLAT.fullmatch(data) or data.count(b"\n") != len(values):
            return None
        schema = pa.schema({n: pa.int64() if n == "duration" else pa.string() for n in fields})
        try:
            table = pyarrow.json.read_json(
                pa.BufferReader(data),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
                pyarrow.json.ParseOptions(schema, unexpected_field_behavior="error"),
            )
            table.validate(full=True)
            # Only the model can tell a null from a field that is missing.
            for column in (table[name] for name in fields if fields[name].is_required()):
                for at in np.flatnonzero(column.is_null()).tolist() if column.null_count else ():
                    self._model.model_validate_json(values[at])
        except (pa.ArrowException, ValueError):
            return None
        return {name: table[name].combine_chunks() for name in fields}

    def _parsed(self, value: bytes) -> Any:
        frame, rest = split_frame(value)
        body = rest.removeprefix(BOM_UTF8)
        if frame and self._registry:
            with suppress(ValueError):
                if body.startswith(b"{"):
                    return from_json(body)
            return self._registry.record(frame, rest)
        try:
            return from_json(body)
        except ValueError as error:
            if frame and not body.startswith(b'{"'):
                detail = "the record looks like Avro; set --schema-registry"
                raise BadValue("avro", detail) from None
            if value.startswith(_AVRO):
                detail = "the record is Avro with no schema id; frame it for a schema registry"
                raise BadValue("avro", detail) from None
            hint = "; give each record a line or a message of its own" if b"}{" in body else ""
            raise BadValue("not_json", f"the record is not UTF-8 JSON: {error}{hint}") from None

    def _record(self, value: Any) -> dict[str, Any] | None:
        """Validate one object's fields, or return None if it is filtered out or is a deletion."""
        if (inner := unwrapped(value)) is DELETED:
            return None
        value = inner if self._unwraps else value
        if not isinstance(value, dict):
            raise BadValue("not_json", "the record is not a JSON object")
        for one in self._filters:
            # A canonical message has no such key, and was filtered before it was sent.
            with suppress(LookupError, TypeError, ValueError):
                if not one.keeps(shown(_at(value, one.column))):
                    return None
        try:
            return self._model.model_validate(value).__dict__
        except ValidationError as error:
            raise self._explained(error) from None

    def _explained(self, error: ValidationError) -> BadValue:
        first = error.errors(include_url=False)[0]
        if first["type"] == "missing":
            path = ".".join(map(str, first["loc"]))
            return BadValue("missing_field", f"the record has no field {path!r}")
        field, value = first["loc"][0] if first["loc"] else "a key", first["input"]
        if isinstance(value, dict) and value:
            detail = (
                f"{field} must be text, and is an object. Give one object a record, or name the "
                f"key inside, as in {self._flag} {field}={field}.{next(iter(value))[:40]}"
            )
            return BadValue("bad_field", detail)
        kind = "null" if value is None else f"a {type(value).__name__}"
        return BadValue("bad_field", f"{field} must be text, and is {kind}")


def unwrapped(value: Any) -> Any:
    """Take a row out of Kafka Connect's envelope or Debezium's change record, if it is in one."""
    if isinstance(value, dict) and "payload" in value and value.keys() <= {"schema", "payload"}:
        value = DELETED if value["payload"] is None else value["payload"]
    if isinstance(value, dict) and "op" in value and value.keys() & {"before", "after"}:
        value = value.get("after") or DELETED
        # In Avro's JSON, the row is under its type's full name.
        if isinstance(value, dict) and len(value) == 1 and next(iter(value)).endswith("Value"):
            [value] = value.values()
    if isinstance(value, dict) and dict in map(type, value.values()):
        return {key: _out_of_union(inner) for key, inner in value.items()}
    return value


def _out_of_union(value: Any) -> Any:
    if isinstance(value, dict) and len(value) == 1 and (kind := next(iter(value))) in AVRO_TYPES:
        return value[kind]
    return value


def shown(value: Any) -> str:
    """Write a value as the text that a CSV file would have for it."""
    return "" if value is None else str(value)


def _at(record: Any, path: str) -> Any:
    if path in record:
        return record[path]
    for step in path.split("."):
        record = record[int(step) if isinstance(record, list) else step]
    return record


def _texts(values: list[Any], field: str) -> pa.Array:
    try:
        return pa.array(values, pa.string())
    except (pa.ArrowTypeError, pa.ArrowInvalid, UnicodeError):
        texts = (_text(_out_of_union(value), field) for value in values)
        return pa.array(
            [t if t is None else t.encode(errors="replace") for t in texts], pa.string()
        )


def _text(value: Any, field: str) -> str | None:
    if isinstance(value, dict | list):
        return json.dumps(value, default=str)
    if isinstance(value, float) and field in _IDS and 1e10 < abs(value) < 1e30:
        # What was rounded to a few digits, or to 32 bits, is shown as a spreadsheet would.
        return (
            f"{value:E}" if value % 10_000 == 0 or float(np.float32(value)) == value else str(value)
        )
    if isinstance(value, float):
        return unmistakable(str(value))
    return None if value is None else str(value)
