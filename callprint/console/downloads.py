"""Tables as files for a spreadsheet."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from tempfile import TemporaryFile

from flask import Response, send_file

from callprint.cases.tables import csv_line


def csv_download(
    name: str, columns: Sequence[str], rows: Iterable[Mapping[str, object]]
) -> Response:
    """All rows are read before any is sent, so a failure is an error and never a short file."""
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
