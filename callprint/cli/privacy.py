"""Commands that deal with one person's data."""

from time import time

import click

from callprint.cli.options import command, or_local_servers
from callprint.cli.terminal import print_table, say
from callprint.settings import Settings
from cypher.connection import Connection
from cypher.privacy.erasing import erase
from cypher.store.state import Store
from detector.errors import InputError, Outage
from detector.ticks import TICK
from ingest.kafka import Cluster
from ingest.parsing.numbers import typed_number


@command("region", "neo4j", "kafka")
@click.argument("number")
def forget(settings: Settings, number: str) -> None:
    """Erase NUMBER from the graph and from stored evidence, for good.

    Its records up to today are turned away if they are sent or loaded again. Kafka keeps its own
    copies until they expire, and this says how long that is.
    """
    settings, number = or_local_servers(settings), typed_number(number, settings.reading.region)
    with Connection(settings.neo4j) as connection:
        erased = erase(Store(connection).connection, number, int(time()) // TICK)
    rows = [
        ("Pairs erased", f"{erased.pairs:,}"),
        ("Line events erased", f"{erased.events:,}"),
        ("Cases deleted", " ".join(erased.deleted_cases) or "none"),
        ("Cases that named it", " ".join(erased.changed_cases) or "none"),
    ]
    print_table(rows, title=number)
    if not (erased.pairs or erased.events or erased.changed_cases):
        say("warning: the store held nothing under this spelling of the number", "yellow")
    try:
        with Cluster(settings.kafka) as cluster:
            kept = [(topic, _lifetime(days)) for topic, days in cluster.retention_days().items()]
        print_table(kept, title="Kafka keeps its copies")
    except (InputError, Outage) as error:
        say(f"warning: Kafka keeps its copies, and did not say for how long: {error}", "yellow")
    say("Earlier backups, and the programs that read your alerts, keep theirs too.")


def _lifetime(days: float | None) -> str:
    return "until you delete them" if days is None else f"for about {days:.3g} days"


COMMANDS = (forget,)
