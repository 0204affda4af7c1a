"""How well returners match, worked out from established lines whose own past is left visible.

Such a line is a returner who has kept their whole circle. One who keeps part of it shares each of
those contacts with some chance, so their score follows by arithmetic, with no further query.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from callprint_detector.controls.ranks import Curves, Ranks, bin_of, bin_widths
from callprint_detector.records.calls import Bools, Floats, Ints
from callprint_detector.scoring.looks import CIRCLE_SIZES, circle_size
from callprint_detector.scoring.matches import Matches

# The kinds of returner, by the share of the old circle that each keeps. Any real mix lies between
# them. The last kind has all but dropped it, and is found only by luck.
KEEPS = (1.0, 0.7, 0.4, 0.1)
# Forecasts of recall are for this kind, so that they do not take the best case for granted.
USUAL_KEEP = KEEPS[1]


def returner_curves(ranks: Ranks, own: Matches, found: Bools, min_shared: int) -> Curves:
    """For each of `KEEPS`, how much likelier a returner is than a control to rank in each bin.

    `own` are the matches of tested lines with their past visible, and `found` marks those whose
    best match is that past. No curve rises as the rank falls, and none averages over 1 among the
    controls. So a curve's value at a valid p-value is an e-value.
    """
    matched = own.take(found & ~own.in_crowd)
    shares = [_binned(ranks, matched, keep, min_shared) / max(1, len(own)) for keep in KEEPS[:-1]]
    return curves_of(shares, len(ranks.values))


def curves_of(shares: Sequence[Floats], controls: int) -> Curves:
    """Make the curves from `shares`: for each kind but the last, its share in each bin of rank."""
    widths = bin_widths(controls)
    # With so little kept, any order of magnitude of the rank is taken to be as likely as another.
    shares = [*shares, np.full(len(widths), 1 / len(widths))]
    falling = (
        scipy.optimize.isotonic_regression(s / widths, weights=widths, increasing=False).x
        for s in shares
    )
    return tuple(tuple(curve.tolist()) for curve in falling)


def shares_by_size(
    ranks: Ranks, own: Matches, found: Bools, min_shared: int
) -> dict[str, tuple[float, ...]]:
    """For each `circle_size`, the share of usual returners that ranks in each bin."""
    sizes = np.array([circle_size(contacts) for contacts in range(max(CIRCLE_SIZES) + 1)])
    sizes = sizes[np.minimum(own.contacts, len(sizes) - 1)]
    shares = {}
    for size in CIRCLE_SIZES.values():
        if (lines := np.count_nonzero(sizes == size)) > 0:
            matched = own.take(found & ~own.in_crowd & (sizes == size))
            shares[size] = tuple((_binned(ranks, matched, USUAL_KEEP, min_shared) / lines).tolist())
    return shares


def _binned(ranks: Ranks, matched: Matches, keep: float, min_shared: int) -> Floats:
    """How many of these lines would rank in each bin, if each contact were kept with a chance."""
    # One row for each line, and each count of shared contacts that would leave it a candidate.
    counts = np.arange(min_shared, matched.overlap.max(initial=0) + 1)
    row, column = np.nonzero(counts <= matched.overlap[:, None])
    lines, kept = matched.take(row), counts[column]
    chance = (
        scipy.special.binom(lines.overlap, kept) * keep**kept * (1 - keep) ** (lines.overlap - kept)
    )

    # New contacts take the place of those dropped, so the circle's total weight stays the same.
    share = kept / lines.overlap
    score = lines.score * share * _shrinkage(kept) / _shrinkage(lines.overlap)
    runner_up = lines.runner_up * keep
    as_high = ranks.as_high(2 * score - runner_up, lines.contacts)
    bins = len(bin_widths(len(ranks.values)))
    return np.bincount(bin_of(as_high), chance * (score > runner_up), bins).astype(np.float64)


def _shrinkage(shared: Ints) -> Floats:
    """The last factor of the score, as `scoring.matches` defines it."""
    return np.asarray(shared / (shared + 2))
