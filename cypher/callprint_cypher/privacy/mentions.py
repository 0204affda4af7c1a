"""Where a number is named inside other records: looks, messages, verdicts, holds and the audit log.

The search reads every such record, so it takes no lock. Each record that it finds comes with the
properties that would take the number out of it.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from callprint_cypher import rows
from callprint_cypher.cases.kinds import MATCHES, Kind, read_match
from callprint_cypher.connection import Connection
from callprint_cypher.spellings import Spellings
from callprint_cypher.tombstones import Tombstones
from callprint_detector.cases import erasure
from callprint_detector.cases.erasure import ERASED
from callprint_detector.cases.verdicts import FREE_TEXT

_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


class Mention(NamedTuple):
    """A node that names the number."""

    element_id: str
    # The label without its prefix or, for a message, its kind.
    kind: str
    node: rows.Properties
    # The properties to set, or None if the whole node is about the number.
    erased: rows.Properties | None

    @property
    def case_id(self) -> str | None:
        """The case that the node belongs to, if any."""
        if self.kind in ("Look", "Audit", Kind.SIGNALS):
            return None
        return str(self.node.get("case_id") or self.node["key"])


def find_mentions(connection: Connection, number: str) -> Iterator[Mention]:
    """Find every node that names the number, other than its own lines, events and contacts."""
    spellings, quoted = Spellings(number), json.dumps(number, ensure_ascii=False)
    for row in connection.stream("erasure/mentions", quoted=quoted):
        if mention := mention_in(row, number, spellings):
            yield mention


def quoted_values(connection: Connection) -> Iterator[str]:
    """Yield every string in every look and message, where numbers outlast their pruned calls."""
    for (body,) in connection.stream("erasure/bodies"):
        for quoted in set(_JSON_STRING.findall(body)):
            yield json.loads(quoted) if "\\" in quoted else quoted[1:-1]


def erased_numbers(connection: Connection, tombstones: Tombstones) -> set[str]:
    """Find which of these tombstones' numbers are still anywhere in the store."""
    found = tombstones.among(quoted_values(connection))
    for shard in connection.shards:
        found |= tombstones.among(number for (number,) in shard.stream("erasure/numbers"))
    for verdict, text in connection.stream("erasure/texts"):
        for typed in map(json.loads(verdict).get, FREE_TEXT) if verdict else [text]:
            found |= tombstones.named_in(typed or "")
    return found


def mention_in(row: list[Any], number: str, spellings: Spellings) -> Mention | None:
    """Check a node for the number. `row` is its element id, its labels and its properties."""
    element_id, labels, node = row
    kind = node["kind"] if "CallprintMessage" in labels else labels[0].removeprefix("Callprint")
    erased = _erased(kind, node, number, spellings)
    return None if erased == {} else Mention(element_id, kind, node, erased)


def _erased(
    kind: str, node: rows.Properties, number: str, spellings: Spellings
) -> rows.Properties | None:
    """Give the properties that would change if the number were taken out of a node.

    The result is empty if the node does not name the number, and None if the whole node must go.
    """

    def in_text(name: str) -> rows.Properties:
        text = node.get(name) or ""
        return {name: spellings.replace(text, ERASED)} if spellings.occur_in(text) else {}

    if kind == "Look":
        look = rows.read_look(node["body"])
        if (kept := erasure.from_look(look, number)) is None:
            return None
        return {"body": rows.look_row(kept)["body"]} if kept != look else {}
    if kind in MATCHES:
        alert = read_match(kind, node["body"])
        if alert.new_number == number:
            return None
        rest = erasure.from_alert(alert, number)
        return {"body": rest.to_bytes().decode()} if rest != alert else {}
    if kind == Kind.LINES:
        event = json.loads(node["body"])
        return None if number in (event["number"], event.get("other")) else {}
    if kind in ("Verdict", Kind.VERDICTS):
        verdict = json.loads(node["body"])
        changes: dict[str, str | None] = {
            name: spellings.replace(verdict[name], ERASED)[:longest]
            for name, longest in FREE_TEXT.items()
            if spellings.occur_in(verdict.get(name) or "")
        }
        if verdict.get("old_number") == number:
            changes |= {"old_number": ERASED, "old_connected": None}
        if not changes:
            return {}
        verdict |= changes
        return {"body": json.dumps(verdict, ensure_ascii=False, separators=(",", ":"))}
    if kind == "Hold":
        return in_text("reason")
    if kind == "Audit":
        asked = node.get("numbers", [])
        numbers = [ERASED if spellings.occur_in(one) else one for one in asked]
        return in_text("detail") | ({"numbers": numbers} if numbers != asked else {})
    return {}
