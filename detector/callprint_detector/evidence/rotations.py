"""Rotations: new lines that continue a gone line which owes nothing. They are never cases.

The match and its evidence are a returner's. Only the prior differs, as there are far more of them.
"""

from functools import cache
from math import prod
from typing import Literal, NamedTuple

import numpy as np

from callprint_detector.controls.family import Family
from callprint_detector.evidence.clues import PRIOR_NEW_LINES, Pattern, pattern_of
from callprint_detector.evidence.decoys import cannot_return, group_of
from callprint_detector.evidence.lesson import ROUNDS
from callprint_detector.evidence.model import Model
from callprint_detector.evidence.pairs import Pair, with_best_match
from callprint_detector.records.lines import Line
from callprint_detector.scoring.looks import STRONG


class Rotation(NamedTuple):
    """A new line, the gone one that it may continue, and the chance that it does."""

    new: Line
    old: Line
    how: Literal["disconnected", "silent"]
    chance: float


def find_rotations(family: Family, model: Model) -> list[Rotation]:
    """The window's lines whose strong best match is gone and owes nothing, in order of line.

    Billing does not say how many lines are silent. So the share of honest lines that match a gone
    one by chance is fitted too: their tails are spread evenly, and rotations' crowd towards 0.
    """
    pairs = _pairs(family)

    @cache
    def clues(since: int, pattern: Pattern, group: int) -> float:
        return prod(one.factor for one in model.clue_factors(since, pattern, group))

    ratios = np.array(
        [
            model.lift(pair)
            * clues(pair.new.since, pattern_of(pair.suspect), group_of(pair.suspect.tail))
            for pair in pairs
        ]
    )
    # Until the window says otherwise, as many lines are taken to be gone as are watched.
    lines, share, gone = family.size + PRIOR_NEW_LINES, 1 / PRIOR_NEW_LINES, model.watched.share
    for _ in range(ROUNDS):
        chances = share * ratios / (share * ratios + gone)
        share = (1 + chances.sum()) / lines
        gone = max(model.watched.share, (1 - chances).sum() / (STRONG * lines))
    return [
        Rotation(pair.new, pair.old, "silent" if _is_silent(pair) else "disconnected", round(c, 6))
        for pair, c in zip(pairs, chances.tolist(), strict=True)
    ]


def _pairs(family: Family) -> list[Pair]:
    looks = family.looks
    is_cut, _ = family.cuts.reasons(looks.best)
    pairs = with_best_match(family, (looks.tail <= STRONG) & (looks.is_silent | is_cut))
    return [pair for pair in pairs if not pair.called_before and _may_continue(family, pair)]


def _may_continue(family: Family, pair: Pair) -> bool:
    """Whether the old line owes nothing, and billing does not know better whose each line is."""
    new, old = pair.new, pair.old
    has_debt = not old.settled and float(old.debt or 0) > 0
    owes = old in family.cuts and (family.method.is_owed(old) or has_debt)
    is_known = new.continues or old.continued_by or old.is_unrelated_to(new)
    return not (owes or is_known or cannot_return(old.reasons))


def _is_silent(pair: Pair) -> bool:
    return pair.old.cut_time is None
