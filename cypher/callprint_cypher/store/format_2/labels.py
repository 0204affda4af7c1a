"""Format 1's labels were bare words, which other programs' nodes may have too."""

from callprint_cypher.connection import Connection
from callprint_cypher.store.labels import PREFIX

_IN_BATCHES = "CALL (n) {{ {} }} IN TRANSACTIONS OF 20000 ROWS"
# A node of format 1 has one label, and these properties.
_SHAPES = {
    "Position": ("topic", "partition", "topic_id", "offset"),
    "Load": ("id", "calls"),
    "Volume": ("tick", "source", "sketch"),
    "Tick": ("tick", "body"),
    "Look": ("id", "since", "body"),
    "Fit": ("since", "look", "body"),
    "Case": ("id", "new_number", "new_since", "old_number", "revision"),
    "Message": ("id", "kind", "key", "body"),
    "Verdict": ("id", "case_id", "body"),
    "Forgotten": ("id", "through"),
    "Event": ("id", "number", "event", "time"),
    "Line": ("number", "since", "until", "cut", "rank"),
}
_OUR_NUMBER = (
    "keys(n) = ['id'] AND (n:Held OR EXISTS { (n)-[r:CONTACT]-(:Number|CallprintNumber) "
    "WHERE r.ticks IS NOT NULL })"
)
_INDEXES = """
    number_id event_id look_id case_id tick_tick message_id verdict_id forgotten_id event_number
    event_pending line_since line_cut line_rank line_name line_address line_device look_since
    case_since case_new case_old case_touched case_place verdict_case volume_key message_key
    message_unsent
"""


def migrate(connection: Connection) -> None:
    """Give our nodes the new labels, and leave every other node as it is."""
    for label, names in _SHAPES.items():
        ours = " AND ".join(["size(labels(n)) = 1", *(f"n.{one} IS NOT NULL" for one in names)])
        _rename(connection, label, ours)
    _rename(connection, "Number", _OUR_NUMBER)
    _rename(connection, "Held", f"n:{PREFIX}Number")
    indexes = "SHOW INDEXES YIELD name, labelsOrTypes, owningConstraint WHERE name IN $names"
    for name, [label], constraint in connection.run_text(indexes, names=_INDEXES.split()):
        # Where others' nodes have the label, the index may be theirs.
        ours_alone = label in {*_SHAPES, "Number"} and not connection.run_text(
            f"MATCH (n:{label}) RETURN 1 LIMIT 1"
        )
        if ours_alone:
            connection.run_text(f"DROP {'CONSTRAINT' if constraint else 'INDEX'} {name} IF EXISTS")


def _rename(connection: Connection, label: str, ours: str) -> None:
    change = _IN_BATCHES.format(f"REMOVE n:{label} SET n:{PREFIX}{label}")
    connection.run_text(f"MATCH (n:{label}) WHERE {ours} {change}")
