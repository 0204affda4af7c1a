"""JSON Lines, and JSON documents that hold one record or a list of them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from detector.errors import InputError
from ingest.files.layout import Layout
from ingest.files.text import Progress, blocks
from ingest.parsing.columns import Wanted
from ingest.parsing.messages import JsonRecords
from ingest.parsing.rules import Rows

DOCUMENT_LIMIT = 128 << 20
_BATCH = 100_000
_SAMPLE = 200
_BETWEEN = re.compile(r"[\s,]*")


def is_json(head: str) -> bool:
    """A few lines of title may come before JSON Lines."""
    return bool(re.match(r'\s*(\{|\[\s*[{\]])|(.*\n){1,5}\{".*\}\n', head))


class JsonFile:
    def __init__(self, path: Path, encoding: str, wanted: Wanted, head: str) -> None:
        self._path, self._encoding = path, encoding
        self._list = re.compile(rf'"{wanted.noun}"\s*:\s*(?=\[)')
        self._noun = wanted.noun
        self._by_line = (
            not re.match(r"\s*\[", head)
            and bool(re.search(r"^\{.*\}[ ,]*$|\A\s*\{.*\}[ ,]*$", head, re.MULTILINE))
            and not self._list.search(head)
        )
        sample = _lines(head, 1) if self._by_line else self._document(None)
        columns = _keys_used(wanted, [text for _, text in islice(sample, _SAMPLE)])
        renamed = {name: key for name, key in columns.items() if name != key}
        self._records = JsonRecords(wanted.record, renamed)
        self.layout = Layout("JSON Lines" if self._by_line else "JSON", columns)

    def rows(self, progress: Progress | None = None) -> Iterator[Rows]:
        records = self._json_lines(progress) if self._by_line else self._document(progress)
        while batch := list(islice(records, _BATCH)):
            values = [text.encode() for _, text in batch]
            yield self._records.rows(str(self._path), values, [line for line, _ in batch])

    def _json_lines(self, progress: Progress | None) -> Iterator[tuple[int, str]]:
        first = 1
        for block in blocks(self._path, self._encoding, progress):
            yield from _lines(block, first)
            first += block.count("\n")

    def _document(self, progress: Progress | None) -> Iterator[tuple[int, str]]:
        text = ""
        for block in blocks(self._path, self._encoding, progress, DOCUMENT_LIMIT + 1):
            text += block
            if len(text) > DOCUMENT_LIMIT:
                limit = DOCUMENT_LIMIT >> 20
                raise InputError(f"is one JSON document of over {limit} MiB; write JSON Lines")
        line, counted = 1, 0
        try:
            for start, end in self._spans(text, 0, inside_list=False):
                line, counted = line + text.count("\n", counted, start), start
                yield line, text[start:end]
        except (ValueError, RecursionError) as error:
            raise InputError(f"is not valid JSON: {error}") from None

    def _spans(self, text: str, at: int, *, inside_list: bool) -> Iterator[tuple[int, int]]:
        """Where each record lies, so that it keeps its line number and its digits as written."""
        decoder = json.JSONDecoder()
        while (at := _skip(text, at)) < len(text) and not (inside_list and text[at] == "]"):
            value, end = decoder.raw_decode(text, at)
            listed = self._list.search(text, at, end) if isinstance(value, dict) else None
            if inside_list:
                yield at, end
            elif isinstance(value, list):
                yield from self._spans(text, at + 1, inside_list=True)
            elif listed and self._noun in value:
                yield from self._spans(text, listed.end() + 1, inside_list=True)
            else:
                yield at, end
            at = end


def _skip(text: str, at: int) -> int:
    gap = _BETWEEN.match(text, at)
    return gap.end() if gap else at


def _lines(block: str, first: int) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(block.split("\n"), start=first):
        if record := line.strip().removesuffix(","):
            yield number, record


def _keys_used(wanted: Wanted, sample: list[str]) -> dict[str, str]:
    """The first records' keys stand for a header, but a path or a rare key need not be in it."""
    keys: dict[str, None] = {}
    for text in sample:
        with suppress(ValueError, RecursionError):
            if isinstance(record := json.loads(text), dict):
                keys.update(dict.fromkeys(record))
    if not keys:
        return dict(wanted.mapping)
    header = list(keys)
    matched = wanted.match(header)
    header += [path for name, path in wanted.mapping.items() if name not in matched]
    return {name: header[at] for name, at in wanted.find(header).items()}
