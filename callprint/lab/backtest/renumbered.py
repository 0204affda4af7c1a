"""A trial with nothing planted: the operator's own changes of number, as if they were returns."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from callprint.lab.backtest.log import Log
from callprint.lab.backtest.trials import Trial, lines_of, watched_reason
from callprint_detector.errors import InputError
from callprint_detector.method import Method
from callprint_detector.records.lines import NEVER, Line, LineEvent, by_number
from callprint_detector.ticks import TICK


def renumbered(log: Log, method: Method) -> Trial:
    """Make a trial whose returns are the operator's own changes of number.

    Each new line loses what billing knows of its customer, and each old line's end is given a
    watched reason. Only the calls and the handsets are then left to find the change by.
    """
    lines = lines_of(log.events)
    testable = range(log.span.start + 1, log.span.stop - method.looks[0] + 1)
    changes = [(new, old) for new, old in _changes(lines, method) if new.since in testable]
    if not changes:
        raise InputError(
            "the lines show no change of number during the calls. It takes a disconnection and a "
            "connection on one `account`, or with the other number in `other`"
        )
    begun = {new.number: new for new, _ in changes}
    ended = {old.number: old for _, old in changes}
    reason = watched_reason(method)

    def hidden(event: LineEvent) -> LineEvent:
        day, new, old = event.time // TICK, begun.get(event.number), ended.get(event.number)
        if new and new.since <= day <= new.until:
            unknown = {"account": None, "name": None, "address": None, "identifiers": None}
            event = event._replace(other=None, **unknown)  # type: ignore[arg-type]
        if old and event.event == "disconnected" and day == old.until:
            event = event._replace(other=None, reason=reason)
        return event

    first = min(line.since for line in lines if line.since in testable)
    return Trial(
        events=list(map(hidden, log.events)),
        change=None,
        ticks=range(first, log.span.stop),
        truth=frozenset((new.number, old.number) for new, old in changes),
        covered=frozenset(begun.keys() | ended.keys()),
    )


def _changes(lines: Sequence[Line], method: Method) -> Iterator[tuple[Line, Line]]:
    """Yield each (new, old) pair that billing names, or that is an account's only possible one."""
    numbers, accounts = by_number(lines), defaultdict(list)
    for line in lines:
        accounts[line.account].append(line)
    for new in lines:
        named = [old for number in new.continues for old in numbers[number]]
        # On an account with more lines, the two may be two people's.
        own = accounts[new.account] if new.account and len(accounts[new.account]) == 2 else []
        olds = [
            old
            for old in named or own
            if old.number != new.number and old.since < new.since and old.until != NEVER
            if method.is_recent(old, new.since) and not old.settled
        ]
        if len(olds) == 1:
            yield new, olds[0]
