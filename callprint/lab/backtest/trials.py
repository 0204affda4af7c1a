"""Calls whose answer is known: planted, or confirmed by the user."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from callprint.lab import planting
from callprint.lab.backtest.log import Log
from callprint.lab.backtest.plan import Calendar, Plan
from detector.errors import InputError
from detector.method import NO_REASON, Method
from detector.records.lines import NEVER, Line, LineEvent, derive_lines
from detector.ticks import day_of

Pair = tuple[str, str]
# A line is active if it had a contact in so many days before the planting. Its later calls have
# no say, or returners would be picked for being easy to find.
ACTIVE_DAYS = 30
FEWEST_LINES = 30


@dataclass(frozen=True)
class Trial:
    log: Log
    ticks: range
    # (new number, old number)
    truth: frozenset[Pair]
    # New numbers that are known not to be returners'.
    honest: frozenset[str]
    # The numbers whose connection or cut was planted. None if the truth covers every line.
    planted: frozenset[str] | None

    def can_judge(self, pair: Pair) -> bool:
        """A real new line that matches a real cut may be fraud that nobody has labelled."""
        return self.planted is None or not self.planted.isdisjoint(pair)


def lines_of(events: Iterable[LineEvent]) -> list[Line]:
    by_number = defaultdict(list)
    for event in events:
        by_number[event.number].append(event)
    return [line for number in sorted(by_number) for line in derive_lines(by_number[number])]


def plantable(log: Log, method: Method, calendar: Calendar) -> list[Line]:
    """Active lines that were there from the start and were never cut."""
    begin = calendar.ticks.start
    recent = (log.tick >= begin - ACTIVE_DAYS) & (log.tick < begin)
    active = {log.numbers[at] for at in np.union1d(log.a[recent], log.b[recent]).tolist()}
    pool = [
        line
        for line in lines_of(log.events)
        if line.since <= log.span.start and line.cut == NEVER
        if line.number in active and method.tests(line)
    ]
    if len(pool) < FEWEST_LINES:
        raise InputError(
            f"the log is too small: {len(pool)} established lines were active in the "
            f"{ACTIVE_DAYS} days before {day_of(begin)}, and planting needs {FEWEST_LINES}. "
            "A useful result needs a thousand or so"
        )
    if not method.watch_reasons:
        raise InputError("--watch-reasons is empty, so no planted cut would be watched")
    return pool


def head_counts(plan: Plan, pool: int) -> tuple[int, int, int]:
    """Returners, leavers and joiners. A share above zero plants at least one."""
    shares = plan.returners, plan.leavers, plan.joiners
    returners, leavers, joiners = (max(round(share * pool), int(share > 0)) for share in shares)
    return returners, leavers, joiners


def plant(
    log: Log, pool: list[Line], plan: Plan, method: Method, calendar: Calendar, seed: int
) -> Trial:
    random = np.random.default_rng(seed)
    returners, leavers, joiners = head_counts(plan, len(pool))
    chosen = [pool[at] for at in random.permutation(len(pool))[: returners + leavers + joiners]]
    cut = returners + leavers
    changes = planting.plant(
        planting.Roles(chosen[:returners], chosen[returners:cut], chosen[cut:]),
        start=log.span.start,
        cuts=calendar.cuts,
        gaps=calendar.gaps,
        keep=plan.keep,
        reason=next((code for code in method.watch_reasons if code != NO_REASON), None),
        random=random,
    )
    calls, events = changes.calls(log.calls()), changes.events(log.events)
    changed = Log(calls.numbers, calls.caller, calls.callee, calls.tick, events, log.span)
    return Trial(changed, calendar.ticks, changes.truth, frozenset(changes.joined), changes.numbers)


def confirmed(log: Log, method: Method, truth: Collection[Pair]) -> tuple[Trial, list[str]]:
    """Also gives warnings about the cases that the detector could not have found."""
    lines = lines_of(log.events)
    last = log.span.stop - method.looks[0]
    new = {line.number: line for line in lines if log.span.start < line.since <= last}
    if not new:
        raise InputError("no line was connected during the calls, so there is nothing to test")
    usable = frozenset(pair for pair in truth if pair[0] in new)
    if truth and not usable:
        raise InputError(
            f"no new_number in --truth, such as {min(truth)[0]!r}, was connected during the calls. "
            "Check that the columns are not swapped; if the files write numbers in different "
            "forms, set --region"
        )
    tenures = defaultdict(list)
    for line in lines:
        tenures[line.number].append(line)
    unwatched = sum(
        not any(method.is_watched(line, new[number].since) for line in tenures[old])
        for number, old in usable
    )
    counts = {
        "Confirmed cases left out, as the new line was not connected during the calls, or too "
        "late for a look": len(truth) - len(usable),
        "Confirmed cases that count as missed, as the old line has no cut for a watched reason "
        "within --lookback and --grace": unwatched,
    }
    warnings = [f"{words}: {count:,}." for words, count in counts.items() if count]
    if not truth:
        warnings.append("The truth file lists no case, so every alert counts as false.")
    ticks = range(min(line.since for line in new.values()), log.span.stop)
    honest = frozenset(new.keys() - {number for number, _ in truth})
    return Trial(log, ticks, usable, honest, None), warnings
