"""An IMEI is known by its first 14 digits, where format 1 took all of them."""

from callprint_cypher.connection import Connection


def migrate(connection: Connection) -> None:
    """Mark the events with a longer IMEI as pending, so that their lines are derived again."""
    connection.run_text(
        "MATCH (n:CallprintEvent) WHERE size(n.device) > 14 "
        "CALL (n) { SET n.pending = toInteger(floor(n.time / 86400.0)) } IN TRANSACTIONS"
    )
