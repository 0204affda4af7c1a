"""The command that prints the published alerts."""

from contextlib import suppress

import click

from callprint.cases.published import read_alerts
from callprint.cli.options import alert_format, command, or_local_servers
from callprint.cli.terminal import AlertPrinter, say, sum_up
from callprint.service import privacy_log
from callprint.settings import Settings
from callprint_cypher.cases.kinds import Kind, read_match
from callprint_cypher.connection import Connection
from callprint_cypher.store.state import Store
from callprint_detector.cases.alerts import Alert
from callprint_detector.errors import CallprintError
from callprint_ingest.kafka import Cluster


@command("kafka", "neo4j")
@click.option("--follow", is_flag=True, help="Go on printing alerts as they are published.")
@click.option("--leads", is_flag=True, help="Print the leads too, which carry no guarantee.")
@click.option("--signals", is_flag=True, help="Print the signals too, which are provisional.")
@alert_format
def alerts(settings: Settings, follow: bool, leads: bool, signals: bool, form: str) -> None:
    """Print every alert that was published, without repeats.

    Alerts that Kafka has expired come from the store. Erased numbers are left out.
    """
    settings = or_local_servers(settings)
    wanted = {Kind.ALERTS: True, Kind.LEADS: leads, Kind.SIGNALS: signals}
    kinds: list[str] = [kind for kind in wanted if wanted[kind]]
    with Cluster(settings.kafka) as cluster:
        if follow:
            cluster.create_missing(kinds)
        elif signals:
            cluster.create_missing([Kind.SIGNALS])
        erased = privacy_log.erasures(cluster)
        expired = sum(cluster.first_offsets(cluster.require(kinds)).values())
        earlier = _stored(settings, kinds, expired) if expired else []
        batches = (
            list(filter(None, map(erased.without_erased_lines, batch)))
            for batch in read_alerts(cluster, *kinds[1:], follow=follow, earlier=earlier)
        )
        printer = AlertPrinter(form)
        if follow:
            with suppress(KeyboardInterrupt):
                for batch in batches:
                    printer.print(batch)
        else:
            found = [alert for batch in batches for alert in batch]
            printer.print(found)
            sum_up(found)


def _stored(settings: Settings, kinds: list[str], expired: int) -> list[Alert]:
    """Read the published messages from the store, or warn that `expired` of them are lost."""
    try:
        with Connection(settings.neo4j) as connection:
            sent = Store(connection).connection.stream("outbox/sent", kinds=kinds)
            return [read_match(kind, body) for kind, body in sent]
    except CallprintError as error:
        lost = f"the first {expired:,} messages are left out, as Kafka has expired them"
        say(f"warning: {lost} and the store cannot be read: {error}", "yellow")
        return []
