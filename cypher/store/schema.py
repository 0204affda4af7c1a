"""Creating a store, and bringing an older one up to this release's format."""

from collections.abc import Callable, Mapping
from importlib.resources import files

from cypher.connection import Connection, query
from detector.errors import InputError
from detector.ticks import day_of

FORMAT = 1
# Each takes a store from its key's format to the next, and must be safe to run again.
MIGRATIONS: Mapping[int, Callable[[Connection], None]] = {}


def ensure_store(connection: Connection, start: int | None = None) -> None:
    """Check the store, or create it with `start` as the first tick of its history."""
    state = connection.value("store/state")
    if state is None:
        if start is None:
            raise InputError(
                "Neo4j holds no callprint store yet: create one with `callprint run --start DATE`, "
                "where DATE is the first day of the call history, or with `callprint load`"
            )
        create_indexes(connection)
        connection.read("store/create_store", format=FORMAT, start=start)
        state = connection.value("store/state")
    if state.get("restoring"):
        raise InputError("a restore into this store did not finish: run `callprint restore` again")
    migrate(connection, state["format"])
    if start is not None and start != state["start"]:
        raise InputError(
            f"this store's history starts on {day_of(state['start'])}, not {day_of(start)}: "
            "the start is fixed once, so leave out --start"
        )


def check_format(found: int, what: str) -> None:
    if found > FORMAT:
        raise InputError(
            f"{what} has format {found}, and this release reads up to format {FORMAT}: "
            "upgrade callprint"
        )


def migrate(connection: Connection, found: int) -> None:
    check_format(found, "the store")
    for version in range(found, FORMAT):
        MIGRATIONS[version](connection)
        create_indexes(connection)
        with connection.write() as transaction:
            transaction.run("store/set_state", state={"format": version + 1})


def create_indexes(connection: Connection) -> None:
    """Each folder of queries lists its own in `schema.cypher`."""
    for folder in sorted((files("cypher") / "queries").iterdir(), key=lambda one: one.name):
        if (folder / "schema.cypher").is_file():
            for statement in filter(str.strip, query(f"{folder.name}/schema").split(";")):
                connection.run_text(statement)
    connection.run_text("CALL db.awaitIndexes(600)")
