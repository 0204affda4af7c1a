"""Calls whose answer is known: planted, or confirmed by the user."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np

from callprint.lab.backtest.log import Log
from callprint.lab.backtest.plan import Calendar, Plan
from detector.errors import InputError
from detector.method import NO_REASON, Method
from detector.records.lines import ALWAYS, NEVER, Line, LineEvent, derive_lines
from detector.ticks import TICK, day_of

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
    cuts = random.choice(calendar.cuts, len(chosen))
    # Joiners arrive on the same days as returners, so that the date gives neither away.
    arrivals = cuts + random.choice(calendar.gaps, len(chosen))

    numbers, index = list(log.numbers), {number: at for at, number in enumerate(log.numbers)}
    since, until, back = (np.full(len(numbers), tick) for tick in (ALWAYS, NEVER, NEVER))
    successor = np.arange(len(numbers))
    reason = next((code for code in method.watch_reasons if code != NO_REASON), None)
    touched = {line.number for line in chosen}
    events = [event for event in log.events if event.number not in touched]
    truth, honest = set(), set()
    days = zip(chosen, cuts.tolist(), arrivals.tolist(), strict=True)
    for place, (line, cut, arrival) in enumerate(days):
        at = index[line.number]
        opening = LineEvent(line.number, "connected", 0, None, line.account, line.segment)
        if place >= returners + leavers:
            since[at] = arrival
            events.append(opening._replace(time=arrival * TICK))
            honest.add(line.number)
            continue
        until[at] = cut
        events.append(opening._replace(time=log.span.start * TICK))
        events.append(LineEvent(line.number, "disconnected", cut * TICK, reason))
        if place < returners:
            new = _made_up("returner", place)
            back[at], successor[at] = arrival, len(numbers)
            numbers.append(new)
            events.append(LineEvent(new, "connected", arrival * TICK, segment=line.segment))
            truth.add((new, line.number))

    tick, kept, moved = log.tick, np.ones(len(log.tick), bool), []
    for side in (log.a, log.b):
        # Someone who holds both lines for a while uses each for half of their contacts.
        gone = (tick >= back[side]) & ((tick >= until[side]) | (random.random(len(tick)) < 0.5))
        kept &= gone | ((tick >= since[side]) & (tick < until[side]))
        moved.append(gone)
    a, b = np.where(moved[0], successor[log.a], log.a), np.where(moved[1], successor[log.b], log.b)

    rows = np.flatnonzero(moved[0] | moved[1])
    ties, tie = np.unique(log.a[rows] * len(numbers) + log.b[rows], return_inverse=True)
    lost = (random.random(len(ties)) >= plan.keep)[tie]
    rows, stranger = rows[lost], len(numbers) + tie[lost]
    a[rows], b[rows] = np.where(moved[0][rows], a[rows], b[rows]), stranger
    numbers += [_made_up("stranger", at) for at in range(len(ties))]

    planted = frozenset(touched | {new for new, _ in truth})
    changed = replace(log, numbers=numbers, a=a[kept], b=b[kept], tick=tick[kept], events=events)
    return Trial(changed, calendar.ticks, frozenset(truth), frozenset(honest), planted)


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


def _made_up(kind: str, place: int) -> str:
    # No real number holds a control character.
    return f"\x1f{kind} {place}"
