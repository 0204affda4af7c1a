"""The store's kinds of node. In Neo4j each label begins with `PREFIX`, so that it is ours alone."""

from collections.abc import Mapping

from callprint_cypher.rows import Properties

PREFIX = "Callprint"

# The kinds of node in a backup, beside contacts and handsets, and the properties that each has.
BACKED_UP: Mapping[str, Mapping[str, type]] = {
    "Position": {"topic": str, "partition": int, "topic_id": str, "offset": int},
    "Load": {"id": str, "calls": int},
    "Volume": {"tick": int, "source": str, "sketch": list},
    "Tick": {"tick": int, "body": str},
    "Look": {"id": str, "since": int, "body": str},
    "Fit": {"since": int, "look": int, "body": str},
    "Calibration": {"body": str},
    "Case": {"id": str, "new_number": str, "new_since": int, "old_number": str, "revision": int},
    "Message": {"id": str, "kind": str, "key": str, "body": str},
    "Verdict": {"id": str, "case_id": str, "body": str},
    "Forgotten": {"id": str, "through": int},
    "Hold": {"id": str},
    "Settings": {"id": str, "settings_id": str, "values": str, "first_tick": int},
    "Event": {"id": str, "number": str, "event": str, "time": int},
    "Audit": {"id": str},
}
# A restore keeps these, and adds the backup's to them. They are what people have decided,
# and what consumers have been told, and no replay of the input is sure to make them again.
LASTING = ("Forgotten", "Hold", "Settings", "Message", "Verdict", "Audit")
# Lines are derived from events. Logins and analysts' claims on cases are not worth keeping.
OTHERS = ("Line", "Number", "Handset", "Session", "Claim")


def is_whole(label: str, node: Properties) -> bool:
    """Tell whether a node has the properties of its kind, and only values that Neo4j can store."""
    values = (one for value in node.values() for one in (value if type(value) is list else [value]))
    plain = all(isinstance(one, str | int | float) for one in values)
    return plain and all(
        isinstance(node.get(name), kind) for name, kind in BACKED_UP[label].items()
    )
