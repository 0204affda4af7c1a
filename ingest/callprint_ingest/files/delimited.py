"""Reading CSV and its relatives, with the number of the line on which each row stands.

pyarrow reads a block in which each line is one regular row. It cannot say on which line any other
row lies, so the `csv` module reads the blocks that have such rows.
"""

import codecs
import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, chain, pairwise
from statistics import mode

import numpy as np
import pyarrow as pa
import pyarrow.csv

from callprint_ingest.files.headers import (
    DELIMITERS,
    HEADER_WITHIN,
    LINES_IN_A_RECORD,
    find_header,
    split,
    undelimited,
    usual_delimiter,
)
from callprint_ingest.files.layout import FoundColumns
from callprint_ingest.files.sources import File, size_of
from callprint_ingest.files.text import Progress, Stretch, blocks, is_compressed, one_ahead
from callprint_ingest.parsing.batches import RECORD_LIMIT, Refusal, overlong_record
from callprint_ingest.parsing.columns import Fields, values_of
from callprint_ingest.parsing.faults import Rows
from callprint_ingest.parsing.presets import PRESETS
from callprint_ingest.parsing.reading import Reading

# The parsers cannot split at fixed widths, or at a long or non-ASCII delimiter. So the text is
# first rewritten with this delimiter.
_PLAIN_DELIMITER = "\x1f"
# Split at the bar alone, ~|~ would leave a mark on every number.
_FENCED_BAR = re.compile(r"([~^#*@!])\|\1")
_NULL = re.compile(r"(?<![\w\\])\\N\b")


class Delimited:
    """Reads a CSV-like file as an `OpenTable`. Its first lines, `head`, decide how it is read."""

    def __init__(self, file: File, reading: Reading, fields: Fields, head: str) -> None:
        self._file, self._encoding = file, reading.encoding
        self._widths = reading.widths if fields.noun == "calls" else ()
        given = reading.delimiter if reading.delimiter and reading.delimiter in head else None
        if not given and (fenced := _FENCED_BAR.search(head.partition("\n")[0])):
            given = fenced[0]
        self._unusual = given if given and (len(given) > 1 or not given.isascii()) else None
        delimiters = (
            _PLAIN_DELIMITER if self._widths or self._unusual else (given or "") + DELIMITERS
        )
        lines = [line[:RECORD_LIMIT] for line in self._parted(head).split("\n")]
        preset, header = PRESETS[reading.preset], None
        if fields.by_position:
            top = lines[:HEADER_WITHIN]
            found = usual_delimiter(top, delimiters[:1]) if given else None
            self._skip = 0
            self._delimiter = found or usual_delimiter(top, delimiters) or _any(top, fields)
        else:
            self._skip, self._delimiter = find_header(lines, fields, delimiters)
            header = split(lines[self._skip - 1], self._delimiter)
        header_line, self._width = self._skip or None, len(header) if header else None
        if preset.second_header and re.match(preset.second_header, lines[self._skip]):
            self._skip += 1
        sample = [split(line, self._delimiter) for line in lines[self._skip :] if line]
        if fields.is_preset and preset.other_layout:
            starts = values_of(sample, int(preset.other_layout["start"]) - 1)
            if 2 * sum(bool(re.match(r"\d{4}-\d\d-", text)) for text in starts) > len(sample):
                mapping = {**fields.mapping, **preset.other_layout, **reading.columns}
                fields = replace(fields, mapping=mapping)
        self._usual_width = self._width or mode(map(len, sample or [[]]))
        self._escape = re.compile(rf'\\(?:["{re.escape(self._delimiter)}]|$)', re.MULTILINE)
        self._columns = FoundColumns(fields, header, sample)
        shown = None if self._widths else self._unusual or self._delimiter
        self.layout = self._columns.layout("CSV", shown, header_line)
        # A field lost from a short row moves the rest. That is safe only if it moves the time,
        # which then fails to read.
        index = self._columns.index
        self._time, last = index[fields.times[0]], max(index[name] for name in fields.required)
        safe = self._width is None or last == self._time
        self._fewest = last + 1 if safe else self._width or 0

    def spans(self, size: int) -> list[Stretch]:
        """Cut a plain UTF-8 file into stretches of about `size` bytes.

        Each cut is at the end of a line, with no quote near enough before it to be still open.
        """
        cuts, lines, seen = [(0, 1)], 0, 0
        with self._file.open("rb") as raw:
            if is_compressed(raw.read(8)) or "utf-8" not in codecs.lookup(self._encoding).name:
                return []
            raw.seek(0)
            while data := raw.read(min(size, 1 << 22)) + raw.readline(RECORD_LIMIT):
                lines, seen = lines + data.count(b"\n"), seen + len(data)
                closed = data.endswith(b"\n") and b'"' not in data[-2 * RECORD_LIMIT :]
                if closed and seen - cuts[-1][0] >= size:
                    cuts.append((seen, lines + 1))
        ends = pairwise([*cuts, (size_of(self._file), 0)])
        return [Stretch(at, to, line, to - at) for (at, line), (to, _) in ends if to > at]

    def rows(self, progress: Progress | None = None, span: Stretch | None = None) -> Iterator[Rows]:
        """Read the whole file, or one of its `spans`, a block at a time."""
        line, carried = span.first_row if span else 1, ""
        coming = blocks(self._file, self._encoding, progress, span=span)
        for block in chain(one_ahead(coming), [""]):
            text = carried + self._parted(block)
            while text and line <= self._skip:
                line, text = line + 1, text[text.index("\n") + 1 :]
            if not text:
                continue
            if rows := self._regular(text, line):
                line, carried = line + len(rows.row) + rows.skipped, ""
            else:
                lines = text.split("\n")[:-1]
                rows, used = self._irregular(lines, line, is_last=not block)
                line, carried = line + used, "".join(f"{rest}\n" for rest in lines[used:])
            yield rows

    def _parted(self, text: str) -> str:
        """Rewrite fixed widths, or an unusual delimiter, as `_PLAIN_DELIMITER`."""
        if self._widths:
            cuts = list(pairwise(accumulate([0, *self._widths])))
            # A quote means nothing where nothing is delimited.
            lines = text.replace('"', "'").split("\n")
            return "\n".join(
                x and _PLAIN_DELIMITER.join(x[a:b].strip() for a, b in cuts) for x in lines
            )
        return text.replace(self._unusual, _PLAIN_DELIMITER) if self._unusual else text

    def _regular(self, text: str, first: int) -> Rows | None:
        """Read a block quickly if each of its lines is one regular row, and else return None."""
        data = text.encode()
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        if np.diff(ends, prepend=-1).max() > RECORD_LIMIT:
            return None
        if "\\" in text and self._escape.search(text):
            return None
        if '"' in text:
            last_line = text[text.rfind("\n", 0, -1) + 1 :]
            if last_line.count('"') % 2 or f'{self._delimiter} "' in text:
                return None
        width = self._width or len(split(text[: text.index("\n")], self._delimiter))
        if width <= self._columns.used[-1]:
            return None
        names = [str(at) for at in range(width)]
        used = [names[at] for at in self._columns.used]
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
        if len(table) != len(ends) or table[names[self._time]].null_count:
            return None
        (batch,) = table.combine_chunks().to_batches()
        row = np.arange(first, first + len(ends))
        return self._columns.rows(str(self._file), row, lambda at: batch[names[at]], [])

    def _irregular(self, lines: list[str], first: int, *, is_last: bool) -> tuple[Rows, int]:
        """Read a block line by line, and return its rows and the count of lines that they used.

        The last lines may be left over, as a quoted field may run on into the next block.
        """
        origin, blank = str(self._file), f' \t\x1a"{self._delimiter}'
        records: list[list[str]] = []
        places: list[int] = []
        refused: list[Refusal] = []
        columns, at = self._columns, 0
        most = columns.used[-1] + 1
        while at < len(lines):
            line, place, span = lines[at], first + at, 1
            if len(line) > RECORD_LIMIT:
                refused.append(overlong_record(origin, place))
            elif line.strip(blank):
                record = split(line, self._delimiter)
                escaped = "\\" in line and self._escape.search(line)
                if escaped and (found := self._unescaped(lines[at : at + LINES_IN_A_RECORD])):
                    record, span = found
                elif record[-1].endswith("\n"):
                    if not is_last and at + LINES_IN_A_RECORD > len(lines):
                        break
                    record, span = self._run_on(lines[at : at + LINES_IN_A_RECORD])
                if not record:
                    detail = "a quote opens here and is not closed"
                    refused.append(Refusal(origin, place, "unclosed_quote", detail))
                elif (fault := self._ragged(record)) and columns.keeps(record):
                    refused.append(Refusal(origin, place, "ragged_row", fault))
                else:
                    records.append(record[:most] + [""] * (most - len(record)))
                    places.append(place)
            at += span

        def column(index: int) -> pa.Array:
            return pa.array([record[index] or None for record in records], pa.string())

        return columns.rows(origin, np.array(places, dtype=np.int64), column, refused), at

    def _run_on(self, lines: list[str]) -> tuple[list[str], int]:
        """Read a record that has a quoted newline, and count its lines.

        A stray quote gives none.
        """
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

    def _unescaped(self, lines: list[str]) -> tuple[list[str], int] | None:
        """Read a record that has backslashes, and count its lines. None if it fits neither way.

        A backslash is taken for an escape only if the record would otherwise have the wrong width.
        """
        for escape, some in ((None, lines[:1]), ("\\", lines)):
            texts = (_NULL.sub("", line) + "\n" for line in some)
            reader = csv.reader(texts, delimiter=self._delimiter, escapechar=escape, strict=True)
            with suppress(csv.Error, StopIteration):
                if len(record := next(reader)) == self._usual_width:
                    return record, reader.line_num
        return None

    def _ragged(self, record: list[str]) -> str | None:
        """Say what is wrong with a record's count of fields, or return None if it can be read."""
        if len(record) == self._width:
            return None
        if len(record) < self._fewest:
            return f"the row has {len(record)} fields, and needs {self._width or self._fewest}"
        if self._width and any(field.strip() for field in record[self._width :]):
            return (
                f"the row has {len(record)} fields, and the header {self._width}; "
                f"quote any field that contains {self._delimiter!r}"
            )
        return None


def _any(lines: list[str], fields: Fields) -> str:
    """Find the delimiter of a file that is mostly not rows, or raise an error with the remedy."""
    for line in lines:
        mark = usual_delimiter([line])
        if mark and len(split(line, mark)) >= len(fields.required):
            return mark
    raise undelimited(lines, fields)
