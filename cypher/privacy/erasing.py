"""Taking one number out of the store."""

import json
from dataclasses import dataclass

from cypher import rows
from cypher.connection import Connection
from cypher.graph.writer import ROWS_AT_ONCE
from cypher.privacy.tombstones import mark_of
from detector.cases import erasure
from detector.cases.alerts import Alert
from detector.cases.verdicts import Verdict


@dataclass(frozen=True)
class Erased:
    pairs: int
    events: int
    # Cases that were deleted, and others that named the number.
    deleted_cases: list[str]
    changed_cases: list[str]


def erase(connection: Connection, number: str, through: int) -> Erased:
    """The number's records up to the tick `through` stay out. Safe to run again after a crash."""
    with connection.write() as transaction:
        tombstone = {"id": mark_of(number, transaction.state["salt"]), "through": through}
        transaction.run("privacy/add_forgotten", **tombstone)
    pairs, dropped = 0, ROWS_AT_ONCE
    while dropped == ROWS_AT_ONCE:
        with connection.write() as transaction:
            [[dropped]] = transaction.run(
                "privacy/forget_contacts", number=number, count=ROWS_AT_ONCE
            )
        pairs += dropped
    with connection.write() as transaction:
        # Counted again, so that a detector which has read the number drops its tick.
        transaction.run("privacy/add_forgotten", **tombstone)
        [[events, deleted]] = transaction.run(
            "privacy/forget_number",
            number=number,
            erased=erasure.ERASED,
            tick=transaction.state["closed"] + 1,
        )
        bodies, changed = [], set()
        text = json.dumps(number, ensure_ascii=False)[1:-1]
        for node, label, kind, body in transaction.run("privacy/mentions", text=text):
            if label == "Look":
                look = erasure.from_look(rows.LOOK.validate_json(body), number)
                bodies.append((node, look and rows.LOOK.dump_json(look).decode()))
            elif kind == "alerts":
                alert = Alert.model_validate_json(body)
                if (erased := erasure.from_alert(alert, number)) != alert:
                    bodies.append((node, erased.to_bytes().decode()))
                    changed.add(alert.id)
            else:
                verdict = erasure.from_verdict(Verdict.model_validate_json(body), number)
                bodies.append((node, verdict.model_dump_json()))
        transaction.run("privacy/rewrite_bodies", rows=bodies)
    return Erased(pairs, events, deleted, sorted(changed))
