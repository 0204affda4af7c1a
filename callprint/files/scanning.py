"""The detector on files, with no server."""

import logging
from collections.abc import Iterator, Sequence
from datetime import date
from os import PathLike, fspath
from pathlib import Path

from callprint.files.doubts import two_spellings, warn_of_lines
from callprint.files.intake import Intake, require_called, require_established
from callprint.progress import Track, untracked
from callprint.service.health import Warnings, warn_of_textbook_null
from detector.cases.alerts import Alert
from detector.closing import close_tick
from detector.deciding.report import Closing
from detector.memory import MemoryGraph
from detector.method import Method
from detector.ticks import tick_of
from ingest.files.opening import expand
from ingest.files.text import one_ahead
from ingest.parsing.reading import Reading

log = logging.getLogger(__name__)
File = str | PathLike[str]


def scan(
    calls: File | Sequence[File],
    lines: File | Sequence[File],
    *,
    method: Method | None = None,
    reading: Reading | None = None,
    start: date | None = None,
    alert_from: date | None = None,
) -> list[Alert]:
    """Every revision of every case in these files, as the service would publish them.

    Bad rows are logged as warnings. Raises `InputError` if the files cannot be used.
    """
    intake = Intake(_paths(calls), _paths(lines), reading or Reading())
    method = method or Method()
    graph, ticks = read_graph(intake, method, start, alert_from)
    return [alert for closing in close_all(graph, method, ticks) for alert in closing.alerts]


def _paths(given: File | Sequence[File]) -> list[Path]:
    return expand(
        [fspath(file) for file in ([given] if isinstance(given, str | PathLike) else given)]
    )


def read_graph(
    intake: Intake,
    method: Method,
    start: date | None = None,
    alert_from: date | None = None,
    track: Track = untracked,
) -> tuple[MemoryGraph, range]:
    """The files as a graph, and the ticks that are to be closed."""
    warn_of_textbook_null(method)
    graph = MemoryGraph()
    events = [event for batch in intake.events() for event in batch]
    for batch in one_ahead(intake.calls(track("bytes", intake.size))):
        graph.add(batch.calls())
    span = intake.ticks(start)
    require_established(events, span.start)
    require_called(events, graph.knows)
    warn_of_lines(events, method)
    if doubt := two_spellings(events, graph.numbers):
        log.warning("%s", doubt)
    graph.add(events=events)
    first = max(span.start, tick_of(alert_from)) if alert_from else span.start
    if first >= span.stop:
        log.warning("--alert-from is after the last call, so no day is examined")
    graph.begin(span.start, first)
    return graph, range(first, span.stop)


def close_all(
    graph: MemoryGraph, method: Method, ticks: range, track: Track = untracked
) -> Iterator[Closing]:
    advance, warnings = track("ticks", len(ticks)), Warnings()
    for tick in ticks:
        closing = close_tick(graph, method, graph.start, tick)
        warnings.about(closing.report)
        advance(1)
        yield closing
