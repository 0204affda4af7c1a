"""Format 3 keeps up the keys of events, and which numbers are busy, as records arrive."""

from callprint_cypher.connection import Connection
from callprint_cypher.graph.writer import BUSY, chunks
from callprint_detector.records.lines import LineEvent
from callprint_detector.scoring.identifiers import event_keys

_WITHOUT_KEYS = """
MATCH (e:CallprintEvent) WHERE e.keys IS NULL AND coalesce(e.device, e.address) IS NOT NULL
RETURN e.id, e.name, e.address, e.device
"""
_SET_KEYS = "UNWIND $rows AS row MATCH (e:CallprintEvent {id: row[0]}) SET e.keys = row[1]"
_MARK_BUSY = """
MATCH (n:CallprintNumber) WHERE COUNT { (n)-[:CONTACT]-() } > $busy SET n:CallprintBusy
"""


def migrate(connection: Connection) -> None:
    """Give every event its keys, and mark the busy numbers. It reads each of them once."""
    for some in chunks(connection.run_text(_WITHOUT_KEYS)):
        events = (LineEvent("", "connected", 0, name=n, address=a, device=d) for _, n, a, d in some)
        rows = [(row[0], event_keys(e) or None) for row, e in zip(some, events, strict=True)]
        connection.run_text(_SET_KEYS, rows=rows)
    connection.run("lines/link_keys")
    for shard in connection.shards:
        shard.run_text(_MARK_BUSY, busy=BUSY)
