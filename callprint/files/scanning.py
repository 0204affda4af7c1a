"""The detector on files, with no server."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from callprint.files.holding import Reader, graph_of, read_here
from callprint.files.intake import Intake
from callprint.health import Warnings, warn_of_textbook_null
from callprint.progress import Track, untracked
from callprint_detector.cases.signals import Signal
from callprint_detector.closing import close_tick
from callprint_detector.errors import InputError
from callprint_detector.graph import Closing
from callprint_detector.live.replay import Replay
from callprint_detector.memory import MemoryGraph
from callprint_detector.method import Method
from callprint_detector.records import traffic
from callprint_detector.ticks import tick_of

log = logging.getLogger(__name__)


def read_graph(
    intake: Intake,
    method: Method,
    start: date | None = None,
    alert_from: date | None = None,
    track: Track = untracked,
    reader: Reader | None = None,
) -> tuple[MemoryGraph, range]:
    """The files as a graph, and the ticks that are to be closed."""
    warn_of_textbook_null(method)
    events = [event for batch in intake.events() for event in batch]
    held = (reader or read_here)(intake, track)
    span = intake.ticks(start)
    if held.sketches:
        # From the very volumes that the service reads, so that the two close the same days.
        span = traffic.span_of_activity(traffic.activity(held.sketches), start)
    intake.require_usable(span.start)
    first = max(span.start, tick_of(alert_from)) if alert_from else span.start
    if first >= span.stop:
        log.warning("--alert-from is after the last call, so no day is examined")
    return graph_of(held, events, span.start, first), range(first, span.stop)


def close_all(
    graph: MemoryGraph,
    method: Method,
    ticks: range,
    track: Track = untracked,
    *,
    tallied: bool = False,
) -> Iterator[Closing]:
    """Close the ticks in order, and log what is wrong with any."""
    advance, warnings = track("ticks", len(ticks)), Warnings()
    for tick in ticks:
        closing = close_tick(graph, method, graph.start, tick, tallied=tallied)
        warnings.about(closing.report)
        advance(1)
        yield closing


def close_with_signals(
    intake: Intake, graph: MemoryGraph, method: Method, ticks: range, track: Track = untracked
) -> Iterator[tuple[list[Signal], Closing]]:
    """As `close_all`, each closing after its day's signals. It reads the calls once more."""
    if method.null != "controls":
        raise InputError("signals need a chance, which only --null controls gives")
    again = replace(intake.only(intake.call_files), warns=False, on_refusal=None)
    replay = Replay(graph.lines.every_event(), method, graph.start)
    for batch in again.calls(track("bytes", again.size)):
        replay.add(batch.calls())
    closings = close_all(graph, method, ticks, track)
    for tick in ticks:
        yield replay.signals(graph, tick), next(closings)
