"""The graph of people along which a trait, such as default, can spread."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import coo_array

from callprint.exposure.percolation import connected
from callprint_detector.errors import InputError
from callprint_detector.records.calls import Bools, Ints


@dataclass(frozen=True)
class Network:
    """An undirected graph, whose edge i joins the people `names[a[i]]` and `names[b[i]]`."""

    names: Sequence[str]
    a: Ints
    b: Ints

    @classmethod
    def of(cls, names: Sequence[str], a: Ints, b: Ints) -> Self:
        """Build a network from edges, leaving out loops and repeats.

        Names and edges are sorted, so that the order of the input changes no result.
        """
        order = sorted(range(len(names)), key=names.__getitem__)
        rank = np.argsort(order)
        a, b = rank[a[a != b]], rank[b[a != b]]
        pairs = np.unique(np.minimum(a, b) * len(names) + np.maximum(a, b))
        a, b = np.divmod(pairs, len(names))
        return cls(names=[names[at] for at in order], a=a, b=b)

    @property
    def nodes(self) -> int:
        """The number of people, those with no edge included."""
        return len(self.names)

    @property
    def edges(self) -> int:
        """The number of pairs in contact."""
        return len(self.a)

    def degrees(self) -> Ints:
        """Count each node's neighbours."""
        return np.bincount(np.concatenate([self.a, self.b]), minlength=self.nodes)

    def among(self, keep: Bools) -> "Network":
        """Keep only the nodes that `keep` marks, renumbered, and the edges between them."""
        place, inside = np.cumsum(keep) - 1, keep[self.a] & keep[self.b]
        names = [self.names[at] for at in np.flatnonzero(keep).tolist()]
        return Network(names, place[self.a[inside]], place[self.b[inside]])

    def core(self, k: int) -> "Network":
        """Peel away nodes with under `k` neighbours, and return the largest component left."""
        ends = np.concatenate([self.a, self.b]), np.concatenate([self.b, self.a])
        rows = coo_array((np.ones(2 * self.edges, bool), ends), shape=(self.nodes,) * 2).tocsr()
        degrees = self.degrees()
        # One node at a time, as peeling in rounds is quadratic on a long chain.
        left, leaving = degrees.tolist(), np.flatnonzero(degrees < k).tolist()
        for node in leaving:
            for other in rows.indices[rows.indptr[node] : rows.indptr[node + 1]].tolist():
                left[other] -= 1
                if left[other] == k - 1:
                    leaving.append(other)
        core = self.among(np.array(left) >= k)
        if not core.nodes:
            raise InputError(f"the graph's {k}-core is empty: try a smaller --core")
        labels = connected(core.nodes, core.a, core.b)
        return core.among(labels == np.bincount(labels).argmax())
