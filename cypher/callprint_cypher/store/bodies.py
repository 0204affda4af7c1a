"""Rewriting the JSON bodies of nodes, for migrations."""

import json
from collections.abc import Callable

from callprint_cypher.connection import Connection
from callprint_cypher.rows import Properties

_AT_ONCE = 2000


def rewrite(connection: Connection, label: str, change: Callable[[Properties], Properties]) -> None:
    """Change the JSON body of every node with this label, a few thousand at a time."""
    ids = [one for (one,) in connection.run_text(f"MATCH (n:Callprint{label}) RETURN elementId(n)")]
    by_id = "UNWIND $rows AS row MATCH (n) WHERE elementId(n) = row[0]"
    for at in range(0, len(ids), _AT_ONCE):
        some = [[one] for one in ids[at : at + _AT_ONCE]]
        found = connection.run_text(f"{by_id} RETURN row[0], n.body", rows=some)
        rows = [[one, json.dumps(change(json.loads(body)))] for one, body in found]
        connection.run_text(f"{by_id} SET n.body = row[1]", rows=rows)
