"""Checks that new records spell numbers, and hash identifiers, as those in the store do."""

from callprint.files.checking.spellings import require_same_spelling
from callprint_cypher.connection import Connection
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_detector.errors import InputError
from callprint_detector.records.lines import NEVER
from callprint_ingest.parsing.identifiers import NEEDS_KEY, key_mark
from callprint_ingest.parsing.reading import Reading

_SAMPLED_LINES = 5000


def require_stored_spelling(
    connection: Connection, reading: Reading, *, writes: bool = True
) -> None:
    """Raise `InputError` if these settings would spell numbers, or hash, in another way."""
    some = Neo4jGraph(connection).lines.established(NEVER, None, _SAMPLED_LINES)
    require_same_spelling(some.number.tolist(), reading)
    if writes or reading.identifier_key:
        require_own_key(connection, reading, adopt=writes)


def require_own_key(connection: Connection, reading: Reading, *, adopt: bool = False) -> None:
    """Raise `InputError` if the store holds hashes that this key, or none, would never match.

    With `adopt`, a store that holds none takes this key as its own.
    """
    key = reading.identifier_key
    if reading.identifiers and not key:
        raise InputError(NEEDS_KEY)
    own = (connection.value("store/state") or {}).get("identifier_key")
    if own == (mark := key and key_mark(key)):
        return
    if own and connection.value("store/has_identifiers"):
        raise InputError(
            f"the store's identifiers are hashed with {'another' if key else 'a'} key: set "
            "CALLPRINT_IDENTIFIER_KEY, or CALLPRINT_IDENTIFIER_KEY_FILE, to that one"
        )
    if adopt and mark:
        connection.run("store/set_state", state={"identifier_key": mark})
