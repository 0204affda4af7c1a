"""False-discovery control by step-up rules.

A rule passes the k smallest of m p-values, for the largest k with p₍ₖ₎ ≤ q·β(k)/m. Benjamini and
Hochberg (1995) have β(k) = k. If β(k) = Σ j·ν(j) over j ≤ k, for any distribution ν on the ranks
that is fixed beforehand, the expected false share is at most q under any dependence (Blanchard and
Roquain 2008). Benjamini and Yekutieli (2001) is the case ν(j) ∝ 1/j on every rank.
"""

from math import ceil

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma

from callprint_detector.records.calls import Floats

# Each band has a share of ν, as 1/j on the ranks between two shares of the family, so its cost does
# not grow with the family. They are for an ordinary month, for a wave of fraud, and for the rest.
# The first gives β(k) about k/8. Much more, and six looks could take the false share past q.
BANDS = ((0.35, 0.001, 0.02), (0.55, 0.04, 0.16), (0.1, 0.0, 1.0))


def harmonic(size: int) -> float:
    """1 + 1/2 + … + 1/size."""
    return float(digamma(size + 1) + np.euler_gamma)


def banded(ranks: ArrayLike, size: int, looks: int = 1) -> Floats:
    """β of `BANDS` at these ranks, in a family of `size`.

    An alert is never taken back, so each of a line's `looks` is a further chance of a false one.
    That matters most where one line can pass alone, so the first rank is shared among the looks.
    """
    ranks, size = np.asarray(ranks), max(size, 1)
    total = np.zeros(ranks.shape)
    for share, low, high in BANDS:
        first, last = max(1, ceil(low * size)), ceil(high * size)
        passed = np.clip(ranks - first + 1, 0, last - first + 1)
        total += share * passed / (harmonic(last) - harmonic(first - 1))
    return np.asarray(np.minimum(total, 1 / looks + (ranks - 1) / 2))


def step_up(p_values: Floats, size: int, shape: Floats) -> Floats:
    """Adjusted p-values in a family of `size`, whose members not listed have p = 1.

    `shape` is β at the ranks 1, 2, …. Those at or under q pass.
    """
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum.accumulate((p_values[order] * size / shape)[::-1])[::-1]
    return np.minimum(adjusted, 1.0)


def benjamini_hochberg(p_values: Floats, size: int) -> Floats:
    """Its guarantee needs p-values that are independent, or positively dependent."""
    return step_up(p_values, size, np.arange(1.0, len(p_values) + 1))


def benjamini_yekutieli(p_values: Floats, size: int) -> Floats:
    """As published, with no band."""
    return step_up(p_values, size, np.arange(1, len(p_values) + 1) / harmonic(max(size, 1)))
