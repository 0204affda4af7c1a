"""What it means that a handset or an identifier leads to a defaulter whom the contacts miss.

New lines that it leads to a line in use are honest, and tell how often it does so by chance.
Recent cuts and the watchlist's older ones are counted apart, so old entries take nothing from new.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np

from callprint_detector.controls.family import At, Family
from callprint_detector.evidence.clues import (
    IDENTIFIER,
    PRIOR_LINES,
    PRIOR_NEW_LINES,
    Count,
    HonestRates,
    Pattern,
    pattern_from,
    row_of,
    starting_with,
)
from callprint_detector.evidence.decoys import is_clearly_over
from callprint_detector.evidence.pairs import Pair
from callprint_detector.records.lines import line_id
from callprint_detector.scoring.graph import RecordGraph
from callprint_detector.scoring.identifiers import HANDSET
from callprint_detector.scoring.looks import Checked
from callprint_detector.scoring.matches import Span

# For each returner who comes within the lookback, so many are taken to come after it.
_LATE = 0.25


class Period(NamedTuple):
    """Counts of the lines that were cut in one period: within the lookback, or before it."""

    defaulters: float = 1.0
    leavers: float = 0.0


class Led(NamedTuple):
    """Counts of the window's lines that have one clue, by the kind of line that it led them to."""

    lines: int = 0
    # If all were returners, how many the contacts would miss.
    missed: float = 0.0
    in_use: int = 0
    # These two are by period: recent, then old.
    to_defaulters: tuple[int, int] = (0, 0)
    to_leavers: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class Watchlist:
    """The rates by which a match on the watchlist is weighed.

    Before any closing, it is as if one line in a hundred were a defaulter's.
    """

    led: Mapping[str, Led] = field(default_factory=dict)
    # The other clues of the honest pairs, after the one that led to them.
    rates: HonestRates = field(default_factory=HonestRates)
    in_use: float = 100
    periods: tuple[Period, Period] = (Period(), Period())

    @classmethod
    def learn(
        cls, graph: RecordGraph, family: Family, pairs: Sequence[Pair], found: Callable[[At], float]
    ) -> Self:
        """Count where handsets and identifiers have led the window's lines.

        `pairs` are the `other_matches`. `found` gives the share of returners that a cohort's look
        finds.
        """
        lines, missed = _with_each_clue(family, found)

        # Each new line counts once for each clue, however many lines that leads it to.
        to_defaulters = {
            (clue, pair.suspect.is_old, pair.new.key)
            for pair in pairs
            for clue in indexed_clues(pair.suspect.checked)
        }
        listed, watches = {line_id(pair.old.key) for pair in pairs}, family.method.watches
        in_use, patterns = set(), Counter[Pattern]()
        to_leavers = set[tuple[str, bool, int]]()
        for row, old, reasons in family.sharing:
            if old.is_old:
                has_left = old.id not in listed
            else:
                has_left = reasons is not None and not watches(reasons)
            for clue in indexed_clues(old.checked):
                if reasons is None and not (old.is_old or old.is_silent):
                    in_use.add((clue, row))
                    patterns[starting_with(clue, pattern_from(old.checked))] += 1
                if has_left and not old.is_best:
                    to_leavers.add((clue, old.is_old, row))

        honest = Counter(clue for clue, _ in in_use)
        owing, left = (Counter(mark[:2] for mark in some) for some in (to_defaulters, to_leavers))
        led = {
            clue: Led(
                lines=lines[clue],
                missed=missed[clue],
                in_use=honest[clue],
                to_defaulters=(owing[clue, False], owing[clue, True]),
                to_leavers=(left[clue, False], left[clue, True]),
            )
            for clue in sorted(lines)
        }
        periods = _periods(graph, family)
        eligible = graph.lines.eligible(Span(family.tick, 1, family.method))
        return cls(led, HonestRates.of(patterns), max(1, eligible - sum(periods[0])), periods)

    def ratio(
        self, clue: str, keep_it: float, share: float, found: float, *, is_old: bool
    ) -> tuple[float, float]:
        """The likelihood ratios of any one defaulter, and then of the clue that led to them.

        A `share` of new lines are returners, of whom `keep_it` show the clue. The contacts would
        have shown the share `found` of returners who are like this line.
        """
        led, period = self.led.get(clue, Led()), self.periods[is_old]
        lines, defaulters = max(1, led.lines), max(1.0, period.defaulters)
        # Both are shares of the new lines: those that this clue leads to one of these defaulters.
        honest = Count(led.in_use, led.lines).rate(row_of(clue).honest) * defaulters / self.in_use
        unseen = _LATE if is_old else 1 - found
        expected = share * keep_it * (_LATE if is_old else led.missed / lines)
        count, among = led.to_defaulters[is_old], led.lines + PRIOR_NEW_LINES
        is_surplus = is_clearly_over(count, (honest + expected) * among)
        surplus = count / among - honest - expected if is_surplus else 0.0
        if clue == HANDSET:
            # Handsets are sold, and most of all by those who leave. So a surplus proves nothing.
            sold = led.to_leavers[is_old] / lines * defaulters / (period.leavers + PRIOR_LINES)
            honest = max(honest + surplus, sold)
        else:
            unseen += surplus / (share * keep_it)
        return unseen / defaulters, keep_it * defaulters / honest


@lru_cache(maxsize=1 << 12)
def indexed_clues(checked: Checked) -> tuple[str, ...]:
    """The clues of a pair that are looked up among all lines, and so could have led to it."""
    clues, identifiers = checked
    shared = tuple(IDENTIFIER + kind for kind, is_shared in identifiers if is_shared)
    return (HANDSET, *shared) if (HANDSET, True) in clues else shared


def _with_each_clue(
    family: Family, found: Callable[[At], float]
) -> tuple[Counter[str], dict[str, float]]:
    """For the handset and each kind of identifier, `Led.lines` and `Led.missed`."""
    looks = family.looks
    cohort, unseen = np.zeros(len(looks), np.int64), []
    for place, (at, rows) in enumerate(family.cohorts.items()):
        cohort[rows] = place
        unseen.append(1 - found(at))
    having = {HANDSET: looks.has_handset}
    for kind in {kind for kinds in set(looks.kinds) for kind in kinds}:
        having[IDENTIFIER + kind] = np.fromiter((kind in kinds for kinds in looks.kinds), bool)
    lines, missed = Counter[str](), {}
    for clue, marked in having.items():
        if count := int(np.count_nonzero(marked)):
            tested = np.bincount(cohort[marked & (looks.hypotheses > 0)], minlength=len(unseen))
            lines[clue], missed[clue] = count, float(count - tested.sum() + tested @ unseen)
    return lines, missed


def _periods(graph: RecordGraph, family: Family) -> tuple[Period, Period]:
    method, cuts, tick = family.method, family.cuts, family.tick
    days = Counter[int]()
    for (since, _), rows in family.cohorts.items():
        days[since] += len(rows)
    days = days or Counter([tick])
    recent = Period(
        defaulters=fmean([cuts.counts(day).sum() for day in days], days.values()),
        leavers=fmean([cuts.count_harmless(day) for day in days], days.values()),
    )
    older = graph.lines.unsettled(range(tick - method.reach, tick - method.lookback))
    owing = sum(count for reasons, count in older.items() if method.watches(reasons))
    return recent, Period(defaulters=owing, leavers=sum(older.values()) - owing)
