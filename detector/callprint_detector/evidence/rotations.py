"""Rotations: new lines that continue a gone line which owes nothing. They are never cases.

The match and its evidence are a returner's. Only the prior differs, as there are far more of them.
So they are found on the window's columns, and few lines are read whole.
"""

from collections.abc import Sequence
from functools import cache
from itertools import compress
from math import prod
from typing import Literal

import numpy as np
from msgspec import Struct

from callprint_detector.controls.family import Family
from callprint_detector.controls.ranks import bin_of
from callprint_detector.evidence.clues import PRIOR_NEW_LINES, pattern_from
from callprint_detector.evidence.decoys import cannot_return, group_of
from callprint_detector.evidence.lesson import ROUNDS
from callprint_detector.evidence.model import Model
from callprint_detector.records.calls import Bools, Floats, Ints
from callprint_detector.records.lines import NEVER, LineKey
from callprint_detector.scoring.graph import whole_lines
from callprint_detector.scoring.looks import STRONG, Checked
from callprint_detector.scoring.tables import LineTable, among


class Rotation(Struct, frozen=True, gc=False):
    """A new line, the gone one that it may continue, and the chance that it does."""

    new: LineKey
    old: LineKey
    # The old line's `cut`, and the new one's dealer.
    cut: int
    dealer: str | None
    chance: float

    @property
    def how(self) -> Literal["disconnected", "silent"]:
        """How the old line went."""
        return "silent" if self.cut == NEVER else "disconnected"


def find_rotations(family: Family, model: Model) -> list[Rotation]:
    """The window's lines whose strong best match is gone and owes nothing, in no order.

    Billing does not say how many lines are silent. So the share of honest lines that match a gone
    one by chance is fitted too: their tails are spread evenly, and rotations' crowd towards 0.
    """
    rows, old = _gone_matches(family)
    new = family.lines.take(family.line_rows[rows])
    called = (("called_before", True) in clues for clues, _ in family.looks.checked[rows])
    possible = _may_continue(family, new, old) & ~np.fromiter(called, bool)
    rows, new, old = rows[possible], new.take(possible), old.take(possible)
    ratios = _lifts(family, model)[rows] * _clue_factors(family, model, rows)

    # Until the window says otherwise, as many lines are taken to be gone as are watched.
    lines, share, gone = family.size + PRIOR_NEW_LINES, 1 / PRIOR_NEW_LINES, model.watched.share
    for _ in range(ROUNDS):
        chances = share * ratios / (share * ratios + gone)
        share = (1 + chances.sum()) / lines
        gone = max(model.watched.share, (1 - chances).sum() / (STRONG * lines))
    columns = new.keys(), old.keys(), old.cut.tolist(), new.dealer, chances.round(6).tolist()
    return [
        Rotation(new=one, old=other, cut=cut, dealer=dealer or None, chance=chance)
        for one, other, cut, dealer, chance in zip(*columns, strict=True)
    ]


def still_possible(family: Family, found: Sequence[Rotation]) -> list[Rotation]:
    """Leave out the rotations that an event since the last closing has ruled out.

    The window's columns are as of that closing, but a line that is read whole may be newer.
    """
    lines = family.older([key for one in found for key in (one.new, one.old)])
    found = [one for one in found if one.new in lines and one.old in lines]
    new = LineTable.of([lines[one.new] for one in found])
    old = LineTable.of([lines[one.old] for one in found])
    return list(compress(found, _may_continue(family, new, old)))


def _gone_matches(family: Family) -> tuple[Ints, LineTable]:
    """The rows of the looks whose strong best match is cut or silent, and each one's match."""
    looks, cut = family.looks, family.cuts.lines
    is_strong, is_cut = family.is_matched & (looks.tail <= STRONG), among(looks.best, cut.id)
    silent = whole_lines(family.stored_lines, set(looks.silent[is_strong & ~is_cut]) - {None})
    gone = LineTable.join([cut, LineTable.of(silent)])
    # A silent line may since have been voided.
    rows = np.flatnonzero(is_strong & (is_cut | looks.is_silent) & among(looks.best, gone.id))
    # The sums that follow must not depend on the order in which the looks were read.
    rows, order = rows[np.argsort(looks.id[rows])], np.argsort(gone.id)
    return rows, gone.take(order[np.searchsorted(gone.id, looks.best[rows], sorter=order)])


def _may_continue(family: Family, new: LineTable, old: LineTable) -> Bools:
    """Marks the pairs whose old line owes nothing, and of which billing does not know better."""
    is_watched = np.fromiter(map(family.method.watches, old.reasons), bool)
    owes = (old.cut != NEVER) & ~old.settled & (is_watched | old.has_debt)
    has_died = np.fromiter(map(cannot_return, old.reasons), bool)

    is_known = new.continues | old.continued_by
    rows = np.flatnonzero(new.unrelated | old.unrelated)
    ours, theirs = new.keys(rows), old.keys(rows)
    lines = family.older([*ours, *theirs])
    for row, one, other in zip(rows, ours, theirs, strict=True):
        if one in lines and other in lines and lines[one].is_unrelated_to(lines[other]):
            is_known[row] = True
    return np.asarray(~(owes | has_died | is_known))


def _lifts(family: Family, model: Model) -> Floats:
    """`Model.lift` for each of the window's looks, or 0 for one that was not ranked."""
    lifts, as_high = np.zeros(len(family.looks)), family.looks.controls_as_high.astype(np.int64)
    for since, days in family.tested:
        rows = family.cohorts[since, days]
        curve = np.array(model.lesson_for(since).mix) @ family.fits[since, days].lifts
        lifts[rows] = curve.take(bin_of(as_high[rows]), mode="clip")
    return lifts


def _clue_factors(family: Family, model: Model, rows: Ints) -> Floats:
    """For each of these looks, the product of the factors of its best match's clues."""

    @cache
    def product(since: int, checked: Checked, group: int) -> float:
        return prod(one.factor for one in model.clue_factors(since, pattern_from(checked), group))

    looks = family.looks.take(rows)
    groups = map(group_of, looks.tail.tolist())
    return np.fromiter(map(product, looks.since.tolist(), looks.checked, groups), np.float64)
