"""When a cohort may be ranked among an earlier cohort's controls, and need none of its own."""

from collections.abc import Collection

import numpy as np
import scipy

from callprint_detector.controls.ranks import Ranks
from callprint_detector.scoring.matches import Matches, Span

_WEEK = 7
# Not a whole number of weeks, so that fresh controls fall on each weekday in turn.
_MOST_DAYS = 10
# A sample has at least so many controls, and this share of those that it checks.
_FEWEST, _SHARE = 500, 0.05
# It is counted above these tails, and must agree within this factor, at this level.
_TAILS, _SLACK, _LEVEL = (0.1, 0.01, 0.001), 1.1, 0.05
# Fresh controls that differ from the last at this level show that the far tail moves. So many in
# a row must then agree before any are kept.
_MOVED_LEVEL, _TO_STEADY = 0.005, 3


def sample_size(ranks: Ranks, span: Span, start: int) -> int | None:
    """How many fresh controls must agree with the kept ones. None if those cannot serve.

    A look of a week or more needs no sample while half of its days are theirs. Otherwise a weekday
    or a holiday may change how well lines match, and only a large base saves much by a sample.
    """
    age = span.since - ranks.since
    # Early in the history, each day adds much to the candidates' past.
    if not 0 < age <= min(_MOST_DAYS, (ranks.since - start) // 4):
        return None
    if span.days >= _WEEK and age <= min(span.days // 2, _WEEK - 1):
        return 0
    controls = len(ranks.values)
    return max(_FEWEST, round(_SHARE * controls)) if controls >= 10 * _FEWEST else None


def is_steady(latest: Collection[Ranks]) -> bool:
    """Whether any look may keep its controls. Long looks overlap, so short ones show more."""
    return 3 * sum(ranks.agreements_due > 0 for ranks in latest) < len(latest)


def agreements_due(last: Ranks | None, controls: Matches) -> int:
    """How many more sets of controls must agree after this fresh one, before any set is kept.

    A sample is too small to show a far tail that moves, so whole sets are compared. The tail
    moves where lines come in groups that call alike, and so rise to the top together. An
    honest member would then pass kept controls of a day on which its group was lower.
    """
    if last is None:
        return 0
    return max(0, last.agreements_due - 1) if agrees(last, controls, _MOVED_LEVEL) else _TO_STEADY


def agrees(ranks: Ranks, sample: Matches, level: float = _LEVEL) -> bool:
    """Whether the sample matches neither clearly better than the earlier controls, nor worse."""
    values = ranks.sorted
    floors = values[-np.ceil(np.array(_TAILS) * len(values)).astype(np.int64)]
    found = (ranks.scaled(sample.statistic, sample.contacts)[:, None] > floors).sum(axis=0)
    # Of all that are above a floor, the sample's number is binomial.
    above = found + len(values) - np.searchsorted(values, floors, "right")
    most, least = (len(sample) / (len(sample) + len(values) * by) for by in (1 / _SLACK, _SLACK))
    too_many = (found > 0) & (scipy.special.bdtrc(found - 1, above, most) < level)
    return not (too_many | (scipy.special.bdtr(found, above, least) < level)).any()
