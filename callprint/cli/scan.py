"""The command that runs the detector on files."""

from collections.abc import Sequence

import click

from callprint.cli.options import (
    alert_format,
    call_files,
    command,
    intake_of,
    require_lines,
)
from callprint.cli.spreading import dask_flags, dask_workers
from callprint.cli.terminal import AlertPrinter, bars, sum_up
from callprint.files.scanning import close_all, close_with_signals, read_graph
from callprint.settings import Settings
from callprint_detector.cases.alerts import Alert


@command("method", "reading", "inference", "start", "alert_from", "skip_bad")
@call_files()
@alert_format
@click.option("--leads", is_flag=True, help="Print the leads too.")
@click.option(
    "--signals", is_flag=True, help="Print the signals too, by replaying young lines' calls."
)
@dask_flags
def scan(
    settings: Settings,
    calls: Sequence[str],
    lines: Sequence[str],
    form: str,
    leads: bool,
    signals: bool,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Run the detector on files, with no server.

    CALLS are files, folders or globs; - is standard input. It prints the alerts that the service
    would publish for the same records.
    """
    require_lines(settings, lines)
    method, service = settings.method, settings.service
    intake = intake_of(settings, calls, lines)
    with dask_workers(workers, scheduler) as reader, bars() as track:
        graph, ticks = read_graph(intake, method, service.start, service.alert_from, track, reader)
        if signals:
            days = close_with_signals(intake, graph, method, ticks, track)
        else:
            days = (([], closing) for closing in close_all(graph, method, ticks, track))
        alerts: list[Alert] = []
        for days_signals, closing in days:
            alerts += days_signals
            alerts += closing.revisions if leads else closing.alerts
    AlertPrinter(form).print(alerts)
    sum_up(alerts)
