"""The command that finds honest changes of number."""

from collections.abc import Sequence

import click
from pydantic import BaseModel

from callprint.cases import turnover
from callprint.cases.tables import csv_line
from callprint.cli.options import alert_format, call_files, command, intake_of, require_lines
from callprint.cli.spreading import dask_flags, dask_workers
from callprint.cli.terminal import bars, print_table, say
from callprint.files.rotating import find_rotations
from callprint.files.scanning import read_graph
from callprint.settings import Settings
from callprint_detector.deciding.tallies import LIKELY


@command("method", "reading", "inference", "start", "alert_from", "skip_bad")
@call_files()
@click.option(
    "--by",
    type=click.Choice(["month", "dealer"]),
    help="Give true gross adds and true churn, and name no line.",
)
@alert_format
@dask_flags
def rotations(
    settings: Settings,
    calls: Sequence[str],
    lines: Sequence[str],
    by: str | None,
    form: str,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """List the new lines of honest customers who only changed number.

    Each continues an old line that owes nothing, and that was disconnected or fell silent as a
    prepaid one does. None of this is fraud.
    """
    require_lines(settings, lines)
    method, service = settings.method, settings.service
    intake = intake_of(settings, calls, lines)
    with dask_workers(workers, scheduler) as reader, bars() as track:
        graph, ticks = read_graph(intake, method, service.start, service.alert_from, track, reader)
        pairs, tallies = find_rotations(graph, method, ticks, track)
    if by == "month":
        _print(turnover.MonthTurnover, turnover.by_month(tallies), form)
    elif by == "dealer":
        dealers = turnover.by_dealer(tallies)
        _print(turnover.DealerTurnover, dealers, form)
        if not dealers:
            say("No new line has a dealer. Line events give it, as `dealer`.")
    else:
        _print(turnover.Rotation, pairs, form)
    likely = sum(one.chance >= LIKELY for one in pairs)
    new = sum(month.gross_adds for month in turnover.by_month(tallies))
    say(f"{likely:,} of {new:,} new lines are likely rotations.")


def _print(kind: type[BaseModel], rows: Sequence[BaseModel], form: str) -> None:
    if form == "jsonl":
        print(*(f"{row.model_dump_json()}\n" for row in rows), sep="", end="")
    elif form == "csv":
        cells = (row.model_dump(mode="json").values() for row in rows)
        print(csv_line(kind.model_fields), *map(csv_line, cells), sep="", end="")
    elif rows:
        headers = [
            f"{'>' if isinstance(value, int | float) else ''}{name.replace('_', ' ')}"
            for name, value in rows[0]
        ]
        print_table(([_cell(value) for _, value in row] for row in rows), headers)


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, int | float):
        return f"{value:,.2f}" if isinstance(value, float) else f"{value:,}"
    return "" if value is None else value
