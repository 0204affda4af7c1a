"""Alerts as rows, for terminals and spreadsheets."""

import csv
import io
from collections.abc import Iterable

from detector.cases.alerts import Alert

_NESTED = ("evidence", "likeness", "control_histogram")
CSV_COLUMNS = (
    *(info.alias or name for name, info in Alert.model_fields.items() if name not in _NESTED),
    "likeness",
    "evidence",
)


def likeness_words(alert: Alert) -> str:
    return ", ".join(
        f"{k.field} {k.verdict}" for k in alert.likeness if k.verdict in ("same", "alike")
    )


def csv_cells(alert: Alert) -> list[object]:
    row = alert.model_dump(mode="json") | {
        "degraded_sources": " ".join(alert.degraded_sources),
        "likeness": likeness_words(alert),
        "evidence": " ".join(f"{shared.share:.3f}:{shared.contact}" for shared in alert.evidence),
    }
    return [row[column] for column in CSV_COLUMNS]


def csv_line(cells: Iterable[object], *, keep_numbers: bool = True) -> str:
    """One row, in which a spreadsheet finds no formula.

    A phone number with its plus is harmless, and programs want it unchanged. A spreadsheet
    would round it, unless `keep_numbers` is off and it too is marked as text.
    """

    def safe(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        if cell.removeprefix("+").isdigit():
            return cell if keep_numbers else f"'{cell}"
        risky = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
        return f"'{cell}" if risky else cell

    line = io.StringIO()
    csv.writer(line).writerow(map(safe, cells))
    return line.getvalue()
