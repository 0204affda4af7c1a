"""The one place that decides: p-values, weights, tiers and chances over the window's family."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np
from numpy.typing import ArrayLike

from callprint_detector.calibrating.calibration import Calibration, Own
from callprint_detector.calibrating.family import Family
from callprint_detector.calibrating.fits import STRONG
from callprint_detector.calibrating.pairs import Pair
from callprint_detector.deciding import chance, fdr
from callprint_detector.deciding.findings import Finding, Standing
from callprint_detector.deciding.weights import Weighed, weigh
from callprint_detector.method import Method
from callprint_detector.records.calls import Floats
from callprint_detector.records.lines import LineKey, owner_id
from callprint_detector.scoring.looks import Look

# Controls grow until so many lines, or this share of the family, would alert at the smallest p.
_LINES_TO_ALERT, _SHARE_TO_ALERT = 10, 0.004
# A line cannot alert on its first day if more than this share of controls match as well.
_FIRST_DAY = 0.002


@dataclass(frozen=True)
class Decision:
    """What the window's family comes to."""

    # One a line at most, with its chance.
    findings: Sequence[Finding]
    # Every watched match by contacts, with its tier, strongest first.
    tested: Sequence[Finding]
    # The weighted p-value that one more alert would need.
    threshold: float

    def count(self, tier: Standing) -> int:
        """The hypotheses that pass in just this tier today, old cases included."""
        return sum(finding.tier == tier for finding in self.tested)


def decide(
    family: Family, pairs: Sequence[Pair], held: Sequence[Pair], calibration: Calibration, own: Own
) -> Decision:
    """Find the tiers, give each finding its chance, and make leads of the likely ones left."""
    method = family.method
    weighed = [
        weigh(p, calibration, own.get(owner_id(p.old.key, p.old.account), ()))
        if p.look.controls
        else None
        for p in pairs
    ]
    tested = _with_tiers(list(map(test, pairs, weighed)), family)
    order = sorted(
        range(len(pairs)), key=lambda at: (tested[at].weighted, -pairs[at].suspect.score)
    )

    found: dict[LineKey, Finding] = {}
    options: dict[LineKey, list[chance.Odds]] = {}
    for at in order:
        found.setdefault(key := pairs[at].new.key, tested[at])
        if its := weighed[at]:
            options[key] = [chance.by_contacts(tested[at], pairs[at], its, calibration)]
    for pair in held:
        odds = chance.by_trace(pair, calibration, family.found(pair.look))
        options.setdefault(pair.new.key, []).append(odds)
    for key, some in options.items():
        best = chance.likeliest(some)
        is_lead = best.tier is None and (best.chance or 0) >= method.lead_chance
        found[key] = replace(best, tier="lead") if is_lead else best

    passing = sum(finding.tier == "alert" for finding in tested)
    next_one = threshold(passing + 1, family.size, method)
    return Decision(list(found.values()), [tested[at] for at in order], next_one)


def test(pair: Pair, weighed: Weighed | None) -> Finding:
    """A pair's p-value and weight. A textbook null's tail is its p-value, and has no weight."""
    about = pair.new, pair.old, pair.look, pair.suspect
    if weighed is None or not pair.is_strong:
        return Finding(*about, 1.0 if weighed else pair.suspect.tail)
    weights = tuple((name, round(factor, 4)) for name, factor in weighed.weights.items())
    return Finding(*about, min(1.0, float(weighed.watched_chance * pair.suspect.tail)), weights)


def p_values(tails: ArrayLike, watched_chance: float) -> Floats:
    """That an honest line matches so well, and that its match is watched."""
    tails = np.asarray(tails)
    return np.where(tails <= STRONG, np.minimum(1.0, watched_chance * tails), 1.0)


def threshold(discoveries: int, size: int, method: Method) -> float:
    """The weighted p-value at or under which so many of a family's hypotheses alert together."""
    return float(method.q * _shape(discoveries, size, method) / max(size, 1))


def resolution(size: int, method: Method) -> float:
    """The smallest p-value that controls must be able to give, in a family of this size."""
    return threshold(max(_LINES_TO_ALERT, ceil(_SHARE_TO_ALERT * size)), size, method)


def _waits(look: Look, method: Method) -> bool:
    """After one day, relatives who came together have made too few calls to show as rivals."""
    return look.days == 1 < method.looks[-1] and look.controls_as_high > _FIRST_DAY * look.controls


def _shape(ranks: ArrayLike, size: int, method: Method) -> Floats:
    if method.null == "controls":
        return fdr.banded(ranks, size, len(method.looks))
    # A textbook null's family is of pairs, very few of which can pass, so no band fits it.
    return np.asarray(np.divide(ranks, max(fdr.harmonic(max(size, 1)), len(method.looks))))


def _with_tiers(findings: Sequence[Finding], family: Family) -> list[Finding]:
    method, values = family.method, np.array([one.weighted for one in findings], np.float64)
    shape = _shape(np.arange(1, len(values) + 1), family.size, method)
    waiting = np.array([_waits(one.look, method) for one in findings], bool)
    strict = fdr.step_up(np.where(waiting, 1.0, values), family.size, shape).tolist()
    lenient = fdr.benjamini_hochberg(values, family.size).tolist()
    return [
        replace(
            finding,
            q_value=q_value,
            tier="alert" if q_value <= method.q else "review" if review <= method.q else None,
        )
        for finding, q_value, review in zip(findings, strict, lenient, strict=True)
    ]
