"""Reads an edge list, in SNAP's format or as CSV and its relatives. Ids stay text."""

import logging
import re
import unicodedata
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from callprint_detector.errors import InputError
from callprint_detector.records.calls import Ints
from callprint_ingest.files.headers import DELIMITERS, split, usual_delimiter
from callprint_ingest.files.sources import File, named
from callprint_ingest.files.text import blocks
from callprint_ingest.parsing.batches import BAD_BYTES, RECORD_LIMIT
from callprint_ingest.parsing.withheld import NULLS

log = logging.getLogger(__name__)
_HEAD = 50
_BLANK = f' \xa0\x1a"{DELIMITERS}'
_COMMENTS = ("#", "%", '"#')
_SUFFIX = r"(node|user|vertex)?(id|number)?"
_FIRST = re.compile(rf"(source|src|from|caller|calling){_SUFFIX}")
_SECOND = re.compile(rf"(target|dst|dest|destination|to|callee|called){_SUFFIX}")
_PAIRED = re.compile(r"([a-z]+)(1|a) \1(2|b)")
_JSON = re.compile(r'\s*(\[\s*([\[{"]|$)|\{\s*("|$))')
# Spaces part the fields, and the weight has a decimal comma.
_WEIGHTED = re.compile(r"\s*[^\s,]+ +[^\s,]+ +\d+(,\d+)?\s*")
_NUMERIC = re.compile(r"\+?\d+")
_ROUNDED = re.compile(r"\d[.,]\d+[eE]\+\d+")

Line = tuple[int, str]


def read_edges(paths: Iterable[File], encoding: str) -> tuple[list[str], Ints, Ints]:
    """Read edge lists. Returns the ids, and the indexes of each edge's two ends among them.

    One bad row is an error, since a lost edge would understate the exposure.
    """
    index: dict[str, int] = {}
    ends = array("q")
    for path in paths:
        with named(path):
            before = len(ends)
            # How many new ids are numbers, and the first that is not.
            known, numeric, stray = len(index), 0, None
            for line, pair in _pairs(path, encoding):
                for name in pair:
                    if name not in index:
                        _check(name, line)
                        index[name] = len(index)
                        if _NUMERIC.fullmatch(name):
                            numeric += 1
                        else:
                            stray = stray or (line, name)
                    ends.append(index[name])
            if len(ends) == before:
                raise InputError("has no edge")
            if stray and 2 * numeric > len(index) - known:
                log.warning("%s: line %d: %r is read as a person, among numeric ids", path, *stray)
    a, b = np.array(ends, np.int64).reshape(-1, 2).T
    return list(index), a, b


def _check(name: str, line: int) -> None:
    if not name:
        raise InputError(f"line {line}: an id is empty")
    if name.lower() in NULLS:
        raise InputError(f"line {line}: {name!r} stands for a missing id")
    if _ROUNDED.fullmatch(name):
        raise InputError(f"line {line}: a spreadsheet has rounded the id {name!r}; save it as text")


def _lines(path: File, encoding: str) -> Iterator[Line]:
    lines = (line for block in blocks(path, encoding) for line in block[:-1].split("\n"))
    for number, line in enumerate(lines, start=1):
        if "\0" in line or BAD_BYTES in line:
            raise UnicodeError
        if len(line) > RECORD_LIMIT:
            raise InputError(f"line {number} is longer than {RECORD_LIMIT:,} characters")
        if line.strip(_BLANK) and not line.lstrip().startswith(_COMMENTS):
            # networkx writes an edge's attributes after it, in braces.
            yield number, unicodedata.normalize("NFKC", line.partition(" {")[0])


def _pairs(path: File, encoding: str) -> Iterator[tuple[int, tuple[str, str]]]:
    lines = _lines(path, encoding)
    head = list(islice(lines, _HEAD))
    if not head:
        return
    if _JSON.match(head[0][1]):
        raise InputError("is JSON. Give an edge list as text or CSV, with two ids a line")
    texts = [text.replace(",", ".") if _WEIGHTED.fullmatch(text) else text for _, text in head]
    # A comma may be a decimal one, or part of a name, so it comes last.
    delimiter = usual_delimiter(texts, DELIMITERS[1:]) or usual_delimiter(texts) or " "
    rows = [_fields(line, delimiter) for line in head]
    skip, first, second = _layout(rows, path)
    header = rows[skip - 1] if skip else None
    width, fewest = len(header or rows[0]), max(first, second) + 1
    for line in chain(head[skip:], lines):
        row = _fields(line, delimiter)
        if len(row) < fewest:
            raise InputError(f"line {line[0]}: an edge needs two ids, and this is {line[1][:80]!r}")
        if len(row) > width:
            raise InputError(
                f"line {line[0]} has {len(row)} fields, and the first has {width}. Give one edge "
                "a line, and quote an id that contains the delimiter"
            )
        if row != header:
            yield line[0], (_whole(row[first]), _whole(row[second]))


def _whole(name: str) -> str:
    """Drop the ".0" that an id gains in a column of floats, so that 12.0 and 12 are one node."""
    return name[:-2] if name.endswith(".0") and name[:-2].isdecimal() else name


def _fields(line: Line, delimiter: str) -> list[str]:
    number, text = line
    if delimiter == "\t" and "\t" not in text:
        delimiter = " "
    if text.count('"') % 2:
        raise InputError(f"line {number}: a quote opens here and is not closed")
    if delimiter == " " and '"' not in text:
        return text.split()
    fields = [field.strip() for field in split(text, delimiter)]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _bare(field: str) -> str:
    return re.sub(r"[\W_]", "", field).casefold()


def _layout(rows: Sequence[Sequence[str]], path: File) -> tuple[int, int, int]:
    """Find how many rows come before the edges, and the columns of the two ids."""
    for at, row in enumerate(rows):
        names = list(map(_bare, row))
        firsts = [column for column, name in enumerate(names) if _FIRST.fullmatch(name)]
        # Beside a caller, `source` is the switch.
        firsts.sort(key=lambda column: names[column] == "source")
        seconds = [column for column, name in enumerate(names) if _SECOND.fullmatch(name)]
        if firsts and seconds:
            return at + 1, firsts[0], seconds[0]
        if any(len(above) >= len(row) for above in rows[:at]):
            continue
        for column in range(len(names) - 1):
            if paired := _PAIRED.fullmatch(" ".join(names[column : column + 2])):
                # `user1,user2` is an edge if the other ids look like that too.
                ids = [_bare(field) for other in rows if other != row for field in other]
                if ids and sum(name.startswith(paired[1]) for name in ids) < len(ids) / 4:
                    return at + 1, column, column + 1
    # A column with no name is an index that pandas wrote, or a margin.
    columns = [column for column, field in enumerate(rows[0]) if field]
    if len(columns) < 2:
        return 0, 0, 1
    first, second = columns[:2]
    top, *rest = ([row[column] for column in (first, second) if column < len(row)] for row in rows)
    below = set(chain(*(row for row in rest if row != top)))
    numeric = bool(below) and all(map(_NUMERIC.fullmatch, below))
    # pandas calls unnamed columns 0 and 1.
    unnamed = top == ["0", "1"] and min(map(len, below), default=0) > 3
    has_header = unnamed or (numeric and not any(map(_NUMERIC.fullmatch, top)))
    if len(columns) > 2:
        log.warning("%s: the first two columns are read as ids; or name them source,target", path)
    elif not has_header and below.isdisjoint(top) and not any(map(str.isdigit, "".join(top))):
        log.warning("%s: the first row is read as an edge; a header reads source,target", path)
    return int(has_header), first, second
