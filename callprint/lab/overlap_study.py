"""The simulation table of Vastola, Abayomi and Hill, run again.

Their slides give no protocol, so this one is inferred. Every pair of nodes is a true null, and
each node paired with itself, which scores its degree, is a match. The model is fitted to each
graph, and one Benjamini–Yekutieli pass decides.
"""

from collections.abc import Callable, Iterator
from math import sqrt
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from callprint_detector import fdr
from callprint_detector.controls import random_graphs
from callprint_detector.records.calls import Bools, Floats, Ints

NODES, NEIGHBOURS_A_SIDE = 1000, 5
# The slides do not say which q they used.
LEVELS = (0.05, 0.10)


class PublishedOverlap(NamedTuple):
    """A model's false discovery and true positive rates, as the slides print them."""

    model: Literal["ER", "WS"]
    p: float
    fdr: float
    tpr: float


PUBLISHED = (
    PublishedOverlap("ER", 0.2, 0.00615, 1),
    PublishedOverlap("ER", 0.5, 0.00501, 1),
    PublishedOverlap("ER", 0.8, 0.00570, 1),
    PublishedOverlap("WS", 0.001, 0.00100, 0.99996),
    PublishedOverlap("WS", 0.01, 0.00108, 0.99894),
    PublishedOverlap("WS", 0.1, 0.00082, 0.94882),
)


class Rate(NamedTuple):
    """A rate's mean over independent graphs."""

    mean: float
    # The standard deviation between graphs.
    sd: float
    graphs: int

    def agrees_with(self, printed: float) -> bool:
        """Tell whether a printed rate agrees with this one.

        It does if it is within sampling error, or if the gap is at most both one standard deviation
        and half the printed rate.
        """
        # If no graph differed the SD is 0, but a few nodes in all of them might have.
        error = 4 * max(self.sd / sqrt(self.graphs), 1 / (NODES * self.graphs))
        # A rare event's SD is over its mean, and alone would pass a rate that is several times off.
        return abs(self.mean - printed) <= max(error, min(self.sd, printed / 2))


class OverlapRow(NamedTuple):
    """A published row, and the rates that this study gives for it."""

    published: PublishedOverlap
    # The false discovery rate at each of `LEVELS`.
    fdr: tuple[Rate, ...]
    # The true positive rate at the first of them.
    tpr: Rate

    @property
    def misses(self) -> list[str]:
        """The names of the printed rates that this study does not reproduce at any level."""
        agrees = {
            "FDR": any(rate.agrees_with(self.published.fdr) for rate in self.fdr),
            "TPR": self.tpr.agrees_with(self.published.tpr),
        }
        return [name for name in agrees if not agrees[name]]


def study(
    graphs: int, seed: int, advance: Callable[[int], None] = lambda _: None
) -> Iterator[OverlapRow]:
    """Run each published row again on so many fresh graphs. `advance` is called once a graph."""
    for row, published in enumerate(PUBLISHED):
        random, outcomes = np.random.default_rng([seed, row]), []
        for _ in range(graphs):
            outcomes.append(_trial(published, random))
            advance(1)
        true, *false = (
            Rate(float(rates.mean()), float(rates.std(ddof=1)), graphs)
            for rates in np.array(outcomes).T
        )
        yield OverlapRow(published, tuple(false), true)


def erdos_renyi_graph(n: int, p: float, random: np.random.Generator) -> Bools:
    """Draw G(n, p), as an adjacency matrix."""
    upper = np.triu(random.random((n, n), np.float32) < p, 1)
    return upper | upper.T


def watts_strogatz_graph(n: int, k: int, p: float, random: np.random.Generator) -> Bools:
    """Draw a ring with `k` neighbours a side, rewired with chance `p`, as an adjacency matrix.

    Rewiring keeps an edge's first end, and makes neither a loop nor a second edge.
    """
    first = np.tile(np.arange(n), k)
    second = (first + np.repeat(np.arange(1, k + 1), n)) % n
    adjacent = np.eye(n, dtype=bool)
    adjacent[first, second] = adjacent[second, first] = True
    moved = random.random(n * k) < p
    for node, old in zip(first[moved], second[moved], strict=True):
        if len(free := np.flatnonzero(~adjacent[node])):
            new = free[random.integers(len(free))]
            adjacent[node, old] = adjacent[old, node] = False
            adjacent[node, new] = adjacent[new, node] = True
    np.fill_diagonal(adjacent, False)
    return adjacent


def _trial(published: PublishedOverlap, random: np.random.Generator) -> list[float]:
    """Draw one graph, and give its true positive rate, then its false share at each level."""
    scores = np.arange(NODES)
    if published.model == "ER":
        dense = erdos_renyi_graph(NODES, published.p, random).astype(np.float32)
        # Whole numbers this small are exact in float32, in which the product is fastest.
        shared = (dense @ dense.T).astype(np.int64)
        degrees, overlaps = shared.diagonal(), shared.ravel()
        tail = random_graphs.erdos_renyi_tail(scores, NODES, random_graphs.erdos_renyi_fit(degrees))
    else:
        graph = watts_strogatz_graph(NODES, NEIGHBOURS_A_SIDE, published.p, random)
        links = csr_array(graph).astype(np.int64)
        paths = links @ links
        degrees, overlaps = paths.diagonal(), paths.data
        k, _ = random_graphs.watts_strogatz_fit(degrees.mean(), degrees.var())
        transitivity = float(paths.multiply(links).sum() / (degrees @ (degrees - 1)))
        rewiring = random_graphs.rewiring_from_clustering(transitivity, k)
        tail = random_graphs.watts_strogatz_tail(scores, NODES, k, rewiring)
    matches = np.bincount(degrees, minlength=NODES)
    return _decide(tail, matches, (np.bincount(overlaps, minlength=NODES) - matches) // 2)


def _decide(tail: Floats, matches: Ints, others: Ints) -> list[float]:
    """Test all pairs, and return the share of matches found, then the false share at each level.

    `tail` is each score's p-value. `matches` and `others` count the true and the false pairs that
    have each score.
    """
    small = tail <= max(LEVELS)
    p_values = np.concatenate([np.repeat(tail[small], n[small]) for n in (matches, others)])
    adjusted = fdr.benjamini_yekutieli(p_values, NODES * (NODES + 1) // 2)
    taken = [adjusted <= q for q in LEVELS]
    true = int(matches[small].sum())
    return [taken[0][:true].sum() / NODES, *(t[true:].sum() / max(1, t.sum()) for t in taken)]
