"""False-discovery control: one step-up rule, on evidence of any kind.

It passes the k strongest of m hypotheses, for the largest k whose evidence is at least m / (q·k).
If the evidence averages at most 1 over true hypotheses, the expected false share is at most q under
any dependence (Wang and Ramdas 2022). Benjamini and Yekutieli (2001) is the case where the evidence
is 1 / (p·H), with H the m-th harmonic number. Benjamini and Hochberg (1995) has 1 / p.
"""

from dataclasses import dataclass
from math import inf
from typing import Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from callprint_detector.records.calls import Floats


def harmonic(size: int) -> float:
    """1 + 1/2 + … + 1/size."""
    return float(scipy.special.digamma(size + 1) + np.euler_gamma)


@dataclass(frozen=True)
class Rule:
    """The step-up rule for one family. Hypotheses that it is not given have no evidence."""

    size: int = 1
    # Multiplies all evidence, as far as the promise allows.
    boost: float = 1.0
    # However many pass, each needs the evidence that this many would need with no boost.
    reach: float | None = None

    @classmethod
    def benjamini_yekutieli(cls, size: int) -> Self:
        """The published rule, for evidence that is 1 over a p-value."""
        return cls(size, 1 / harmonic(max(1, size)))

    def needed(self, passing: ArrayLike, q: float = 1.0) -> Floats:
        """The evidence with which so many hypotheses pass together."""
        allowance = np.minimum(np.multiply(passing, self.boost), self.reach or inf)
        return np.asarray(max(1, self.size) / (q * allowance))

    def step_up(self, evidence: Floats) -> Floats:
        """For each hypothesis, the smallest q at which it passes. That may be over 1."""
        order = np.argsort(-evidence, kind="stable")
        with np.errstate(divide="ignore"):
            alone = self.needed(np.arange(1, len(order) + 1)) / evidence[order]
        levels = np.empty(len(order))
        levels[order] = np.minimum.accumulate(alone[::-1])[::-1]
        return levels


def inverse(p_values: ArrayLike) -> Floats:
    """P-values as evidence for a `Rule`. One of 0 gives the largest evidence that a float holds."""
    return np.asarray(1 / np.maximum(p_values, np.finfo(np.float64).tiny))


def benjamini_yekutieli(p_values: Floats, size: int) -> Floats:
    """Adjusted p-values in a family of `size`, whose members that are not listed have p = 1."""
    return np.minimum(1.0, Rule.benjamini_yekutieli(size).step_up(inverse(p_values)))


def largest_boost(evidence: Floats, shares: Floats, size: int, reach: float, q: float) -> float:
    """The largest factor that leaves the honest mean of the evidence that can count at 1.

    Evidence under m / (q·reach) never passes, and none counts for more than m / q. So an honest
    mean of 1 is never used up (Wang and Ramdas 2022). The evidence must be a likelihood ratio, and
    `shares` say how many of the false hypotheses have each value of it. The share of true ones that
    has a value is then smaller by just that value.
    """
    counts = evidence >= size / (q * reach)
    # A value stops gaining from a boost once it is worth m / q.
    limits = size / (q * evidence[counts])
    order = np.argsort(limits)
    limits, shares = limits[order], shares[counts][order]
    capped = np.cumsum(shares * limits) - shares * limits
    gaining = np.cumsum(shares[::-1])[::-1]
    past = np.flatnonzero(capped + gaining * limits > 1)
    if not len(past):
        # All that can count may pass, even alone.
        return max(1.0, reach)
    return float((1 - capped[past[0]]) / gaining[past[0]])
