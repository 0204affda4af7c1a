"""The overlap S of two nodes in textbook random graphs. Every tail is P(S ≥ s).

After Vastola, Abayomi and Hill, "Statistical Issues for Re-Identification in Network Data", with
the corrections in docs/nulls.md. No tail is taken as 1 − cdf, which would end near 1e-16.
"""

from math import ceil, expm1, log1p, sqrt

import numpy as np
from scipy.special import betainc, digamma, gammainc, poch, xlog1py, xlogy

from callprint_detector.records.calls import Floats, Ints


def binomial_tail(s: Ints, trials: int, chance: float) -> Floats:
    """P(S ≥ s) for a binomial S."""
    inside = betainc(np.maximum(s, 1), np.maximum(trials - s + 1, 1), chance)
    return np.where(s <= 0, 1.0, np.where(s > trials, 0.0, inside))


def erdos_renyi_tail(s: Ints, n: int, p: float) -> Floats:
    """P(two nodes share at least s neighbours), where every edge is independent."""
    return binomial_tail(s, n - 2, p * p)


def erdos_renyi_fit(degrees: Ints) -> float:
    """The chance of an edge, as the share of all pairs that have one."""
    return float(degrees.mean() / (len(degrees) - 1))


def watts_strogatz_tail(s: Ints, n: int, k: int, p: float) -> Floats:
    """P(S ≥ s) on a ring with `k` neighbours a side, each edge rewired with chance `p`.

    It mixes over the pair's distance on the ring, and takes the other nodes as independent.
    """
    if k < 1 or n <= 4 * k:
        raise ValueError(f"a ring with k = {k} needs k ≥ 1 and over 4k nodes, not {n}")
    # The chances that two nodes end up adjacent, if they started apart and if they started so.
    u = -expm1(2 * k * log1p(-p / n))
    v = 1 - p * (1 - 1 / n) * (1 - p / n) ** (2 * k - 1)
    masses = []
    for distance in range(1, min(2 * k + 1, n // 2) + 1):
        neither, both, one = ring_neighbours(n, k, distance)
        weight = (2 if distance <= 2 * k else n - 1 - 4 * k) / (n - 1)
        near = np.convolve(_binomial_mass(both, v * v), _binomial_mass(one, u * v))
        masses.append(weight * np.convolve(near, _binomial_mass(neither, u * u)))
    mixture = np.zeros(max(map(len, masses)) + 1)
    for mass in masses:
        mixture[: len(mass)] += mass
    tail = np.cumsum(mixture[::-1])[::-1]
    return np.asarray(tail[np.clip(s, 0, len(tail) - 1)] / tail[0], np.float64)


def ring_neighbours(n: int, k: int, distance: int) -> tuple[int, int, int]:
    """How many other nodes start adjacent to neither, both, and just one of a pair."""
    if distance > 2 * k:
        return n - 4 * k - 2, 0, 4 * k
    apart = distance > k
    return n - 2 * k - distance - 1, 2 * k - distance - 1 + 2 * apart, 2 * (distance - apart)


def watts_strogatz_fit(mean_degree: float, variance: float) -> tuple[int, float]:
    """Estimate k and p from the moments of the degrees, whose variance is k·p·(2 − p)."""
    k = max(1, round(mean_degree / 2))
    return k, 1 - sqrt(max(0.0, 1 - variance / k))


def rewiring_from_clustering(transitivity: float, k: int) -> float:
    """Estimate the chance of rewiring from a ring's transitivity.

    This is tighter than the variance for p from 0.1 to 0.5, and biased low near 1.
    """
    if k < 2:
        raise ValueError("a ring with under two neighbours a side has no triangles")
    lattice = 3 * (k - 1) / (2 * (2 * k - 1))
    return max(0.0, 1 - float(np.cbrt(transitivity / lattice)))


def bollobas_riordan_overlap(i: Ints, j: Ints) -> Floats:
    """P(S = 1) for arrival ranks 1 ≤ i < j, with one edge a node. S is never more."""
    constant, slope = _earlier_terms(i)
    return _later_factor(j) * (constant + slope * digamma(j))


def bollobas_riordan_tail(s: Ints, n: int) -> Floats:
    """P(S ≥ s) in a tree of `n` nodes, for a pair whose arrival ranks are not known."""
    j = np.arange(2, n + 1)
    constants, slopes = map(np.cumsum, _earlier_terms(j - 1))
    total = float(_later_factor(j) @ (constants + slopes * digamma(j)))
    return np.where(s <= 0, 1.0, np.where(s == 1, total / max(1, n * (n - 1) // 2), 0.0))


def chung_lu_tail(s: Ints, ours: Ints, theirs: Ints, closure: float) -> Floats:
    """P(S ≥ s) for nodes of these degrees. It also serves preferential attachment with m > 1."""
    return np.where(s <= 0, 1.0, gammainc(np.maximum(s, 1), closure * ours * theirs))


def chung_lu_fit(histogram: Ints) -> float:
    """The chance that two edges end at one node, from the count of nodes of each degree.

    It is Σd(d − 1) / (Σd)².
    """
    d = np.arange(len(histogram), dtype=np.float64)
    return float(histogram @ (d * (d - 1)) / max(1.0, float(histogram @ d)) ** 2)


def _binomial_mass(trials: int, chance: float) -> Floats:
    """The binomial probabilities of 0, 1, 2 and so on, up to where they underflow."""
    mean = trials * chance
    s = np.arange(min(trials, ceil(mean + 40 * sqrt(mean) + 200)) + 1)
    # Differences of lgamma lose digits when there are millions of trials.
    ways = np.append(0.0, np.cumsum(np.log((trials - s[:-1]) / s[1:])))
    return np.asarray(np.exp(ways + xlogy(s, chance) + xlog1py(trials - s, -chance)), np.float64)


def _earlier_terms(i: Ints) -> tuple[Floats, Floats]:
    """The constant and the slope of P(S = 1) as a linear function of ψ(j).

    That form lets the mean over all pairs be one running sum.
    """
    share, scale = i / (2 * i - 1), poch(i + 0.5, 0.5)
    return (digamma(i - 0.5) - digamma(0.5) - share * digamma(i + 1)) / scale, share / scale


def _later_factor(j: Ints) -> Floats:
    return np.asarray(poch(j - 0.5, 0.5) / (2 * j - 1), np.float64)
