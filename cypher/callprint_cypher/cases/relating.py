"""The line events by which the detector learns of verdicts: `related`, and `unrelated`."""

import json
from itertools import count
from typing import NamedTuple

from callprint_cypher.cases.kinds import Kind
from callprint_cypher.connection import Transaction
from callprint_cypher.rows import Properties
from callprint_detector.cases.alerts import Alert
from callprint_detector.cases.erasure import ERASED
from callprint_detector.cases.verdicts import Judgement
from callprint_detector.records.lines import ABOUT_ANOTHER, LineEvent, derive_lines
from callprint_detector.ticks import TICK, moment, tick_of

# The reason that marks an event as a verdict's. No verdict may void the operator's own events.
REASON = "verdict"
_EVENTS: dict[Judgement, str] = {
    "fraud": "related",
    "same_person": "related",
    "different_person": "unrelated",
}


class _Said(NamedTuple):
    """A line event that a verdict on this pair gave rise to, or the event that voids one."""

    event: str
    time: int
    void: bool


def declare(transaction: Transaction, match: Alert, verdict: Judgement) -> None:
    """Queue the event that a pair's latest verdict calls for, and void those of earlier ones."""
    if match.old_number == ERASED:
        return
    [[stored, queued]] = transaction.run(
        "cases/line_events", number=match.new_number, fields=LineEvent._fields
    )
    # Each row has the values of the fields that were asked for, in their order.
    events = [LineEvent._make(row) for row in stored]
    said = {
        _Said(event=one.event, time=one.time, void=one.void)
        for one in events
        if (one.reason, one.other) == (REASON, match.old_number)
    }
    for time, body in queued:
        if (record := json.loads(body))["other"] == match.old_number:
            said.add(_Said(event=record["event"], time=time, void="void" in record))
    in_force = sorted(one for one in said if one._replace(void=True) not in said)
    wanted = _EVENTS.get(verdict)
    news = [one._replace(void=True) for one in in_force if one.event != wanted]
    if wanted and not any(one.event == wanted for one in in_force):
        # A void cancels by time, for good, so each event needs a second of its own.
        taken = {one.time for one in said} | {e.time for e in events if e.event in ABOUT_ANOTHER}
        time = _free_time(match, events, transaction.state["closed"], taken)
        news.append(_Said(event=wanted, time=time, void=False))
    transaction.run("outbox/add_messages", messages=[_message(match, one) for one in news])


def _free_time(match: Alert, events: list[LineEvent], closed: int, taken: set[int]) -> int:
    """Choose a time for a verdict's event, which is none of the seconds that are `taken`.

    It is the start of the next day to close, so that a replay acts on the same day, and never
    before the match was made. If the number has gone to another subscriber by then, it is the last
    second before that.
    """
    connected = int(match.new_connected.timestamp())
    # A signal is raised within its day, and any other match at the end of one.
    first = max(max(closed + 1, tick_of(match.raised)) * TICK, connected)
    time = next(time for time in count(first) if time not in taken)
    later = [
        line.connected_time
        for line in derive_lines(events)
        if line.connected_time is not None and connected < line.connected_time <= time
        if line.since > connected // TICK
    ]
    return next(t for t in count(min(later) - 1, -1) if t not in taken) if later else time


def _message(match: Alert, said: _Said) -> Properties:
    record = {
        "number": match.new_number,
        "event": said.event,
        "time": f"{moment(said.time):%Y-%m-%dT%H:%M:%SZ}",
        "reason": REASON,
        "other": match.old_number,
        **({"void": True} if said.void else {}),
    }
    return {
        "id": f"{match.id}/{said.event}/{match.revision}/{said.time}{'/void' if said.void else ''}",
        "kind": Kind.LINES,
        "key": match.new_number,
        "case_id": match.id,
        "time": said.time,
        "body": json.dumps(record, ensure_ascii=False, separators=(",", ":")),
    }
