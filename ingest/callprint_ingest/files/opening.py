"""Calls and line events from any supported source."""

import os
import re
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

import polars as pl
import pyarrow as pa

from callprint_detector.errors import InputError
from callprint_detector.ticks import TICK
from callprint_ingest.files.columnar import InMemory, Parquet
from callprint_ingest.files.delimited import Delimited
from callprint_ingest.files.json_files import is_json, open_json
from callprint_ingest.files.layout import Layout, LeftOut, OpenTable, looks_like_records
from callprint_ingest.files.objects import ObjectFile, avro_records
from callprint_ingest.files.sources import Frame, Member, Source, from_anywhere, named, size_of
from callprint_ingest.files.text import (
    BLOCK,
    Progress,
    Stretch,
    blocks,
    content,
    is_compressed,
    one_ahead,
)
from callprint_ingest.files.workbooks import Workbook
from callprint_ingest.parsing.batches import CallBatch, Emptied, LineBatch, Refusal
from callprint_ingest.parsing.columns import Fields
from callprint_ingest.parsing.dates import (
    NUMERIC_DATE,
    DateOrder,
    order_flags,
    orders_shown,
    written_alike,
)
from callprint_ingest.parsing.faults import Rows
from callprint_ingest.parsing.reading import Reading, RecordKind
from callprint_ingest.parsing.rules import RecordRules

_Batch = TypeVar("_Batch", CallBatch, LineBatch)
# A callback that gets each source's layout before its first record.
Opened = Callable[[Source, Layout], object]
_HEAD = 1 << 16
# So many small sources are read side by side.
_AT_ONCE = min(4, os.cpu_count() or 1)
_NEEDS_WHOLE_FILE = (b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_UNREADABLE = {
    rb"(?s).{257}ustar": "a tar archive; unpack it",
    rb"7z\xbc\xaf": "a 7z archive; unpack it",
    rb"Rar!\x1a": "a RAR archive; unpack it",
    rb"PK\x05\x06": "an empty zip archive",
    rb"\x04\x22\x4d\x18": "compressed with lz4; unpack it",
    rb"\x1f\x9d": "compressed with `compress`; unpack it",
    rb"\x89LZO": "compressed with lzop; unpack it",
    rb"\xff\x06\0\0sNaPpY|\x82SNAPPY": "compressed with Snappy; unpack it",
    rb"-----BEGIN PGP|age-encryption": "encrypted; decrypt it",
    rb"ORC[\0-\x1f]": "ORC; export CSV, JSON, Parquet or Avro",
    rb"ARROW1": "an Arrow file; export Parquet, or pass its table to `callprint.scan`",
    rb"SQLite format": "an SQLite database; export its table as CSV",
    rb"%PDF-": "a PDF document; export CSV",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table|\w+>\s*<)": "XML or HTML; export CSV",
}


@dataclass(frozen=True)
class FilePart:
    """A stretch of a source that any process can read alone. With no `span`, it is all of it."""

    source: Source
    span: Stretch | None = None

    @property
    def size(self) -> int:
        """The bytes that reading it reports progress against."""
        return self.span.size if self.span else size_of(self.source)


def parts(source: Source, reading: Reading, size: int) -> list[FilePart]:
    """Cut a source of calls into parts of about `size` bytes, if its format can be cut."""
    reading, source = reading.for_file(str(source)), from_anywhere(source)
    with _named(source, "calls"):
        table = _open(source, reading, "calls")[0] if size_of(source) > size else None
        spans = table.spans(size) if table else []
    return [FilePart(source, span) for span in spans] or [FilePart(source)]


def read_calls(
    sources: Iterable[Source | FilePart],
    reading: Reading,
    progress: Progress | None = None,
    opened: Opened | None = None,
) -> Iterator[CallBatch]:
    """Read these sources' calls. `progress` is told of bytes read, perhaps from another thread.

    A bad row is refused. A fault of a whole source raises InputError.
    """
    judge = partial(RecordRules.calls, not_after=int(time.time()) + TICK)

    def begin(part: FilePart, pool: ThreadPoolExecutor) -> Iterator[CallBatch]:
        """Start on a part's first batch in the background. Its layout and faults come in turn."""
        layouts: list[tuple[Source, Layout]] = []
        batches = _read(part, reading, "calls", judge, progress, lambda *one: layouts.append(one))
        first = pool.submit(list, islice(batches, 1))

        def in_turn() -> Iterator[CallBatch]:
            wait([first])
            if opened and layouts:
                opened(*layouts[0])
            yield from chain(first.result(), batches)

        return in_turn()

    begun = deque[Iterator[CallBatch]]()
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for part in (one if isinstance(one, FilePart) else FilePart(one) for one in sources):
            begun.append(begin(part, pool))
            with _named(part.source, "calls"):
                # A large source keeps the cores busy alone.
                ahead = _AT_ONCE if part.size < BLOCK else 0
            while len(begun) > ahead:
                yield from begun.popleft()
        yield from chain.from_iterable(begun)


def read_lines(
    sources: Iterable[Source],
    reading: Reading,
    kind: RecordKind = "lines",
    opened: Opened | None = None,
) -> Iterator[LineBatch]:
    """Read the events in files of line events or snapshots. Faults are as for `read_calls`."""

    def judge(rules: RecordRules, rows: Rows) -> LineBatch:
        return rules.lines(rows) if "event" in rows.fields else rules.snapshot(rows)

    for source in sources:
        for batch in _read(FilePart(source), reading, kind, judge, None, opened):
            # Such rows are those of everybody with an accent in their name.
            for bad in (*batch.refused, *(one.example for one in batch.emptied.values())):
                if bad.cause == "encoding":
                    raise InputError(f"{source}: line {bad.row}: {bad.detail}")
            yield batch


def describe(source: Source, reading: Reading, kind: RecordKind = "calls") -> Layout:
    """Find out how a source is read. The time format is that of its first readable time."""
    reading = reading.for_file(str(source))
    with _named(source, kind):
        table, fields = _open(source, reading, kind)
        if table is None:
            return Layout("empty", {})
        if (first := next(table.rows(), None)) is None:
            return table.layout
        rule = RecordRules(reading).time_rule(first, fields.times[0])
        times = first.times(fields.times[0])[:100].drop_null()
        if any(bad.cause == "date_order" for bad in rule.read(times)[1].values()):
            rule = replace(rule, order=_date_order(table, fields))
        return replace(table.layout, time_format=rule.form_of(times))


def _read(
    part: FilePart,
    reading: Reading,
    kind: RecordKind,
    judge: Callable[[RecordRules, Rows], _Batch],
    progress: Progress | None,
    opened: Opened | None,
) -> Iterator[_Batch]:
    """Open a part, and yield its batches as `judge` validates them.

    If a date's order of day and month is unclear, the whole file is read once to decide it.
    """
    source = part.source
    reading = reading.for_file(str(source))

    def reworded(bad: Refusal) -> Refusal:
        return bad._replace(detail=bad.detail.replace("--encoding", _encoding_flag(kind)))

    with _named(source, kind):
        table, fields = _open(source, reading, kind)
        if table is None:
            return
        if opened:
            opened(source, table.layout)
        rules = RecordRules(reading)
        for rows in one_ahead(table.rows(progress, part.span)):
            if kind == "calls" and "caller" not in rows.fields:
                owner = Path(re.sub(r"\.(gz|bz2|xz|zst)$", "", source.name)).stem
                rows = replace(
                    rows, fields={**rows.fields, "caller": pa.repeat(owner, len(rows.row))}
                )
            batch = judge(rules, rows)
            if any(refusal.cause == "date_order" for refusal in batch.refused):
                order = _date_order(table, fields)
                rules = RecordRules(reading.model_copy(update={"date_order": order}))
                batch = judge(rules, rows)
            emptied = {f: Emptied(n, reworded(bad)) for f, (n, bad) in batch.emptied.items()}
            yield replace(batch, refused=list(map(reworded, batch.refused)), emptied=emptied)


def _encoding_flag(kind: RecordKind) -> str:
    return "--call-encoding" if kind == "calls" else "--line-encoding"


def _named(source: Source, kind: RecordKind) -> AbstractContextManager[None]:
    return named(source, _encoding_flag(kind))


def _open(source: Source, reading: Reading, kind: RecordKind) -> tuple[OpenTable | None, Fields]:
    """Open a source for a kind of record. Returns its table, or None if empty, and its fields.

    Lines with a date of cut, and no sign of an event or a status, are read as tenures. An archive's
    member that is a note, or has the other kind of record, is left out.
    """
    fields = reading.fields(kind)
    is_note = isinstance(source, Member) and not source.usual
    try:
        if is_note and not _fits(source, reading, fields):
            raise InputError("is a note")
        return open_table(source, reading, fields), fields
    except (InputError, UnicodeError):
        tenures = reading.fields("tenures")
        table = None if kind == "calls" else _try(source, reading, tenures)
        if table and "cut" in table.layout.columns and "status" not in tenures.mapping:
            others = " ".join(table.layout.unread).lower()
            if not re.search(r"event|stat(?:us|e?\b|_)", others):
                return table, tenures
        if not isinstance(source, Member):
            raise
        kinds: list[RecordKind] = ["lines", "snapshot", "tenures"] if kind == "calls" else ["calls"]
        fits = any(_fits(source, reading, reading.fields(other)) for other in kinds)
        if not fits and not is_note:
            raise
    with content(source) as (data, _):
        lines = data.read(_HEAD).decode(errors="replace").replace("\0", "").splitlines()
    return _Unread(LeftOut(str(source), None, fits or looks_like_records(lines))), fields


def _try(source: Source, reading: Reading, fields: Fields) -> OpenTable | None:
    with suppress(InputError), named(source):
        return open_table(source, reading, fields)
    return None


def _fits(source: Source, reading: Reading, fields: Fields) -> bool:
    """Tell whether a source names these fields, and has rows of them."""
    with suppress(InputError), named(source):
        table = None if fields.by_position else open_table(source, reading, fields)
        return any(len(rows.row) for rows in islice(table.rows(), 1)) if table else False
    return False


class _Unread:
    """An `OpenTable` with no rows, for a member of an archive that is left out."""

    def __init__(self, member: LeftOut) -> None:
        self.layout = Layout("empty", {}, left_out=(member,))

    def rows(self, progress: Progress | None = None, span: Stretch | None = None) -> Iterator[Rows]:
        return iter(())

    def spans(self, size: int) -> list[Stretch]:
        return []


def open_table(source: Source, reading: Reading, fields: Fields) -> OpenTable | None:
    """Open a source in whatever format it has, or return None if it is empty.

    Its content decides the format, since a pipe has no name.
    """
    if isinstance(source, Frame):
        return InMemory(source, fields)
    own = {"calls": reading.call_encoding, "cases": None}.get(fields.noun, reading.line_encoding)
    reading = reading.model_copy(update={"encoding": own}) if own else reading
    with source.open("rb") as raw:
        outside = raw.read(8)
    if outside.startswith(_NEEDS_WHOLE_FILE):
        return Parquet(source, fields) if outside[:4] == b"PAR1" else Workbook(source, fields)
    with content(source) as (data, _):
        start = data.read(512)
    if start.startswith(_NEEDS_WHOLE_FILE) or is_compressed(start):
        raise InputError("is compressed twice over; unpack it once")
    if start.startswith(b"Obj\x01"):
        return ObjectFile(source, "Avro", fields, partial(avro_records, source))
    for sign, kind in _UNREADABLE.items():
        if re.match(sign, start):
            raise InputError(f"is {kind}")
    heads = blocks(source, reading.encoding, size=_HEAD)
    head = next((block for block in heads if not block.isspace()), None)
    if head is None:
        return None
    if "\0" in head[:4]:
        raise UnicodeError
    if is_json(head):
        return open_json(source, reading.encoding, fields, head)
    return Delimited(source, reading, fields, head)


def _date_order(table: OpenTable, fields: Fields) -> DateOrder:
    """Find the one order of day and month that fits the whole file, or raise `InputError`."""
    dates: dict[str, int] = {}
    for rows in table.rows():
        for field in (field for field in fields.times if field in rows.fields):
            texts = pl.Series(rows.times(field)).cast(pl.String)
            found = texts.str.extract(rf"""^[\sA-Za-z,'"=]*({NUMERIC_DATE})""")
            for at in found.arg_unique():
                if found[at] is not None:
                    dates.setdefault(found[at], int(rows.row[at]))
    orders = orders_shown(dates)
    clear = [day for day in dates if orders_shown([day])]
    if len(orders) == 1:
        [order] = orders
        odd = next((day for day in dates if not written_alike(day, clear, order)), None)
        if odd is None:
            return order
        raise InputError(
            f"{odd!r} (line {dates[odd]}) is not written like {clear[0]!r} (line "
            f"{dates[clear[0]]}), so a spreadsheet may have swapped its day and month. Export it "
            f"again or, if it did not, set --date-order {order}"
        )
    if orders:
        firsts = [next(day for day in clear if order in orders_shown([day])) for order in orders]
        shown = " and ".join(f"{day!r} (line {dates[day]})" for day in sorted(firsts))
        raise InputError(
            f"{shown} put day and month in different orders. Export them in one, or set "
            "--date-order to read one kind and refuse the other"
        )
    shown = next((f", such as {day!r} on line {line}" for day, line in dates.items()), "")
    flags = order_flags(dates)
    if fields.noun != "calls":
        flags = flags.replace("--time-format", "--line-time-format")
    raise InputError(f"day and month cannot be told apart in its dates{shown}; set {flags}")
