"""Calls whose answer is known: planted, or judged by the user."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from callprint.files.holding import Change
from callprint.lab import planting
from callprint.lab.backtest.log import Log
from callprint.lab.backtest.plan import Calendar, Plan, head_counts
from callprint.lab.outcomes import right_pairs
from callprint.lab.planting import Pair
from callprint_detector.errors import InputError
from callprint_detector.graph import Graph
from callprint_detector.method import NO_REASON, Method
from callprint_detector.records.lines import NEVER, Line, LineEvent, derive_lines
from callprint_detector.scoring.shards import Circle
from callprint_detector.ticks import day_of

# A line is active if it had a contact in so many days before the planting. Its later calls have
# no say, or returners would be picked for being easy to find.
ACTIVE_DAYS = 30
FEWEST_LINES = 30
_CIRCLES_AT_ONCE = 20_000


@dataclass(frozen=True)
class Trial:
    """A log's events and calls as one run is to see them, and what is known to be true of them."""

    events: Sequence[LineEvent]
    change: Change | None
    ticks: range
    # The returns to find, as (new number, old number).
    truth: frozenset[Pair]
    # New numbers that are known not to be returners'.
    honest: frozenset[str] = frozenset()
    # Any other pair with one of these numbers is wrong.
    covered: frozenset[str] = frozenset()
    # Further pairs that are known to be wrong.
    wrong: frozenset[Pair] = frozenset()
    # Confirmed returns that are not there to find, but may link a person's lines.
    earlier: frozenset[Pair] = frozenset()

    @cached_property
    def right(self) -> set[Pair]:
        """Each returner's new number, with every earlier number of theirs."""
        return right_pairs(self.truth | self.earlier)

    @cached_property
    def returners(self) -> frozenset[str]:
        """The new numbers to find."""
        return frozenset(new for new, _ in self.truth)

    @property
    def is_planted(self) -> bool:
        """Whether fraud was planted.

        If not, this is the log as it was, with the user's verdicts.
        """
        return self.change is not None

    @property
    def knows_wrong(self) -> bool:
        """Whether any pair could count as false. If none could, the false share is unknown."""
        return bool(self.covered or self.wrong)

    def can_judge(self, pair: Pair) -> bool:
        """Tell whether a pair is known to be right or wrong.

        A real new line that matches a real cut is not, as it may be fraud that nobody has judged.
        """
        return pair in self.right or pair in self.wrong or not self.covered.isdisjoint(pair)

    def judges_fairly(self, pair: Pair) -> bool:
        """Tell whether a pair would have been judged whether it was right or wrong.

        A real new line's case would not: it is known only when it names a planted cut, and so is
        wrong.
        """
        return pair[0] in self.covered if self.is_planted else self.can_judge(pair)

    def found(self, pairs: Iterable[Pair]) -> set[str]:
        """Give the returners' new numbers that these pairs get right."""
        return {pair[0] for pair in pairs if pair in self.right and pair[0] in self.returners}


class Pool(NamedTuple):
    """The lines that fraud may be planted on, and each one's closest contact among them."""

    lines: list[Line]
    relatives: dict[str, str]
    # The log's own watched cuts on the calendar's earlier days.
    earlier_cuts: int


def lines_of(events: Iterable[LineEvent]) -> list[Line]:
    """Derive every line of these events, by number and then oldest first."""
    return sorted(derive_lines(events), key=lambda line: line.key)


def watched_reason(method: Method) -> str | None:
    """Choose a reason for a cut that the method watches. None stands for a cut without one."""
    if not method.watch_reasons:
        raise InputError("--watch-reasons is empty, so no cut would be watched")
    return next((code for code in method.watch_reasons if code != NO_REASON), None)


def circles_of(graph: Graph, numbers: Sequence[str], ticks: range) -> Iterator[tuple[str, Circle]]:
    """Yield each number with its circle on these ticks, read a few thousand at a time."""
    for at in range(0, len(numbers), _CIRCLES_AT_ONCE):
        yield from graph.contacts.days(numbers[at : at + _CIRCLES_AT_ONCE], ticks).items()


def plantable(log: Log, graph: Graph, method: Method, calendar: Calendar) -> Pool:
    """Find the lines to plant on: active ones that were there from the start and were never cut."""
    begin, lines = calendar.ticks.start, lines_of(log.events)
    cuts = sum(line.cut in calendar.earlier and method.is_owed(line) for line in lines)
    established = {
        line.number: line
        for line in lines
        if line.since <= log.span.start and line.cut == NEVER and method.tests(line)
    }
    pool, recent = Pool([], {}, cuts), range(max(log.span.start, begin - ACTIVE_DAYS), begin)
    for number, circle in circles_of(graph, list(established), recent):
        if circle:
            pool.lines.append(established[number])
        if close := [(len(days), other) for other, days in circle.items() if other in established]:
            pool.relatives[number] = max(close)[1]
    if len(pool.lines) < FEWEST_LINES:
        raise InputError(
            f"the log is too small: {len(pool.lines)} established lines were active in the "
            f"{ACTIVE_DAYS} days before {day_of(begin)}, and planting needs {FEWEST_LINES}. "
            "A useful result needs a thousand or so"
        )
    return pool


def earlier_leavers(pool: Pool, plan: Plan, calendar: Calendar) -> int:
    """Count the lines to cut before the planting, so that cuts come at its pace then too.

    The log's own cuts on those days count towards that.
    """
    returners, leavers, joiners = head_counts(plan, len(pool.lines))
    wanted = round((returners + leavers) * len(calendar.earlier) / len(calendar.cuts))
    # At least half of the other lines stay, as controls.
    room = (len(pool.lines) - returners - leavers - joiners) // 2
    return max(0, min(wanted - pool.earlier_cuts, room))


def plant(
    log: Log, pool: Pool, plan: Plan, method: Method, calendar: Calendar, seed: int, keep: float
) -> Trial:
    """Make the trial of one seed's planting. Pairs of two real lines stay unjudged."""
    random = np.random.default_rng(seed)
    returners, leavers, joiners = head_counts(plan, len(pool.lines))
    cut = returners + leavers
    chosen = [pool.lines[at] for at in random.permutation(len(pool.lines))]
    gone = chosen[cut + joiners :][: earlier_leavers(pool, plan, calendar)]
    changes = planting.plant(
        planting.Roles(
            chosen[:returners], chosen[returners:cut], chosen[cut : cut + joiners], gone
        ),
        start=log.span.start,
        cuts=calendar.cuts,
        earlier=calendar.earlier,
        gaps=calendar.gaps,
        keep=keep,
        reason=watched_reason(method),
        random=random,
    )
    shares = planting.HandsetShares(plan.kept_handsets, plan.second_hand, plan.handed_down)
    numbers = [line.number for line in pool.lines]
    planting.plant_handsets(changes, shares, numbers, pool.relatives, random)
    events, honest = changes.events(log.events), frozenset(changes.joined)
    return Trial(events, changes.calls, calendar.ticks, changes.truth, honest, changes.numbers)


def judged(
    log: Log, method: Method, verdicts: Mapping[Pair, bool], complete: bool
) -> tuple[Trial, list[str]]:
    """Make a trial of the log as it is, and warn of the cases that could not have been found.

    If the verdicts are `complete`, they list every return, so any other pair is wrong.
    """
    truth = {pair for pair, is_right in verdicts.items() if is_right}
    lines = lines_of(log.events)
    last = log.span.stop - method.looks[0]
    new = {line.number: line for line in lines if log.span.start < line.since <= last}
    if not new:
        raise InputError("no line was connected during the calls, so there is nothing to test")
    if verdicts and not any(number in new for number, _ in verdicts):
        raise InputError(
            f"no new_number in --truth, such as {min(verdicts)[0]!r}, was connected during the "
            "calls. Check that the columns are not swapped; if the files write numbers in "
            "different forms, set --region"
        )
    usable = frozenset(pair for pair in truth if pair[0] in new)
    tenures = defaultdict(list)
    for line in lines:
        tenures[line.number].append(line)
    watched = {
        number
        for number, old in right_pairs(truth)
        if number in new and any(method.is_watched(one, new[number].since) for one in tenures[old])
    }
    counts = {
        "Confirmed cases left out, as the new line was not connected during the calls, or too "
        "late to be examined": len(truth) - len(usable),
        "Confirmed cases that count as missed, as the old line has no cut for a watched reason "
        "within --lookback and --grace": len({number for number, _ in usable} - watched),
    }
    warnings = [f"{words}: {count:,}." for words, count in counts.items() if count]
    if complete and not truth:
        warnings.append("The truth file lists no case, so every alert counts as false.")
    covered = frozenset(new if complete else ())
    trial = Trial(
        events=log.events,
        change=None,
        ticks=range(min(line.since for line in new.values()), log.span.stop),
        truth=usable,
        honest=covered - {number for number, _ in truth},
        covered=covered,
        wrong=frozenset(verdicts.keys() - truth),
        earlier=frozenset(truth - usable),
    )
    return trial, warnings
