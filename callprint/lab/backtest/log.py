"""A user's calls and lines, read and checked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import polars as pl

from callprint.files.holding import Change, Held, Reader
from callprint.files.intake import Intake
from callprint.progress import Track, untracked
from callprint_detector.errors import InputError
from callprint_detector.live.replay import Replay
from callprint_detector.method import Method
from callprint_detector.records import traffic
from callprint_detector.records.calls import Calls
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK


@dataclass(frozen=True)
class Log:
    """A user's files, once they have been read and found usable. The calls are not kept in it."""

    # It has no tally or callback, so that another process can be sent it.
    intake: Intake
    reader: Reader
    events: Sequence[LineEvent]
    span: range
    # What was assumed about the lines, if anything. It names no number or prefix.
    assumed: str

    def read_again(self, change: Change) -> Held:
        """Read the calls again, as `change` alters them."""
        return self.reader(_quiet(self.intake), untracked, change)

    def signals(self, events: Sequence[LineEvent], change: Change | None, method: Method) -> Replay:
        """Read the young lines' calls once more, in this process, ready to be replayed."""
        replay = Replay(events, method, self.span.start)
        for batch in _quiet(self.intake).calls():
            replay.add(change(batch.calls()) if change else batch.calls())
        return replay


def read_log(intake: Intake, reader: Reader, min_called: int, track: Track) -> tuple[Log, Held]:
    """Read and check the files. Returns the log, and its calls as they are.

    Raises `InputError` if it cannot be used.
    """
    has_events = bool(intake.line_files) or intake.inference.infer_lines
    events = [event for batch in intake.events() for event in batch] if has_events else []
    held = reader(intake, track)
    span = intake.ticks(intake.start)
    if held.sketches:
        span = traffic.span_of_activity(traffic.activity(held.sketches), intake.start)
    if has_events:
        intake.require_usable(span.start)
        assumed = "Line events are guessed from the calls." if intake.inference.infer_lines else ""
    else:
        subscribers, assumed = _guess_subscribers(intake, min_called)
        events = [LineEvent(number, "connected", span.start * TICK) for number in subscribers]
    return Log(_quiet(intake), reader, events, span, assumed), held


def _quiet(intake: Intake) -> Intake:
    return replace(intake.only(intake.call_files), warns=False, on_refusal=None)


def _guess_subscribers(intake: Intake, min_called: int) -> tuple[list[str], str]:
    """Guess the subscribers from the calls. Returns them, and a note on what was assumed."""
    contacts = (batch.calls() for batch in _quiet(intake).calls())
    contacts = (calls.where(calls.is_contact()) for calls in contacts)
    if prefixes := intake.inference.on_net:
        found, rule = _with_prefix(contacts, prefixes), "begin with an --on-net prefix"
    else:
        found, rule = _callers(contacts, min_called), f"called at least {min_called} others"
    if not found:
        raise InputError(
            f"found no subscriber: no numbers {rule}. Give --lines, or --on-net with prefixes "
            "as `callprint check` shows the numbers"
        )
    return sorted(found), (
        f"With no line events, the {len(found):,} numbers that {rule} are taken to be "
        "subscribers, all connected from the start and never cut."
    ) + ("" if prefixes else " That leaves out quiet lines, which flatters recall.")


def _with_prefix(batches: Iterable[Calls], prefixes: tuple[str, ...]) -> set[str]:
    return {
        number
        for calls in batches
        for at in {*calls.caller.tolist(), *calls.callee.tolist()}
        if (number := calls.numbers[at]).startswith(prefixes)
    }


def _callers(batches: Iterable[Calls], least: int) -> set[str]:
    """Find the numbers that called at least `least` others, remembering only so many for each."""

    def trimmed(parts: list[pl.DataFrame]) -> pl.DataFrame:
        return pl.concat(parts).unique().group_by("caller").head(least)

    parts = [pl.DataFrame(schema={"caller": pl.String, "callee": pl.UInt64})]
    for calls in batches:
        numbers = pl.Series(list(calls.numbers), dtype=pl.String)
        ends = {
            "caller": numbers.gather(calls.caller),
            "callee": numbers.hash().gather(calls.callee),
        }
        parts.append(pl.DataFrame(ends))
        if sum(map(len, parts)) > 2 * len(parts[0]):
            parts = [trimmed(parts)]
    return set(trimmed(parts).filter(pl.len().over("caller") >= least)["caller"])
