"""The graph among subscribers, over all the history that a store holds."""

from collections.abc import Iterator

from cypher.connection import Connection
from cypher.graph.neo4j_graph import Neo4jGraph
from detector.method import Method
from detector.records.lines import ALWAYS, NEVER

_NUMBERS_AT_ONCE = 2000


def subscribers(connection: Connection) -> Iterator[tuple[str, list[str]]]:
    """Each with the subscribers that it is in contact with. A pair comes once."""
    after = ""
    while after is not None:
        [[after, page]] = connection.read(
            "contacts/subscribers", after=after, count=_NUMBERS_AT_ONCE
        )
        yield from page


def hubs(connection: Connection, method: Method) -> set[str]:
    """The numbers that are hubs over all the ticks held."""
    return set(Neo4jGraph(connection).contacts.hubs(range(ALWAYS, NEVER), method))
