"""In format 2, every tombstone had its store's salt, and did not say so."""

from callprint_cypher.connection import Connection


def migrate(connection: Connection) -> None:
    """Write the store's salt on each tombstone. Every shard has its own copies of them."""
    salt = connection.value("store/state")["salt"]
    for shard in connection.shards:
        shard.run_text(
            "MATCH (f:CallprintForgotten) WHERE f.salt IS NULL SET f.salt = $salt", salt=salt
        )
