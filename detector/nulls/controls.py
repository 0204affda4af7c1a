"""The default null: settled lines, scored over the same ticks as if they were new.

Its p-values are valid if honest newcomers resemble settled lines seen for the same few days.
"""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np
from numpy.typing import NDArray

from detector.deciding.decisions import threshold
from detector.deciding.looks import STRONG, Fit, Look, Suspect
from detector.nulls.cohort import Cohort
from detector.records.calls import Bools, Floats, Ints
from detector.scoring.matches import Matches, Probes, Span

# Controls grow until this many lines at the smallest p-value would alert.
LINES_TO_ALERT = 10
HISTOGRAM_BINS = 40
_KNOWN_RETURNERS = 200
_HELD_OUT_TAIL = 0.01


@dataclass(frozen=True)
class Reference:
    """Controls' statistics in rising order, and the chance that a strong match is watched."""

    statistics: Floats
    watched_chance: float

    def as_high(self, statistics: Floats) -> Ints:
        return len(self.statistics) - np.searchsorted(self.statistics, statistics)

    def tails(self, statistics: Floats) -> Floats:
        return (1 + self.as_high(statistics)) / (1 + len(self.statistics))

    def p_values(self, statistics: Floats) -> Floats:
        """For lines whose best candidate is watched."""
        tails = self.tails(statistics)
        return np.where(tails <= STRONG, np.minimum(1.0, self.watched_chance * tails), 1.0)


def examine(cohort: Cohort) -> tuple[list[Look], Fit | None]:
    span = cohort.span
    matches = cohort.scorer.match(Probes.of(cohort.lines), span)
    testable = matches.contacts >= span.method.min_contacts
    looks = [
        Look(line.key, span.days, "controls", contacts)
        for line, contacts in zip(cohort.lines, matches.contacts.tolist(), strict=True)
    ]
    if not testable.any():
        return looks, None

    reference, fit = _fit(cohort)
    statistics = matches.statistic
    p_values, as_high = reference.p_values(statistics), reference.as_high(statistics)
    for row in np.flatnonzero(testable):
        best = matches.best[row]
        score, overlap = float(matches.score[row]), int(matches.overlap[row])
        looks[row] = replace(
            looks[row],
            hypotheses=1,
            suspects=(Suspect(best, score, overlap, float(p_values[row])),) if best else (),
            runner_up=float(matches.runner_up[row]),
            runner_up_line=matches.second[row],
            controls=fit.controls,
            controls_as_high=int(as_high[row]),
        )
    return looks, fit


def _fit(cohort: Cohort) -> tuple[Reference, Fit]:
    span, method = cohort.span, cohort.span.method
    census = cohort.graph.lines.census(span)
    cuts = sum(count for reasons, count in census.cuts.items() if method.watches(reasons))
    watched_share = cuts / max(1, census.eligible)
    smallest_p = threshold(LINES_TO_ALERT, cohort.family_size, method)

    pool = _Pool(cohort)
    wanted = method.controls
    while True:
        pool.fill(wanted)
        reference = _reference(cohort, pool.controls, watched_share)
        wanted = min(method.max_controls, ceil(reference.watched_chance / smallest_p))
        if len(pool.controls) >= wanted or pool.exhausted:
            break

    passed, expected = _held_out(cohort, pool.controls, watched_share)
    histogram, _ = np.histogram(reference.statistics, HISTOGRAM_BINS, range=(0, 2))
    return reference, Fit(
        since=span.since,
        look=span.days,
        controls=len(pool.controls),
        watched_chance=reference.watched_chance,
        histogram=tuple(histogram.tolist()),
        returners=_known_returners(cohort, pool.first, reference),
        held_out_passed=passed,
        held_out_expected=expected,
    )


class _Pool:
    """Settled lines, scored in their fixed random order as more controls are wanted."""

    def __init__(self, cohort: Cohort) -> None:
        self._cohort = cohort
        self._drawn = 0
        self.controls = Matches.blank(0)
        self.first = Probes.of([])
        self.exhausted = False

    def fill(self, wanted: int) -> None:
        cohort, span, method = self._cohort, self._cohort.span, self._cohort.span.method
        while len(self.controls) < wanted and not self.exhausted:
            count = missing = wanted - len(self.controls)
            if self._drawn:
                # Some lines are too quiet to test. A little extra saves many small rounds.
                count = ceil(1.1 * missing * self._drawn / max(1, len(self.controls))) + 20
            count = min(count, method.max_controls)
            page, tested = cohort.established.page(span, self._drawn, count)
            self.exhausted, self._drawn = len(page) < count, self._drawn + len(page)
            if span.hubs:
                tested = tested & ~np.fromiter(map(span.hubs.__contains__, page.number), bool)
            probes = page.take(tested)
            few = np.arange(min(len(probes), _KNOWN_RETURNERS - len(self.first)))
            self.first = Probes.join([self.first, probes.take(few)])
            matches = cohort.scorer.match(probes, span)
            testable = np.flatnonzero(matches.contacts >= method.min_contacts)
            room = method.max_controls - len(self.controls)
            self.controls = Matches.join([self.controls, matches.take(testable[:room])])


def _reference(cohort: Cohort, controls: Matches, watched_share: float) -> Reference:
    statistics = controls.statistic
    top = np.argsort(-statistics, kind="stable")[: ceil(STRONG * len(controls))]
    bests = controls.best[top[statistics[top] > 0]]
    # Once a relative is gone they stand out from the household, so strong matches are watched
    # more often than lines at large are.
    among_strong = (1 + int(_watched(cohort, bests).sum())) / (1 + len(bests))
    chance = max(watched_share, among_strong) * _cuts_to_come(cohort.span)
    return Reference(np.sort(statistics), chance)


def _cuts_to_come(span: Span) -> float:
    method = span.method
    return (method.lookback + method.grace) / (method.lookback + min(span.days, method.grace))


def _watched(cohort: Cohort, bests: NDArray[np.object_]) -> Bools:
    lines = cohort.graph.lines.of({key.number for key in bests})
    method, since = cohort.span.method, cohort.span.since
    return np.array([key in lines and method.is_watched(lines[key], since) for key in bests], bool)


def _held_out(cohort: Cohort, controls: Matches, watched_share: float) -> tuple[int, float]:
    """Fit on every other control, and count the rest that get a small p-value."""
    even = np.arange(len(controls)) % 2 == 0
    reference = _reference(cohort, controls.take(even), watched_share)
    held_out = controls.take(~even)
    small = reference.tails(held_out.statistic) <= _HELD_OUT_TAIL
    passed = int(_watched(cohort, held_out.best[small]).sum())
    return passed, len(held_out) * min(1.0, reference.watched_chance * _HELD_OUT_TAIL)


def _known_returners(cohort: Cohort, lines: Probes, reference: Reference) -> tuple[float, ...]:
    matches = cohort.scorer.match(lines, replace(cohort.span, own_past=True))
    found = matches.best_id == lines.id
    return tuple(np.where(found, reference.p_values(matches.statistic), 1.0).tolist())
