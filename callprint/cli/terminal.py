"""Logs, progress bars and tables."""

import json
import logging
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Literal

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from callprint.cases import sentences
from callprint.cases.tables import CSV_COLUMNS, clue_words, csv_line, csv_row
from callprint.cases.zone import local_date
from callprint.progress import Advance, Track
from callprint_detector.cases.alerts import Alert
from callprint_detector.cases.signals import Signal
from callprint_ingest.parsing.masking import masked

log = logging.getLogger(__name__)
errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
_WORK = {
    "bytes": "Reading calls",
    "calls": "Sending calls",
    "pairs": "Writing pairs",
    "records": "Kafka to Neo4j",
    "ticks": "Closing days",
}
_TIER_STYLES = {
    "alert": "bold red",
    "review": "yellow",
    "lead": "cyan",
    "signal": "blue",
    "cleared": "green",
}


def printable(value: object) -> str:
    """Replace unprintable characters, as a terminal would obey an escape sequence in a record."""
    return "".join(c if c.isprintable() or c == "\n" else "\ufffd" for c in str(value))


def say(message: str, style: str = "") -> None:
    """Tell the user something that is no result, on standard error."""
    errors.print(printable(message), style=style)


def complain(message: str) -> None:
    """Say why the program is ending."""
    if any(isinstance(handler.formatter, _Json) for handler in logging.root.handlers):
        log.critical("%s", message)
    else:
        # Only a service logs at this level. Its last words are part of its log, so they are masked.
        in_a_log = logging.getLogger("callprint").isEnabledFor(logging.INFO)
        say(f"callprint: {masked(message) if in_a_log else message}", "red")


class _Handler(logging.Handler):
    """Writes through the console, so that a line never tears a progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record), "yellow" if record.levelno >= logging.WARNING else "")


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def start_logging() -> None:
    """Log warnings only, as a command's results are its output."""
    _log_with(_Handler(), logging.Formatter("warning: %(message)s"), logging.WARNING)


def start_service_log(log_format: Literal["text", "json"]) -> None:
    """Log as a long-running process should: with times, and from the level of information up."""
    if log_format == "text":
        formatter = logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S")
        _log_with(_Handler(), formatter, logging.INFO)
        return
    _log_with(logging.StreamHandler(), _Json(), logging.INFO)
    # Python would print these two itself, in lines that a log collector cannot parse.
    logging.captureWarnings(True)
    sys.excepthook = lambda kind, error, traceback: log.critical(
        "%s: %s", kind.__name__, error, exc_info=(kind, error, traceback)
    )


def _mask_numbers(record: logging.LogRecord) -> bool:
    """Mask phone numbers in a log line, since nothing can erase them from a log later.

    The audit logger's lines are left alone, as they quote only a user's name and cases' ids.
    """
    if record.name != "callprint.audit":
        record.msg, record.args = masked(record.getMessage()), ()
    return True


def _log_with(handler: logging.Handler, formatter: logging.Formatter, level: int) -> None:
    handler.setFormatter(formatter)
    handler.addFilter(_mask_numbers)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("callprint").setLevel(level)


@contextmanager
def bars() -> Iterator[Track]:
    """Yield a `Track` that draws progress bars, but only if standard error is a terminal."""
    columns = ("{task.description:<16}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(
        *columns, console=errors, disable=not errors.is_terminal, redirect_stdout=False
    ) as progress:

        def track(what: str, total: int) -> Advance:
            task = progress.add_task(_WORK.get(what, what), total=total)
            return lambda count: progress.advance(task, count)

        yield track


def print_table(
    rows: Iterable[Sequence[object]], headers: Sequence[str] = (), title: str | None = None
) -> None:
    """Print a table, with no cell cut short. A header that starts with > is aligned right."""
    table = Table(box=box.SIMPLE_HEAD if headers else None, show_header=bool(headers))
    table.show_edge = table.pad_edge = False
    for header in headers:
        right = header.startswith(">")
        table.add_column(header.lstrip(">"), justify="right" if right else "left", no_wrap=True)
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(printable(cell)) for cell in row))
    console = Console(markup=False, highlight=False, emoji=False, width=10_000)
    with console.capture() as captured:
        if title:
            console.print(f"\n{printable(title)}", style="bold")
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()), flush=True)


class AlertPrinter:
    """Prints to standard output, as a table, jsonl or csv. A csv's header is printed at once."""

    def __init__(self, form: str) -> None:
        self._form = form
        if form == "csv":
            sys.stdout.write(csv_line(CSV_COLUMNS))

    def print(self, alerts: Sequence[Alert]) -> None:
        """Print a row for each revision."""
        if self._form == "jsonl":
            sys.stdout.buffer.writelines(alert.to_bytes() + b"\n" for alert in alerts)
        elif self._form == "csv":
            sys.stdout.writelines(csv_line(csv_row(alert).values()) for alert in alerts)
        elif alerts:
            headers = (
                "raised",
                "tier",
                "new line",
                "old line",
                "cut",
                ">shared",
                ">score",
                ">q",
                ">chance",
                ">debt",
                "",
            )
            print_table(map(_row, alerts), headers)
        sys.stdout.flush()


def _row(alert: Alert) -> list[object]:
    notes = (
        f"revision {alert.revision}" if alert.revision > 1 else "",
        "degraded" if alert.degraded else "",
        f"{len(alert.chain)} earlier lines" if len(alert.chain) > 1 else "",
        clue_words(alert),
    )
    return [
        local_date(alert.raised),
        Text(alert.tier, _TIER_STYLES[alert.tier]),
        alert.new_number,
        alert.old_number,
        local_date(alert.old_cut),
        f"{alert.overlap} of {alert.new_contacts}",
        f"{alert.score:.2f}",
        f"{alert.q_value:.3f}" if alert.q_value >= 0.001 else "<0.001",
        sentences.chance(alert.chance),
        sentences.money(alert.old_debt),
        ", ".join(filter(None, notes)),
    ]


def sum_up(alerts: Sequence[Alert]) -> None:
    """Count the cases by their last tier, on standard error. `alerts` are oldest first."""
    last_tier = {alert.id: alert.tier for alert in alerts if not isinstance(alert, Signal)}
    count = Counter(last_tier.values())
    say(
        f"Cases: {count['alert']} alerted, {count['review']} for review, "
        f"{count['cleared']} cleared."
    )
    if leads := count["lead"]:
        say(f"Leads: {leads}. They are outside the false-alert guarantee.")
    if signals := sum(isinstance(alert, Signal) and alert.revision == 1 for alert in alerts):
        say(f"Signals: {signals}. They are provisional, and outside the guarantee.")
