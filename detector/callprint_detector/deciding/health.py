"""The self-check: what can be told of the detector without labels. It is judged here alone."""

from collections import Counter, defaultdict
from math import ceil

import numpy as np

from callprint_detector.controls.family import Family
from callprint_detector.controls.returners import KEEPS, USUAL_KEEP
from callprint_detector.deciding.decisions import Decision
from callprint_detector.deciding.report import Health
from callprint_detector.evidence.clues import pattern_of
from callprint_detector.evidence.decoys import is_clearly_over
from callprint_detector.records.calls import Floats
from callprint_detector.scoring.looks import CIRCLE_SIZES

# So many returners needed at once are too many for any ordinary window.
_MANY, _MANY_SHARE = 10, 0.01


def check_health(family: Family, decision: Decision) -> Health | None:
    """Judge the day's window, or give None if no line in it was tested against controls."""
    fits = [family.fits[at] for at in family.tested]
    if not fits or not decision.prospects:
        return None
    size, q, model = family.size, family.method.q, decision.model
    best = decision.prospects.best
    # So many perfect matches would bring their own reach, so only their rank would limit them.
    needed = ceil(size / (q * best))
    tested_share = sum(family.tested.values()) / len(family.looks)
    passing = decision.prospects.passing(float(model.rule.needed(model.passing + 1, q)))
    recalls = decision.prospects.by_kind @ passing * tested_share
    passed = sum(fit.held_out_passed for fit in fits)
    expected = sum(fit.held_out_expected for fit in fits)
    # Every fit draws the same lines, so one control whose twin was cut may pass in them all.
    repeats = max(1, sum(fit.held_out_expected > 0 for fit in fits))
    decoys, decoys_expected = model.decoys.closest
    patterns = [pattern_of(one.suspect) for one in decision.tested]
    with_clues = [any(clue != "called_each_other" for clue, _ in one) for one in patterns]
    is_outnumbered = size > max(fit.controls for fit in fits)
    return Health(
        controls=min(fit.controls for fit in fits),
        lines_needed=needed,
        blind=needed > size or (size < _MANY and model.chance(best) < 1 / 2),
        recall=float(recalls[KEEPS.index(USUAL_KEEP)]),
        recall_range=(float(recalls[-2]), float(recalls[0])),
        recall_by_circle=_by_circle(family, passing),
        too_quiet=1 - tested_share,
        held_out_passed=passed,
        held_out_expected=expected,
        miscalibrated=_is_too_many(passed // repeats, expected / repeats),
        decoys_passed=decoys,
        decoys_expected=decoys_expected,
        decoys_failed=_is_too_many(decoys, decoys_expected),
        crowded=all(fit.exhausted for fit in fits)
        and needed > (1 if is_outnumbered else max(_MANY, _MANY_SHARE * size)),
        with_clues=float(np.mean(with_clues)) if with_clues else 0.0,
    )


def _by_circle(family: Family, passing: Floats) -> dict[str, float]:
    """The recall of usual returners who can be tested, by the size of their circle at a look."""
    found, lines, first = defaultdict[str, float](float), Counter[str](), 0
    for at, tested in family.tested.items():
        fit = family.fits[at]
        rows, first = passing[first : first + len(fit.widths)], first + len(fit.widths)
        for size, shares in fit.by_size.items():
            found[size] += tested * float(rows @ shares)
            lines[size] += tested
    return {size: found[size] / lines[size] for size in CIRCLE_SIZES.values() if size in lines}


def _is_too_many(count: int, expected: float) -> bool:
    """Whether a count is both surprising and twice too high.

    Surprise alone is not enough, as the same controls serve many days.
    """
    return count > 2 * expected and is_clearly_over(count, expected)
