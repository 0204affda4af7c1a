"""What has changed since a program last asked."""

import re

from flask import abort
from pydantic import BaseModel

from callprint.console import audit
from callprint.console.backend import backend
from callprint_cypher.cases.changes import between
from callprint_cypher.cases.kinds import Kind

PAGE = 200


class Polling(BaseModel):
    """The query string of a poll. Without `after`, changes are given from the beginning."""

    after: str = ""
    leads: bool = False
    signals: bool = False


def read_changes(asked: Polling) -> dict[str, object]:
    """Answer a poll with the next page of changes, and the `after` to send next time.

    `after` is the store's epoch and a place among its messages. A restore begins a new epoch and
    may use a place again, so an `after` from an older epoch starts from the beginning.
    """
    connection = backend().connection
    state = connection.value("store/state")
    epoch, last = state["epoch"][:8], state["messages"]
    given_epoch, _, given_place = asked.after.partition("-")
    is_ours = re.fullmatch("[0-9a-f]{8}-[0-9]{1,18}", asked.after)
    place = int(given_place) if is_ours and given_epoch == epoch else 0
    if asked.after and (not is_ours or place > last):
        abort(400, "after: give what the last answer gave, or leave it out.")

    wanted = {Kind.ALERTS: True, Kind.LEADS: asked.leads, Kind.SIGNALS: asked.signals}
    found = between(connection, place, last, [kind for kind in wanted if wanted[kind]], PAGE)
    if found:
        # A signal may never get a case, and then only its numbers show who was given it.
        signals = [one.event["data"] for one in found if one.kind == Kind.SIGNALS]
        numbers = dict.fromkeys(
            one[side] for one in signals for side in ("new_number", "old_number")
        )
        cases = dict.fromkeys(one.case_id for one in found)
        audit.record("listed changes", cases=cases, numbers=numbers)
    more = len(found) == PAGE
    after = f"{epoch}-{found[-1].place if more else last}"
    return {"changes": [one.event for one in found], "after": after, "more": more}
