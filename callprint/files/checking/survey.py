"""Reads a user's files, and tries the detector on them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby, islice
from statistics import median
from typing import Literal

from callprint.files.checking.counts import CallCounts
from callprint.files.checking.facts import (
    Busy,
    CallFacts,
    Controls,
    File,
    LineFacts,
    RefusedRows,
    Survey,
    ThinDays,
)
from callprint.files.checking.tally import Tally
from callprint.files.checking.warnings import unknown_reasons
from callprint.files.holding import CallHolder, Held, HeldHere, graph_of
from callprint.files.inference import Billed
from callprint.files.intake import Intake, Piece, Snapshot
from callprint.progress import Track, untracked
from callprint.settings.inference import Inference
from callprint_detector.closing import close_tick
from callprint_detector.errors import InputError
from callprint_detector.memory import MemoryGraph
from callprint_detector.method import Method
from callprint_detector.records.calls import Calls
from callprint_detector.records.lines import NEVER, Line, LineEvent, derive
from callprint_detector.records.traffic import span_of
from callprint_detector.scoring.shards import ShardedContacts
from callprint_detector.ticks import day_of, moment
from callprint_ingest.files import opening
from callprint_ingest.files.sources import Source, from_anywhere
from callprint_ingest.parsing.batches import Refusal
from callprint_ingest.parsing.reading import Reading, RecordKind

_BUSIEST = 10
_EXAMPLES_A_CAUSE = 3
# Below this, chance alone would often make a day look thin.
_FEWEST_USUAL_CALLS = 30
# A file is given up once it has this many bad rows, and ten for each good one.
_HOPELESS = 100_000


def survey(
    intake: Intake, method: Method, track: Track = untracked, workers: CallHolder | None = None
) -> Survey:
    """Read everything that can be read, and close one day to see whether the detector can alert.

    No fault of a row or of a file stops it. With `workers`, they read the calls and keep them.
    """
    # Files given as calls that have line events, each with whether it has calls too, as a workbook
    # may.
    strays = {
        f: _has_calls(f, intake.reading) for f in intake.call_files if _has_lines(f, intake.reading)
    }
    given = {file.source if isinstance(file, Snapshot) else file for file in intake.line_files}
    skips = intake.skip_bad
    intake = replace(
        intake.only([file for file in intake.call_files if strays.get(file, True)]),
        line_files=[*intake.line_files, *(file for file in strays if file not in given)],
        skip_bad=True,
        method=method,
        stops=False,
    )
    reader = _Reader(intake)
    found, tally = reader.found, intake.tally
    held = reader.read_calls(track("bytes", intake.size), workers)
    events = reader.read_events()
    found.refused = _refused(tally)
    found.emptied = {name: one.values for name, one in tally.emptied.items()}
    found.left_out = tally.left_out
    for warning in replace(intake, skip_bad=skips).warnings():
        (found.errors if warning.serious else found.doubts).append(warning.message)
    span = None
    if tally.calls_by_tick:
        try:
            span = span_of(tally.calls_by_tick, intake.start)
        except InputError as error:
            found.errors.append(str(error))
            span = span_of(tally.calls_by_tick)
        graph = graph_of(held, events, span.start, span.start)
        found.calls = reader.call_facts(graph.contacts, span, method)
    if events:
        history = derive(events)
        lines = [line for own in history.lines.values() for line in own]
        found.lines = _line_facts(events, lines, history.idle, intake)
        if span:
            found.lines = replace(
                found.lines,
                in_calls=reader.counts.among(list({event.number for event in events})),
                established=sum(line.since <= span.start for line in lines),
                new=sum(span.start < line.since < span.stop for line in lines),
            )
            found.controls = _controls(graph, lines, span, method)
    return found


def _has_lines(source: Source, reading: Reading) -> bool:
    """Tell whether a file begins with line events, which are not just its calls misread."""
    with suppress(InputError):
        if any(batch.events for batch in islice(opening.read_lines([source], reading), 1)):
            has_other_sheets = bool(opening.describe(source, reading, "lines").left_out)
            return has_other_sheets or not _has_calls(source, reading)
    return False


def _has_calls(source: Source, reading: Reading) -> bool:
    with suppress(InputError):
        return any(map(len, islice(opening.read_calls([source], reading), 1)))
    return False


@dataclass
class _Read:
    """The counts from reading one piece of a file.

    A worker also keeps the refusals, as it cannot pass them on while it reads.
    """

    tally: Tally = field(default_factory=Tally)
    counts: CallCounts = field(default_factory=CallCounts)
    error: str | None = None
    refusals: list[Refusal] = field(default_factory=list)

    def of(
        self,
        piece: Piece,
        on_calls: Callable[[Calls], None],
        on_refusal: Callable[[Refusal], None] | None,
        progress: Callable[[int], None] | None = None,
    ) -> "_Read":
        try:
            for batch in piece.calls(self.tally, progress, on_refusal):
                on_calls(batch.calls())
                self.counts.add(batch.calls())
                _give_up_if_hopeless(piece.part.source, self.tally)
        except InputError as error:
            self.error = str(error)
        return self


def _read_elsewhere(piece: Piece, add: Callable[[Calls], None], *, keeps_refusals: bool) -> _Read:
    read = _Read()
    return read.of(piece, add, read.refusals.append if keeps_refusals else None)


def _give_up_if_hopeless(source: object, tally: Tally) -> None:
    refused, read = tally.refused.total(), tally.calls_by_tick.total() + tally.kinds.total()
    if refused >= max(_HOPELESS, 10 * read):
        raise InputError(
            f"{source}: {refused:,} of its first {refused + read:,} records are refused, so the "
            "rest was not read. Correct them or the settings that read them"
        )


class _Reader:
    """Reads an intake's files one by one, and notes each one's counts and faults in `found`."""

    def __init__(self, intake: Intake) -> None:
        self._intake = intake
        self.found, self.counts = Survey(), CallCounts()
        self._whole: list[Source] = []

    def read_calls(self, progress: Callable[[int], None], workers: CallHolder | None) -> Held:
        intake = self._intake
        files = {source: self._file(source, "calls") for source in intake.call_files}
        reads: Iterable[_Read]
        if workers:
            pieces = [(files[source], piece) for source in files for piece in self._pieces(source)]
            task = partial(_read_elsewhere, keeps_refusals=bool(intake.on_refusal))
            held, reads = workers.hold([piece for _, piece in pieces], task, progress)
        else:
            pieces = [(files[s], Piece(opening.FilePart(s), intake.reading, True)) for s in files]
            held = here = HeldHere()
            reads = (_Read().of(p, here.add, intake.on_refusal, progress) for _, p in pieces)
        for (file, _), read in zip(pieces, reads, strict=True):
            self.counts.merge(read.counts)
            if intake.on_refusal:
                for refusal in read.refusals:
                    intake.on_refusal(refusal)
            file.read += read.tally.calls_by_tick.total()
            file.refused += read.tally.refused.total()
            file.skipped += read.tally.skipped
            file.error = file.error or read.error
            intake.tally.merge(read.tally)
        self._whole = [source for source, file in files.items() if not file.error]
        return held

    def read_events(self) -> list[LineEvent]:
        intake = self._intake
        events: dict[LineEvent, None] = {}
        for given in intake.line_files:
            is_table = isinstance(given, Snapshot)
            source = given.source if isinstance(given, Snapshot) else given
            file = self._file(source, "snapshot" if is_table else "lines")
            alone = replace(intake.only(()), line_files=[given], warns=False, inference=Inference())
            try:
                for batch in alone.events():
                    events.update(dict.fromkeys(batch))
                    _give_up_if_hopeless(source, alone.tally)
            except InputError as error:
                file.error = str(error)
            file.read, file.skipped = alone.tally.line_rows, alone.tally.skipped
            file.refused = alone.refused.total()
            intake.tally.merge(alone.tally)
        if intake.inference.infer_lines and intake.calls_by_tick:
            billed = Billed()
            billed.add(events)
            try:
                for batch in intake.only(self._whole).inferred(billed):
                    events.update(dict.fromkeys(batch))
                    intake.tally.add_events(batch)
            except InputError as error:
                self.found.errors.append(str(error))
        return list(events)

    def call_facts(self, contacts: ShardedContacts, span: range, method: Method) -> CallFacts:
        by_tick, counts = self._intake.calls_by_tick, self.counts
        recent = range(span.stop - method.history, span.stop)
        hubs = contacts.hubs(recent, method)
        usual = round(median(by_tick[tick] for tick in span if tick in by_tick))
        thin = method.degraded_below * usual if usual >= _FEWEST_USUAL_CALLS else 0
        busiest = [
            Busy(n, calls, len(contacts.circle(n, recent)), n in hubs, method.ignores(n))
            for n, calls in counts.busiest(_BUSIEST)
        ]
        return CallFacts(
            count=by_tick.total(),
            first=day_of(span.start),
            last=day_of(span[-1]),
            days=len(span),
            median_a_day=usual,
            outside_span=sum(count for tick, count in by_tick.items() if tick not in span),
            without_contact=counts.without_contact,
            numbers=len(counts),
            hubs=len(hubs),
            gaps=list(_gaps(by_tick, span, thin)),
            sources=dict(counts.by_source.most_common()),
            busiest=busiest,
        )

    def _pieces(self, source: Source) -> list[Piece]:
        try:
            return self._intake.only([source]).pieces()
        except InputError:
            # Reading meets the same fault, and reports it.
            return [Piece(opening.FilePart(from_anywhere(source)), self._intake.reading, True)]

    def _file(self, source: Source, kind: RecordKind) -> File:
        file = File(str(source), kind)
        self.found.files.append(file)
        with suppress(InputError):
            file.layout = opening.describe(source, self._intake.reading, kind)
        return file


def _refused(tally: Tally) -> dict[str, RefusedRows]:
    found = {cause: RefusedRows(count) for cause, count in tally.refused.items()}
    for file, line, cause, detail in tally.examples:
        if len(found[cause].examples) < _EXAMPLES_A_CAUSE:
            found[cause].examples.append({"file": file, "line": line, "detail": detail})
    return found


def _gaps(by_tick: Mapping[int, int], span: range, thin: float) -> Iterator[ThinDays]:
    def kind_of(tick: int) -> Literal["empty", "thin"] | None:
        return "empty" if tick not in by_tick else "thin" if by_tick[tick] < thin else None

    for kind, run in groupby(span, kind_of):
        if kind:
            ticks = list(run)
            calls = sum(by_tick.get(tick, 0) for tick in ticks)
            yield ThinDays(kind, day_of(ticks[0]), day_of(ticks[-1]), calls)


def _line_facts(
    events: Sequence[LineEvent], lines: Sequence[Line], idle: Sequence[LineEvent], intake: Intake
) -> LineFacts:
    method, tally = intake.method, intake.tally
    cut = [line for line in lines if line.cut != NEVER]
    suspended = sum(line.until == NEVER for line in cut)
    return LineFacts(
        events=len(events),
        inferred=not intake.line_files,
        first=day_of(min(tally.events_by_tick)),
        last=day_of(max(tally.events_by_tick)),
        states={
            "active": len(lines) - len(cut),
            "suspended": suspended,
            "disconnected": len(cut) - suspended,
        },
        watched=sum(method.watches(line.reasons) for line in cut),
        changes_of_number=sum(bool(line.continues) for line in lines),
        changed_nothing=dict(Counter("void" if e.void else e.event for e in idle).most_common()),
        changed_nothing_examples=[
            f"{event.number} {event.event} at {moment(event.time):%Y-%m-%dT%H:%M:%SZ}"
            for event in idle[:_EXAMPLES_A_CAUSE]
        ],
        unknown_reasons=unknown_reasons(tally, method),
        numbers=len({event.number for event in events}),
        example=events[0].number,
    )


def _controls(
    graph: MemoryGraph, lines: Sequence[Line], span: range, method: Method
) -> Controls | None:
    """Close the latest day on which a line could be tested, and give its self-check, if any."""
    ripe = range(span.start + 1, span.stop - method.looks[0] + 1)
    new = (line for line in lines if line.since in ripe and method.tests(line))
    for line in sorted(new, key=lambda line: -line.since):
        stop = min(span.stop, line.since + method.looks[-1])
        days = max(look for look in method.looks if line.since + look <= stop)
        ticks = range(line.since, min(line.until, line.since + days))
        circle = graph.contacts.circle(line.number, ticks)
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
                too_quiet=health.too_quiet,
                recall=health.recall,
                recall_by_circle=dict(health.recall_by_circle),
            )
    return None
