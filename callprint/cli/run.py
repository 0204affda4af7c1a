"""The commands that run the service, and tell which settings it has run with."""

import json
import logging
from datetime import datetime

import click

from callprint.cli.options import DATE, command, or_local_servers
from callprint.cli.terminal import bars, print_table, start_service_log
from callprint.service import running
from callprint.settings import Settings
from callprint_cypher.connection import Connection
from callprint_cypher.store.accepted import accepted, changes
from callprint_cypher.store.state import Store
from callprint_detector.errors import InputError
from callprint_detector.ticks import day_of

log = logging.getLogger(__name__)


@command("method", "reading", "registry", "service", "retention", "kafka", "neo4j")
@click.option("--role", type=click.Choice(list(running.ROLES)), help="One role only.  [both]")
@click.option(
    "--through",
    type=DATE,
    metavar="DATE",
    help="Read the topics to their end, close the days through this one, and exit.",
)
@click.option(
    "--accept-settings", is_flag=True, help="Apply changed method settings, and log each."
)
@click.option(
    "--accept-jump", is_flag=True, help="Obey a --through or --alert-from far past the calls."
)
@click.option("--accept-gap", is_flag=True, help="Read on past the present gap in the topics.")
def run(settings: Settings, role: str | None, through: datetime | None, **flags: bool) -> None:
    """Run the service: Kafka to Neo4j, close each day, publish alerts, serve /metrics.

    The first run on a store needs --start. Ctrl-C or SIGTERM stops it cleanly.
    """
    start_service_log(settings.service.log_format)
    roles = [role] if role else list(running.ROLES)
    try:
        with bars() as track:
            day = through.date() if through else None
            running.run(or_local_servers(settings), roles, day, track=track, **flags)
    except KeyboardInterrupt:
        log.info("stopped")
        if through:
            raise


@command("neo4j", name="settings")
@click.argument("settings_id", metavar="[ID]", required=False)
def settings(settings: Settings, settings_id: str | None) -> None:
    """List the method settings that the store has closed days with, or print those of one ID.

    ID is a case's `settings_id`. Its values are printed as JSON.
    """
    with Connection(or_local_servers(settings).neo4j) as connection:
        record = accepted(Store(connection).connection)
    if settings_id:
        if not (found := [one for one in record if one.settings_id == settings_id]):
            raise InputError(f"the store has no record of the settings {settings_id!r}")
        print(json.dumps(json.loads(found[-1].values), indent=2))
        return
    rows = []
    for before, one in zip([None, *record], record, strict=False):
        if before is None:
            changed = "the first on record"
        else:
            changed = "; ".join(changes(before.method, one.method).values())
        rows.append(
            (one.settings_id, day_of(one.first_tick), changed or "the rule of a new release")
        )
    print_table(rows, ("settings id", "from the day", "what changed"))
