"""Format 4 follows subscriptions, so the same events may make other lines than they did."""

from collections.abc import Callable

from callprint_cypher.connection import Connection
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_detector.ticks import TICK

_MARK_PENDING = """
MATCH (e:CallprintEvent) WHERE e.pending IS NULL
CALL (e) { SET e.pending = toInteger(floor(e.time / toFloat($tick))) } IN TRANSACTIONS
"""


def derive_again(connection: Connection) -> None:
    """Derive every line afresh. The next closing clears the cases that no longer stand."""
    connection.run_text(_MARK_PENDING, tick=TICK)
    Neo4jGraph(connection).lines.rebuild()


STEPS: tuple[Callable[[Connection], None], ...] = (derive_again,)
