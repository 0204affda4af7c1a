"""Which servers make up a store. A number's home depends on their count and their order."""

from os import getpid
from threading import get_ident
from uuid import uuid4

from callprint_cypher.connection import Connection, query
from callprint_cypher.rows import Properties
from callprint_detector.errors import InputError
from callprint_detector.records.lines import ALWAYS

_PROCESS = uuid4()
_REGROW = "To change the number of shards, make a backup and restore it into the new ones"


def opening_state(connection: Connection) -> Properties | None:
    """Read the store node, safely even while another process is creating its constraint.

    Neo4j then hangs for good if two sessions wait for one plan, so the query is this thread's own.
    """
    rows = connection.run_text(f"{query('store/state')} AS `{_PROCESS} {getpid()} {get_ident()}`")
    return rows[0][0] if rows else None


def require_first(connection: Connection, state: Properties | None) -> None:
    """Refuse a further shard that is given as the store itself."""
    if state and "shard" in state:
        raise InputError(
            f"{connection.name} is shard {state['shard']} of a store: "
            "give its first shard as neo4j_uri, and the others in order as neo4j_shards"
        )


def require_free(connection: Connection, epoch: str | None = None) -> None:
    """Refuse further shards that hold any store but the one of this `epoch`, or are given twice."""
    seen = {connection.value("backup/database_id"): connection} if connection.shards[1:] else {}
    for shard in connection.shards[1:]:
        if (same := seen.setdefault(shard.value("backup/database_id"), shard)) is not shard:
            raise InputError(f"{shard.name} and {same.name} are one database: check neo4j_shards")
        state = opening_state(shard)
        if state and state["epoch"] != epoch and not state.get("restoring"):
            raise InputError(f"{shard.name} belongs to another store: check neo4j_shards")


def shard_state(first: Properties, number: int) -> Properties:
    """Make the store node of a further shard. Shards count from 1, as in messages."""
    shared = {name: first[name] for name in ("name", "format", "epoch", "salt", "erasures")}
    return shared | {"shard": number, "derived": ALWAYS}


def require_all(connection: Connection, first: Properties) -> None:
    """Refuse shards that are missing, in the wrong order, empty, or another store's."""
    if (count := first.get("shards", 1)) != len(connection.shards):
        shards = "1 shard" if count == 1 else f"{count} shards"
        raise InputError(
            f"this store has {shards}, and neo4j_uri and neo4j_shards "
            f"name {len(connection.shards)}. {_REGROW}"
        )
    for number, shard in enumerate(connection.shards[1:], 2):
        state = shard.value("store/state")
        if state is None:
            raise InputError(
                f"{shard.name} is empty, and should hold a share of the store: "
                "check neo4j_shards, or restore a backup"
            )
        if state["epoch"] != first["epoch"]:
            raise InputError(f"{shard.name} belongs to another store: check neo4j_shards")
        if state.get("shard") != number:
            raise InputError(
                f"{shard.name} is this store's shard {state.get('shard', 1)}: "
                "put neo4j_shards in the order that the store was made with"
            )


def sizes(connection: Connection) -> list[tuple[int, int]]:
    """Count each shard's numbers and pairs. A pair with ends on two shards counts on both."""
    return [(n, pairs) for shard in connection.shards for n, pairs in shard.read("contacts/size")]
