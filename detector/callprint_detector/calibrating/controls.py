"""The default null: established lines, scored over the same ticks as if they were new.

Its p-values are valid if honest newcomers resemble established lines seen for the same few days.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from callprint_detector.calibrating.cohort import Cohort, Examined
from callprint_detector.calibrating.fits import HALF, STRONG, Fit
from callprint_detector.calibrating.keeping import agrees, unsettled
from callprint_detector.calibrating.ranks import Ranks
from callprint_detector.records.calls import Floats, Ints
from callprint_detector.records.lines import Line
from callprint_detector.scoring.looks import Look, Suspect
from callprint_detector.scoring.matches import Matches, Probes, Span

HISTOGRAM_BINS = 40
_KNOWN_RETURNERS = 400
_HELD_OUT_TAIL = 0.01
# The strong controls that a fit remembers: the top 1% of `max_controls`' default.
_MOST_STRONG = 2500


def examine(cohort: Cohort) -> Examined:
    """A look for each of a cohort's lines, and its controls, unless no line could be tested."""
    span = cohort.span
    matches = cohort.scorer.match(Probes.of(cohort.lines), span)
    if not (matches.contacts >= span.method.min_contacts).any():
        return Examined(looks_of(cohort.lines, matches, span, None))
    eligible, pool = cohort.graph.lines.eligible(span), _Pool(cohort)
    fit, ranks = _kept(cohort, pool, eligible) or _fit(cohort, pool, eligible)
    return Examined(looks_of(cohort.lines, matches, span, ranks), fit, ranks)


def looks_of(
    lines: Sequence[Line], matches: Matches, span: Span, ranks: Ranks | None
) -> list[Look]:
    """Each line's matches, ranked among the controls if it has enough contacts to be tested."""
    keys, days, counts = [line.key for line in lines], span.days, matches.contacts.tolist()
    if ranks is None:
        return [Look(key, days, "controls", n) for key, n in zip(keys, counts, strict=True)]
    as_high, controls = ranks.as_high(matches.statistic, matches.contacts), len(ranks.values)
    tails = (1 + as_high) / (1 + controls)
    bests = zip(*_lists(matches.best, matches.score, matches.overlap, tails), strict=True)
    others = _lists(matches.runner_up, matches.second, matches.in_crowd)
    rest = zip(*others, repeat(controls), *_lists(as_high, ranks.lifts(tails)), strict=False)
    return [
        Look(key, days, "controls", n, 1, (Suspect(*best),) if best[0] else (), *more)
        if n >= span.method.min_contacts
        else Look(key, days, "controls", n)
        for key, n, best, more in zip(keys, counts, bests, rest, strict=True)
    ]


def _lists(*columns: NDArray[Any]) -> list[list[Any]]:
    return [column.tolist() for column in columns]


def _rank(controls: Matches) -> tuple[Ranks, Ints]:
    """Also gives the `line_id` of the strong controls' best matches, strongest first."""
    ranks = Ranks.of(controls.statistic, controls.contacts)
    values = ranks.scaled(controls.statistic, controls.contacts)
    top = np.argsort(-values, kind="stable")[: min(ceil(STRONG * len(values)), _MOST_STRONG)]
    return ranks, controls.best_id[top[values[top] > 0]]


def _wanted(cohort: Cohort, strong: Ints, eligible: int) -> int:
    watched_chance = cohort.cuts.watched_chance(cohort.span.since, strong, eligible)
    return min(cohort.span.method.max_controls, ceil(watched_chance / cohort.resolution))


def _kept(cohort: Cohort, pool: "_Pool", eligible: int) -> tuple[Fit, Ranks] | None:
    """The controls of an earlier cohort, if they serve this one too."""
    if cohort.kept is None:
        return None
    fit, ranks, sample = cohort.kept
    # They need not be quite as many as fresh ones would be, or a growing family would keep none.
    if not fit.exhausted and 2 * fit.controls < _wanted(cohort, fit.strong_ids, eligible):
        return None
    pool.fill(sample)
    if sample and not agrees(ranks, pool.controls):
        return None
    unchecked = replace(fit, held_out_passed=0, held_out_expected=0.0)
    return replace(unchecked, since=cohort.span.since, eligible=eligible), ranks


def _fit(cohort: Cohort, pool: "_Pool", eligible: int) -> tuple[Fit, Ranks]:
    span, method = cohort.span, cohort.span.method
    wanted = method.controls
    while True:
        pool.fill(wanted)
        ranks, strong = _rank(pool.controls)
        wanted = _wanted(cohort, strong, eligible)
        if len(pool.controls) >= wanted or pool.exhausted:
            break

    own = cohort.scorer.match(pool.first, replace(span, own_past=True))
    found, tested = own.best_id == pool.first.id, own.contacts >= method.min_contacts
    tails = np.where(found, ranks.tails(own.statistic, own.contacts), 1.0)
    known = tuple(np.sort(tails[found & tested]).tolist())
    passed, expected = _held_out(cohort, pool.controls, eligible)
    values, scales = ranks.sorted, ranks.scales if ranks.sizes else ()
    better = 1 + len(values) - np.searchsorted(values, values) <= HALF * (1 + len(values))
    fit = Fit(
        since=span.since,
        look=span.days,
        controls=len(pool.controls),
        histogram=_histogram(pool.controls.statistic),
        returner_tails=tuple(tails.tolist()),
        held_out_passed=passed,
        held_out_expected=expected,
        strong=tuple(strong.tolist()),
        eligible=eligible,
        found=len(known) / max(1, int(tested.sum())),
        better_half=(1 + int(better.sum())) / (1 + len(values)),
        exhausted=pool.exhausted,
        sizes=ranks.sizes,
        histograms=tuple(_histogram(values * scale) for scale in scales),
    )
    ranks = replace(ranks, known=known, known_tested=int(tested.sum()), since=span.since)
    return fit, replace(ranks, unsettled=unsettled(cohort.last, pool.controls))


class _Pool:
    """Established lines, scored in their fixed random order as more controls are wanted."""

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
            if not span.hubs.isdisjoint(numbers := page.number.tolist()):
                tested = tested & ~np.fromiter(map(span.hubs.__contains__, numbers), bool)
            probes = page if tested.all() else page.take(tested)
            few = np.arange(min(len(probes), _KNOWN_RETURNERS - len(self.first)))
            self.first = Probes.join([self.first, probes.take(few)])
            matches = cohort.scorer.match(probes, span)
            testable = np.flatnonzero(matches.contacts >= method.min_contacts)
            room = method.max_controls - len(self.controls)
            self.controls = Matches.join([self.controls, matches.take(testable[:room])])


def _histogram(statistics: Floats) -> tuple[int, ...]:
    bins = np.minimum(statistics * (HISTOGRAM_BINS / 2), HISTOGRAM_BINS - 1).astype(np.int64)
    return tuple(np.bincount(bins, minlength=HISTOGRAM_BINS).tolist())


def _held_out(cohort: Cohort, controls: Matches, eligible: int) -> tuple[int, float]:
    """Fit on every other control, and count the rest that get a small p-value."""
    even, since = np.arange(len(controls)) % 2 == 0, cohort.span.since
    (ranks, strong), held_out = _rank(controls.take(even)), controls.take(~even)
    small = held_out.best_id[ranks.tails(held_out.statistic, held_out.contacts) <= _HELD_OUT_TAIL]
    watched_chance = cohort.cuts.watched_chance(since, strong, eligible)
    passed = int(cohort.cuts.watched(since, small).sum())
    return passed, len(held_out) * min(1.0, watched_chance * _HELD_OUT_TAIL)
