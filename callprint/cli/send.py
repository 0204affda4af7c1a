"""The command that publishes files to Kafka."""

from collections.abc import Sequence

import click

from callprint.cli.options import (
    call_files,
    command,
    intake_of,
    or_local_servers,
)
from callprint.cli.terminal import bars, say
from callprint.files.sending import Sender, Spool, check_against_store, warn_of_late
from callprint.settings import Settings
from callprint_ingest.kafka import Cluster, Producer


@command("reading", "inference", "kafka", "neo4j", "skip_bad", "watch_reasons", "unwatched_reasons")
@call_files(required=False)
def send(settings: Settings, calls: Sequence[str], lines: Sequence[str]) -> None:
    """Publish files to Kafka: the line events, then all calls in order of day.

    Missing topics are created. Sending the same files twice does no harm.
    """
    if not calls and not lines:
        raise click.UsageError("give files of calls, or --lines FILE, or both")
    settings = or_local_servers(settings)
    kafka, intake = settings.kafka, intake_of(settings, calls, lines)
    with Cluster(kafka) as cluster, Producer(kafka) as producer, bars() as track:
        closed = check_against_store(intake, settings)
        events = [event for batch in intake.events() for event in batch]
        spool = Spool(intake.calls(track("bytes", intake.size)))
        with spool:
            warn_of_late(spool, closed)
            sender = Sender(cluster, producer)
            sender.events(events)
            spool.send(sender, track)
    say(f"Sent {len(events):,} line events and {spool.count:,} calls.")
