"""The line events behind one row of a billing table.

A row alone decides its events, and every time comes from the row. So a row that is sent each day
repeats the same events, and a row that is missing changes nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple, get_args

from callprint_detector.records.lines import ACTIVATION, Kind, LineEvent

STATUSES = ("active", "suspended", "disconnected", "settled", "ignore")
EVENTS = (*get_args(Kind), "ignore")


class Meaning(NamedTuple):
    """What one of the operator's codes means. `reason` is used where the row gives none."""

    name: str
    reason: str | None = None


def meaning_of(text: str, names: Sequence[str]) -> Meaning:
    """Read `suspended` or `suspended:fraud`. Raises ValueError unless it is one of `names`."""
    name, _, reason = text.partition(":")
    if name.strip().lower() not in names:
        raise ValueError(f"{text!r} is not one of {', '.join(names)}")
    return Meaning(name.strip().lower(), reason.strip() or None)


def events_of(
    row: LineEvent, status: Meaning, since: int | None, *, activated: bool = True
) -> list[LineEvent]:
    """Give the events that a billing row stands for.

    `row` has the line's details, and its time of activation if `activated`. `since` is when its
    status began. Only an active row may lack `since`, and only a cut one its activation.
    """
    if since is not None and not activated:
        row = row._replace(time=since - 1)
    # The debt of a live line changes daily, and would make a new event of each day's row.
    connected = row._replace(reason=ACTIVATION, debt=None)
    if since is None or (status.name == "active" and since <= row.time):
        return [connected]
    if status.name == "active":
        # It was suspended, or disconnected, or neither. Whichever does not apply changes nothing.
        again = connected._replace(time=since, reason=None)
        return [connected, again, LineEvent(row.number, "restored", since)]
    # A date alone may fall before the activation on the same day, and would cut an earlier line.
    since = max(since, row.time + 1)
    # Its account ties it to its own line, should the number have been given out again.
    reason = row.reason or status.reason
    cut = LineEvent(row.number, "suspended", since, reason, row.account, debt=row.debt)
    if not activated:
        cut = row._replace(event=cut.event, time=since, reason=cut.reason)
    before = [connected] if activated else []
    if status.name == "suspended":
        return [*before, cut]
    settled = LineEvent(row.number, "settled", since, account=row.account)
    paid = [settled] if status.name == "settled" else []
    return [*before, cut._replace(event="disconnected"), *paid]
