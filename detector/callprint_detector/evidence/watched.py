"""How often an honest line's best match happens to be watched, and which watched lines it meets."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from callprint_detector.controls.cuts import KINDS
from callprint_detector.controls.family import Family
from callprint_detector.controls.ranks import bin_of
from callprint_detector.evidence.clues import PRIOR_LINES
from callprint_detector.evidence.lesson import Lesson
from callprint_detector.records.calls import Floats
from callprint_detector.scoring.looks import Look

# No more than this share of returners is taken to come from a fleet, however many of its lines are
# cut. So a company that is cut costs the households little.
_FROM_FLEETS = 0.1


@dataclass(frozen=True)
class Watched:
    """How often the window's honest lines match a watched one. Before any closing it is empty.

    π is the chance that an honest line's best match is watched.
    """

    # π over the whole window: the share of candidates that is watched.
    share: float = 0.0
    # The same for each day of connection.
    shares: Mapping[int, float] = field(default_factory=dict)
    # By the look's days, how many times as often as that the strong controls match a watched line.
    # Once a relative is gone they stand out from the household, so it may be well over 1.
    excess: Mapping[int, float] = field(default_factory=dict)
    # By "SINCE DAYS" and then by bin of rank, a floor for π. See `Cuts.floors`.
    floors: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    # For households and for fleets, by gap from `first_gap` on: the share of the watched lines, and
    # the count of strong controls that matched one.
    first_gap: int = 0
    lines: tuple[tuple[float, ...], ...] = ()
    hits: tuple[tuple[int, ...], ...] = ()
    # The `owner_id` of each fleet.
    fleets: frozenset[int] = frozenset()

    @classmethod
    def learn(cls, family: Family) -> Self:
        """Count the window's cuts, and how often its controls matched one."""
        cuts, method = family.cuts, family.method
        if not family.tested:
            return cls()
        eligible = {since: max(1, fit.eligible) for (since, _), fit in sorted(family.fits.items())}
        shares = {since: float(cuts.counts(since).sum() / n) for since, n in eligible.items()}
        by_look = defaultdict(list)
        for _, fit in sorted(family.fits.items()):
            by_look[fit.look].append(fit)

        excess, hits = {}, np.zeros((KINDS, method.grace + method.lookback), np.int64)
        for days, fits in by_look.items():
            found = cuts.hits(fits)
            # The new line counts as one control more, whose match is watched.
            expected = sum((len(fit.strong) + 1 / len(fits)) * shares[fit.since] for fit in fits)
            excess[days] = max(1.0, float(found.sum() + 1) / expected) if expected else 1.0
            hits += found

        lines = sum(n * cuts.counts(s) / eligible[s] for (s, _), n in family.tested.items())
        # With no line watched yet it is as if there were one, which a signal may be about.
        share = np.sum(lines) / sum(family.tested.values()) or 1 / max(eligible.values())
        lines = np.asarray(lines) if np.any(lines) else np.array([[1], [0]]) * np.ones(hits.shape)
        floors = {
            f"{since} {days}": floor
            for since, days in family.tested
            if (floor := cuts.floors(family.fits[since, days], shares[since] * excess[days]))
        }
        return cls(
            share=float(share),
            shares=shares,
            excess=excess,
            floors=floors,
            first_gap=1 - method.grace,
            lines=tuple(map(tuple, (lines / lines.sum()).tolist())),
            hits=tuple(map(tuple, hits.tolist())),
            fleets=cuts.fleets,
        )

    def chance(self, look: Look, controls: tuple[int, int]) -> float:
        """π for one look, which was ranked among the `controls` of this day and these days."""
        since, days = controls
        usual = self._share_on(since) * self.excess.get(days, 1.0)
        floors = self.floors.get(f"{since} {days}", ())
        at = bin_of(look.controls_as_high)
        return min(1.0, max(usual, floors[at] if at < len(floors) else 0.0))

    def window_chance(self, look: Look, controls: tuple[int, int]) -> float:
        """π for a look like this one, on any day of the window.

        Returners come in proportion to the lines that were cut. So a day with few cuts has fewer
        honest matches, but no likelier ones, and the evidence is taken over the whole window.
        """
        return self.share * self.chance(look, controls) / self._share_on(controls[0])

    def _share_on(self, since: int) -> float:
        return self.shares.get(since) or self.share

    @cached_property
    def kinds(self) -> Floats:
        """The likelihood ratios of a household's line and of a fleet's."""
        honest = sum(self.lines[1])
        if honest <= _FROM_FLEETS or not any(self.lines[0]):
            return np.ones(KINDS)
        return np.array([(1 - _FROM_FLEETS) / (1 - honest), _FROM_FLEETS / honest])

    @cached_property
    def gaps(self) -> Floats:
        """The share of honest matches at each gap, once fleets are weighed down."""
        return np.asarray(self.kinds @ np.array(self.lines))

    @cached_property
    def _hits(self) -> tuple[Floats, int]:
        """The `hits` at each gap once fleets are weighed down, and their plain count."""
        hits = np.array(self.hits)
        return self.kinds @ hits, int(hits.sum())

    def gap_factors(self, lesson: Lesson) -> Floats:
        """Each gap's likelihood ratio. With `kinds`, it averages at most 1 for honest lines."""
        curve, (weighed, hits) = lesson.gap_curve(self.first_gap, self.gaps), self._hits
        # Circles drift, so honest matches may favour recent cuts too. The controls show how far.
        among_controls = (float(weighed @ curve) + PRIOR_LINES) / (hits + PRIOR_LINES)
        return np.asarray(curve / max(1.0, among_controls))
