"""Excel workbooks with a stray cell far from their table.

The quick reader loads every cell up to the farthest, which can take more memory than there is. So
these are read a cell at a time.
"""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import zip_longest
from zipfile import ZipFile

import polars as pl

from callprint_detector.errors import InputError
from callprint_ingest.files.layout import SAMPLE

# A sheet may span this many cells, or ten for each that is filled.
_MOST_SPANNED = 2_000_000
_WIDE_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d')
_PLACE = re.compile(rb' r="[A-Z]*(\d+)"')


def has_far_cells(archive: ZipFile) -> bool:
    """Tell whether any sheet spans a great many cells, of which few are filled."""
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            sheet = archive.read(name)
            last = _PLACE.match(sheet, max(0, sheet.rfind(b' r="', 0, sheet.rfind(b"sheetData>"))))
            columns = max(map(_column_number, set(_WIDE_COLUMN.findall(sheet))), default=26)
            if last and int(last[1]) * columns > max(_MOST_SPANNED, 10 * sheet.count(b' r="')):
                return True
    return False


def sheets_by_cell(data: bytes) -> Iterator[tuple[str, pl.DataFrame]]:
    """Yield each sheet's name and its filled rows as text, with their numbers in a first column.

    Cells to the right of all that the first rows have are no part of the table.
    """
    # It is slow to import, and rarely needed.
    import openpyxl

    try:
        for sheet in openpyxl.load_workbook(BytesIO(data), read_only=True, data_only=True):
            sheet.reset_dimensions()
            numbers, rows, width = [], [], 0
            for number, row in enumerate(sheet.iter_rows(values_only=True), start=1):
                if number <= SAMPLE:
                    width = max(width, len(row))
                texts = [None if value is None else str(value) for value in row[:width]]
                if any(text and text.strip() for text in texts):
                    numbers.append(number)
                    rows.append(texts)
            columns = {
                f"column {at}": pl.Series(column, dtype=pl.String)
                for at, column in enumerate(zip_longest(*rows))
            }
            if rows:
                yield sheet.title, pl.DataFrame({"row": numbers, **columns})
    except (KeyError, SyntaxError, TypeError, ValueError):
        raise InputError("is a workbook that is damaged") from None


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**at for at, letter in enumerate(reversed(letters)))
