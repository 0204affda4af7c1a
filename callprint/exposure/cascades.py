"""Simulates many cascades on one network, and records whom each one reached."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from callprint.exposure.network import Network
from callprint.exposure.percolation import components
from callprint.progress import Track, untracked
from callprint_detector.errors import InputError
from callprint_detector.records.calls import Bools, Floats, Ints

# Each node's outcome in each cascade is kept, as one bit.
MOST_OUTCOMES = 8_000_000_000


@dataclass(frozen=True)
class Cascades:
    """The outcomes of independent cascades, by cascade and by node."""

    # For each cascade: the two largest components' sizes, how many nodes it reached, and whether
    # the largest component was among them.
    giant: Ints
    second: Ints
    total: Ints
    giant_active: Bools
    # For each node: the cascades that reached it, and those in which it lay in the largest
    # component. The second has a row for each half of the run.
    times_active: Ints
    times_in_giant: Ints
    # Whether each cascade reached each node, with eight cascades to a byte. See `active`.
    bits: NDArray[np.uint8]

    def __len__(self) -> int:
        return len(self.total)

    @property
    def chance(self) -> Floats:
        """Each node's chance of lying in the largest component."""
        return np.asarray(self.times_in_giant.sum(axis=0) / len(self))

    def active(self, nodes: Ints) -> Bools:
        """Tell whether each cascade reached each of these nodes, with a row for each node."""
        packed = np.ascontiguousarray(self.bits[:, nodes].T)
        return np.unpackbits(packed, axis=1, count=len(self), bitorder="little").view(bool)


def run(
    network: Network,
    spread: float,
    seeds: int,
    count: int,
    rng: Generator,
    track: Track = untracked,
) -> Cascades:
    """Simulate `count` cascades, each starting from `seeds` different nodes drawn uniformly."""
    nodes = network.nodes
    if seeds > nodes:
        raise InputError(f"--seeds {seeds} is more than the graph's {nodes:,} people")
    if nodes * count > MOST_OUTCOMES:
        raise InputError(
            f"{count:,} cascades on {nodes:,} people are past the limit of {MOST_OUTCOMES:,} "
            f"outcomes: set --cascades to {MOST_OUTCOMES // nodes} or fewer"
        )
    giant, second, total = np.zeros((3, count), np.int64)
    giant_active = np.zeros(count, bool)
    times_active, times_in_giant = np.zeros(nodes, np.int64), np.zeros((2, nodes), np.int64)
    bits = np.zeros((-(-count // 8), nodes), np.uint8)
    advance = track("Running cascades", count)
    for at in range(count):
        labels = components(nodes, network.a, network.b, spread, rng)
        sizes = np.bincount(labels)
        seeded = np.zeros(len(sizes), bool)
        seeded[labels[rng.choice(nodes, seeds, replace=False)]] = True
        # Taking the first of several equal components would favour the first names.
        equals = np.flatnonzero(sizes == sizes.max())
        largest = equals[rng.integers(len(equals))]
        active = seeded[labels]
        giant[at], giant_active[at] = sizes[largest], seeded[largest]
        sizes[largest] = 0
        second[at], total[at] = sizes.max(), np.count_nonzero(active)
        times_active += active
        times_in_giant[int(at >= count // 2)] += labels == largest
        bits[at // 8] |= active.view(np.uint8) << at % 8
        advance(1)
    return Cascades(giant, second, total, giant_active, times_active, times_in_giant, bits)
