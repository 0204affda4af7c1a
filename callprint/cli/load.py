"""The command that fills a store from files."""

from collections.abc import Sequence

import click

from callprint.cli.options import call_files, command, intake_of, or_local_servers
from callprint.cli.spreading import dask_flags, dask_workers
from callprint.cli.terminal import bars, say
from callprint.files import loading
from callprint.settings import Settings


@command("reading", "inference", "neo4j", "start", "alert_from", "skip_bad")
@call_files(required=False)
@dask_flags
@click.option("--accept-jump", is_flag=True, help="Obey an --alert-from far past the calls.")
@click.option("--abandon", is_flag=True, help="Give up any other load that is unfinished.")
def load(
    settings: Settings,
    calls: Sequence[str],
    lines: Sequence[str],
    workers: int | None,
    scheduler: str | None,
    **accepted: bool,
) -> None:
    """Put months of history straight into the graph, without Kafka.

    If it is interrupted, run it again and it resumes. Loading the same calls twice does no harm.
    With --alert-from, the days before that date are history and raise no alerts.
    """
    if not calls and not lines and not accepted["abandon"]:
        raise click.UsageError("give files of calls, or --lines FILE, or both")
    intake = intake_of(settings, calls, lines)
    with dask_workers(workers, scheduler) as reader, bars() as track:
        done = loading.load(or_local_servers(settings), intake, track, reader=reader, **accepted)
    earlier = f", of which {done.resumed:,} were stored already" * bool(done.resumed)
    say(f"Loaded {done.events:,} line events and {done.calls:,} calls{earlier}.")


COMMANDS = (load,)
