"""Calls and line events from files of any supported format."""

import atexit
import glob
import shutil
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, Literal, TypeVar

import polars as pl
import pyarrow as pa

from detector.errors import InputError
from detector.ticks import TICK
from ingest.files.delimited import Delimited
from ingest.files.json_files import JsonFile, is_json
from ingest.files.layout import Layout, Table
from ingest.files.parquet import Parquet
from ingest.files.text import Progress, blocks, one_ahead
from ingest.parsing.batches import CallBatch, LineBatch
from ingest.parsing.columns import Wanted
from ingest.parsing.dates import NUMERIC_DATE, DateOrder, orders_shown
from ingest.parsing.presets import PRESETS
from ingest.parsing.reading import Reading
from ingest.parsing.rules import Rows, Rules

_Batch = TypeVar("_Batch", CallBatch, LineBatch)
_HEAD = 1 << 16
_UNREADABLE = {
    b"PK\x03\x04": "a zip archive or a workbook",
    b"\xd0\xcf\x11\xe0": "a workbook",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh9": "compressed with bzip2",
    b"Obj\x01": "Avro",
}


def expand(patterns: Sequence[str]) -> list[Path]:
    """The files that these paths, folders and globs name, once each. `-` is standard input.

    A pipe is copied to a file that lasts until exit, since input may be read more than once.
    """
    paths: list[Path] = []
    for pattern in dict.fromkeys(patterns):
        if pattern == "-":
            paths.append(_spooled(sys.stdin.buffer, "stdin"))
            continue
        given = Path(pattern).expanduser()
        # Path.glob takes no absolute pattern.
        names = glob.iglob(str(given), recursive=True)  # noqa: PTH207
        with named(given):
            matches = [given] if given.exists() else sorted(map(Path, names))
            found = [path for match in matches for path in _files_at(match)]
        if not found:
            raise InputError(f"{pattern}: {'holds no files' if matches else 'no such file'}")
        paths += found
    return list(dict.fromkeys(paths))


def read_calls(
    paths: Iterable[Path], reading: Reading, progress: Progress | None = None
) -> Iterator[CallBatch]:
    """`progress` is told of each step in bytes, perhaps from another thread."""
    not_after = int(time.time()) + TICK

    def judge(rules: Rules, rows: Rows) -> CallBatch:
        return rules.calls(rows, not_after)

    for path in paths:
        yield from _read(path, reading, reading.wanted_calls(), judge, progress)


def read_lines(
    paths: Iterable[Path], reading: Reading, progress: Progress | None = None
) -> Iterator[LineBatch]:
    for path in paths:
        yield from _read(path, reading, reading.wanted_lines(), Rules.lines, progress)


def describe(path: Path, reading: Reading, kind: Literal["calls", "lines"] = "calls") -> Layout:
    """How the file is read. The time format is that of its first readable time."""
    wanted = reading.wanted_calls() if kind == "calls" else reading.wanted_lines()
    with named(path):
        table = open_table(path, reading, wanted)
        if table is None:
            return Layout("empty", {})
        rules = Rules(reading)
        rule = rules.call_times if kind == "calls" else rules.line_times
        first = next(table.rows(), None)
        times = first.times(wanted.time)[:100].drop_null() if first else pa.array([], pa.string())
        if any(bad.cause == "date_order" for bad in rule.read(times)[1].values()):
            rule = replace(rule, order=_date_order(table, wanted))
        forms = filter(None, map(rule.form_of, times.to_pylist()))
        return replace(table.layout, time_format=next(forms, None))


def _read(
    path: Path,
    reading: Reading,
    wanted: Wanted,
    judge: Callable[[Rules, Rows], _Batch],
    progress: Progress | None,
) -> Iterator[_Batch]:
    with named(path):
        table = open_table(path, reading, wanted)
        if table is None:
            return
        rules = Rules(reading)
        for rows in one_ahead(table.rows(progress)):
            if wanted.noun == "calls" and "caller" not in rows.fields:
                owner = Path(path.name.removesuffix(".gz")).stem
                fields = {**rows.fields, "caller": pa.repeat(owner, len(rows.row))}
                rows = replace(rows, fields=fields)
            batch = judge(rules, rows)
            if any(refusal.cause == "date_order" for refusal in batch.refused):
                order = _date_order(table, wanted)
                rules = Rules(reading.model_copy(update={"date_order": order}))
                batch = judge(rules, rows)
            yield batch


def open_table(path: Path, reading: Reading, wanted: Wanted) -> Table | None:
    """Content decides the format, since a pipe has no name. None if there is no content."""
    with path.open("rb") as file:
        magic = file.read(8)
    if magic.startswith(b"PAR1"):
        return Parquet(path, wanted)
    for start, kind in _UNREADABLE.items():
        if magic.startswith(start):
            raise InputError(f"is {kind}; give CSV or JSON, plain or gzipped, or Parquet")
    heads = blocks(path, reading.encoding, size=_HEAD)
    head = next((block for block in heads if not block.isspace()), None)
    if head is None:
        return None
    if "\0" in head[:4]:
        raise UnicodeError
    if is_json(head):
        return JsonFile(path, reading.encoding, wanted, head)
    return Delimited(path, reading.encoding, wanted, head, PRESETS[reading.preset].second_header)


def _date_order(table: Table, wanted: Wanted) -> DateOrder:
    """The one order of day and month that fits the whole file."""
    dates: dict[str, int] = {}
    for rows in table.rows():
        texts = pl.Series(rows.times(wanted.time), dtype=pl.String)
        found = texts.str.extract(rf"^[\sA-Za-z,]*({NUMERIC_DATE})")
        for at in found.arg_unique():
            if found[at] is not None:
                dates.setdefault(found[at], int(rows.row[at]))
    orders = orders_shown(dates)
    if len(orders) == 1:
        return orders.pop()
    if orders:
        firsts = [next(day for day in dates if order in orders_shown([day])) for order in orders]
        shown = " and ".join(f"{day!r} (line {dates[day]})" for day in sorted(firsts))
        doubt = f"{shown} put day and month in different orders"
    else:
        shown = next((f", such as {day!r} on line {line}" for day, line in dates.items()), "")
        doubt = f"day and month cannot be told apart in its dates{shown}"
    raise InputError(f"{doubt}; set --date-order dmy or --date-order mdy")


@contextmanager
def named(path: Path) -> Iterator[None]:
    """Whatever goes wrong with a file is told with its name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "UTF-8")
        raise InputError(
            f"{path}: is not {encoding} text; set --encoding, such as cp1252 or utf-16"
        ) from None
    except (EOFError, zlib.error, pa.ArrowException, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path}: is cut short or damaged ({error}); copy it again") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def _files_at(path: Path) -> list[Path]:
    if path.is_dir():
        # Spark and Hadoop leave markers such as _SUCCESS beside their output.
        inside = sorted(child for child in path.iterdir() if child.name[0] not in "._")
        return [file for child in inside for file in _files_at(child)]
    if path.is_file():
        return [path]
    with path.open("rb") as pipe:
        return [_spooled(pipe, path.name)]


def _spooled(pipe: BinaryIO, name: str) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="callprint-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with (folder / name).open("wb") as copy:
        shutil.copyfileobj(pipe, copy)
    return folder / name
