"""The command that shows the whole product at work, on servers of its own."""

import secrets
import shutil
import signal
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from callprint.cases import sentences
from callprint.cases.published import read_alerts
from callprint.cli.options import alert_format, call_files, command, intake_of, require_lines
from callprint.cli.terminal import AlertPrinter, bars, say, sum_up
from callprint.files.sending import Sender, Spool
from callprint.lab import simulation
from callprint.lab.outcomes import judge
from callprint.service import running
from callprint.settings import Settings
from callprint.stack import MOST_SHARDS, Stack, local_key, local_stacks
from callprint_detector.cases.alerts import Alert
from callprint_detector.cases.signals import Signal
from callprint_detector.errors import InputError
from callprint_detector.ticks import day_of
from callprint_ingest.kafka import Cluster, Producer
from callprint_ingest.parsing.reading import Reading

# The scenario is small enough to run in two minutes, and has enough churn for a page of alerts.
# With this seed it also has leads, people on their third line, and matches under the threshold.
SCENARIO = simulation.FullScenario(
    subscribers=1500,
    history_days=30,
    churn_days=4,
    tail_days=7,
    joiners=0.03,
    leavers=0.025,
    returner_share=0.14,
    min_gap_days=-1,
    max_gap_days=2,
    second_line_days=5,
    seed=2,
)


@command("method", "reading", "inference", "start", "alert_from", "skip_bad")
@call_files(required=False)
@alert_format
@click.option("--keep", is_flag=True, help="Leave the servers up, and a console on them.")
@click.option("--leads", is_flag=True, help="Print the leads too, which carry no guarantee.")
@click.option(
    "--shards",
    type=click.IntRange(1, MOST_SHARDS),
    default=1,
    metavar="N",
    help="Neo4j servers to spread the contacts over.  [1]",
)
def demo(
    settings: Settings,
    calls: Sequence[str],
    lines: Sequence[str],
    form: str,
    keep: bool,
    leads: bool,
    shards: int,
) -> None:
    """Stream a simulated operator, or your files, through real Kafka and Neo4j.

    It starts servers of its own, prints the alerts that arrive on the topic, and stops them. It
    needs Java 17, and downloads the servers once.
    """
    if calls:
        require_lines(settings, lines)
    elif lines or settings.inference.infer_lines:
        raise click.UsageError("--lines and --infer-lines need files of calls")
    operator = None if calls else simulation.Operator(SCENARIO)
    with ExitStack() as resources:
        track = resources.enter_context(bars())
        scratch = Path(resources.enter_context(TemporaryDirectory(prefix="callprint-")))
        if operator:
            say(f"Simulating an operator with {SCENARIO.subscribers:,} subscribers")
            simulation.write(operator, scratch)
            calls, lines = [str(scratch / "calls.csv.gz")], [str(scratch / "lines.csv")]
            settings = replace(settings, reading=Reading())
        intake = intake_of(settings, calls, lines)
        events = [event for batch in intake.events() for event in batch]
        spool = Spool(intake.calls(track("bytes", intake.size)))
        resources.enter_context(spool)
        ticks = intake.ticks(settings.service.start)
        intake.require_usable(ticks.start)

        servers = _servers(scratch, keep, shards, brief=operator is not None)
        service = {"start": day_of(ticks.start), "metrics_port": 0, "lateness": 24}
        settings = replace(
            settings.with_servers(resources.enter_context(servers)),
            reading=Reading(),
            service=settings.service.model_copy(update=service),
        )
        # A kept demo's key is the one that later commands find.
        settings = settings.with_key(local_key(settings.neo4j.neo4j_uri) or secrets.token_hex(32))
        if any(event.identifiers for event in events):
            # Read the events again, so that their identifiers are hashed with that key.
            again = replace(intake.only(()), warns=False)
            again.reading = intake.reading.model_copy(
                update={"identifier_key": settings.reading.identifier_key}
            )
            events = [event for batch in again.events() for event in batch]
        cluster = resources.enter_context(Cluster(settings.kafka))
        say(f"Streaming {len(events):,} line events and {spool.count:,} calls of {len(ticks)} days")
        with Producer(settings.kafka) as producer:
            sender = Sender(cluster, producer)
            sender.events(events)
            if operator:
                # Stop partway through one day, to show the signals that come before it closes.
                live = ticks.start + SCENARIO.history_days + 2
                spool.send(sender, track, stop=live)
                running.run(settings, through=day_of(live - 1), accept_jump=True, track=track)
                spool.send(sender, stop=live + 1)
                running.run(settings, ["ingest"], day_of(live))
                _say_signals(cluster, live)
            spool.send(sender, track)
        running.run(settings, through=day_of(ticks[-1]), accept_jump=True, track=track)
        everything = [alert for batch in read_alerts(cluster, "leads") for alert in batch]
        shown = everything if leads else [one for batch in read_alerts(cluster) for one in batch]

    AlertPrinter(form).print(shown)
    sum_up(shown)
    if operator:
        _say_outcome(everything, operator.truth, leads)
    if keep:
        from callprint.console.serving import leave_running

        address = leave_running(local_stacks()["demo"], settings.kafka.topic_prefix)
        say(f"The console is at {address}")
        say("The servers are still up. Try `callprint status`; `callprint stack down` stops them.")


def _say_signals(cluster: Cluster, tick: int) -> None:
    found = (one for batch in read_alerts(cluster, "signals") for one in batch)
    signals = [one for one in found if isinstance(one, Signal) and not one.cleared_because]
    say(
        f"{day_of(tick)} has not closed yet, and its calls have raised {len(signals)} signals:",
        "bold",
    )
    for one in signals:
        likely = sentences.chance(one.chance)
        say(f"  {one.raised:%H:%M}  {one.new_number} may be {one.old_number}, chance {likely}")


def _say_outcome(revisions: Sequence[Alert], truth: Sequence[tuple[str, str]], leads: bool) -> None:
    strict, whole = judge(revisions, truth), judge(revisions, truth, ("alert", "review", "lead"))
    say(
        f"Found {strict.found} of {strict.planted} planted returns. "
        f"{strict.false} of {strict.alerts} alerts were false.",
        "bold",
    )
    if whole != strict:
        hint = "" if leads else " --leads prints the leads."
        say(
            f"With reviews and leads, which carry no guarantee, it found {whole.found}, and "
            f"{whole.false} of {whole.alerts} cases were false.{hint}"
        )


@contextmanager
def _servers(scratch: Path, keep: bool, shards: int, *, brief: bool) -> Iterator[dict[str, str]]:
    """Start the demo's servers and yield their variables. They stop afterwards, unless `keep`."""
    stack = Stack(scratch / "stack")
    if keep:
        if any(any(local.running().values()) for local in local_stacks().values()):
            raise InputError("local servers are up already: stop them with `callprint stack down`")
        stack = local_stacks()["demo"]
        shutil.rmtree(stack.folder, ignore_errors=True)
    kept = False
    try:
        yield stack.up(say, shards=shards, brief=brief)
        kept = keep
    finally:
        if not kept:
            # A second Ctrl-C must not leave the servers behind.
            handlers = {
                s: signal.signal(s, signal.SIG_IGN) for s in (signal.SIGINT, signal.SIGTERM)
            }
            stack.down()
            for number, handler in handlers.items():
                signal.signal(number, handler)
