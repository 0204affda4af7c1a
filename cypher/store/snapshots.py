"""A whole store as a stream of parts, taken while it runs, and a store made from one."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal, get_args

from pydantic import BaseModel

from cypher import rows
from cypher.connection import Connection
from cypher.graph.neo4j_graph import Neo4jGraph
from cypher.graph.writer import ROWS_AT_ONCE, add_contacts, chunks
from cypher.store import schema
from cypher.store.state import Store
from detector.errors import CallprintError, InputError
from detector.records.contacts import Pair
from detector.ticks import TICK

Label = Literal[
    "Store",
    "Event",
    "Position",
    "Load",
    "Volume",
    "Tick",
    "Look",
    "Fit",
    "Case",
    "Message",
    "Verdict",
    "Forgotten",
]
_NODES_AT_ONCE = 1000


class Part(BaseModel):
    """Nodes of one label, or contacts. A snapshot's first part is the store node."""

    label: Label | Literal["CONTACT"]
    nodes: list[dict[str, Any]] = []
    pairs: list[Pair] = []


def dump(store: Store) -> Iterator[Part]:
    """Writers wait only while the positions and the detector's records are read.

    Events and contacts are read afterwards, so they hold all that those positions cover. Whatever
    more they hold will be read again from Kafka, and a set does not mind.
    """
    connection = store.connection
    with connection.write() as transaction:
        state = transaction.state
        yield Part(label="Store", nodes=[state])
        for label, found in groupby(
            transaction.stream("backup/dump_state", labels=get_args(Label)[2:]), itemgetter(0)
        ):
            for some in chunks(map(itemgetter(1), found), _NODES_AT_ONCE):
                yield Part(label=label, nodes=some)
    for events in chunks(
        (event for (event,) in connection.stream("backup/dump_events")), _NODES_AT_ONCE
    ):
        yield Part(label="Event", nodes=events)
    after = ""
    while True:
        [[after, page]] = connection.read("backup/contacts", after=after, count=_NODES_AT_ONCE)
        if after is None:
            break
        for pairs in chunks((a, b, ticks) for a, contacts in page for b, ticks in contacts):
            yield Part(label="CONTACT", pairs=pairs)
    now = connection.value("store/state")
    if any(now.get(name) != state.get(name) for name in ("prunings", "erasures", "epoch")):
        raise CallprintError("the store was pruned or erased from during the backup: run it again")


def restore(connection: Connection, parts: Iterable[Part], *, replace: bool) -> None:
    """Until it has finished, every other command refuses the store."""
    parts = iter(parts)
    [state] = next(parts).nodes
    schema.check_format(state["format"], "the backup")
    present = connection.value("store/state")
    if present and not present.get("restoring") and not replace:
        raise InputError("Neo4j holds a store already: stop its services, and add --replace")
    schema.create_indexes(connection)
    connection.read("backup/begin_restore", state=state)
    while connection.value("backup/empty_store", count=ROWS_AT_ONCE):
        pass
    for part in parts:
        with connection.write() as transaction:
            if part.label == "CONTACT":
                add_contacts(transaction, part.pairs)
            else:
                nodes = list(map(_pending, part.nodes)) if part.label == "Event" else part.nodes
                transaction.run("backup/restore_nodes", label=part.label, nodes=nodes)
    schema.migrate(connection, state["format"])
    Neo4jGraph(connection).lines.rebuild()
    with connection.write() as transaction:
        transaction.run("store/set_state", state={"restoring": None})


def _pending(event: rows.Properties) -> rows.Properties:
    return event | {"pending": event["time"] // TICK}
