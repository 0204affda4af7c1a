"""Lines that go out of use with no event, as prepaid ones do."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from itertools import chain

import numpy as np

from callprint_detector.method import Method
from callprint_detector.records.lines import LineKey
from callprint_detector.scoring.graph import RecordGraph
from callprint_detector.scoring.shards import Circle

# A whole week, so that a line which is used only at work or at weekends is not silent.
DAYS_OF_SILENCE = 7
# People go on ringing a dropped number, and an attempt counts as a contact. Half of a line's
# contacts are its own calls, so one in use seldom falls to this share of its usual.
_TRICKLE = 0.25


def silent_among(
    graph: RecordGraph, method: Method, lines: Collection[tuple[LineKey, int]], stop: int
) -> set[tuple[LineKey, int]]:
    """Those of some uncut lines that had all but no contact in the week before the tick `stop`.

    Each comes with its successor's connection, before which its use is taken to be usual.
    """
    if not lines:
        return set()
    ticks = range(min(since for _, since in lines) - method.history, stop)
    circles, silent = graph.contacts.days({line.number for line, _ in lines}, ticks), set()
    for line, since in lines:
        own = _contact_days(circles[line.number], max(line.since, since - method.history))
        lately = max(since, stop - DAYS_OF_SILENCE)
        if len(own) - bisect_left(own, lately) <= _trickle(own, since) * (stop - lately):
            silent.add((line, since))
    return silent


def fell_silent(
    graph: RecordGraph, lines: Sequence[tuple[LineKey, int]], method: Method
) -> dict[LineKey, int]:
    """The first day of each silent line's silence. Each comes with its successor's connection."""
    if not lines:
        return {}
    first, last = min(since for _, since in lines), max(since for _, since in lines)
    ticks = range(first - method.history, last + method.looks[-1])
    circles, found = graph.contacts.days({line.number for line, _ in lines}, ticks), {}
    for line, since in lines:
        own = _contact_days(circles[line.number], line.since)
        daily = np.bincount(np.array(own, np.int64) - ticks.start, minlength=1)
        # Up to that day the line gains on a trickle, and after it, it only falls behind.
        days = np.flatnonzero(daily)
        ahead = np.cumsum(daily - _trickle(own, since))[days]
        found[line] = ticks.start + int(days[np.argmax(ahead)]) + 1 if own else since
    return found


def _contact_days(circle: Circle, first: int) -> list[int]:
    """The day of each contact from the tick `first` on, once for each contact, in order."""
    days = sorted(chain.from_iterable(circle.values()))
    return days[bisect_left(days, first) :]


def _trickle(days: Sequence[int], before: int) -> float:
    """The most contacts a day that count as silence, by a line's use `before` some day."""
    past = days[: bisect_left(days, before)]
    return _TRICKLE * len(past) / (past[-1] - past[0] + 1) if past else 0.0
