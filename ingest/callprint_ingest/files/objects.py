"""Files of records that are objects: JSON Lines, JSON documents, and Avro."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import fastavro
from fastavro.schema import SchemaParseException
from pydantic_core import from_json

from callprint_detector.errors import InputError
from callprint_ingest.files.layout import SAMPLE, Format, FoundColumns, Layout, as_written
from callprint_ingest.files.sources import File
from callprint_ingest.files.text import Progress, Stretch, content
from callprint_ingest.parsing.avro import as_json
from callprint_ingest.parsing.columns import Fields
from callprint_ingest.parsing.faults import Rows
from callprint_ingest.parsing.identifiers import IDENTIFIER
from callprint_ingest.parsing.objects import ObjectReader, shown, unwrapped

# Reads a file from its start, in batches of each record's line and its bytes or its value.
Records = Callable[[Progress | None], Iterator[list[tuple[int, Any]]]]
_AVRO_BATCH = 20_000
_DEEPEST, _MOST_KEYS = 4, 2000


class ObjectFile:
    """Reads a file of objects as an `OpenTable`.

    The keys of the first records, with dotted paths to the keys inside them, serve as its header.
    """

    def __init__(self, file: File, form: Format, fields: Fields, records: Records) -> None:
        self._origin, self._records = str(file), records
        values = (value for batch in records(None) for _, value in batch)
        sample = [flattened(_parsed(value), fields) for value in islice(values, SAMPLE)]
        header = list(dict.fromkeys(key for record in sample for key in record))[:_MOST_KEYS]
        if not header:
            self._reader = ObjectReader(fields, fields.parts(), fields.filters)
            self.layout = Layout(form, fields.mapping)
            return
        inside = _envelope(header, fields)
        # A path, or a rare key, need not be in the first records.
        matched = fields.match([key.removeprefix(inside) for key in header])
        header += [path for name, path in fields.parts(header).items() if name not in matched]
        short = [key.removeprefix(inside) for key in header]
        rows = [[record.get(key, "") for key in header] for record in sample]
        try:
            columns = FoundColumns(fields, short, rows)
        except InputError as error:
            quoted = [key for key, text in zip(header, rows[0], strict=True) if text[:2] == '{"']
            hint = "".join(f". {key!r} has JSON as text: export that alone" for key in quoted[:1])
            raise InputError(f"{error}{hint}") from None
        paths = {name: header[at] for name, at in columns.index.items()}
        # A rare identifier need not be in the first records either.
        paths |= {
            name: at
            for name, (at, *_) in fields.usual.items()
            if name.startswith(IDENTIFIER) and name not in paths
        }
        own = fields.record.model_fields
        self._reader = ObjectReader(
            fields,
            {name: path for name, path in paths.items() if name != path or name not in own},
            [replace(one, column=header[at]) for at, one in columns.filters],
        )
        self.layout = replace(columns.layout(form), columns=as_written(paths))

    def rows(self, progress: Progress | None = None, span: Stretch | None = None) -> Iterator[Rows]:
        """Read the whole file, in batches."""
        for batch in self._records(progress):
            lines, values = [line for line, _ in batch], [value for _, value in batch]
            yield self._reader.rows(self._origin, values, lines)

    def spans(self, size: int) -> list[Stretch]:
        """Give no spans, as such a file is always read whole."""
        return []


def avro_records(file: File, progress: Progress | None) -> Iterator[list[tuple[int, Any]]]:
    """Read an Avro container in batches, each record with its position, counted from 1."""
    with content(file, progress) as (data, report):
        try:
            reader = fastavro.reader(data)
            records = enumerate((as_json(one, reader.writer_schema) for one in reader), start=1)
            while batch := list(islice(records, _AVRO_BATCH)):
                report()
                yield batch
        except (ArithmeticError, LookupError, SchemaParseException, ValueError) as error:
            raise EOFError(error) from None


def flattened(record: Any, fields: Fields) -> dict[str, str]:
    """Map the dotted path of each plain value in a record to its text.

    The envelope of Kafka Connect or Debezium is left out, unless a mapped path names it.
    """
    if not isinstance(record, dict):
        return {}
    if not any(path.startswith(("payload.", "after.")) for path in fields.mapping.values()):
        record = unwrapped(record)
    return dict(_leaves(record, "", _DEEPEST)) if isinstance(record, dict) else {}


def _leaves(record: Mapping[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for key, value in islice(record.items(), _MOST_KEYS):
        if isinstance(value, dict) and value and depth:
            yield from _leaves(value, f"{prefix}{key}.", depth - 1)
        else:
            yield f"{prefix}{key}", "" if isinstance(value, dict | list) else shown(value)[:300]


def _envelope(header: list[str], fields: Fields) -> str:
    """Give the path to the inner object that has every required field, or "" for the record."""
    for prefix in dict.fromkeys(["", *(key[: key.rfind(".") + 1] for key in header)]):
        inner = [key.removeprefix(prefix) for key in header if key.startswith(prefix)]
        if fields.match(inner).keys() >= set(fields.required):
            return prefix
    return ""


def _parsed(value: Any) -> Any:
    with suppress(ValueError):
        return from_json(value) if type(value) is bytes else value
    return None
