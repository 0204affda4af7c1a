"""What it means that a handset or a trace leads to a defaulter whom the contacts do not show.

Decoys, whom it leads to a line that is not watched, tell how many such lines are honest. Recent
cuts and the watchlist's older ones are counted apart, so old entries take nothing from new ones.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf, sqrt
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple, Self

from callprint_detector.calibrating.clue_rates import TRACE
from callprint_detector.calibrating.family import Family
from callprint_detector.calibrating.pairs import Pair
from callprint_detector.scoring.graph import RecordGraph
from callprint_detector.scoring.looks import Look, Suspect
from callprint_detector.scoring.matches import Span

# Honest lines that share a handset, or a trace, with an older line, as if seen among so many.
_PRIOR_SECOND_HAND, _PRIOR_SHARED, _PRIOR_LINES = 2.0, 0.2, 20
# For each returner whom contacts show, the fewest taken to drop their circle, or to come late.
_FEWEST_HIDDEN = (0.05, 0.25)
_sort = attrgetter("has_handset", "kinds", "hypotheses")


class Seen(NamedTuple):
    """The window's lines that have a handset, or one kind of trace."""

    lines: int = 0
    # Of returners among them, how many the contacts would miss.
    missed: float = 0.0
    # Those that it leads to a defaulter: a recent one, and an older one.
    recent: int = 0
    old: int = 0
    # Those that it leads to any other line, and of them, to a harmlessly cut one.
    decoys: int = 0
    sold: int = 0
    # Those that it leads to an older cut that is not on the watchlist.
    sold_old: int = 0


@dataclass(frozen=True)
class HolderRates:
    """Before any closing, it is as if one line in a hundred were watched."""

    # By `handset`, or by a kind of trace after `TRACE`.
    seen: Mapping[str, Seen] = field(default_factory=dict)
    # The lines that a new one may be compared with, the defaulters among them, the watchlist's
    # older ones, and the harmlessly cut, lately and before.
    eligible: int = 100
    watched: float = 1
    listed: int = 1
    leavers: float = 0
    old_leavers: int = 0

    @classmethod
    def learn(cls, graph: RecordGraph, family: Family, held: Sequence[Pair]) -> Self:
        """`held` are the window's `Look.others` who are defaulters."""
        method, cuts, tick = family.method, family.cuts, family.tick
        defaulters = {(pair.new.key, pair.old.key) for pair in held}
        counts: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(int))
        days = Counter[int]()
        for at, looks in family.cohorts.items():
            days[at[0]] += len(looks)
            for (has_handset, kinds, tested), lines in Counter(map(_sort, looks)).items():
                found = family.fits[at].found if tested and at in family.fits else 0.0
                for way in ["handset"] * has_handset + [TRACE + kind for kind in kinds]:
                    counts[way]["lines"] += lines
                    counts[way]["missed"] += lines * (1 - found)
        for look in family.led:
            marks = set()
            for suspect in look.others:
                line = cuts.lines.get(suspect.line)
                if (look.line, suspect.line) in defaulters:
                    names = ["old" if suspect.is_old else "recent"]
                elif suspect.is_old:
                    names = ["sold_old"]
                elif line and method.watches(line.reasons):
                    # It was settled, or parted from this line: a returner's perhaps, and no decoy.
                    names = []
                else:
                    names = ["decoys", "sold"] if line else ["decoys"]
                marks |= {(way, name) for way in ways(look, suspect) for name in names}
            for way, name in marks:
                counts[way][name] += 1
        older = graph.lines.unsettled(range(tick - method.reach, tick - method.lookback))
        days = days or Counter([tick])
        return cls(
            {way: Seen(**counts[way]) for way in sorted(counts)},  # type: ignore[arg-type]
            graph.lines.eligible(Span(tick, 1, method)),
            fmean([cuts.counts(day).sum() for day in days], days.values()),
            sum(count for reasons, count in older.items() if method.watches(reasons)),
            fmean(list(map(cuts.count_harmless, days)), days.values()),
            sum(count for reasons, count in older.items() if not method.watches(reasons)),
        )

    def shares(
        self, way: str, keepers: float, found: float, *, is_old: bool
    ) -> tuple[float, float]:
        """Of lines that lead to a defaulter this way: unseen returners, and honest lines.

        The first is for each of the `keepers`, the share of lines that are returners with such a
        handset or trace, and of whom contacts show the share `found`. The second is of all lines.
        """
        seen, is_handset = self.seen.get(way, Seen()), way == "handset"
        lines, defaulters = max(1, seen.lines), max(1, self.listed if is_old else self.watched)
        prior = _PRIOR_SECOND_HAND if is_handset else _PRIOR_SHARED
        decoy_rate = (seen.decoys + prior) / (seen.lines + _PRIOR_LINES)
        honest = lines * decoy_rate * defaulters / max(1, self.eligible - self.watched)
        # People who leave part with their handsets more often than those who stay.
        honest = max(honest, seen.sold * defaulters / (self.leavers + _PRIOR_LINES))
        if is_old:
            honest = max(honest, seen.sold_old * defaulters / (self.old_leavers + _PRIOR_LINES))
        count, missed = (seen.old, 0.0) if is_old else (seen.recent, seen.missed)
        excess = (count - honest - sqrt(honest) - keepers * missed) / (keepers * lines)
        # Defaulters may sell their handsets more often still, so no more of those are put down to
        # returners than contacts make plausible.
        hidden = min(max(excess, _FEWEST_HIDDEN[is_old]), 1.0 if is_handset else inf)
        honest = max(honest, count - 1.5 * sqrt(count) - keepers * (missed + hidden * lines))
        return hidden + (0.0 if is_old else 1 - found), honest / lines


def ways(look: Look, suspect: Suspect) -> list[str]:
    """What leads from a new line to one of its `Look.others`."""
    traces = [TRACE + kind for kind, shared in suspect.traces.items() if shared]
    return traces + ["handset"] * (suspect is look.last_holder)
