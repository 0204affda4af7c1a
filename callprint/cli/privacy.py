"""Commands for data protection: export, erase, hold and expire."""

import json
from collections.abc import Sequence
from dataclasses import replace
from time import time

import click

from callprint.cases.numbers import known_number, resolve
from callprint.cases.results import Results
from callprint.cli.options import command, or_local_servers
from callprint.cli.terminal import print_table, say
from callprint.service import privacy_log, webhooks
from callprint.settings import Settings
from callprint_cypher.connection import Connection
from callprint_cypher.console.audit import Action, login_name, record_command
from callprint_cypher.privacy import exporting, retention
from callprint_cypher.privacy.erasing import erase
from callprint_cypher.privacy.holds import holds, lift_hold, place_hold
from callprint_cypher.privacy.mentions import quoted_values
from callprint_cypher.store.state import Store
from callprint_cypher.tombstones import read_tombstones
from callprint_detector.errors import CallprintError, InputError
from callprint_detector.ticks import TICK, moment
from callprint_ingest.kafka import Cluster

_NO_RECORDS = ("number", "console_access", "erased_through")


@command("region", "rewrite", "neo4j")
@click.argument("number")
def export(settings: Settings, number: str) -> None:
    """Print all that the store has on NUMBER, as JSON.

    It has the number's lines, events, days of contact, handsets, and its part in every case, and
    nobody else's number. Read analysts' notes before you send it: they may name other people.
    """
    with Connection(or_local_servers(settings).neo4j) as connection:
        number = _resolve(Store(connection), number, settings)
        record = exporting.export(connection, number)
        record_command(connection, "exported a number", numbers=[number])
    print(json.dumps(record, indent=2))
    if not any(value for name, value in record.items() if name not in _NO_RECORDS):
        say(f"warning: the store has no record of {number}", "yellow")
    if (lines := len(record["lines"])) > 1:
        say(f"warning: this number has had {lines} lines, perhaps of different people", "yellow")


@command("region", "rewrite", "neo4j", "kafka")
@click.argument("number")
def forget(settings: Settings, number: str) -> None:
    """Erase NUMBER from the graph, from cases and notes, and from the audit log, for good.

    Its records up to today are turned away if they are sent or loaded again. Kafka keeps its own
    copies until they expire, and this says how long that is.
    """
    settings = or_local_servers(settings)
    with Connection(settings.neo4j) as connection:
        number = _resolve(Store(connection), number, settings)
        again = ", which was erased before" if read_tombstones(connection).among([number]) else ""
        erased = erase(connection, number, int(time()) // TICK)
        if not erased:
            raise InputError(f"nothing was erased: the store has no record of {number}{again}")
        record_command(connection, "erased a number")
        _copy_to_privacy_log(connection, settings)
        webhooks.await_turn_under_way(connection)
    rows = [
        ("Pairs erased", f"{erased.pairs:,}"),
        ("Handsets erased", f"{erased.handsets:,}"),
        ("Line events erased", f"{erased.events:,}"),
        ("Cases deleted", " ".join(erased.deleted_cases) or "none"),
        ("Cases that named it", " ".join(erased.changed_cases) or "none"),
        ("Audit entries that named it", f"{erased.audit_entries:,}"),
    ]
    print_table(rows, title=number)
    if not any(found for name, found in vars(erased).items() if name != "audit_entries"):
        raise InputError(f"the store had no record of {number}, other than searches for it")
    _say_what_kafka_keeps(settings)
    say("Earlier backups, and the programs that read your alerts, keep theirs too.")


def _resolve(store: Store, typed: str, settings: Settings) -> str:
    """Find the number that was typed, even if it is left only in evidence or has been erased."""
    connection, results, reading = store.connection, Results.of_store(store), settings.reading

    def left(numbers: Sequence[str]) -> set[str]:
        erased = read_tombstones(connection).among(numbers)
        return erased | set(numbers).intersection(quoted_values(connection))

    found = known_number(results, typed, reading)
    return found or resolve(replace(results, recorded=left), typed, reading)


def _copy_to_privacy_log(connection: Connection, settings: Settings) -> None:
    try:
        with Cluster(settings.kafka) as cluster:
            privacy_log.exchange(connection, cluster)
    except CallprintError as error:
        say(f"warning: this is stored, and the service will copy it to Kafka: {error}", "yellow")


def _say_what_kafka_keeps(settings: Settings) -> None:
    try:
        with Cluster(settings.kafka) as cluster:
            kept = cluster.retention_days()
    except CallprintError as error:
        say(f"warning: Kafka keeps its copies, and did not say for how long: {error}", "yellow")
        return
    if not kept:
        say(
            "warning: Kafka keeps its copies, and did not say for how long. That takes the right "
            "DescribeConfigs on the topics",
            "yellow",
        )
        return
    rows = [
        (topic, "until you delete them" if days is None else f"for about {days:.3g} days")
        for topic, days in kept.items()
        if topic != settings.kafka.topic("ledger")
    ]
    print_table(rows, title="Kafka keeps its copies")


@command("neo4j", "kafka")
@click.argument("case", required=False)
@click.option(
    "--reason", metavar="TEXT", help="Why the case is held, such as a dispute's reference."
)
@click.option("--by", metavar="NAME", help="Who places the hold.  [your login name]")
@click.option("--lift", is_flag=True, help="End the hold.")
def hold(
    settings: Settings, case: str | None, reason: str | None, by: str | None, lift: bool
) -> None:
    """Keep a CASE in dispute from retention and from `forget`, or list the holds.

    CASE is a case's id, as its alert and its page give it.
    """
    if case is None and (reason or by or lift):
        raise click.UsageError("name the CASE")
    if case is not None and lift == (reason is not None):
        raise click.UsageError("give --reason to hold the case, or --lift to end its hold")
    settings = or_local_servers(settings)
    with Connection(settings.neo4j) as connection:
        Store(connection)
        if case is None:
            _print_holds(connection)
            return
        if reason is not None:
            place_hold(connection, case, reason, by or login_name())
        elif not lift_hold(connection, case):
            raise InputError(f"no case {case!r} is held")
        case = connection.value("cases/real_id", id=case)[0]
        action: Action = "lifted a hold" if lift else "placed a hold"
        record_command(connection, action, cases=[case], detail=reason)
        _copy_to_privacy_log(connection, settings)
    say(f"Case {case} is {'no longer held' if lift else 'held'}.")


def _print_holds(connection: Connection) -> None:
    rows = [
        (case_id, f"{moment(int(one.time)):%Y-%m-%d}", one.by, one.reason)
        for case_id, one in holds(connection).items()
    ]
    if rows:
        print_table(rows, ("case", "since", "by", "reason"))
    else:
        say("No case is held.")


@command("retention", "neo4j")
@click.option("--dry-run", is_flag=True, help="Count what would go, and delete nothing.")
def expire(settings: Settings, dry_run: bool) -> None:
    """Delete the cases, lines and audit entries that are past their retention, for good.

    The service does this by itself once a period is set. Try a new period with --dry-run first.
    """
    periods = settings.retention.periods
    if not any(periods):
        raise InputError("no period is set: give --retain-cases, --retain-lines or --retain-audit")
    with Connection(or_local_servers(settings).neo4j) as connection:
        expired = retention.expire(Store(connection), periods, dry_run=dry_run)
        if any(expired) and not dry_run:
            record_command(connection, "deleted what had expired")
        held = len(holds(connection))
    names = ("Cases", "Lines", "Line events", "Audit entries")
    rows = [(name, f"{count:,}") for name, count in zip(names, expired, strict=True)]
    print_table(rows, title="Would delete" if dry_run else "Deleted")
    if held:
        say(f"Cases that are held, and stay whatever their age: {held:,}.")
