"""A user's files, read with every bad row reported."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import islice
from pathlib import Path

import numpy as np

from callprint.files.inference import Activity, Inference
from detector.errors import InputError
from detector.records.calls import Ints
from detector.records.lines import LineEvent
from detector.records.traffic import span_of
from detector.ticks import TICK, day_of, tick_of
from ingest.files import opening as files
from ingest.parsing.batches import CallBatch, Refusal
from ingest.parsing.guard import Guard
from ingest.parsing.reading import Reading

log = logging.getLogger(__name__)
_SHOWN_A_CAUSE = 5
_EVENTS_A_BATCH = 100_000


@dataclass
class Intake:
    call_files: Sequence[Path]
    line_files: Sequence[Path] = ()
    reading: Reading = field(default_factory=Reading)
    skip_bad: bool = False
    # Off for a pass that another will repeat.
    warns: bool = True
    inference: Inference = field(default_factory=Inference)
    # The day by which inferred lines are established, if it is before the first call.
    start: date | None = None
    on_refusal: Callable[[Refusal], None] | None = None
    # Valid calls on each tick, among those read so far.
    calls_by_tick: Counter[int] = field(default_factory=Counter)
    refused: Counter[str] = field(default_factory=Counter)

    @property
    def size(self) -> int:
        """The bytes that `calls` reports progress against."""
        return sum(path.stat().st_size for path in self.call_files)

    def calls(self, progress: Callable[[int], None] | None = None) -> Iterator[CallBatch]:
        guard = Guard("the calls", enabled=not self.skip_bad)
        for batch in files.read_calls(self.call_files, self.reading, progress):
            self._report(guard, batch.rows, batch.refused)
            ticks, counts = np.unique(batch.calls().tick, return_counts=True)
            self.calls_by_tick.update(dict(zip(ticks.tolist(), counts.tolist(), strict=True)))
            yield batch
        guard.finish()
        self._sum_up()

    def only(self, call_files: Sequence[Path]) -> "Intake":
        """The same settings, for a pass of its own over these files."""
        return replace(self, call_files=call_files, calls_by_tick=Counter(), refused=Counter())

    def events(self) -> Iterator[list[LineEvent]]:
        """Those of the line files or, if they are inferred, of a quiet pass over the calls."""
        if self.inference.infer_lines:
            yield from self._inferred()
            return
        guard = Guard("the line events", enabled=not self.skip_bad)
        for batch in files.read_lines(self.line_files, self.reading):
            # Events keep no row numbers, so the refused rows are taken to be evenly spread.
            size = len(batch.events) + len(batch.refused)
            places = np.linspace(0, size, len(batch.refused), endpoint=False, dtype=np.int64)
            guard.check(size, places, batch.refused)
            self._show(batch.refused)
            yield batch.events
        guard.finish()

    def ticks(self, start: date | None = None) -> range:
        """From the first call's tick, or `start`, through the last call's. Read the calls first."""
        self._require_calls()
        span = span_of(self.calls_by_tick, start)
        if outside := sum(n for tick, n in self.calls_by_tick.items() if tick not in span):
            first, last = day_of(span.start), day_of(span.stop - 1)
            log.warning("%d calls dated outside %s to %s are not examined", outside, first, last)
        return span

    def _require_calls(self) -> None:
        if not self.calls_by_tick:
            raise InputError(f"no calls were read from {', '.join(map(str, self.call_files))}")

    def _inferred(self) -> Iterator[list[LineEvent]]:
        rule, activity = self.inference, Activity(self.inference.on_net)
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
            log.warning("%s", rule.assumptions(ticks))
        while some:
            yield some
            some = list(islice(events, _EVENTS_A_BATCH))

    def _report(self, guard: Guard, good_rows: Ints, refused: Sequence[Refusal]) -> None:
        bad_rows = np.array(sorted(refusal.row for refusal in refused), np.int64)
        places = np.searchsorted(good_rows, bad_rows) + np.arange(len(bad_rows))
        guard.check(len(good_rows) + len(refused), places, refused)
        self._show(refused)

    def _show(self, refused: Sequence[Refusal]) -> None:
        for refusal in refused:
            self.refused[refusal.cause] += 1
            if self.on_refusal:
                self.on_refusal(refusal)
            if self.warns and self.refused[refusal.cause] <= _SHOWN_A_CAUSE:
                log.warning("%s, line %d: %s", refusal.origin, refusal.row, refusal.detail)

    def _sum_up(self) -> None:
        if self.warns and any(count > _SHOWN_A_CAUSE for count in self.refused.values()):
            log.warning(
                "%d rows were refused in all; `callprint check --refused FILE` lists them",
                self.refused.total(),
            )


def require_established(events: Sequence[LineEvent], start: int) -> None:
    """Without lines that were there from the start, there are no controls to compare with."""
    first: dict[str, LineEvent] = {}
    for event in events:
        if event.number not in first or event.time < first[event.number].time:
            first[event.number] = event
    if not any(e.event == "connected" and e.time // TICK <= start for e in first.values()):
        raise InputError(
            f"no established lines: none was connected by {day_of(start)}, the first day of the "
            "calls, so there is nobody to compare a new line with. List every existing "
            "subscriber as a `connected` event with its old date"
        )


def require_called(events: Sequence[LineEvent], in_calls: Callable[[str], bool]) -> None:
    if not any(in_calls(event.number) for event in events):
        raise InputError(none_called(events[0].number))


def none_called(example: str) -> str:
    return (
        f"no line's number, such as {example!r}, appears in any call. If the files write numbers "
        "in different forms, set --region"
    )
