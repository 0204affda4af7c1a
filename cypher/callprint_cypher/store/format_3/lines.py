"""Older lines lack the list of identifiers, and those of format 1 two fields more."""

from callprint_cypher.connection import Connection


def migrate(connection: Connection) -> None:
    """Add the missing fields on the first shard. Other shards' copies are never read as lines."""
    connection.run_text(
        "MATCH (l:CallprintLine) WHERE l.identifiers IS NULL CALL (l) { SET l.identifiers = [], "
        "l.settled = coalesce(l.settled, false), l.unrelated = coalesce(l.unrelated, []) } "
        "IN TRANSACTIONS"
    )
