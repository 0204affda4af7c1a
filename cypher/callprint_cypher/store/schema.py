"""Creating a store, and bringing an older one up to this release's format."""

from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from uuid import uuid4

from callprint_cypher.connection import Connection, query
from callprint_cypher.rows import Properties
from callprint_cypher.store import shards
from callprint_cypher.store.format_2 import cases, devices, labels, loads
from callprint_cypher.store.format_3 import (
    decisions,
    holds,
    indexes,
    lines,
    places,
    sketches,
    summaries,
    tombstones,
)
from callprint_cypher.store.format_4 import cases as cases_4
from callprint_cypher.store.format_4 import evidence as evidence_4
from callprint_cypher.store.format_4 import lines as lines_4
from callprint_detector.errors import InputError
from callprint_detector.ticks import day_of

FORMAT = 4


def create_indexes(connection: Connection) -> None:
    """Create a shard's missing indexes. Each folder of queries lists some in `schema.cypher`."""
    have = {name for (name,) in connection.run_text("SHOW INDEXES YIELD name")}
    for folder in sorted(
        (files("callprint_cypher") / "queries").iterdir(), key=lambda one: one.name
    ):
        if (folder / "schema.cypher").is_file():
            for statement in filter(str.strip, query(f"{folder.name}/schema").split(";")):
                if have.isdisjoint(statement.partition(" IF NOT EXISTS")[0].split()[-1:]):
                    connection.run_text(statement)
    connection.run_text("CALL db.awaitIndexes(86400)")


# The steps that take a store from each format to the next. Each must be safe to run again.
MIGRATIONS: Mapping[int, Sequence[Callable[[Connection], None]]] = {
    1: (labels.migrate, create_indexes, cases.migrate, devices.migrate, loads.migrate),
    2: (
        create_indexes,
        lines.migrate,
        sketches.migrate,
        decisions.migrate,
        indexes.migrate,
        holds.migrate,
        tombstones.migrate,
        summaries.migrate,
        places.migrate,
    ),
    3: (create_indexes, *cases_4.STEPS, *lines_4.STEPS, *evidence_4.STEPS),
}


def ensure_store(connection: Connection, start: int | None = None) -> None:
    """Check the store and its shards, or create it with `start` as its history's first tick."""
    state = shards.opening_state(connection)
    shards.require_first(connection, state)
    if state is None:
        if start is None:
            raise InputError(
                "Neo4j has no callprint store yet: create one with `callprint run --start DATE`, "
                "where DATE is the first day of the call history, or with `callprint load`"
            )
        state = _create(connection, start)
    if state.get("restoring"):
        raise InputError("a restore into this store did not finish: run `callprint restore` again")
    check_format(state["format"], "the store")
    if state.get("forming") and state["shards"] == len(connection.shards):
        _form_shards(connection, state)
    shards.require_all(connection, state)
    migrate(connection, state.get("upgrading") or state["format"])
    if start is not None and start != state["start"]:
        raise InputError(
            f"this store's history starts on {day_of(state['start'])}, not {day_of(start)}: "
            "the start is fixed once, so leave out --start"
        )


def check_format(found: int, what: str) -> None:
    """Refuse a store or a backup that a later release wrote."""
    if found > FORMAT:
        raise InputError(
            f"{what} has format {found}, and this release reads up to format {FORMAT}: "
            "upgrade callprint"
        )


def migrate(connection: Connection, found: int) -> None:
    """Upgrade a store from the format `found`. If it is cut short, the next command resumes it."""
    for version in range(found, FORMAT):
        # The format rises first, so that an older release refuses a store that is half changed.
        _set(connection, format=FORMAT, upgrading=version)
        for step in MIGRATIONS[version]:
            step(connection)
        _set(connection, upgrading=version + 1 if version + 1 < FORMAT else None)


def _create(connection: Connection, start: int) -> Properties:
    try:
        shards.require_free(connection)
    except InputError:
        # Unless a service that started beside this one has just made them.
        if shards.opening_state(connection) is None:
            raise
    create_indexes(connection)
    state = {
        "name": "callprint",
        "format": FORMAT,
        "start": start,
        "closed": start - 1,
        "pruned": start,
        "epoch": str(uuid4()),
        "salt": str(uuid4()),
        "recalling": True,
        "shards": len(connection.shards),
        "forming": bool(connection.shards[1:]) or None,
        **dict.fromkeys(("messages", "prunings", "erasures"), 0),
    }
    connection.read("backup/create_store", state=state)
    made: Properties = connection.value("store/state")
    return made


def _form_shards(connection: Connection, first: Properties) -> None:
    shards.require_free(connection, first["epoch"])
    for number, shard in enumerate(connection.shards[1:], 2):
        create_indexes(shard)
        shard.read("backup/create_store", state=shards.shard_state(first, number))
    _set(connection, forming=None)


def _set(connection: Connection, **state: object) -> None:
    with connection.write() as transaction:
        transaction.run("store/set_state", state=state)
