"""Reading circles from sparse arrays: the twin of `circles.cypher`."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from callprint_detector.memory.codes import MISSING
from callprint_detector.memory.compiled import compiled, inner, prefetch
from callprint_detector.memory.pairs import Adjacency, Ticks, fetch_ticks
from callprint_detector.records.calls import Bools, Ints, Ints32

# The bits of an int64 that may be set while it stays positive.
_WIDTH = 63
Ends = NDArray[np.uint32]


class CircleReader:
    """Reads circles without the ignored nodes, from a graph that does not change.

    The same controls are read for every look. So each of their links keeps a stretch of its ticks
    as the bits of one integer, which is ten times quicker to count than the pair's list.
    """

    def __init__(self, graph: Adjacency, ignored: Bools) -> None:
        self.graph, self.ignored = graph, ignored
        # The tick of the lowest bit. Pages of `_bits` take no memory until they are written.
        self._base, self._bits, self._used = 0, np.empty(len(graph.other), np.int64), 0
        # For each node whose links have bits, where those end.
        self._ends = np.zeros(len(ignored), np.uint32)

    def read(self, nodes: Ints32, lo: Ints | int, hi: Ints | int) -> tuple[Ints, Ints32, Ints]:
        """Read each node's contacts on its ticks [lo, hi).

        Returns three columns: the node's place, the contact, and their count of ticks.
        """
        starts, stops = (np.full(len(nodes), bound, np.int64) for bound in (lo, hi))
        return _read(self.graph, self.ignored, nodes, starts, stops, None, self._ends)

    def count(self, nodes: Ints32, lo: Ints32, hi: Ints32, left_out: Bools) -> tuple[Ints, Ints32]:
        """Count each node's contacts on its ticks [lo, hi), and the circles that each is in.

        Contacts that are `left_out` do not count. The second result has a count for every node.
        """
        return _count(self.graph, self._extremes, left_out | self.ignored, nodes, lo, hi)

    @cached_property
    def _extremes(self) -> Ticks:
        """Each link's first and last tick, which mostly spare `count` a read of its other ticks."""
        return _extremes(self.graph)

    def have_over(self, nodes: Ints32, ticks: range, most: int) -> Bools:
        """Marks the nodes with more than `most` contacts on these ticks. None is read further."""
        return _have_over(self.graph, self.ignored, nodes, ticks.start, ticks.stop, most)

    def read_often(
        self, nodes: Ints32, ticks: range, until: Ints, longest: int
    ) -> tuple[Ints, Ints32, Ints]:
        """Read circles as `read` does, each up to its `until`, and keep their ticks for reuse.

        `longest` is the most days for which the same nodes will be read again.
        """
        stop = np.clip(until, ticks.start, ticks.stop)
        if len(ticks) > _WIDTH:
            return self.read(nodes, ticks.start, stop)
        if ticks.start < self._base or ticks.stop > self._base + _WIDTH:
            # Later days' looks begin later, but a longer one of today's may yet come.
            self._base = min(ticks.start, ticks.stop - min(longest, _WIDTH))
            self._used, self._ends[:] = 0, 0
        graph, ignored, bits, ends = self.graph, self.ignored, self._bits, self._ends
        self._used = _mark(graph, ignored, nodes, self._base, bits, ends, self._used)
        lo = np.full(len(nodes), ticks.start - self._base, np.int64)
        return _read(graph, ignored, nodes, lo, stop - self._base, bits, ends)


@inner
def count_ticks(graph: Adjacency, pair: int, lo: int, hi: int) -> int:
    """How many of a pair's ticks lie in [lo, hi)."""
    count = 0
    for at in range(graph.bounds[pair], graph.bounds[pair + 1]):
        count += lo <= graph.ticks[at] < hi
    return count


@inner
def _count_bits(marks: int, lo: int, hi: int) -> int:
    """How many of the bits [lo, hi) are set."""
    marks, count = (marks >> lo) & ((1 << (hi - lo)) - 1), 0
    while marks:
        marks, count = marks & (marks - 1), count + 1
    return count


@compiled
def _read(
    graph: Adjacency,
    ignored: Bools,
    nodes: Ints32,
    lo: Ints,
    hi: Ints,
    bits: Ints | None,
    ends: Ends,
) -> tuple[Ints, Ints32, Ints]:
    """Do the work of `CircleReader.read`. With `bits`, `lo` and `hi` count from their base."""
    most = 0
    for node in nodes:
        if node != MISSING:
            most += graph.first[node + 1] - graph.first[node]
    place, contact = np.empty(most, np.int64), np.empty(most, np.int32)
    weight, size = np.empty(most, np.int64), 0
    for row, node in enumerate(nodes):
        prefetch(graph.other, graph.first[nodes[min(row + 4, len(nodes) - 1)]])
        if node == MISSING:
            continue
        start, stop, shift = lo[row], hi[row], ends[node] - graph.first[node + 1]
        for link in range(graph.first[node], graph.first[node + 1]):
            other = graph.other[link]
            if bits is None:
                ticks = 0 if ignored[other] else count_ticks(graph, graph.pair[link], start, stop)
            else:
                ticks = _count_bits(bits[link + shift], start, stop)
            # Writing every row and keeping some is quicker than a branch that cannot be foreseen.
            place[size], contact[size], weight[size] = row, other, ticks
            size += ticks > 0
    return place[:size], contact[:size], weight[:size]


@compiled
def _extremes(graph: Adjacency) -> Ticks:
    found = np.zeros((len(graph.pair), 2), np.uint16)
    for link, pair in enumerate(graph.pair):
        begin, end = graph.bounds[pair], graph.bounds[pair + 1]
        # A pair whose ticks were all dropped gets a first tick that is after its last.
        found[link, 0] = graph.ticks[begin] if begin < end else 1
        found[link, 1] = graph.ticks[end - 1] if begin < end else 0
    return found


@compiled
def _count(
    graph: Adjacency, extremes: Ticks, left_out: Bools, nodes: Ints32, lo: Ints32, hi: Ints32
) -> tuple[Ints, Ints32]:
    sizes, memberships = np.zeros(len(nodes), np.int64), np.zeros(len(left_out), np.int32)
    for row, node in enumerate(nodes):
        if node == MISSING:
            continue
        start, stop = lo[row], hi[row]
        for link in range(graph.first[node], graph.first[node + 1]):
            first, last, other = extremes[link, 0], extremes[link, 1], graph.other[link]
            if last < max(first, start) or first >= stop or left_out[other]:
                continue
            if first >= start or last < stop or count_ticks(graph, graph.pair[link], start, stop):
                sizes[row] += 1
                memberships[other] += 1
    return sizes, memberships


@compiled
def _have_over(
    graph: Adjacency, ignored: Bools, nodes: Ints32, lo: int, hi: int, most: int
) -> Bools:
    over = np.zeros(len(nodes), np.bool_)
    for row, node in enumerate(nodes):
        count, link = 0, graph.first[node]
        while count <= most and link < graph.first[node + 1]:
            count += (
                not ignored[graph.other[link]] and count_ticks(graph, graph.pair[link], lo, hi) > 0
            )
            link += 1
        over[row] = count > most
    return over


@compiled
def _mark(
    graph: Adjacency, ignored: Bools, nodes: Ints32, base: int, bits: Ints, ends: Ends, used: int
) -> int:
    """Append the bits of the nodes that have none. Returns how many are now used."""
    for node in nodes:
        if node == MISSING or ends[node]:
            continue
        fetch_ticks(graph, node)
        for link in range(graph.first[node], graph.first[node + 1]):
            pair, marks = graph.pair[link], 0
            for at in range(graph.bounds[pair], graph.bounds[pair + 1]):
                if 0 <= graph.ticks[at] - base < _WIDTH:
                    marks |= 1 << (graph.ticks[at] - base)
            bits[used], used = 0 if ignored[graph.other[link]] else marks, used + 1
        ends[node] = used
    return used
