"""Holds on cases in dispute. Neither retention nor erasure touches a held case or its lines.

A hold is a node of its own, and records the numbers that it protects, so that it stands even
in a store that has lost its case.
"""

from hashlib import sha256
from time import time

from pydantic import BaseModel

from callprint_cypher.cases.history import read_histories
from callprint_cypher.cases.rows import take_up_signal
from callprint_cypher.connection import Connection, Transaction
from callprint_cypher.tombstones import mark_of, marks_of_lines, without_erased
from callprint_detector.errors import InputError

LONGEST_REASON = 500


class Hold(BaseModel, frozen=True):
    """Who put a case on hold, when and why.

    A lifted hold stays on record, so that no backup can bring it back. It then has only `id` and
    `time`, since its case may be erased.
    """

    id: str
    # Seconds since 1970.
    time: float
    case_id: str | None = None
    reason: str | None = None
    by: str | None = None
    # A hash of each number that the case named when it was held.
    lines: tuple[str, ...] | None = None

    def protects(self, number: str) -> bool:
        """Tell whether the case named this number when it was held."""
        return mark_of(number, self.id) in (self.lines or ())


class HoldChanged(InputError):
    """Raised, with nothing changed, if the case has another hold than the one that was meant."""


def place_hold(connection: Connection, case_id: str, reason: str, by: str) -> None:
    """Put a case on hold. Doing so again with the same reason changes nothing.

    Raises `InputError` if the case is unknown, if the reason is empty or too long, or if the case
    is already held for another reason.
    """
    reason = reason.strip()
    if not 0 < len(reason) <= LONGEST_REASON:
        raise InputError(f"a hold needs a reason, of at most {LONGEST_REASON} characters")
    reason, case_id = without_erased(connection, reason), _real_id(connection, case_id)
    hold_id = sha256(case_id.encode()).hexdigest()[:32]
    with connection.write() as transaction:
        if before := holds(transaction).get(case_id):
            if before.reason == reason:
                return
            raise HoldChanged(f"{before.by} holds this case already: lift that hold first")
        if not (case := read_histories(transaction, [case_id]).get(case_id)):
            raise InputError(f"there is no case {case_id!r}")
        if case.only_signal:
            take_up_signal(transaction, case.alert, by)
        lines = marks_of_lines(case.revisions, hold_id)
        _change(transaction, hold_id, case_id=case_id, reason=reason, by=by, lines=lines)


def lift_hold(connection: Connection, case_id: str, seen: float | None = None) -> bool:
    """Lift a case's hold, and return whether it had one.

    If the case is past its retention, the next expiry deletes it. `seen` is the `time` of the hold
    that is meant: `HoldChanged` is raised if the case now has another.
    """
    case_id = _real_id(connection, case_id)
    with connection.write() as transaction:
        if not (hold := holds(transaction).get(case_id)):
            return False
        if seen not in (None, hold.time):
            raise HoldChanged(f"{hold.by} has placed another hold since, and it was not lifted")
        _change(transaction, hold.id)
    return True


def holds(store: Connection | Transaction) -> dict[str, Hold]:
    """Give every hold in force by its case's id, oldest first.

    Where an upgrade has merged two held cases, the later hold shows once the earlier is lifted.
    """
    found: dict[str, Hold] = {}
    for (node,) in store.run("holds/holds"):
        found.setdefault(node["case_id"], Hold(**node))
    return found


def _real_id(connection: Connection, case_id: str) -> str:
    return str(connection.value("cases/real_id", id=case_id)[0])


def _change(transaction: Transaction, hold_id: str, **held: object) -> None:
    [[before]] = transaction.run("holds/last_change", id=hold_id)
    # It follows the last change, even if another computer's clock is ahead of this one's.
    now = max(time(), (before or 0) + 0.01)
    transaction.run("holds/merge", nodes=[{"id": hold_id, "time": now, **held}])
