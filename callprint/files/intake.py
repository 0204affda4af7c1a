"""A user's files as records, with every bad row reported and the checks of input applied."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import islice

import numpy as np

from callprint.files.checking.tally import EXAMPLES_A_CAUSE, Tally
from callprint.files.checking.warnings import InputWarning, require_usable, stop_for, warnings_of
from callprint.files.inference import Billed, SubscribersSeen
from callprint.settings.inference import Inference
from callprint_detector.errors import InputError
from callprint_detector.method import Method
from callprint_detector.records.lines import LineEvent
from callprint_detector.records.traffic import span_of
from callprint_detector.ticks import day_of, tick_of
from callprint_ingest.files import opening
from callprint_ingest.files.layout import Layout
from callprint_ingest.files.opening import FilePart
from callprint_ingest.files.sources import Source, size_of
from callprint_ingest.parsing.batches import CallBatch, LineBatch, Refusal, add_emptied
from callprint_ingest.parsing.limit import BadRecordLimit
from callprint_ingest.parsing.reading import Reading, RecordKind

log = logging.getLogger(__name__)
_EVENTS_A_BATCH = 100_000
PIECE_SIZE = 128 << 20


@dataclass(frozen=True)
class Snapshot:
    """A file that holds a billing table, where line events would otherwise be."""

    source: Source

    def __str__(self) -> str:
        return str(self.source)


@dataclass
class Intake:
    """Read `events()` and `calls()` to their ends, in either order. The checks then log."""

    call_files: Sequence[Source]
    line_files: Sequence[Source | Snapshot] = ()
    reading: Reading = field(default_factory=Reading)
    skip_bad: bool = False
    # Off for a pass that another will repeat.
    warns: bool = True
    inference: Inference = field(default_factory=Inference)
    # The day by which inferred lines are established, if it is before the first call.
    start: date | None = None
    on_refusal: Callable[[Refusal], None] | None = None
    # Says which reason codes are known, and which numbers are ignored.
    method: Method = field(default_factory=Method)
    tally: Tally = field(default_factory=Tally)
    # Whether a serious finding raises InputError, once everything is read.
    stops: bool = False
    _finished: set[str] = field(default_factory=set, init=False)

    @property
    def size(self) -> int:
        """The bytes that `calls` reports progress against."""
        return sum(map(size_of, self.call_files))

    @property
    def calls_by_tick(self) -> Counter[int]:
        """The valid calls on each tick, among those read so far."""
        return self.tally.calls_by_tick

    @property
    def refused(self) -> Counter[str]:
        """The rows refused so far, by cause."""
        return self.tally.refused

    def calls(self, progress: Callable[[int], None] | None = None) -> Iterator[CallBatch]:
        """Read calls in batches. Raises InputError for an unreadable file, or mostly bad rows."""
        limit = BadRecordLimit("the calls", enabled=not self.skip_bad)
        yield from self._calls(self.call_files, limit, progress)
        limit.finish()
        self._finish("calls")

    def pieces(self, size: int = PIECE_SIZE) -> list["Piece"]:
        """The calls, cut for workers to read in place of `calls`. Give their tallies to `gather`.

        Plain CSV and Parquet are cut into about `size` bytes, and any other file is one piece.
        """
        parts = (p for file in self.call_files for p in opening.parts(file, self.reading, size))
        # Calls have no identifiers, so the key need not travel.
        reading = self.reading.model_copy(update={"identifier_key": None})
        return [Piece(part, reading, self.skip_bad) for part in parts]

    def gather(self, tallies: Iterable[Tally]) -> None:
        """Take the tallies of all the pieces, in their order, as if `calls` had been read."""
        refused = 0
        for tally in tallies:
            refused += tally.refused.total()
            for example in self.tally.merge(tally):
                self._show(example)
        if refused > self.calls_by_tick.total() and not self.skip_bad:
            raise BadRecordLimit("the calls").error("most records", self.tally.examples)
        self._finish("calls")

    def follow(self, stored: Method) -> None:
        """Check by a store's method, but for the reason codes that the user has given."""
        given = self.method.model_fields_set & {"watch_reasons", "unwatched_reasons"}
        self.method = stored.model_copy(update=self.method.model_dump(include=given))

    def only(self, call_files: Sequence[Source]) -> "Intake":
        """The same settings, for a pass of its own over these files."""
        return replace(self, call_files=call_files, tally=Tally())

    def events(self) -> Iterator[list[LineEvent]]:
        """Read the line events in batches: the files' own, and then any inferred from calls."""
        billed = Billed()
        for events in self._given_events():
            if self.inference.infer_lines:
                billed.add(events)
            self.tally.add_events(events)
            yield events
        if self.inference.infer_lines:
            for events in self.inferred(billed):
                self.tally.add_events(events)
                yield events
        self._finish("events")

    def ticks(self, start: date | None = None) -> range:
        """The ticks to examine, from `start` or the first call on. Read the calls first."""
        self._require_calls()
        span = span_of(self.calls_by_tick, start)
        if outside := sum(n for tick, n in self.calls_by_tick.items() if tick not in span):
            first, last = day_of(span.start), day_of(span.stop - 1)
            log.warning("%d calls dated outside %s to %s are not examined", outside, first, last)
        return span

    def require_usable(self, start: int) -> None:
        """Raise InputError if these records, taken as all that there are, can never alert."""
        require_usable(self.tally, start)

    def require_sound(self) -> None:
        """Raise InputError if what has been read so far has a serious fault, and that `stops`."""
        if self.stops and (message := stop_for(self.warnings())):
            raise InputError(message)

    def warnings(self) -> list[InputWarning]:
        """What the checks make of the records read so far."""
        found = warnings_of(self.tally, self.reading, self.method)
        return [one for one in found if one.check != "refused" or not self.skip_bad]

    def _calls(
        self,
        sources: Sequence[Source | FilePart],
        limit: BadRecordLimit,
        progress: Callable[[int], None] | None,
    ) -> Iterator[CallBatch]:
        for batch in opening.read_calls(sources, self.reading, progress, self._opened):
            self._report(limit, batch)
            self.tally.add_calls(batch.calls(), batch.numbers)
            yield batch

    def _given_events(self) -> Iterator[list[LineEvent]]:
        limit = BadRecordLimit("the line events", enabled=not self.skip_bad)
        # Daily snapshots repeat nearly all of each other's events.
        repeats, seen = sum(isinstance(f, Snapshot) for f in self.line_files) > 1, set[int]()
        for file in self.line_files:
            source = file.source if isinstance(file, Snapshot) else file
            kind: RecordKind = "lines" if source is file else "snapshot"
            for batch in opening.read_lines([source], self.reading, kind, self._opened):
                self._report(limit, batch)
                events = batch.events
                self.tally.line_rows += len(batch.rows)
                self.tally.snapshot_rows += len(batch.rows) if kind == "snapshot" else 0
                self.tally.refused_lines += len(batch.refused)
                self.tally.lost_cuts += batch.lost_cuts
                if repeats:
                    events = [event for event in events if hash(event) not in seen]
                    seen.update(map(hash, events))
                yield events
        limit.finish()

    def _require_calls(self) -> None:
        if not self.calls_by_tick:
            raise InputError(f"no calls were read from {', '.join(map(str, self.call_files))}")

    def inferred(self, billed: Billed) -> Iterator[list[LineEvent]]:
        """The events that the calls suggest, and that billing's own leave room for."""
        rule, activity = self.inference, SubscribersSeen(self.inference.on_net)
        quiet = replace(self.only(self.call_files), warns=False, on_refusal=None)
        for batch in quiet.calls():
            activity.add(batch.calls())
        quiet._require_calls()
        span = span_of(quiet.calls_by_tick)
        ticks = [tick for tick in span if tick in quiet.calls_by_tick]
        if len(ticks) <= rule.warm_up:
            raise InputError(
                f"the calls cover {len(ticks)} days, and --infer-lines takes the first "
                f"{rule.warm_up} as a warm-up. Give the whole history, or lower --warm-up"
            )
        start = min(span.start, tick_of(self.start)) if self.start else span.start
        events = activity.events(ticks, start, rule)
        if not (some := list(islice(events, _EVENTS_A_BATCH))):
            raise InputError(
                "no number in the calls begins with an --on-net prefix. Write prefixes as "
                "`callprint check` shows the numbers, such as +4479"
            )
        if self.warns:
            log.warning("%s", rule.assumptions(ticks, beside_billing=bool(self.line_files)))
        while some:
            yield billed.gaps_among(some) if self.line_files else some
            some = list(islice(events, _EVENTS_A_BATCH))

    def _opened(self, source: Source, layout: Layout) -> None:
        self.tally.add_layout(str(source), layout)

    def _report(self, limit: BadRecordLimit, batch: CallBatch | LineBatch) -> None:
        bad_rows = np.array(sorted(refusal.row for refusal in batch.refused), np.int64)
        places = np.searchsorted(batch.rows, bad_rows) + np.arange(len(bad_rows))
        limit.check(len(batch.rows) + len(bad_rows), places, batch.refused)
        self.tally.skipped += batch.skipped
        self.tally.emptied = add_emptied(self.tally.emptied, batch.emptied)
        for refusal in batch.refused:
            if self.tally.refuse(refusal):
                self._show(refusal)
            if self.on_refusal:
                self.on_refusal(refusal)

    def _show(self, refusal: Refusal) -> None:
        if self.warns:
            log.warning("%s, line %d: %s", refusal.origin, refusal.row, refusal.detail)

    def _finish(self, what: str) -> None:
        """Log the checks' warnings, or stop for them, once there is nothing left to read."""
        given = {"calls": self.call_files, "events": self.line_files or self.inference.infer_lines}
        left = {name for name, files in given.items() if files} - self._finished
        self._finished.add(what)
        if self.warns and left == {what}:
            if any(count > EXAMPLES_A_CAUSE for count in self.refused.values()):
                log.warning(
                    "%d rows were refused in all; `callprint check --refused FILE` lists them",
                    self.refused.total(),
                )
            found = self.warnings()
            for warning in found:
                if not (self.stops and warning.serious):
                    log.warning("%s", warning.message)
            if self.stops and (message := stop_for(found)):
                raise InputError(message)


@dataclass(frozen=True)
class Piece:
    """Some of an intake's calls. It can be pickled, and read wherever its file can be opened."""

    part: FilePart
    reading: Reading
    skip_bad: bool

    @property
    def size(self) -> int:
        """Its share of `Intake.size`."""
        return self.part.size

    def calls(
        self,
        tally: Tally,
        progress: Callable[[int], None] | None = None,
        on_refusal: Callable[[Refusal], None] | None = None,
    ) -> Iterator[CallBatch]:
        """As `Intake.calls`, but it logs nothing, and counts into `tally`."""
        quiet = Intake((), (), self.reading, warns=False, on_refusal=on_refusal, tally=tally)
        limit = BadRecordLimit("the calls", enabled=not self.skip_bad)
        return quiet._calls([self.part], limit, progress)
