"""Commands that back the store up, and restore it."""

import sys
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

import click

from callprint.cli.options import command, or_local_servers
from callprint.cli.terminal import bars, say
from callprint.service import backups
from callprint.settings import Settings
from callprint_cypher.connection import Connection
from callprint_cypher.console.audit import record_command
from callprint_detector.errors import InputError
from callprint_ingest.kafka import Cluster


@command("neo4j")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
def backup(settings: Settings, file: Path) -> None:
    """Write the whole store to FILE, while the service runs. With -, to standard output."""
    piped = str(file) == "-"
    if piped and sys.stdout.isatty():
        raise InputError("a terminal would spoil the backup: redirect it, and give Compose -T")
    with Connection(or_local_servers(settings).neo4j) as connection, bars() as track:
        if piped:
            counts = backups.write(connection, sys.stdout.buffer, track)
        else:
            counts = backups.back_up(connection, file, track)
        record_command(connection, "made a backup")
    say(f"Wrote {_summary(counts)} to {'standard output' if piped else file}.")


@command("neo4j", "kafka")
@click.argument(
    "file", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
)
@click.option("--replace", is_flag=True, help="Delete the store that is in Neo4j now.")
def restore(settings: Settings, file: Path, replace: bool) -> None:
    """Make the store from a backup FILE, or with - from standard input.

    What was published since stays, and so do later verdicts, holds, erasures and settings.
    `callprint run` then reads on from the backup's positions.
    """
    settings, piped = or_local_servers(settings), str(file) == "-"
    if piped and sys.stdin.isatty():
        raise InputError("standard input is a terminal: redirect a backup to it")
    with (
        Cluster(settings.kafka) if settings.kafka.kafka_servers else nullcontext() as cluster,
        Connection(settings.neo4j) as connection,
        bars() as track,
    ):
        source = sys.stdin.buffer if piped else file
        counts = backups.restore(connection, source, cluster=cluster, replace=replace, track=track)
        record_command(connection, "restored a backup")
    say(f"Restored {_summary(counts)}.")
    if not settings.kafka.kafka_servers:
        say(
            "No Kafka is set. The service takes in what was erased, held or published as it starts."
        )


def _summary(counts: Counter[str]) -> str:
    return (
        f"{counts['CONTACT']:,} pairs, {counts['Event']:,} line events and {counts['Case']:,} cases"
    )
