"""The command that makes up an operator."""

import time
from pathlib import Path
from typing import Any

import click

from callprint.cli.options import Setting, command, or_local_servers, take_given
from callprint.cli.terminal import bars, say
from callprint.files.sending import Sender
from callprint.lab import simulation
from callprint.lab.feeding import feed
from callprint.settings.sources import Settings, model_from_flags
from callprint_detector.errors import InputError
from callprint_detector.ticks import TICK, tick_of
from callprint_ingest.kafka import Cluster, Producer

_FLAGS = [
    Setting(name, info, "The operator")
    for name, info in simulation.FullScenario.model_fields.items()
]


@command("kafka")
@click.argument("out", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--rate",
    type=click.FloatRange(min=0.01),
    metavar="X",
    help="Feed Kafka, at so many calls a second.",
)
@click.option("--force", is_flag=True, help="Replace the files that are already in OUT.")
@click.option("--parquet", is_flag=True, help="Write the calls to OUT/calls/, a file a day.")
def simulate(
    settings: Settings,
    out: Path | None,
    rate: float | None,
    force: bool,
    parquet: bool,
    **arguments: Any,
) -> None:
    """Make up an operator, with planted fraud.

    It writes calls.csv.gz, lines.csv and truth.csv into the folder OUT, or with --rate feeds Kafka,
    or both. The same flags always give the same records. Memory grows with the subscribers, and
    not with the days or the calls.
    """
    if out is None and rate is None:
        raise click.UsageError("give a folder OUT, or --rate to feed Kafka")
    scenario = model_from_flags(simulation.FullScenario, take_given(arguments, _FLAGS))
    existing = [name for name in simulation.FILES if out and (out / name).exists()]
    if existing and not force:
        raise InputError(f"{out} already has {existing[0]}: add --force to replace it")
    operator, days = simulation.Operator(scenario), scenario.total_days
    what = f"of {days} days from {scenario.start}, with {len(operator.truth):,} planted returns"
    if tick_of(scenario.start) + days > time.time() // TICK + 1:
        say("warning: some calls are dated after today, and will be refused until then", "yellow")
    with bars() as track:
        if out:
            advance = track("Writing days", days)
            form: simulation.CallFormat = "parquet" if parquet else "csv"
            written = simulation.write(operator, out, lambda _: advance(1), form)
            say(f"Wrote {written:,} calls {what}.")
        if rate:
            settings = or_local_servers(settings)
            kafka, key = settings.kafka, settings.reading.identifier_key
            with Cluster(kafka) as cluster, Producer(kafka) as producer:
                say(f"Feeding Kafka. Read it with `callprint run --start {scenario.start}`.")
                advance = track("Sending days", days)
                sent = feed(operator, Sender(cluster, producer), rate, advance, key)
            say(f"Sent {sent:,} calls {what}.")


simulate.params += _FLAGS
