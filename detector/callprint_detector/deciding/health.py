"""The self-check: what can be told of the detector without labels."""

from bisect import bisect_left
from collections.abc import Container
from statistics import median

import numpy as np
from scipy.special import pdtrc

from callprint_detector.calibrating.calibration import Calibration
from callprint_detector.calibrating.family import Family
from callprint_detector.deciding.decisions import Decision, p_values, threshold
from callprint_detector.deciding.report import Health
from callprint_detector.records.lines import LineKey, line_id

# A decoy passes if at most this share of controls matches as well.
_DECOY_TAIL = 0.01
# The test fails if so many times the expected number pass, and chance explains that this rarely.
_DECOY_EXCESS, _DECOY_LEVEL = 2, 0.001
# A returner may come before the old line is cut, so young lines' active matches are not counted.
_SETTLING_DAYS = 7
_OF_CALLS = {"called_each_other", "called_before"}
# So many lines needed at once are too many: where new lines outnumber controls, and anywhere.
_FEW, _MANY, _MANY_SHARE = 3, 10, 0.01


def check_health(
    family: Family, calibration: Calibration, decision: Decision, cases: Container[LineKey]
) -> Health | None:
    """None if no line in the window was tested against controls. `cases` are lines with one."""
    used = [(family.fits[at], count) for at, count in family.tested.items()]
    if not used:
        return None
    size, method, smallest, found = family.size, family.method, 1.0, 0.0
    # A returner's weight is taken to be that of the matches that pass, in either tier.
    weight = median([one.weight for one in decision.tested if one.tier] or [1.0])
    for fit, count in used:
        # With no line watched yet, it is as if there were one.
        watched = sum(calibration.watched.at(fit.since, fit.look)) or 1 / max(1, fit.eligible)
        smallest = min(smallest, float(p_values(1 / (1 + fit.controls), watched)))
        known = p_values(fit.tails, watched)
        found += count * np.count_nonzero(known <= decision.threshold * weight) / max(1, len(known))
    ranks = range(1, size + 1)
    needed = 1 + bisect_left(ranks, smallest, key=lambda rank: threshold(rank, size, method))
    personal = [
        f.suspect.clues.keys() - _OF_CALLS or f.suspect.traces for f in decision.tested if f.weights
    ]
    active, harmless = _decoys(family, cases)
    return Health(
        controls=min(fit.controls for fit, _ in used),
        lines_needed=needed,
        blind=needed > size,
        recall=float(found / sum(count for _, count in used)),
        held_out_passed=sum(fit.held_out_passed for fit, _ in used),
        held_out_expected=sum(fit.held_out_expected for fit, _ in used),
        decoys_passed=active[0] + harmless[0],
        decoys_expected=active[1] + harmless[1],
        decoys_failed=_too_many(*active) or _too_many(*harmless),
        crowded=all(fit.exhausted for fit, _ in used)
        and needed
        > (_FEW if size > max(fit.controls for fit, _ in used) else max(_MANY, _MANY_SHARE * size)),
        cut_decoys_passed=harmless[0],
        cut_decoys_expected=harmless[1],
        with_clues=sum(map(bool, personal)) / max(1, len(personal)),
    )


def _decoys(
    family: Family, cases: Container[LineKey]
) -> tuple[tuple[int, float], tuple[int, float]]:
    """Decoys that passed and that controls predict: with an active match, and a harmlessly cut one.

    It tests the null's one assumption, that honest newcomers match no better than controls do.
    Second SIMs make the count an upper bound. A returner whose old line was settled or restored is
    no decoy.
    """
    passed, expected, cuts = np.zeros(2, np.int64), np.zeros(2), family.cuts
    for (since, days), count in family.tested.items():
        fit, settled = (
            family.fits[since, days],
            days >= min(_SETTLING_DAYS, family.method.looks[-1]),
        )
        top = fit.strong_ids[: int(_DECOY_TAIL * (1 + fit.controls))]
        passing = [
            line_id(look.suspects[0].line)
            for look in family.cohorts[since, days]
            if look.tail <= _DECOY_TAIL and look.suspects and look.line not in cases
        ]
        ids = np.append(np.array(passing, np.int64), top)
        harmless = cuts.harmless(since, ids)
        marks = np.array([~harmless & cuts.never_watched(since, ids) & settled, harmless])
        passed += marks[:, : len(passing)].sum(axis=1)
        # The same few controls head every cohort, so their luck must not lower what is expected.
        even = len(top) * cuts.count_harmless(since) / fit.eligible
        controls = np.maximum(marks[:, len(passing) :].sum(axis=1), (0, even))
        # A new line may also beat the last control that has any match at all.
        expected += count * (controls + np.array([settled / 2, 1 / 2])) / (1 + fit.controls)
    return (int(passed[0]), float(expected[0])), (int(passed[1]), float(expected[1]))


def _too_many(passed: int, expected: float) -> bool:
    return passed > _DECOY_EXCESS * expected and bool(pdtrc(passed - 1, expected) < _DECOY_LEVEL)
