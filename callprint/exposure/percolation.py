"""The Independent Cascade model, run as bond percolation.

An active node gets one try at each neighbour. Tossing every edge's coin beforehand gives the same
outcome: the active nodes are the components that contain a seed.
"""

import numpy as np
from numpy.random import Generator
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from callprint_detector.records.calls import Ints


def components(nodes: int, a: Ints, b: Ints, spread: float, rng: Generator) -> Ints:
    """Label each node's component, after keeping each edge (a[i], b[i]) with chance `spread`.

    Labels run from 0 with no gaps. A pair that is listed twice gets two tries.
    """
    kept = np.flatnonzero(rng.random(len(a)) < spread)
    return connected(nodes, a[kept], b[kept])


def connected(nodes: int, a: Ints, b: Ints) -> Ints:
    """Label each node's component, with every edge kept."""
    graph = coo_array((np.ones(len(a)), (a, b)), shape=(nodes, nodes))
    return connected_components(graph, directed=False)[1].astype(np.int64)
