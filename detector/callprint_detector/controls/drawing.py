"""The default null: established lines, scored over the same ticks as if they were new.

Its p-values are valid if honest newcomers resemble established lines seen for the same few days.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from callprint_detector.controls.cohort import Cohort, Examined
from callprint_detector.controls.fits import HALF, MOST_STRONG, Fit
from callprint_detector.controls.keeping import agreements_due, agrees
from callprint_detector.controls.ranks import Ranks
from callprint_detector.controls.returners import returner_curves, shares_by_size
from callprint_detector.records.calls import Floats, Ints
from callprint_detector.records.lines import Line
from callprint_detector.scoring.looks import STRONG, Look, Suspect
from callprint_detector.scoring.matches import Matches, Probes, Span

HISTOGRAM_BINS = 40
_KNOWN_RETURNERS = 400
_HELD_OUT_TAIL = 0.01
# Controls are added until one line could alert alone on its contacts, or this share of the family.
_SHARE_TO_ALERT = 0.0005


def examine(cohort: Cohort) -> Examined:
    """Give each of a cohort's lines a look, ranked among controls.

    No controls are scored if no line has enough contacts to be tested.
    """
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
    days, contacts = span.days, matches.contacts.tolist()
    if ranks is None:
        return [
            Look(line.key, days, "controls", n) for line, n in zip(lines, contacts, strict=True)
        ]
    controls = len(ranks.values)
    as_high = ranks.as_high(matches.statistic, matches.contacts).tolist()
    scores, overlaps = matches.score.tolist(), matches.overlap.tolist()
    runners_up, in_crowd = matches.runner_up.tolist(), matches.in_crowd.tolist()
    best, second = matches.best.tolist(), matches.second.tolist()

    def look(at: int, line: Line) -> Look:
        if contacts[at] < span.method.min_contacts:
            return Look(line.key, days, "controls", contacts[at])
        tail = (1 + as_high[at]) / (1 + controls)
        return Look(
            line=line.key,
            days=days,
            null="controls",
            contacts=contacts[at],
            hypotheses=1,
            suspects=(Suspect(best[at], scores[at], overlaps[at], tail),) if best[at] else (),
            runner_up=runners_up[at],
            runner_up_line=second[at],
            in_crowd=in_crowd[at],
            controls=controls,
            controls_as_high=as_high[at],
        )

    return [look(at, line) for at, line in enumerate(lines)]


def _rank(controls: Matches) -> tuple[Ranks, Ints]:
    """Rank the controls, and list the `line_id` of the strong ones' matches, strongest first."""
    ranks = Ranks.of(controls.statistic, controls.contacts)
    values = ranks.scaled(controls.statistic, controls.contacts)
    top = np.argsort(-values, kind="stable")[: min(ceil(STRONG * len(values)), MOST_STRONG)]
    return ranks, controls.best_id[top[values[top] > 0]]


def _wanted(cohort: Cohort, strong: Ints, eligible: int) -> int:
    """How many controls it takes for the best rank to be enough for an alert."""
    watched_chance = cohort.cuts.watched_chance(cohort.span.since, strong, eligible)
    method = cohort.span.method
    smallest_p_value = method.q * max(1 / cohort.family_size, _SHARE_TO_ALERT)
    return min(method.max_controls, ceil(watched_chance / smallest_p_value))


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
    """Score fresh controls until there are enough, and sum up what they show."""
    span, method = cohort.span, cohort.span.method
    wanted = method.controls
    while True:
        pool.fill(wanted)
        ranks, strong = _rank(pool.controls)
        wanted = _wanted(cohort, strong, eligible)
        if len(pool.controls) >= wanted or pool.exhausted:
            break

    own = cohort.scorer.match(pool.first, replace(span, own_past=True))
    tested = own.contacts >= method.min_contacts
    own, found = own.take(tested), (own.best_id == pool.first.id)[tested]
    curves = returner_curves(ranks, own, found, method.min_shared)
    passed, expected = _held_out(cohort, pool.controls, eligible)
    values, scales = ranks.sorted, ranks.scales if ranks.sizes else ()
    better = 1 + len(values) - np.searchsorted(values, values) <= HALF * (1 + len(values))
    fit = Fit(
        since=span.since,
        look=span.days,
        controls=len(pool.controls),
        histogram=_histogram(pool.controls.statistic),
        curves=curves,
        held_out_passed=passed,
        held_out_expected=expected,
        strong=tuple(strong.tolist()),
        eligible=eligible,
        better_half=(1 + int(better.sum())) / (1 + len(values)),
        by_size=shares_by_size(ranks, own, found, method.min_shared),
        exhausted=pool.exhausted,
        sizes=ranks.sizes,
        histograms=tuple(_histogram(values * scale) for scale in scales),
    )
    ranks = replace(ranks, curves=curves, since=span.since)
    return fit, replace(ranks, agreements_due=agreements_due(cohort.last, pool.controls))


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
            probes = page.take(tested)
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
