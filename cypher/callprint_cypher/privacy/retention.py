"""Deleting cases, lines and audit entries whose periods have passed.

Only what no alert will rest on may expire. The watchlist may lose its oldest lines, and a later
case's chain its oldest links.
"""

from collections.abc import Collection, Sequence
from math import inf
from time import time
from typing import NamedTuple

from callprint_cypher.cases.history import read_histories
from callprint_cypher.connection import Connection, Row, Transaction
from callprint_cypher.graph.writer import ROWS_AT_ONCE, chunks
from callprint_cypher.privacy.erasing import remove_unrelated
from callprint_cypher.privacy.holds import holds
from callprint_cypher.privacy.near_misses import drop_near_misses
from callprint_cypher.privacy.periods import Periods
from callprint_cypher.store.state import Store
from callprint_detector.method import Method
from callprint_detector.records.lines import LineEvent, derive_lines
from callprint_detector.ticks import TICK

_AT_ONCE = 500


class Expired(NamedTuple):
    """How many records were deleted or, in a dry run, would be."""

    cases: int = 0
    lines: int = 0
    events: int = 0
    audit_entries: int = 0


def expire(store: Store, periods: Periods, *, dry_run: bool = False) -> Expired:
    """Delete what is past its period. Safe to run again, and beside the service.

    Ages count back from the last closed day, or from today if that is earlier. The audit log's
    count back from now. Searches run outside the lock, and each short write checks again.
    """
    state, connection, now = store.state(), store.connection, int(time())
    periods.check(state.method or Method())
    today = min(state.closed, now // TICK)
    cases: list[str] = []
    lines = events = entries = 0
    if periods.cases is not None:
        cases = _expire_cases(connection, today - periods.cases, dry_run)
        if not dry_run:
            drop_near_misses(connection, today - periods.cases)
            connection.run("retention/delete_stray_verdicts", time=(today - periods.cases) * TICK)
    if periods.lines is not None and not state.loading:
        lines, events = _expire_lines(connection, today - periods.lines, set(cases), dry_run)
    if periods.audit is not None:
        entries = _expire_audit(connection, now - periods.audit * TICK, dry_run)
    return Expired(len(cases), lines, events, entries)


def _expire_cases(connection: Connection, before: int, dry_run: bool) -> list[str]:
    limits = {"before": before, "time": before * TICK}
    expired = []
    for some in chunks(connection.read("retention/old_cases", before=before), _AT_ONCE):
        ids = [case_id for (case_id,) in some]
        if dry_run:
            expired += connection.value("retention/idle_cases", ids=ids, **limits)
            continue
        with connection.write() as transaction:
            [[ids]] = transaction.run("retention/idle_cases", ids=ids, **limits)
            transaction.run("retention/name_lines_in_audit", cases=_lines(transaction, ids))
            transaction.run("cases/delete_cases", ids=ids)
        expired += ids
    return expired


def _lines(transaction: Transaction, ids: Sequence[str]) -> dict[str, list[str]]:
    """Give the numbers of each case's new line and earlier lines."""
    return {
        case_id: sorted(
            {n for one in case.revisions for n in (one.new_number, one.old_number)}
            | {link.number for one in case.revisions for link in one.chain}
        )
        for case_id, case in read_histories(transaction, ids).items()
    }


class _Ended(NamedTuple):
    """A number's expired lines, by their first ticks, and the ids of their events."""

    number: str
    lines: list[int]
    events: list[str]
    # Whether nothing of the number is left.
    whole: bool


def _expire_lines(
    connection: Connection, before: int, expired_cases: Collection[str], dry_run: bool
) -> tuple[int, int]:
    def ended(rows: Sequence[Row]) -> list[_Ended]:
        found = (_ended(row, before, expired_cases) for row in rows)
        return [one for one in found if one.events]

    lines = events = 0
    old = connection.stream("retention/old_numbers", before=before, time=before * TICK)
    held = holds(connection).values()
    free = [number for (number,) in old if not any(hold.protects(number) for hold in held)]
    for numbers in chunks(free, _AT_ONCE):
        asked = {"numbers": numbers, "fields": LineEvent._fields}
        found = ended(connection.read("retention/events_and_cases", **asked))
        if found and not dry_run:
            with connection.write() as transaction:
                found = ended(transaction.run("retention/events_and_cases", **asked))
                _delete_lines(connection, transaction, found, before)
        lines += sum(len(one.lines) for one in found)
        events += sum(len(one.events) for one in found)
    return lines, events


def _ended(row: Row, before: int, expired_cases: Collection[str]) -> _Ended:
    """Find the most of a number's earliest events that can go without changing its later lines."""
    number, stored, cases = row
    # The values are those of the fields that were asked for, in their order.
    events = {event_id: LineEvent._make(values) for event_id, values in stored}
    lines = derive_lines(events.values())
    # A case that stays keeps its lines, or the detector would clear it as voided.
    needed = min((tick for case_id, tick in cases if case_id not in expired_cases), default=before)
    over = sum(line.until < min(before, needed) for line in lines)
    # Try to drop all `over` lines, then one fewer, and so on. With no line, try the events alone.
    for count in range(over, 0 if lines else -1, -1):
        # On a tie, a disconnection comes before the next connection.
        edge = (lines[count].connected_time or 0, False) if count < len(lines) else (inf, True)
        going = {i for i, e in events.items() if (e.time, e.event != "disconnected") <= edge}
        staying = (event for event_id, event in events.items() if event_id not in going)
        if (
            all(events[i].time < before * TICK for i in going)
            and derive_lines(staying) == lines[count:]
        ):
            first_ticks = [line.since for line in lines[:count]]
            return _Ended(number, first_ticks, sorted(going), len(going) == len(events))
    return _Ended(number, [], [], False)


def _delete_lines(
    connection: Connection, first: Transaction, ended: Sequence[_Ended], before: int
) -> None:
    """Delete expired lines and their events, beginning with the other shards' copies.

    If a crash follows, the events are still on the first shard, so the next run finds them again.
    """
    lines = [(one.number, one.lines) for one in ended]
    for shard in connection.shards[1:]:
        with shard.write() as copy:
            copy.run("retention/delete_lines", lines=lines)
    first.run("retention/delete_lines", lines=lines)
    first.run("retention/delete_events", ids=[event for one in ended for event in one.events])
    remove_unrelated(connection, first, [one.number for one in ended if one.whole], before * TICK)
    # A backup under way may have read half of a line's events, and must fail.
    first.run("store/set_state", state={"prunings": first.state["prunings"] + 1})


def _expire_audit(connection: Connection, before: int, dry_run: bool) -> int:
    ids = [entry for (entry,) in connection.stream("retention/old_audit", before=before)]
    if dry_run:
        return len(ids)
    for some in chunks(ids, ROWS_AT_ONCE):
        with connection.write() as transaction:
            transaction.run("retention/delete_audit", ids=some, before=before)
    return len(ids)
