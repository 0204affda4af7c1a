"""The lines that have an account, a name or a handset."""

from itertools import islice

from callprint_cypher.connection import Connection
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_detector.records.lines import ALWAYS, NEVER, Line
from callprint_detector.scoring.likeness import spelling, trait_key


def lines_with(connection: Connection, text: str, most: int) -> dict[Line, str]:
    """Find up to `most` lines whose account, name or handset is `text`, newest first.

    Each maps to the word for what matched. Closed days are searched by index, and the events since
    then are read through.
    """
    handset, name = spelling("device", text), spelling("name", text)
    keys = {"name": trait_key("name", name), "device": trait_key("device", handset)}
    stated = connection.read("console/lines_with", text=text, most=most, **keys)
    numbers = {row["number"] for row, _ in stated}

    def is_name(other: str | None) -> bool:
        return bool(name and other and trait_key("name", spelling("name", other)) == keys["name"])

    asked = {"text": text, "devices": [text, handset], "is_name": bool(name)}
    pending = connection.value("console/pending_lines", **asked)
    numbers.update(islice((n for n, found, other in pending if found or is_name(other)), most))
    graph = Neo4jGraph(connection, NEVER)
    used = graph.contacts.users([(handset, range(ALWAYS, NEVER))], most).get(0, {})
    found = {}
    for line in graph.lines.of({*numbers, *used}).values():
        has_used = any(line.since <= tick < line.until for tick in used.get(line.number, ()))
        if line.account == text:
            found[line] = "account"
        elif is_name(line.name):
            found[line] = "name"
        elif has_used or (handset and line.device and spelling("device", line.device) == handset):
            found[line] = "handset"
    return dict(sorted(found.items(), key=lambda one: (-one[0].since, one[0].number))[:most])
