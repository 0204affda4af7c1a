"""Format 1 knew that a load was unfinished, and not of which files."""

from callprint_cypher.connection import Connection


def migrate(connection: Connection) -> None:
    """Give an unfinished load a mark that is no file's, which `load --abandon` takes off."""
    with connection.write() as transaction:
        if transaction.state.get("loading") is True:
            transaction.run("store/set_state", state={"loading": ["format 1"]})
