"""JSON Lines, and JSON documents: records one after another, in a list, or under some key."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from pydantic_core import from_json

from callprint_detector.errors import InputError
from callprint_ingest.files.objects import ObjectFile, flattened
from callprint_ingest.files.sources import File
from callprint_ingest.files.text import Progress, blocks, chunks
from callprint_ingest.parsing.batches import RECORD_LIMIT
from callprint_ingest.parsing.columns import Fields

_BATCH = 20_000
# A document is read in chunks of this many characters, and no record in it may be longer.
_CHUNK = 4 * RECORD_LIMIT
_BETWEEN = re.compile(r"[\s,\ufeff]*")
_USUAL_LISTS = ("records", "data", "items", "results", "rows", "value")
_decode = json.JSONDecoder().raw_decode


def is_json(head: str) -> bool:
    """Tell whether a file that begins like this is JSON. A title may come before JSON Lines."""
    return bool(re.match(r'\s*(\{|\[\s*([{\[\]]|"\{))|(.*\n){1,5}\{".*\}\n', head))


def open_json(file: File, encoding: str, fields: Fields, head: str) -> ObjectFile:
    """Open a JSON file. Its first lines, `head`, show how its records are laid out."""
    if re.match(r"\s*\[\s*\[", head):
        raise InputError("is JSON whose records are lists; write one object a record, or CSV")
    first, rest = _first_value(head.lstrip())
    key = _list_key(first, fields, alone=not rest.strip()) if isinstance(first, dict) else None
    by_line = re.search(r"^\{.*\}[ ,]*$|\A\s*\{.*\}[ ,]*$", head, re.MULTILINE)
    if by_line and not (key or re.match(r"\s*\[", head) or re.match(r"[ ,]*\{", rest)):
        return ObjectFile(file, "JSON Lines", fields, partial(_lines, file, encoding))
    return ObjectFile(file, "JSON", fields, partial(_document, file, encoding, key))


def _first_value(head: str) -> tuple[Any, str]:
    """Parse as much of the first value as is in the head. Returns that, and the text after it."""
    with suppress(ValueError, RecursionError):
        value, end = _decode(head)
        return value, head[end:]
    with suppress(ValueError):
        return from_json(head.rstrip(), allow_partial=True), ""
    return None, ""


def _list_key(outer: dict[str, Any], fields: Fields, *, alone: bool) -> str | None:
    """Find the key of an object's list of records, or None if the object is a record itself.

    `alone` says that nothing follows the object in the file's head.
    """

    def is_record(value: Any) -> bool:
        keys = list(flattened(value, fields))
        paths = {n for n, path in fields.mapping.items() if path.split(".")[0] in (value or ())}
        return {*fields.match(keys), *paths} >= set(fields.required)

    lists = dict(_lists(outer, 3))
    filled = {key: found for key, found in lists.items() if found and isinstance(found[0], dict)}
    of_records = [key for key, found in filled.items() if is_record(found[0])]
    if fields.noun in filled or lists.get(fields.noun) == []:
        return fields.noun
    if is_record(outer):
        return next((key for key in of_records if key.lower() in _USUAL_LISTS), None)
    usual = [key for key in lists if key.lower() in _USUAL_LISTS and (alone or key in filled)]
    return next(iter([*of_records, *usual, *(filled if alone else ())]), None)


def _lists(outer: dict[str, Any], depth: int) -> Iterator[tuple[str, list[Any]]]:
    for key, value in outer.items():
        if isinstance(value, list):
            yield key, value
        elif isinstance(value, dict) and depth:
            yield from _lists(value, depth - 1)


def _lines(file: File, encoding: str, progress: Progress | None) -> Iterator[list[tuple[int, Any]]]:
    first = 1
    for block in blocks(file, encoding, progress):
        lines = enumerate(block.split("\n"), start=first)
        # Kafka's tools write a deleted key's empty value as null.
        records = ((n, line.strip().removesuffix(",")) for n, line in lines)
        filled = ((n, text.encode()) for n, text in records if text not in ("", "null"))
        while batch := list(islice(filled, 5 * _BATCH)):
            yield batch
        first += block.count("\n")


def _document(
    file: File, encoding: str, key: str | None, progress: Progress | None
) -> Iterator[list[tuple[int, Any]]]:
    text = _Text(chunks(file, encoding, progress, _CHUNK))
    batch, since = list[tuple[int, Any]](), 0
    for record in _records(text, key):
        batch.append(record)
        if len(batch) == _BATCH or text.chunks_read > since + 4:
            yield batch
            batch, since = [], text.chunks_read
    if batch:
        yield batch


def _records(text: "_Text", key: str | None) -> Iterator[tuple[int, Any]]:
    name = re.escape(json.dumps(key, ensure_ascii=False))
    opening = re.compile(rf"{name}\s*:\s*(?=\[)")
    while text.skip_to(opening) if key else text.peek():
        if text.peek() != "[":
            yield text.value()
            continue
        text.step()
        while text.peek() != "]":
            yield text.value()
        text.step()


class _Text:
    """A cursor in a JSON document, of which only a few chunks are ever in memory."""

    def __init__(self, coming: Iterator[str]) -> None:
        self._coming, self._text, self._at = coming, "", 0
        self._line, self._counted = 1, 0
        self.chunks_read = 0

    def peek(self) -> str:
        """Move to the next character that is no space or comma, and return it, or "" at the end."""
        while True:
            gap = _BETWEEN.match(self._text, self._at)
            self._at = gap.end() if gap else self._at
            if self._at < len(self._text) or not self._more():
                return self._text[self._at : self._at + 1]

    def step(self) -> None:
        self._at += 1

    def skip_to(self, pattern: re.Pattern[str]) -> bool:
        """Move past the next match, if there is one."""
        while not (found := pattern.search(self._text, self._at)):
            self._at = max(self._at, len(self._text) - 1000)
            if not self._more():
                return False
        self._at = found.end()
        return True

    def value(self) -> tuple[int, Any]:
        """Parse the next value. Returns the line on which it begins, and the value."""
        if len(self._text) - self._at < _CHUNK:
            self._more()
        line = self._count_lines()
        try:
            value, self._at = _decode(self._text, self._at)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"is not valid JSON, or has a record of over {_CHUNK >> 20} MiB, at line {line}: "
                f"{getattr(error, 'msg', 'it is nested too deeply')}"
            ) from None
        return line, value

    def _count_lines(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _more(self) -> bool:
        if chunk := next(self._coming, ""):
            self._count_lines()
            self._text, self._at, self._counted = self._text[self._at :] + chunk, 0, 0
            self.chunks_read += 1
        return bool(chunk)
