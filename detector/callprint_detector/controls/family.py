"""The family: the new lines in the rolling window, each with its latest look."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, fsum, hypot
from operator import attrgetter
from typing import Self

from callprint_detector.controls.cuts import Cuts
from callprint_detector.controls.fits import HALF, Fit
from callprint_detector.method import Method
from callprint_detector.records.lines import Line, LineKey
from callprint_detector.scoring.looks import Look

# Each late cohort needs controls of its own, so a tick takes this many and leaves the rest.
MOST_LATE_COHORTS = 4
# A connection tick, and a look's days.
At = tuple[int, int]
_controls, _hypotheses = attrgetter("controls"), attrgetter("hypotheses")


def window_at(method: Method, start: int, tick: int) -> range:
    """The connection ticks of the family that is tested as `tick` closes."""
    return range(max(start + 1, tick + 1 - method.window), tick + 1)


@dataclass(frozen=True)
class Family:
    """Every line that the false-discovery rate is taken over as `tick` closes."""

    method: Method
    tick: int
    window: range
    lines: Mapping[LineKey, Line]
    looks: Mapping[LineKey, Look]
    fits: Mapping[At, Fit]
    cuts: Cuts

    def due(self) -> dict[At, list[Line]]:
        """The lines to examine today, by connection tick and the look's days.

        A line whose event came late gets its latest look, the oldest such lines first. A window
        with no look at all, as on going live, takes every one at once.
        """
        age = {since: self.tick + 1 - since for since in self.window}
        days = {s: max((d for d in self.method.looks if d <= age[s]), default=0) for s in age}
        due: dict[int, list[Line]] = {}
        for key, line in self.lines.items():
            if days[key.since] > (look.days if (look := self.looks.get(key)) else 0):
                due.setdefault(key.since, []).append(line)
        late = sorted(since for since in due if days[since] < age[since])
        waiting = late[MOST_LATE_COHORTS:] if self.looks else []
        return {
            (since, days[since]): sorted(due[since], key=lambda line: line.number)
            for since in sorted(due.keys() - set(waiting))
        }

    def with_looks(self, looks: Iterable[Look], fits: Iterable[Fit]) -> Self:
        """With today's looks and fits in place of earlier ones."""
        return replace(
            self,
            looks={**self.looks, **{look.line: look for look in looks}},
            fits={**self.fits, **{(fit.since, fit.look): fit for fit in fits}},
        )

    def watched_for(self, new: LineKey, old: LineKey) -> Line | None:
        """The old line, if the new one can have a case against it."""
        line = self.cuts.lines.get(old)
        if line is None or not self.method.is_watched(line, new.since):
            return None
        return line if self.method.suspects(self.lines[new], line) else None

    @cached_property
    def cohorts(self) -> Mapping[At, list[Look]]:
        """The looks by connection tick and days, in order."""
        found = defaultdict(list)
        for key, look in self.looks.items():
            found[key.since, look.days].append(look)
        return dict(sorted(found.items()))

    @cached_property
    def tested(self) -> Mapping[At, int]:
        """How many lines were tested against each cohort's controls, if any was."""
        counts = ((at, sum(map(bool, map(_controls, looks)))) for at, looks in self.cohorts.items())
        return {at: count for at, count in counts if count and at in self.fits}

    @cached_property
    def led(self) -> list[Look]:
        """The looks that have `others`, in order of line."""
        looks = (look for look in self.looks.values() if look.last_user or look.sharing)
        return sorted(looks, key=attrgetter("line"))

    @cached_property
    def sharing(self) -> list[Look]:
        """The looks that share a handset or an identifier with an older line, best match or not."""
        return [
            look
            for look in self.looks.values()
            if look.last_user or look.sharing or (look.suspects and look.suspects[0].is_shared)
        ]

    @cached_property
    def size(self) -> int:
        """The hypotheses that the rule counts: every tested one, but for a flood's.

        Honest lines fall in the better half of the controls half the time. Where far fewer do, as
        when thousands of machines resemble nobody, those that do are counted and scaled up.
        """
        tested = sum(map(_hypotheses, self.looks.values()))
        halves = {at: self.fits[at].better_half for at in self.tested}
        if not tested or tested != sum(self.tested.values()) or not all(halves.values()):
            return tested
        stand_for = [
            1 / half for at, half in halves.items() for k in self.cohorts[at] if k.tail <= HALF
        ]
        # With two standard errors more, and two lines for an estimate that rests on none.
        most = 1 / min(halves.values())
        return min(tested, ceil(fsum(stand_for) + 2 * hypot(*stand_for) + 2 * most))
