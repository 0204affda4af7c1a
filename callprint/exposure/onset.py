"""Finds the spread at which one component of a network grows far larger than the others."""

from typing import NamedTuple

import numpy as np

from callprint.exposure.network import Network
from callprint.exposure.percolation import components

_HALVINGS = 12
_MOST_DRAWS = 40
_DWARFS = 10


class Sizes(NamedTuple):
    """The mean sizes of the two largest components at one spread."""

    spread: float
    giant: float
    second: float


def sizes_at(network: Network, spread: float, seed: int) -> Sizes:
    """Estimate the sizes of the two largest components when each edge is kept with this chance.

    Every spread gets the same random draws, so that the largest size never falls as spread rises.
    """
    rng, found = np.random.default_rng(seed), []
    # A large graph varies less between draws.
    for _ in range(min(max(300_000 // network.edges, 3), _MOST_DRAWS)):
        labels = components(network.nodes, network.a, network.b, spread, rng)
        found.append(np.partition(np.bincount(labels, minlength=2), -2)[-2:])
    second, giant = np.mean(found, axis=0).tolist()
    return Sizes(spread, giant, second)


def threshold(network: Network, seed: int) -> float | None:
    """Find the least spread at which a giant component forms, or None if none does.

    A component is a giant once it has n^(2/3) nodes, as in a critical Erdős–Rényi graph, where n
    counts the nodes that have an edge. Among many small fragments n is too large, so a component
    that dwarfs the second is a giant too.
    """
    critical = np.count_nonzero(network.degrees()) ** (2 / 3)

    def forms(spread: float) -> bool:
        sizes = sizes_at(network, spread, seed)
        return sizes.giant >= min(critical, _DWARFS * max(sizes.second, 1))

    if not forms(1):
        return None
    low, high = 0.0, 1.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (low, middle) if forms(middle) else (middle, high)
    return high


def threshold_by_degrees(network: Network) -> float | None:
    """Give the spread at which a large random graph with the same degrees would form a giant.

    That is E[d] / E[d(d − 1)]. It is None if such a graph would never form one.
    """
    degrees = network.degrees()
    ends, onward = int(degrees.sum()), int(degrees @ (degrees - 1))
    return ends / onward if onward >= ends else None
