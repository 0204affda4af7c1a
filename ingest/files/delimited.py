"""CSV and its relatives, with every row's physical line number.

pyarrow reads a block in which each line is one regular row. It cannot say on which line any
other row lies, so the `csv` module reads the blocks that have such rows.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from detector.errors import InputError
from ingest.files.layout import Layout
from ingest.files.text import Progress, blocks, one_ahead
from ingest.parsing.batches import RECORD_LIMIT, Refusal, overlong_record
from ingest.parsing.columns import Wanted
from ingest.parsing.rules import Rows

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50
_LINES_IN_A_RECORD = 100

# The module's own limit is lower than ours, and can be set only for the whole process.
csv.field_size_limit(max(csv.field_size_limit(), RECORD_LIMIT + _LINES_IN_A_RECORD))


class Delimited:
    def __init__(
        self, path: Path, encoding: str, wanted: Wanted, head: str, second_header: str | None
    ) -> None:
        self._path, self._encoding = path, encoding
        lines = [line[:RECORD_LIMIT] for line in head.split("\n")[:_HEADER_WITHIN]]
        self._width: int | None = None
        if wanted.by_position:
            self._delimiter = max(_DELIMITERS, key=lambda d: sum(len(_split(x, d)) for x in lines))
            self._skip, unread = 0, list[str]()
            columns = {name: at for name, at in wanted.mapping.items() if at.isdecimal()}
            self._index = {name: int(at) - 1 for name, at in columns.items()}
        else:
            self._skip, self._delimiter, header = _find_header(lines, wanted)
            self._index = wanted.find(header)
            self._width = len(header)
            columns = {name: header[at].strip() for name, at in self._index.items()}
            unread = [
                name for name in map(str.strip, header) if name not in ("", *columns.values())
            ]
        self.layout = Layout(
            "CSV", columns, self._delimiter, self._skip or None, unread=tuple(unread)
        )
        if second_header and re.match(second_header, "".join(lines[self._skip :][:1])):
            self._skip += 1
        self._time = wanted.time
        # A field lost from a short row moves the rest. That is safe only if it moves the time,
        # which then fails to read.
        last = max(self._index[name] for name in wanted.required)
        safe = self._width is None or last == self._index[wanted.time]
        self._fewest = last + 1 if safe else self._width or 0

    def rows(self, progress: Progress | None = None) -> Iterator[Rows]:
        line, carried = 1, ""
        for block in chain(one_ahead(blocks(self._path, self._encoding, progress)), [""]):
            text = carried + block
            while text and line <= self._skip:
                line, text = line + 1, text[text.index("\n") + 1 :]
            if not text:
                continue
            if rows := self._regular(text, line):
                line, carried = line + len(rows.row), ""
            else:
                lines = text.split("\n")[:-1]
                rows, used = self._irregular(lines, line, is_last=not block)
                line, carried = line + used, "".join(f"{rest}\n" for rest in lines[used:])
            yield rows

    def _regular(self, text: str, first: int) -> Rows | None:
        data = text.encode()
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        if np.diff(ends, prepend=-1).max() > RECORD_LIMIT:
            return None
        if '"' in text:
            last_line = text[text.rfind("\n", 0, -1) + 1 :]
            if last_line.count('"') % 2 or f'{self._delimiter} "' in text:
                return None
        width = self._width or len(_split(text[: text.index("\n")], self._delimiter))
        if width <= max(self._index.values()):
            return None
        names = [str(at) for at in range(width)]
        used = [names[at] for at in set(self._index.values())]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(
                    column_names=names, block_size=len(data) + 1, use_threads=False
                ),
                pyarrow.csv.ParseOptions(delimiter=self._delimiter),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(used, pa.string()),
                    include_columns=used,
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if len(table) != len(ends) or table[names[self._index[self._time]]].null_count:
            return None
        (batch,) = table.combine_chunks().to_batches()
        fields = {name: batch[names[at]] for name, at in self._index.items()}
        return Rows(str(self._path), np.arange(first, first + len(ends)), fields, [])

    def _irregular(self, lines: list[str], first: int, *, is_last: bool) -> tuple[Rows, int]:
        """Also gives the count of lines used: a quoted field may run on into the next block."""
        origin, blank = str(self._path), f' \t\x1a"{self._delimiter}'
        records: list[list[str]] = []
        places: list[int] = []
        refused: list[Refusal] = []
        most = max(self._index.values()) + 1
        at = 0
        while at < len(lines):
            line, place, span = lines[at], first + at, 1
            if len(line) > RECORD_LIMIT:
                refused.append(overlong_record(origin, place))
            elif line.strip(blank):
                record = _split(line, self._delimiter)
                if record[-1].endswith("\n"):
                    if not is_last and at + _LINES_IN_A_RECORD > len(lines):
                        break
                    record, span = self._run_on(lines[at : at + _LINES_IN_A_RECORD])
                if not record:
                    detail = "a quote opens here and is not closed"
                    refused.append(Refusal(origin, place, "unclosed_quote", detail))
                elif len(record) != self._width and (fault := self._ragged(record)):
                    refused.append(Refusal(origin, place, "ragged_row", fault))
                else:
                    records.append(record + [""] * (most - len(record)))
                    places.append(place)
            at += span
        fields = {
            name: pa.array([record[column] or None for record in records], pa.string())
            for name, column in self._index.items()
        }
        return Rows(origin, np.array(places, dtype=np.int64), fields, refused), at

    def _run_on(self, lines: list[str]) -> tuple[list[str], int]:
        """A record with a quoted newline and its count of lines. A stray quote gives none."""
        reader = csv.reader(
            (f"{line}\n" for line in lines),
            delimiter=self._delimiter,
            skipinitialspace=True,
            strict=True,
        )
        with suppress(csv.Error):
            record = next(reader)
            spanned = lines[: reader.line_num]
            # Two stray quotes pair up, and hide the rows between them.
            widths = {line.count(self._delimiter) + 1 for line in spanned}
            hides_rows = min(widths) >= (self._width or self._fewest)
            if not hides_rows and sum(map(len, spanned)) <= RECORD_LIMIT:
                return record, len(spanned)
        return [], 1

    def _ragged(self, record: list[str]) -> str | None:
        if len(record) < self._fewest:
            return f"the row has {len(record)} fields, and needs {self._width or self._fewest}"
        if self._width and any(field.strip() for field in record[self._width :]):
            return (
                f"the row has {len(record)} fields, and the header {self._width}; "
                f"quote any field that holds {self._delimiter!r}"
            )
        return None


def _split(line: str, delimiter: str) -> list[str]:
    """One line's fields. The last ends in a newline if its quote is still open."""
    if '"' not in line:
        return line.split(delimiter)
    return next(csv.reader([f"{line}\n"], delimiter=delimiter, skipinitialspace=True))


def _find_header(lines: Sequence[str], wanted: Wanted) -> tuple[int, str, list[str]]:
    """The first line that names the most required fields: its number, delimiter and names."""
    best, most = (1, ",", [""]), (-1, False)
    for number, line in enumerate(lines, start=1):
        for delimiter in _DELIMITERS:
            header = _split(line, delimiter)
            named = wanted.match(header).keys() & wanted.required
            if (merit := (len(named), len(header) >= len(wanted.required))) > most:
                best, most = (number, delimiter, header), merit
            if len(named) == len(wanted.required):
                return best
    if not most[0]:
        example = ",".join(f"{name}={at}" for at, name in enumerate(wanted.required, start=1))
        raise InputError(
            f"found no header with {', '.join(wanted.required)}; line {best[0]} is "
            f"{lines[best[0] - 1][:100]!r}. Give the columns' names, or their positions if there "
            f"is no header, as in {wanted.flag} {example}"
            + (", or name the switch with --from" if wanted.noun == "calls" else "")
        )
    return best
