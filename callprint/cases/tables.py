"""Alerts as rows, for terminals and spreadsheets."""

import csv
import io
import re
from collections.abc import Iterable

from callprint.cases.sentences import identifier
from callprint_detector.cases.alerts import Alert

# Readers take columns by position, so a new one goes at the very end of a row.
FIRST_COLUMNS = tuple(
    """schema id revision tier raised new_number new_connected new_account old_number old_connected
    old_cut old_reason old_account look_days overlap new_contacts old_contacts score runner_up
    runner_up_number null controls controls_as_high p_value q_value family_size settings_id degraded
    degraded_sources cleared_because likeness evidence""".split()  # noqa: SIM905
)
LATER_COLUMNS = ("chance", "contact_chance", "clues", "old_debt", "chain")
LAST_COLUMNS = ("weight", "group", "identifiers", "dealer", "new_debt")
NEWEST_COLUMNS = ("e_value", "segment")
CSV_COLUMNS = (*FIRST_COLUMNS, *LATER_COLUMNS, *LAST_COLUMNS, *NEWEST_COLUMNS)

# Where a spreadsheet that splits on semicolons or tabs would start a cell, and find a formula.
_INNER_FORMULA = re.compile(r"""(?<=[;\t\r\n])(?=[\s"]*[=+@-])""")
# What a spreadsheet would turn into a number, a date or a truth value.
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_CONVERTED = re.compile(
    rf"[\s(+$£€.,]*\d[\d\s.,:/-]*(e[+-]?\d+|[ap]m|{_MONTH}[\d\s.,/-]*)?[\s%)€]*"
    rf"|\s*({_MONTH}[\s./-]*\d[\d\s.,/-]*|true|false)\s*",
    re.IGNORECASE,
)


def likeness_words(alert: Alert) -> str:
    """Say what besides contacts the two lines have in common, as in "name alike, device same"."""
    words = [f"{k.field} {k.verdict}" for k in alert.likeness if k.verdict in ("same", "alike")]
    return ", ".join(words)


def clue_words(alert: Alert) -> str:
    """List the clues that are present. If none was checked, give `likeness_words` instead."""
    if not (alert.clues or alert.identifiers):
        return likeness_words(alert)
    present = [one.clue.replace("_", " ") for one in alert.clues if one.present]
    return ", ".join(present + [identifier(one.kind) for one in alert.identifiers if one.present])


def csv_row(alert: Alert) -> dict[str, object]:
    """Turn an alert into a cell for each of `CSV_COLUMNS`, in their order."""
    row = alert.model_dump(mode="json", include={*CSV_COLUMNS, "version"} - {"evidence"}) | {
        "degraded_sources": " ".join(alert.degraded_sources),
        "likeness": likeness_words(alert),
        "evidence": " ".join(f"{shared.share:.3f}:{shared.contact}" for shared in alert.evidence),
        "clues": " ".join(
            f"{'' if c.present else 'no_'}{c.clue}:{c.factor:.3g}" for c in alert.clues
        ),
        "identifiers": " ".join(
            f"{'' if one.present else 'no_'}{one.kind}:{one.factor:.3g}"
            for one in alert.identifiers
        ),
        "old_debt": alert.old_debt,
        "new_debt": alert.new_debt,
        "chain": " ".join(link.number for link in alert.chain),
    }
    return {column: row[column] for column in CSV_COLUMNS}


def csv_line(cells: Iterable[object], *, keep_numbers: bool = True) -> str:
    """Write a row of CSV in which a spreadsheet finds no formula, whatever separator it expects.

    Text that looks like a number is harmless, and by default is left alone, as programs want it. A
    spreadsheet would round or convert it, so with `keep_numbers` off it is marked as text too.
    """

    def safe(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        if keep_numbers and re.fullmatch(r"\+?\d+( \+?\d+)*", cell):
            return cell
        risky = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
        converted = not keep_numbers and _CONVERTED.fullmatch(cell)
        text = _INNER_FORMULA.sub("'", cell)
        return f"'{text}" if risky or converted else text

    line = io.StringIO()
    csv.writer(line).writerow(map(safe, cells))
    return line.getvalue()
