"""Default that passes between contacts, by the Independent Cascade model."""

from collections import deque

import numpy as np
from numpy.random import Generator
from scipy.sparse import coo_array

from callprint.lab.simulation.ties import Ties
from callprint_detector.records.calls import Ints


def choose_defaulters(lines: Ints, count: int, ties: Ties, spread: float, rng: Generator) -> Ints:
    """Choose `count` of `lines` to stop paying, by cascades that start from random lines.

    It runs step by step, and not by percolation, so that the last cascade can stop part way.
    """
    if not spread:
        return rng.choice(lines, count, replace=False)
    ties = ties.where(np.isin(ties.a, lines) & np.isin(ties.b, lines))
    ends, size = (np.r_[ties.a, ties.b], np.r_[ties.b, ties.a]), int(lines.max()) + 1
    graph = coo_array((np.ones(2 * len(ties)), ends), shape=(size, size)).tocsr()
    seeds = iter(rng.permutation(lines).tolist())
    chosen: dict[int, None] = {}
    reached: deque[int] = deque()
    while len(chosen) < count:
        line = reached.popleft() if reached else next(seeds)
        if line not in chosen:
            chosen[line] = None
            contacts = graph.indices[graph.indptr[line] : graph.indptr[line + 1]]
            reached.extend(contacts[rng.random(len(contacts)) < spread].tolist())
    return np.fromiter(chosen, np.int64)
