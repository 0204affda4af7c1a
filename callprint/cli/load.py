"""The command that fills a store from files."""

from collections.abc import Sequence
from functools import partial

import click

from callprint.cli.options import call_files, command, intake_of, or_local_servers
from callprint.cli.spreading import dask_flags, dask_workers
from callprint.cli.terminal import bars, say
from callprint.files import loading
from callprint.service import privacy_log
from callprint.settings import Settings


@command(
    "reading",
    "inference",
    "neo4j",
    "start",
    "alert_from",
    "skip_bad",
    "watch_reasons",
    "unwatched_reasons",
)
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
    settings = or_local_servers(settings)
    intake = intake_of(settings, calls, lines)
    prepare = partial(privacy_log.try_to_catch_up, kafka=settings.kafka)
    with dask_workers(workers, scheduler) as reader, bars() as track:
        done = loading.load(settings, intake, track, reader=reader, prepare=prepare, **accepted)
    earlier = f", of which {done.resumed:,} were stored already" if done.resumed else ""
    say(f"Loaded {done.events:,} line events and {done.calls:,} calls{earlier}.")
