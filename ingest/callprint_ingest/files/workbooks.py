"""Excel and OpenDocument workbooks. A sheet is read if it has the columns, or continues one."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO

import fastexcel
import numpy as np
import polars as pl
import pyarrow as pa

from callprint_detector.errors import InputError
from callprint_ingest.files.far_cells import has_far_cells, sheets_by_cell
from callprint_ingest.files.headers import HEADER_WITHIN, named_fields, no_header
from callprint_ingest.files.layout import SAMPLE, FoundColumns, LeftOut, looks_like_records
from callprint_ingest.files.sources import File, is_workbook, size_of
from callprint_ingest.files.text import Progress, Stretch
from callprint_ingest.parsing.batches import FIELD_LIMIT
from callprint_ingest.parsing.columns import Fields
from callprint_ingest.parsing.faults import Rows

# A workbook is read whole, and takes a few times its unpacked size.
WORKBOOK_LIMIT = 512 << 20


class Workbook:
    """Reads a workbook as an `OpenTable`. Cells are read by value, whatever format shows them."""

    def __init__(self, file: File, fields: Fields) -> None:
        self._file = file
        self._sheets: list[tuple[str, FoundColumns, pl.DataFrame]] = []
        errors, left_out, header_line = list[str](), list[LeftOut](), None
        for name, cells in _sheets(file):
            top = [[cell or "" for cell in row[1:]] for row in cells.head(SAMPLE).rows()]
            try:
                skip = 0 if fields.by_position else _header_row(top, fields)
                columns = FoundColumns(fields, top[skip - 1] if skip else None, top[skip:])
            except InputError as error:
                if self._continues(cells, fields):
                    self._sheets.append((name, self._sheets[-1][1], cells))
                else:
                    errors.append(f"sheet {name!r}: {error}")
                    has_records = looks_like_records(list(map(",".join, top)))
                    left_out.append(LeftOut(self._named(name), len(cells), has_records))
                continue
            header_line = header_line or (cells["row"][skip - 1] if skip else None)
            self._sheets.append((name, columns, cells[skip:]))
        if not self._sheets:
            raise InputError(errors[0] if errors else "has no cells")
        layout = self._sheets[0][1].layout("workbook", header_line=header_line)
        sheets = tuple(self._named(name) for name, *_ in self._sheets)
        self.layout = replace(layout, sheets=sheets, left_out=tuple(left_out))

    def _named(self, sheet: str) -> str:
        return f"{self._file}, sheet {sheet}"

    def _continues(self, cells: pl.DataFrame, fields: Fields) -> bool:
        """Tell whether a sheet with no header continues the last one that was read.

        It does if its first row has, in each required column, the shape of that sheet's values.
        """
        if not self._sheets or cells.width > self._sheets[-1][2].width:
            return False
        _, columns, before = self._sheets[-1]

        def shapes(some: pl.DataFrame, field: str) -> set[str]:
            texts = _texts(some, columns.index[field]).to_pylist()
            return {re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "0", text or "")) for text in texts}

        return all(
            shapes(cells.head(1), field) <= shapes(before.tail(SAMPLE), field) | {""}
            for field in fields.required
            if field in columns.index
        ) and any("0" in shape for field in columns.index for shape in shapes(cells.head(1), field))

    def rows(self, progress: Progress | None = None, span: Stretch | None = None) -> Iterator[Rows]:
        """Read every sheet that has the columns, in batches."""
        for name, columns, cells in self._sheets:
            origin = self._named(name) if len(self._sheets) > 1 else str(self._file)
            for part in cells.iter_slices(100_000):
                texts = {at: _texts(part, at) for at in columns.used}
                row = part["row"].to_numpy().astype(np.int64)
                yield columns.rows(origin, row, texts.__getitem__, [])
        if progress:
            progress(size_of(self._file))

    def spans(self, size: int) -> list[Stretch]:
        """Give no spans, as a workbook is always read whole."""
        return []


def _sheets(file: File) -> Iterator[tuple[str, pl.DataFrame]]:
    """Yield each sheet's name and its filled rows as text, with their numbers in a first column."""
    with file.open("rb") as raw:
        data = raw.read(WORKBOOK_LIMIT + 1)
    size, is_sparse = len(data), False
    if data.startswith(b"PK") and size <= WORKBOOK_LIMIT:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            if not is_workbook(archive):
                raise InputError("is a zip archive that is empty, or inside another; unpack it")
            size = sum(entry.file_size for entry in archive.infolist())
            is_sparse = size <= WORKBOOK_LIMIT and has_far_cells(archive)
    if size > WORKBOOK_LIMIT:
        raise InputError(f"is a workbook of over {WORKBOOK_LIMIT >> 20} MiB unpacked; save as CSV")
    if is_sparse:
        yield from sheets_by_cell(data)
        return
    try:
        book = fastexcel.read_excel(data)
        for name in book.sheet_names:
            cells = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            if cells.width:
                filled = pl.any_horizontal(pl.exclude("row").str.strip_chars() != "")
                cells = cells.with_row_index("row", 1).filter(filled)
                if len(cells):
                    yield name, cells
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"is a workbook that is damaged, or has a password ({cause})") from None


def _header_row(rows: list[list[str]], fields: Fields) -> int:
    named = [named_fields(row, fields) for row in rows[:HEADER_WITHIN]]
    if not max(named):
        raise no_header(f"its first row is {', '.join(rows[0])[:100]!r}", fields)
    return named.index(max(named)) + 1


def _texts(cells: pl.DataFrame, at: int) -> pa.Array:
    if at + 1 >= cells.width:
        return pa.nulls(len(cells), pa.string())
    # A time of day, or a duration, is a time on the calendar's day zero.
    texts = cells.to_series(at + 1).str.replace("^(1899-12-3[01]|1904-01-01) ", "")
    return texts.str.head(FIELD_LIMIT + 1).to_arrow().cast(pa.string())
