"""Tables as files for a spreadsheet."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from decimal import Decimal
from io import BytesIO
from tempfile import TemporaryFile

from flask import Response, send_file
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from callprint.cases.tables import csv_line
from callprint.console.figures.packs import Table


def csv_download(
    name: str, columns: Sequence[str], rows: Iterable[Mapping[str, object]]
) -> Response:
    """Send rows as a CSV file.

    All are read before any is sent, so a failure gives an error and never a short file.
    """
    with ExitStack() as on_failure:
        file = on_failure.enter_context(TemporaryFile())
        # The mark tells a spreadsheet that the file is UTF-8.
        file.write(csv_line(columns).encode("utf-8-sig"))
        for row in rows:
            file.write(csv_line((row[column] for column in columns), keep_numbers=False).encode())
        on_failure.pop_all()
    size = file.tell()
    file.seek(0)
    response = send_file(file, "text/csv", as_attachment=True, download_name=name)
    response.content_length = size
    return response


def workbook_download(name: str, tables: Sequence[Table]) -> Response:
    """Send tables as an Excel workbook, with a sheet for each. No text in it becomes a formula."""
    book, file = Workbook(), BytesIO()
    book.remove(book.active)
    for table in tables:
        sheet = book.create_sheet(table.title)
        for row, values in enumerate([table.columns, *table.rows, (), (table.note,)], 1):
            for column, value in enumerate(values, 1):
                cell = sheet.cell(row, column)
                if isinstance(value, str):
                    cell.value, cell.data_type = ILLEGAL_CHARACTERS_RE.sub("\ufffd", value), "s"
                else:
                    cell.value = value
                if isinstance(value, Decimal | float):
                    cell.number_format = "#,##0.00"
        for column in range(1, len(table.columns) + 1):
            sheet.cell(1, column).font = Font(bold=True)
            sheet.column_dimensions[get_column_letter(column)].width = 22
        sheet.freeze_panes = "A2"
    book.save(file)
    file.seek(0)
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
    return send_file(file, kind, as_attachment=True, download_name=name)
