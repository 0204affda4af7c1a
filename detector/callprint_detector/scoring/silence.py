"""Lines that go out of use with no event, as prepaid ones do."""

from collections.abc import Collection

from callprint_detector.records.lines import LineKey
from callprint_detector.scoring.graph import RecordGraph
from callprint_detector.scoring.matches import Span

# A whole week, so that a line which is used only at work or at weekends is not silent.
DAYS_OF_SILENCE = 7
# People go on ringing a dropped number, and an attempt counts as a contact. Half of a line's
# contacts are its own calls, so one in use seldom falls to this share of its usual.
_TRICKLE = 0.25


def silent_among(graph: RecordGraph, lines: Collection[LineKey], span: Span) -> set[LineKey]:
    """Those of some uncut lines that had all but no contact in the last week of a span."""
    if not lines:
        return set()
    lately = range(max(span.since, span.stop - DAYS_OF_SILENCE), span.stop)
    ticks = range(span.since - span.method.history, span.stop)
    circles, silent = graph.contacts.days({line.number for line in lines}, ticks), set()
    for line in lines:
        own = [tick for days in circles[line.number].values() for tick in days]
        before = [tick for tick in own if line.since <= tick < span.since]
        usual = len(before) / (max(before) - min(before) + 1) if before else 0.0
        if sum(tick >= lately.start for tick in own) <= _TRICKLE * usual * len(lately):
            silent.add(line)
    return silent
