"""A whole store as a stream of parts, taken while it runs, and a store made from one."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from uuid import uuid4

from pydantic import BaseModel

from callprint_cypher.cases.rows import refresh_all_cases
from callprint_cypher.connection import Connection, Row
from callprint_cypher.graph.history import write_history
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.graph.writer import ROWS_AT_ONCE, chunks
from callprint_cypher.rows import Properties
from callprint_cypher.store import schema, shards
from callprint_cypher.store.accepted import take_in_accepted
from callprint_cypher.store.labels import BACKED_UP, LASTING, OTHERS, PREFIX, is_whole
from callprint_cypher.store.state import Store
from callprint_cypher.tombstones import Tombstone
from callprint_detector.errors import CallprintError, InputError
from callprint_detector.records.contacts import Pair
from callprint_detector.scoring.shards import homes
from callprint_detector.ticks import TICK

CONTACT, USED = "CONTACT", "USED"
_NODES_AT_ONCE = 1000
# A part is one line of the file, and a day's report or a fit is large.
_NODES_IN_A_PART = 200
# A label that is given as a parameter would make Neo4j read every node.
_DELETE = "MATCH (n:{}) WITH n LIMIT $count DETACH DELETE n RETURN count(*)"
_ADD_MISSING = "UNWIND $nodes AS row MERGE (n:{} {{id: row.id}}) ON CREATE SET n = row"
_STATE = ("format", "start", "closed", "pruned", "messages", "prunings", "erasures")


class Part(BaseModel):
    """Nodes of one label, or pairs, or uses of handsets. A snapshot begins with the store node."""

    label: str
    nodes: list[Properties] = []
    pairs: list[Pair] = []


def dump(store: Store) -> Iterator[Part]:
    """Yield the whole store, part by part, while the service runs.

    Writers wait only while the positions and the detector's records are read. Events and contacts
    are read afterwards, so they have all that those positions cover. Whatever more they have will
    be read again from Kafka, which is harmless, as writes are set unions.
    """
    connection = store.connection
    with connection.write() as transaction:
        state = transaction.state
        yield Part(label="Store", nodes=[state])
        yield from _parts(transaction.stream("backup/records"))
    yield from _parts(connection.stream("backup/logs"))
    for at in range(len(connection.shards)):
        yield from _edges(connection, at)
    now = connection.value("store/state")
    if any(now.get(name) != state.get(name) for name in ("prunings", "erasures", "epoch")):
        raise CallprintError("the store was pruned or erased from during the backup: run it again")


def checked(parts: Iterable[Part]) -> Iterator[Part]:
    """Pass on a backup's parts, and raise `ValueError` at any that could not be restored.

    A backup of format 1 may contain other programs' nodes, which are left out.
    """
    parts, seen = iter(parts), set[int]()
    first = next(parts, Part(label=""))
    state = first.nodes[0] if first.label == "Store" and first.nodes else {}
    if "salt" not in state or not all(isinstance(state.get(name), int) for name in _STATE):
        raise ValueError("it does not begin with a store")
    schema.check_format(state["format"], "the backup")
    yield first
    for part in parts:
        if part.label not in (CONTACT, USED):
            ours = [n for n in part.nodes if part.label in BACKED_UP and is_whole(part.label, n)]
            if len(ours) < len(part.nodes) and state["format"] > 1:
                raise ValueError(f"one of its {part.label} nodes is not whole")
            keys = [hash((part.label, n["id"])) for n in ours if "id" in n]
            if len(set(keys) - seen) < len(keys):
                raise ValueError(f"two of its {part.label} nodes have one id")
            seen.update(keys)
            part.nodes = ours
        yield part


def restore(
    connection: Connection,
    read: Callable[[], Iterator[Part]],
    progress: Callable[[int], None],
    catch_up: Callable[[], None],
    *,
    replace: bool,
) -> None:
    """Make the store, on as many shards as the connection has, from parts that are `checked`.

    The present store's `LASTING` nodes stay. `catch_up` must take in what was published and erased
    after the backup. Until it has, every other command refuses the store.
    """
    parts = read()
    [state] = next(parts).nodes
    _empty(connection, state, replace=replace)
    for part in parts:
        if part.nodes:
            _add_nodes(connection, part, state["salt"])
    _copy_tombstones(connection)

    def edges(label: str) -> Iterator[Pair]:
        return (pair for part in read() if part.label == label for pair in part.pairs)

    write_history(connection, edges(CONTACT), edges(USED), {}, progress)
    schema.migrate(connection, state["format"])
    Neo4jGraph(connection).lines.rebuild()
    refresh_all_cases(connection)
    take_in_accepted(connection, [])
    connection.run("signals/end_cleared")
    catch_up()
    for shard in reversed(connection.shards):
        with shard.write() as transaction:
            transaction.run("store/set_state", state={"restoring": None})


def _add_nodes(connection: Connection, part: Part, salt: str) -> None:
    nodes = list(map(_pending, part.nodes)) if part.label == "Event" else part.nodes
    if part.label in ("Audit", "Verdict", "Message", "Settings"):
        connection.run_text(_ADD_MISSING.format(PREFIX + part.label), nodes=nodes)
        return
    merging = {"Forgotten": "backup/restore_forgotten", "Hold": "holds/merge"}
    with connection.write() as transaction:
        name = merging.get(part.label, "backup/restore_nodes")
        transaction.run(name, label=part.label, nodes=nodes, salt=salt)


def _copy_tombstones(connection: Connection) -> None:
    found = connection.read("erasure/forgotten")
    nodes = [dict(zip(Tombstone.model_fields, row, strict=True)) for row in found]
    for shard in connection.shards[1:]:
        with shard.write() as transaction:
            transaction.run("erasure/add_forgotten", rows=nodes)


def _empty(connection: Connection, state: Properties, *, replace: bool) -> None:
    """Delete the present store, once every server has been found to be free or ours."""
    present = connection.value("store/state")
    shards.require_first(connection, present)
    if present and not present.get("restoring") and not replace:
        raise InputError("Neo4j has a store already: stop its services, and add --replace")
    shards.require_free(connection, present and present["epoch"])
    if present:
        schema.check_format(present["format"], "the store")
        if not present.get("restoring"):
            schema.migrate(connection, present.get("upgrading", present["format"]))
    first = state | {"epoch": str(uuid4()), "shards": len(connection.shards), "recalling": True}
    # New messages must follow those that are kept.
    first["messages"] = max(state["messages"], present["messages"] if present else 0)
    for name in ("webhooks_reached", "method"):
        if present and name in present:
            first[name] = present[name]
    for number, shard in reversed(list(enumerate(connection.shards, 1))):
        schema.create_indexes(shard)
        own = shards.shard_state(first, number) if number > 1 else first
        shard.read("backup/begin_restore", state=own | {"restoring": True})
    connection.run("backup/keep")
    for shard in connection.shards:
        for label in (one for one in (*BACKED_UP, *OTHERS) if one not in LASTING):
            delete = _DELETE.format(PREFIX + label)
            while shard.run_text(delete, count=ROWS_AT_ONCE) != [[0]]:
                pass


def _parts(found: Iterable[Row]) -> Iterator[Part]:
    for label, group in groupby(found, itemgetter(0)):
        for some in chunks(map(itemgetter(1), group), _NODES_IN_A_PART):
            yield Part(label=label.removeprefix(PREFIX), nodes=some)


def _edges(connection: Connection, at: int) -> Iterator[Part]:
    """Yield one shard's contacts and handsets.

    A pair is on two shards, and is taken only from the home of its smaller number.
    """
    after, shard = "", connection.shards[at]
    while page := shard.read("backup/contacts", after=after, count=_NODES_AT_ONCE):
        after = max(number for number, *_ in page)
        where = homes((number for number, *_ in page), len(connection.shards)).tolist()
        own = [row for row, home in zip(page, where, strict=True) if home == at]
        for label, column in ((CONTACT, 1), (USED, 2)):
            for pairs in chunks((row[0], b, ticks) for row in own for b, ticks in row[column]):
                yield Part(label=label, pairs=pairs)


def _pending(event: Properties) -> Properties:
    return event | {"pending": event["time"] // TICK}
