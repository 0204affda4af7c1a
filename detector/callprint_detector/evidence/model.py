"""The model: how much likelier a pair is to look as it does if the new line is a returner's.

That likelihood ratio is the product of a factor for the contacts, one for the gap and one for each
clue. Closings, signals and screening all get it from `Model.weigh`. Times the prior odds it gives
the pair's `chance`. It averages at most 1 over honest lines, so it is also an e-value, which the
rule tests.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from operator import mul
from typing import NamedTuple

from callprint_detector.controls.ranks import Ranks
from callprint_detector.evidence.clues import (
    PRIOR_NEW_LINES,
    Count,
    Factor,
    Pattern,
    pattern_of,
    row_of,
    starting_with,
    weigh_clues,
)
from callprint_detector.evidence.decoys import Decoys, group_of
from callprint_detector.evidence.lesson import Lesson
from callprint_detector.evidence.pairs import Pair
from callprint_detector.evidence.watched import Watched
from callprint_detector.evidence.watchlist import Watchlist, indexed_clues
from callprint_detector.fdr import Rule
from callprint_detector.records.lines import owner_id

# The share of returners who look like a relative, by a call to their number or by housemates.
_LIKE_RELATIVES = 0.02
# With each day of calls, housemates are so many times less likely to have stayed hidden.
_SHOWING = 4.0


class Evidence(NamedTuple):
    """A pair's likelihood ratio, term by term."""

    contacts: float
    factors: Sequence[Factor]

    @property
    def ratio(self) -> float:
        """The product of all the terms."""
        return self.contacts * prod(one.factor for one in self.factors)


class Relatives(NamedTuple):
    """The window's strong, watched matches that are relatives by their calls, and all its lines."""

    called_before: int = 0
    housemates: int = 0
    among: int = 0


@dataclass(frozen=True)
class Model:
    """All that is needed to weigh one more pair. Each closing stores one, with no phone number."""

    # The `Method.id` under which it was made. It says nothing under another.
    method: str = ""
    # The latest controls of each look, by its days, and the day whose lines last used them.
    ranks: Mapping[int, Ranks] = field(default_factory=dict)
    latest: Mapping[int, int] = field(default_factory=dict)
    last_look: int = 0
    # What is known of returners, by the first day of connection that it serves.
    lessons: Mapping[int, Lesson] = field(default_factory=dict)
    # What is known of honest lines.
    watched: Watched = field(default_factory=Watched)
    decoys: Decoys = field(default_factory=Decoys)
    relatives: Relatives = field(default_factory=Relatives)
    watchlist: Watchlist = field(default_factory=Watchlist)
    # The share of new lines that are returners.
    share: float = 1 / PRIOR_NEW_LINES
    # The day's rule, and how many pairs passed it.
    rule: Rule = field(default_factory=Rule)
    passing: int = 0

    def weigh(self, pair: Pair, found: float = 0.0) -> Evidence:
        """The evidence that a pair is one person's.

        Where the contacts did not lead to the old line, `found` is the share of returners for whom
        they would have. It is 0 for an applicant, who has made no call.
        """
        since, pattern = pair.new.since, pattern_of(pair.suspect)
        lesson = self.lesson_for(since)
        before = self._circumstances(pair, lesson)
        if pair.lifts:
            contacts = self._by_contacts(pair)
            clues = self.clue_factors(since, pattern, group_of(pair.suspect.tail))
        else:
            contacts, led_by = self._by_watchlist(pair, lesson, found)
            before.append(led_by)
            pattern = starting_with(led_by.clue, pattern)
            clues = weigh_clues(pattern, lesson.clues, [self.watchlist.rates])[1:]
        doubts = self._doubts(pair, Evidence(contacts, before).ratio)
        return Evidence(contacts, [*before, *doubts, *clues])

    @property
    def odds(self) -> float:
        """The odds that a new line is a returner's, before any evidence."""
        return self.share / (1 - self.share)

    def chance(self, ratio: float, rivals: Sequence[float] = ()) -> float:
        """The probability that a pair with this likelihood ratio is one person's.

        `rivals` are the ratios of the new line's other pairs.
        """
        return self.odds * ratio / (1 + self.odds * (ratio + sum(rivals)))

    def clue_factors(self, since: int, pattern: Pattern, group: int) -> list[Factor]:
        """The factors of a best match's clues, for a line of this day and a group of decoys."""
        return weigh_clues(pattern, self.lesson_for(since).clues, self.decoys.rates_for(group))

    def lift(self, pair: Pair) -> float:
        """How many times likelier a returner is than a control to rank as this pair does."""
        return float(sum(map(mul, pair.lifts, self.lesson_for(pair.new.since).mix)))

    def p_value(self, pair: Pair) -> float:
        """The probability that an honest line's contacts match a watched line so well.

        No clue plays a part.
        """
        if not pair.lifts:
            return 1.0
        # π is known only for strong matches. Any other's is at most 1.
        watched = self.watched.chance(pair.look, self._controls(pair)) if pair.is_strong else 1.0
        return watched * pair.suspect.tail

    def lesson_for(self, since: int) -> Lesson:
        """What was known of returners before a line was connected on this day."""
        if since not in self._served:
            known = [day for day in self.lessons if day <= since]
            self._served[since] = self.lessons[max(known)] if known else Lesson()
        return self._served[since]

    def _by_contacts(self, pair: Pair) -> float:
        honest = self.watched.window_chance(pair.look, self._controls(pair))
        return float(self.lift(pair) / (honest * self._excess[group_of(pair.suspect.tail)]))

    def _by_watchlist(self, pair: Pair, lesson: Lesson, found: float) -> tuple[float, Factor]:
        """Weigh a pair that a handset or an identifier found.

        Returns the likelihood ratio of any one defaulter, and the strongest of the clues that found
        this one.
        """
        options = []
        for clue in indexed_clues(pair.suspect.checked):
            keep_it = lesson.clues.get(clue, Count()).rate(row_of(clue).returners)
            anyone, factor = self.watchlist.ratio(
                clue, keep_it, self.share, found, is_old=pair.suspect.is_old
            )
            options.append((anyone, Factor(clue, True, factor)))
        return max(options, key=lambda option: option[0] * option[1].factor)

    def _circumstances(self, pair: Pair, lesson: Lesson) -> list[Factor]:
        """The factors for the gap, and for whether the old line is a fleet's.

        A cut from before the lookback has neither.
        """
        watched, since = self.watched, pair.new.since
        if pair.suspect.is_old or not watched.lines:
            return []
        if since not in self._gaps:
            self._gaps[since] = watched.gap_factors(lesson).tolist()
        gaps = self._gaps[since]
        factors = [
            Factor("gap", True, gaps[min(max(pair.gap - watched.first_gap, 0), len(gaps) - 1)])
        ]
        if watched.fleets:
            is_fleet = owner_id(pair.old.key, pair.old.account) in watched.fleets
            factors.append(Factor("fleets", is_fleet, float(watched.kinds[int(is_fleet)])))
        return factors

    def _doubts(self, pair: Pair, ratio: float) -> list[Factor]:
        """The factor that lowers a pair's `ratio` if the new line may be a relative's.

        A relative who joins just after a cut matches as well as a returner does, and at the same
        gap. No control is such a line, so the window must count them. Where a line cannot be told
        from one, its odds are no better than returners to relatives.
        """
        seen = self.relatives
        if pair.called_before:
            name, like_this = "called_before", max(1, seen.called_before) / _LIKE_RELATIVES
        elif pair.has_housemates:
            name, like_this = "housemates", max(1, seen.housemates) / _LIKE_RELATIVES
        elif pair.lifts and pair.look.days < self.last_look:
            name, like_this = "young", (1 + seen.housemates) / _SHOWING**pair.look.days
        else:
            return []
        return [Factor(name, True, 1 / (1 + ratio * like_this / (seen.among + PRIOR_NEW_LINES)))]

    def _controls(self, pair: Pair) -> tuple[int, int]:
        """Name the cohort whose controls a pair was ranked among. A signal has the latest."""
        days = pair.look.days if pair.look.days in self.latest else self.nearest(pair.look.days)
        return min(pair.new.since, self.latest[days]), days

    def nearest(self, days: int) -> int:
        """The look with controls that is nearest to so many days, or 0 if there is none yet."""
        return min(self.latest, key=lambda look: abs(look - days), default=0)

    @cached_property
    def _excess(self) -> list[float]:
        return [self.decoys.excess(group) for group in range(len(self.decoys.counts))]

    @cached_property
    def _served(self) -> dict[int, Lesson]:
        """`lesson_for`, as far as it has been asked."""
        return {}

    @cached_property
    def _gaps(self) -> dict[int, list[float]]:
        """The factors of the gaps, by day of connection, as far as they have been needed."""
        return {}
