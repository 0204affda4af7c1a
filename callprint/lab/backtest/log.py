"""A user's calls and lines, read once and held for every run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from callprint.files.doubts import warn_of_lines
from callprint.files.intake import Intake, require_called, require_established
from callprint.progress import Track
from detector.errors import InputError
from detector.method import Method
from detector.records.calls import UNNAMED_SOURCE, Calls, Ints
from detector.records.contacts import MOST_NUMBERS, Contacts, in_history
from detector.records.lines import LineEvent
from detector.ticks import TICK


@dataclass(frozen=True)
class Log:
    """One row for each pair and tick of contact. `a` and `b` index `numbers`."""

    numbers: Sequence[str]
    a: Ints
    b: Ints
    tick: Ints
    events: Sequence[LineEvent]
    span: range

    def calls(self) -> Calls:
        source = np.zeros_like(self.tick)
        return Calls(self.numbers, self.a, self.b, self.tick * TICK, [UNNAMED_SOURCE], source)


def read_log(intake: Intake, method: Method, min_called: int, track: Track) -> tuple[Log, str]:
    """Also says what was assumed about the lines, if anything. That names no number or prefix."""
    has_events = bool(intake.line_files) or intake.inference.infer_lines
    prefixes = intake.inference.on_net
    events = [event for batch in intake.events() for event in batch] if has_events else []
    contacts, dialled = Contacts(), []
    for batch in intake.calls(track("bytes", intake.size)):
        calls = in_history(batch.calls(), 0)
        contacts.add(calls)
        if not has_events and not prefixes:
            ours = np.array([contacts.index.get(number, 0) for number in calls.numbers], np.int64)
            dialled.append(np.unique(ours[calls.caller] * MOST_NUMBERS + ours[calls.callee]))
    span = intake.ticks(intake.start)

    if has_events:
        require_established(events, span.start)
        require_called(events, lambda number: number in contacts.index)
        warn_of_lines(events, method)
        assumed = "Line events are guessed from the calls." * intake.inference.infer_lines
    else:
        if prefixes:
            subscribers = [number for number in contacts.numbers if number.startswith(prefixes)]
            rule = "begin with an --on-net prefix"
        else:
            called = np.bincount(np.unique(np.concatenate(dialled)) // MOST_NUMBERS)
            subscribers = [contacts.numbers[at] for at in np.flatnonzero(called >= min_called)]
            rule = f"called at least {min_called} others"
        if not subscribers:
            raise InputError(
                f"found no subscriber: no numbers {rule}. Give --lines, or --on-net with prefixes "
                "as `callprint check` shows the numbers"
            )
        events = [LineEvent(number, "connected", span.start * TICK) for number in subscribers]
        assumed = (
            f"With no line events, the {len(subscribers):,} numbers that {rule} are taken to be "
            "subscribers, all connected from the start and never cut."
        ) + " That leaves out quiet lines, which flatters recall." * (not prefixes)

    a, b, bounds, ticks = contacts.merged()
    inside = (ticks >= span.start) & (ticks < span.stop)
    a, b = (np.repeat(side, np.diff(bounds))[inside] for side in (a, b))
    return Log(contacts.numbers, a, b, ticks[inside], events, span), assumed
