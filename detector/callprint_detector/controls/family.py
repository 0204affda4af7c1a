"""The family: the new lines in the rolling window, each with its latest look."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil, fsum, sqrt
from typing import NamedTuple, Self

import numpy as np

from callprint_detector.controls.cuts import Cuts
from callprint_detector.controls.fits import HALF, Fit
from callprint_detector.method import Method
from callprint_detector.records.calls import Bools, Ints
from callprint_detector.records.lines import Line, LineKey
from callprint_detector.scoring.graph import Lines, whole_lines
from callprint_detector.scoring.looks import Look
from callprint_detector.scoring.tables import LineTable, Looks, LookTable, Shared

# Each late cohort needs controls of its own, so a tick takes this many and leaves the rest.
MOST_LATE_COHORTS = 4
# Names a cohort: its tick of connection, and its look's days.
At = tuple[int, int]


def window_at(method: Method, start: int, tick: int) -> range:
    """The connection ticks of the family that is tested as `tick` closes."""
    return range(max(start + 1, tick + 1 - method.window), tick + 1)


class Sharing(NamedTuple):
    """An older line that shares a handset or an identifier with a new one."""

    # The new line's row of `Family.looks`.
    row: int
    old: Shared
    # The reasons of its cut, or None if it is not among `Family.cuts`.
    reasons: tuple[str, ...] | None


@dataclass(frozen=True)
class Family:
    """Every line that the false-discovery rate is taken over as `tick` closes."""

    method: Method
    tick: int
    window: range
    # In order of `id`. Each look is at one of these lines.
    lines: LineTable
    looks: LookTable
    fits: Mapping[At, Fit]
    cuts: Cuts
    # Where whole lines and looks are read. Today's looks are not stored yet, so they are held here.
    stored_lines: Lines
    stored_looks: Callable[[Sequence[LineKey]], Iterable[Look]]
    today: Mapping[LineKey, Look] = field(default_factory=dict)

    def due(self) -> dict[At, list[Line]]:
        """The lines to examine today, by cohort, each in order of number.

        A line whose event came late gets its latest look, the oldest such lines first. A window
        with no look at all, as on going live, takes every one at once.
        """
        lines, looks = self.lines, np.array([0, *self.method.looks])
        age = self.tick + 1 - lines.since
        wanted = looks[np.searchsorted(looks, age, "right") - 1]
        had = np.zeros(len(lines), np.int64)
        had[self.line_rows] = self.looks.days
        is_due = wanted > had
        if len(self.looks):
            late = np.unique(lines.since[is_due & (wanted < age)])
            is_due &= ~np.isin(lines.since, late[MOST_LATE_COHORTS:])
        days = dict(zip(lines.since[is_due].tolist(), wanted[is_due].tolist(), strict=True))
        due = defaultdict(list)
        for line in whole_lines(self.stored_lines, lines.keys(is_due)):
            due[line.since, days[line.since]].append(line)
        return dict(sorted(due.items()))

    def with_looks(self, looks: Looks, fits: Iterable[Fit]) -> Self:
        """The family with today's looks and fits in place of earlier ones."""
        return replace(
            self,
            looks=self.looks.with_later(looks.table),
            fits={**self.fits, **{(fit.since, fit.look): fit for fit in fits}},
            today={look.line: look for look in looks},
        )

    def whole(self, marked: Bools) -> list[tuple[Line, Look]]:
        """Read the lines and looks of the marked rows of `looks`, in order of line.

        One that another process has just erased or examined is left out. A closing that meets such
        a change is not stored.
        """
        keys = self.lines.keys(self.line_rows[marked])
        days = dict(zip(keys, self.looks.days[marked].tolist(), strict=True))
        stored = self.stored_looks([key for key in keys if key not in self.today])
        looks = {look.line: look for look in stored if look.days == days[look.line]}
        return [
            (line, look)
            for line in whole_lines(self.stored_lines, keys)
            if (look := self.today.get(line.key) or looks.get(line.key))
        ]

    def older(self, keys: Collection[LineKey]) -> Mapping[LineKey, Line]:
        """Read the lines that some looks name. A line that has since been voided is missing."""
        return self.stored_lines.of({key.number for key in keys})

    def can_accuse(self, new: Line, old: Line) -> bool:
        """Whether the old line is watched for the new one, which can have a case against it."""
        return self.method.is_watched(old, new.since) and self.method.suspects(new, old)

    @cached_property
    def line_rows(self) -> Ints:
        """For each look, its line's row of `lines`."""
        return np.searchsorted(self.lines.id, self.looks.id)

    @cached_property
    def cohorts(self) -> Mapping[At, Ints]:
        """Each cohort's rows of `looks`, in order of cohort."""
        looks = self.looks
        cohort = looks.since * (looks.days.max(initial=0) + 1) + looks.days
        order = np.argsort(cohort, kind="stable")
        parts = np.split(order, np.flatnonzero(np.diff(cohort[order])) + 1) if len(looks) else []
        return {(int(looks.since[rows[0]]), int(looks.days[rows[0]])): rows for rows in parts}

    @cached_property
    def tested(self) -> Mapping[At, int]:
        """How many lines were tested against each cohort's controls, if any was."""
        controls = self.looks.controls
        counts = {at: int(np.count_nonzero(controls[rows])) for at, rows in self.cohorts.items()}
        return {at: count for at, count in counts.items() if count and at in self.fits}

    @cached_property
    def is_matched(self) -> Bools:
        """Marks the looks that have a best match, and controls to rank it among."""
        marked = np.zeros(len(self.looks), bool)
        for at in self.tested:
            marked[self.cohorts[at]] = True
        return np.asarray(marked & (self.looks.best != 0))

    @cached_property
    def sharing(self) -> list[Sharing]:
        """Every older line that shares a handset or an identifier with one of the new lines."""
        found = [(row, one) for row, some in enumerate(self.looks.shared.tolist()) for one in some]
        is_cut, reasons = self.cuts.reasons(np.array([one.id for _, one in found], np.int64))
        each = np.full(len(found), None)
        each[is_cut] = reasons
        return [Sharing(row, one, cut) for (row, one), cut in zip(found, each, strict=True)]

    @cached_property
    def size(self) -> int:
        """The hypotheses that the rule counts: every tested one, but for a flood's.

        Honest lines fall in the better half of the controls half the time. Where far fewer do, as
        when thousands of machines resemble nobody, those that do are counted and scaled up.
        """
        tested = int(self.looks.hypotheses.sum())
        halves = {at: self.fits[at].better_half for at in self.tested}
        if not tested or tested != sum(self.tested.values()) or not all(halves.values()):
            return tested
        is_better = self.looks.tail <= HALF
        better = {at: np.count_nonzero(is_better[self.cohorts[at]]) for at in halves}
        estimate = fsum(better[at] / half for at, half in halves.items())
        error = sqrt(fsum(better[at] / half**2 for at, half in halves.items()))
        # With two standard errors more, and two lines for an estimate that rests on none.
        return min(tested, ceil(estimate + 2 * error + 2 / min(halves.values())))
