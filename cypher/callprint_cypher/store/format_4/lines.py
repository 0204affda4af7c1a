"""Format 4 finds names by other keys, and the same events may make other lines than they did."""

from collections.abc import Callable

from callprint_cypher import rows
from callprint_cypher.connection import Connection
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.graph.writer import ROWS_AT_ONCE
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK

_WITH_KEYS = """
MATCH (e:CallprintEvent) WHERE e.keys IS NOT NULL AND e.id > $after
RETURN e.id, e.name, e.address, e.device, e.identifiers ORDER BY e.id LIMIT $count
"""
# `derive_again` makes the loops of the new keys.
_SET_KEYS = """
UNWIND $rows AS row
MATCH (e:CallprintEvent {id: row[0]}) SET e += row[1]
WITH e MATCH (e)-[loop:CALLPRINT_CARRIES]->() DELETE loop
"""
_MARK_PENDING = """
MATCH (e:CallprintEvent) WHERE e.pending IS NULL
CALL (e) { SET e.pending = toInteger(floor(e.time / toFloat($tick))) } IN TRANSACTIONS
"""


def key_again(connection: Connection) -> None:
    """Give every event this format's keys and kinds."""
    last = ""
    while page := connection.run_text(_WITH_KEYS, after=last, count=ROWS_AT_ONCE):
        changed = []
        for event_id, name, address, device, identifiers in page:
            event = LineEvent(
                "",
                "connected",
                0,
                name=name,
                address=address,
                device=device,
                identifiers=identifiers,
            )
            changed.append([event_id, rows.search_properties(event)])
        connection.run_text(_SET_KEYS, rows=changed)
        last = page[-1][0]


def derive_again(connection: Connection) -> None:
    """Derive every line afresh. The next closing clears the cases that no longer stand."""
    connection.run_text(_MARK_PENDING, tick=TICK)
    Neo4jGraph(connection).lines.rebuild()


STEPS: tuple[Callable[[Connection], None], ...] = (key_again, derive_again)
