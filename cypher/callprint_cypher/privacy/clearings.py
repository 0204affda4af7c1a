"""Deleting the cases of an erased line, without leaving consumers to act on them for ever."""

from collections.abc import Collection
from time import time

from callprint_cypher.cases.kinds import FOR_PROGRAMS, Kind, read_match
from callprint_cypher.cases.rows import alert_row
from callprint_cypher.connection import Transaction
from callprint_cypher.rows import Properties
from callprint_detector.cases.alerts import Alert
from callprint_detector.cases.erasure import blank
from callprint_detector.ticks import TICK, moment

# A clearing has its case's id, which is a hash of the erased number. So it is kept only long enough
# for programs that poll to get it.
_KEPT_SECONDS = 7 * TICK


def erase_cases(transaction: Transaction, ids: Collection[str], *, tell: bool = True) -> None:
    """Delete these cases. With `tell`, queue a last revision that clears each case and signal."""
    # The last revision of each case and of each signal, with whether it has been delivered.
    lasts: dict[tuple[str, bool], tuple[Alert, Kind, bool]] = {}
    told = transaction.run("erasure/told", ids=list(ids), kinds=FOR_PROGRAMS) if tell else []
    found = ((read_match(kind, body), Kind(kind), delivered) for kind, body, delivered in told)
    for match, kind, delivered in sorted(found, key=lambda one: one[0].revision):
        lasts[match.id, kind == Kind.SIGNALS] = match, kind, delivered
    today = moment((transaction.state["closed"] + 1) * TICK)
    messages = []
    for last, kind, delivered in lasts.values():
        if last.tier == "cleared" and delivered:
            continue
        usual = "not_confirmed" if kind == Kind.SIGNALS else "erased"
        changes = {
            "revision": last.revision + 1,
            "tier": "cleared",
            "cleared_because": last.cleared_because or usual,
            "raised": max(last.raised, today),
        }
        messages.append(blank_row(last.model_copy(update=changes), kind))
    transaction.run("cases/delete_cases", ids=list(ids))
    transaction.run("outbox/add_messages", messages=messages)


def blank_row(match: Alert, kind: Kind) -> Properties:
    """Make the stored message of a revision whose line is erased, with its details blanked.

    A clearing is given a time to expire, as it is the only message that outlasts its case.
    """
    expires = time() + _KEPT_SECONDS if match.tier == "cleared" else None
    return alert_row(blank(match), kind) | {"since": None, "open": None, "expires": expires}
