"""The graph among subscribers, over all the history that a store holds."""

from collections.abc import Iterator

from callprint_cypher.connection import Connection
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.graph.writer import chunks
from callprint_detector.method import Method
from callprint_detector.records.lines import ALWAYS, NEVER

_NUMBERS_AT_ONCE = 2000


def subscribers(connection: Connection) -> Iterator[tuple[str, list[str]]]:
    """Yield each subscriber in order, with the subscribers that it has been in contact with.

    Only those whose numbers sort later are listed, so each pair comes once.
    """
    contacts = Neo4jGraph(connection).contacts
    numbers = {number for (number,) in connection.stream("contacts/subscribers")}
    for some in chunks(sorted(numbers), _NUMBERS_AT_ONCE):
        for number, circle in contacts.days(some, range(ALWAYS, NEVER)).items():
            yield number, sorted(other for other in circle if other > number and other in numbers)


def hubs(connection: Connection, method: Method) -> set[str]:
    """The numbers that are hubs over all the ticks held."""
    return set(Neo4jGraph(connection).contacts.hubs(range(ALWAYS, NEVER), method))
