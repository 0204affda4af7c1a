"""Reads a user's files, and tries the detector on them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path
from statistics import median
from typing import Literal

import numpy as np

from callprint.files.checking.facts import (
    Busy,
    CallFacts,
    Controls,
    File,
    Gap,
    LineFacts,
    Refused,
    Survey,
)
from callprint.files.doubts import shared_account, two_spellings, unknown_reasons
from callprint.files.inference import Inference
from callprint.files.intake import Intake
from callprint.progress import Track, untracked
from detector.closing import close_tick
from detector.errors import InputError
from detector.memory import MemoryGraph
from detector.method import Method
from detector.records.calls import NOBODY, Calls
from detector.records.lines import NEVER, Line, LineEvent, derive_lines
from detector.records.traffic import span_of
from detector.ticks import day_of
from ingest.files import opening as files
from ingest.parsing.batches import Refusal
from ingest.parsing.reading import Reading

_BUSIEST = 10
_EXAMPLES_A_CAUSE = 3
# Below this, chance alone would often make a day look thin.
_FEWEST_USUAL_CALLS = 30


def survey(intake: Intake, method: Method, track: Track = untracked) -> Survey:
    """Read everything that can be read. No fault of a row or of a file stops it."""
    strays = [p for p in intake.call_files if _holds_lines(p, intake.reading)]
    intake = replace(
        intake.only([path for path in intake.call_files if path not in strays]),
        line_files=list(dict.fromkeys([*intake.line_files, *strays])),
        skip_bad=True,
    )
    reader = _Reader(intake)
    found = reader.found
    reader.read_calls(track("bytes", intake.size))
    events = reader.read_events()
    span = None
    if reader.by_tick:
        try:
            span = span_of(reader.by_tick, intake.start)
        except InputError as error:
            found.errors.append(str(error))
            span = span_of(reader.by_tick)
        found.calls = reader.call_facts(span, method)
    if events:
        lines = _lines(events)
        if doubt := shared_account(events):
            everyone = len({line.account for line in lines}) == 1
            (found.errors if everyone else found.doubts).append(doubt)
        found.errors += filter(None, [two_spellings(events, reader.by_number)])
        found.lines = _line_facts(events, lines, method, inferred=not intake.line_files)
        if span:
            found.lines = replace(
                found.lines,
                in_calls=len({event.number for event in events} & reader.by_number.keys()),
                established=sum(line.since <= span.start for line in lines),
                new=sum(span.start < line.since < span.stop for line in lines),
            )
            reader.graph.add(events=events)
            found.controls = _controls(reader.graph, lines, span, method)
    return found


def _holds_lines(path: Path, reading: Reading) -> bool:
    """Whether a file begins with line events, and with no calls."""
    try:
        if not any(batch.events for batch in islice(files.read_lines([path], reading), 1)):
            return False
    except InputError:
        return False
    try:
        return not any(map(len, islice(files.read_calls([path], reading), 1)))
    except InputError:
        return True


class _Reader:
    def __init__(self, intake: Intake) -> None:
        self._intake = intake
        self.found, self.graph = Survey(), MemoryGraph()
        self.by_tick: Counter[int] = Counter()
        self.by_number: Counter[str] = Counter()
        self._by_source: Counter[str] = Counter()
        self._without_contact = 0

    def read_calls(self, progress: Callable[[int], None]) -> None:
        for path in self._intake.call_files:
            intake = self._quiet([path], [])
            with self._file(path, "calls") as file:
                for batch in intake.calls(progress):
                    file.read += len(batch)
                    self._count(batch.calls())
            self.by_tick += intake.calls_by_tick

    def read_events(self) -> list[LineEvent]:
        intake = self._intake
        events: list[LineEvent] = []
        for path in intake.line_files:
            with self._file(path, "lines") as file:
                for batch in self._quiet([], [path]).events():
                    file.read += len(batch)
                    events += batch
        if intake.inference.infer_lines and not intake.line_files and self.by_tick:
            whole = [Path(file.path) for file in self.found.files if not file.error]
            try:
                events = [event for batch in intake.only(whole).events() for event in batch]
            except InputError as error:
                self.found.errors.append(str(error))
        return events

    def call_facts(self, span: range, method: Method) -> CallFacts:
        self.graph.begin(span.start, span.start)
        recent = range(span.stop - method.history, span.stop)
        hubs = self.graph.hubs(recent, method)
        usual = round(median(self.by_tick[tick] for tick in span if tick in self.by_tick))
        thin = method.degraded_below * usual if usual >= _FEWEST_USUAL_CALLS else 0
        busiest = [
            Busy(n, calls, len(self.graph.circle(n, recent)), n in hubs, method.ignores(n))
            for n, calls in sorted(self.by_number.items(), key=lambda x: (-x[1], x[0]))[:_BUSIEST]
        ]
        return CallFacts(
            count=self.by_tick.total(),
            first=day_of(span.start),
            last=day_of(span[-1]),
            days=len(span),
            median_a_day=usual,
            outside_span=sum(count for tick, count in self.by_tick.items() if tick not in span),
            without_contact=self._without_contact,
            numbers=len(self.by_number),
            hubs=len(hubs),
            gaps=list(_gaps(self.by_tick, span, thin)),
            sources=dict(self._by_source.most_common()),
            busiest=busiest,
        )

    def _quiet(self, calls: Sequence[Path], lines: Sequence[Path]) -> Intake:
        return replace(
            self._intake.only(calls),
            line_files=lines,
            warns=False,
            inference=Inference(),
            on_refusal=self._refuse,
        )

    @contextmanager
    def _file(self, path: Path, kind: Literal["calls", "lines"]) -> Iterator[File]:
        self.found.files.append(file := File(str(path), kind))
        # Reading meets the same fault, and reports it.
        with suppress(InputError):
            file.layout = files.describe(path, self._intake.reading, kind)
        try:
            yield file
        except InputError as error:
            file.error = str(error)

    def _refuse(self, refusal: Refusal) -> None:
        self.found.files[-1].refused += 1
        refused = self.found.refused.setdefault(refusal.cause, Refused())
        refused.count += 1
        if refused.count <= _EXAMPLES_A_CAUSE:
            example = {"file": refusal.origin, "line": refusal.row, "detail": refusal.detail}
            refused.examples.append(example)
        if self._intake.on_refusal:
            self._intake.on_refusal(refusal)

    def _count(self, calls: Calls) -> None:
        self.graph.add(calls)
        self._without_contact += int((~calls.is_contact()).sum())
        parties = np.concatenate([calls.caller, calls.callee[calls.callee != calls.caller]])
        for counter, names, which in (
            (self.by_number, calls.numbers, parties[parties != NOBODY]),
            (self._by_source, calls.sources, calls.source),
        ):
            counts = np.bincount(which, minlength=len(names)).tolist()
            counter.update({name: n for name, n in zip(names, counts, strict=True) if n})


def _gaps(by_tick: Mapping[int, int], span: range, thin: float) -> Iterator[Gap]:
    def kind_of(tick: int) -> Literal["empty", "thin"] | None:
        return "empty" if tick not in by_tick else "thin" if by_tick[tick] < thin else None

    for kind, run in groupby(span, kind_of):
        if kind:
            ticks = list(run)
            calls = sum(by_tick.get(tick, 0) for tick in ticks)
            yield Gap(kind, day_of(ticks[0]), day_of(ticks[-1]), calls)


def _lines(events: Sequence[LineEvent]) -> list[Line]:
    by_number: dict[str, list[LineEvent]] = defaultdict(list)
    for event in events:
        by_number[event.number].append(event)
    return [line for own in by_number.values() for line in derive_lines(own)]


def _line_facts(
    events: Sequence[LineEvent], lines: Sequence[Line], method: Method, *, inferred: bool
) -> LineFacts:
    cut = [line for line in lines if line.cut != NEVER]
    suspended = sum(line.until == NEVER for line in cut)
    return LineFacts(
        events=len(events),
        inferred=inferred,
        states={
            "active": len(lines) - len(cut),
            "suspended": suspended,
            "disconnected": len(cut) - suspended,
        },
        watched=sum(method.watches(line.reasons) for line in cut),
        unknown_reasons=dict(unknown_reasons(events, method).most_common()),
        numbers=len({event.number for event in events}),
        example=events[0].number,
    )


def _controls(
    graph: MemoryGraph, lines: Sequence[Line], span: range, method: Method
) -> Controls | None:
    """Close the latest day whose window holds a line that could be tested. None if none does."""
    ripe = range(span.start + 1, span.stop - method.looks[0] + 1)
    new = (line for line in lines if line.since in ripe and method.tests(line))
    for line in sorted(new, key=lambda line: -line.since):
        stop = min(span.stop, line.since + method.looks[-1])
        days = max(look for look in method.looks if line.since + look <= stop)
        circle = graph.circle(line.number, range(line.since, min(line.until, line.since + days)))
        if method.min_contacts <= len(circle) <= method.hub_limit:
            graph.begin(span.start, stop - 1)
            report = close_tick(graph, method, span.start, stop - 1).report
            if (health := report.health) is None:
                return None
            return Controls(
                day=day_of(report.tick),
                tested=report.family_size,
                controls=health.controls,
                lines_needed=health.lines_needed,
                enough=not health.blind,
            )
    return None
