"""Pairs and their ticks, gathered from calls and then laid out for reading circles."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from callprint_detector.errors import InputError
from callprint_detector.memory.codes import MISSING, Index, decode, encode
from callprint_detector.memory.compiled import compiled, inner, prefetch
from callprint_detector.records.calls import Calls, Ints, Ints32
from callprint_detector.records.contacts import LAST_TICK, Pair
from callprint_detector.scoring.shards import Circle, Ends

Ticks = NDArray[np.uint16]
_LOW = 2**32 - 1
# The allocator gives large arrays back to the system when they are freed, and keeps small ones.
_LARGE = 1 << 24


class Adjacency(NamedTuple):
    """Node n has the links `first[n]` to `first[n + 1]`. Each leads to `other`, by a `pair`.

    Pair p has the ticks `ticks[bounds[p]:bounds[p + 1]]`, in order.
    """

    first: Ints
    other: Ints32
    pair: Ints32
    bounds: Ints
    ticks: Ticks


class PairTicks:
    """A growing set of (name, name, tick), at six bytes a tick. A name's node is its place here."""

    def __init__(self) -> None:
        self._nodes = Index()
        # Each pair's two nodes in one key. It is let go while the `_adjacency` has it all.
        self._index: Index | None = Index()
        # The names that their codes do not spell out.
        self._hashed: dict[int, str] = {}
        self._parts: list[tuple[Ints32, Ticks]] = []
        self._latest = np.zeros(0, np.int32)
        self._by_node = np.zeros(0, np.int32)
        self._adjacency: Adjacency | None = None

    def __len__(self) -> int:
        """The number of nodes."""
        return len(self._nodes)

    @property
    def pair_count(self) -> int:
        """How many pairs are held, including those whose ticks have all been dropped."""
        return len(self.adjacency.bounds) - 1 if self._index is None else len(self._index)

    @property
    def tick_count(self) -> int:
        """At least the number of (pair, tick) held: calls out of order may count twice."""
        return sum(map(len, self._all_ticks()))

    @property
    def codes(self) -> Ints:
        """Each node's code."""
        return self._nodes.keys

    def find(self, codes: Ints) -> Ints32:
        """Each code's node, or `MISSING`."""
        return self._nodes.find(codes)

    def names(self, nodes: NDArray[np.integer]) -> list[str]:
        """These nodes' names."""
        return [self._hashed[c] if c < 0 else decode(c) for c in self.codes[nodes].tolist()]

    def add(self, calls: Calls) -> None:
        """Take calls that `in_history` has kept."""
        names, a, b = calls.numbers, calls.caller, calls.callee
        codes = encode(names)
        used = np.zeros(len(names), bool)
        used[a] = used[b] = True
        rows = np.flatnonzero(used)
        for at in rows[codes[rows] < 0].tolist():
            self._name(int(codes[at]), names[at])
        nodes = np.empty(len(names), np.int32)
        nodes[rows] = self._nodes.add(codes[rows])
        self._note(self._pair_of(nodes[a], nodes[b]), calls.tick.astype(np.uint16))

    def absorb(self, other: "PairTicks") -> None:
        """Take in all of another set, which stays as it is."""
        for code, name in other._hashed.items():
            self._name(code, name)
        nodes, ends = self._nodes.add(other.codes), other._pairs.keys
        pairs = self._pair_of(nodes[ends >> 32], nodes[ends & _LOW])
        for pair, ticks in other._all_parts():
            self._note(pairs[pair], ticks)

    def drop_before(self, tick: int) -> None:
        """Forget earlier ticks. Their pairs and nodes keep their places."""
        if all(ticks.min(initial=LAST_TICK) >= tick for ticks in self._all_ticks()):
            return
        self._take_apart()
        for at, (pair, ticks) in enumerate(self._parts):
            if not (keep := ticks >= min(max(tick, 0), LAST_TICK)).all():
                self._parts[at] = pair[keep], ticks[keep]

    @property
    def adjacency(self) -> Adjacency:
        """The pairs as arrays for reading. They are laid out on first use after a change."""
        return self.lay_out()

    def lay_out(self) -> Adjacency:
        """Arrange the pairs for reading, and free the memory that only adding needs."""
        if self._adjacency is None or self._parts:
            self._take_apart()
            bounds = np.zeros(len(self._pairs) + 2, np.int64)
            for pair, _ in self._parts:
                _count(bounds[2:], pair)
            np.cumsum(bounds, out=bounds)
            ticks = np.empty(bounds[-1], np.uint16)
            self._parts.reverse()
            while self._parts:
                _place(bounds[1:], ticks, *self._parts.pop())
            bounds = bounds[:-1]
            ticks = ticks[: _sort_each(bounds, ticks)]
            ends, self._index = self._pairs.keys, None
            first, other, pair = _link(ends, len(self))
            self._adjacency = Adjacency(first, other, pair, bounds, ticks)
        return self._adjacency

    def days(
        self, names: Sequence[str], lo: ArrayLike, hi: ArrayLike, most: int = _LOW
    ) -> dict[int, Circle]:
        """Maps each place in `names` to up to `most` others that it met in [lo, hi), and when."""
        found: dict[int, dict[str, list[int]]] = {}
        place, other, tick = self._days(names, lo, hi, most)
        first = np.flatnonzero(np.diff(place << 32 | other, prepend=-1))
        bounds, days = [*first.tolist(), len(tick)], tick.tolist()
        met = zip(place[first].tolist(), self.names(other[first]), bounds, bounds[1:], strict=False)
        for at, name, begin, end in met:
            found.setdefault(at, {})[name] = days[begin:end]
        return dict(found)

    def between(self, pairs: Sequence[Ends], ticks: range) -> dict[Ends, list[int]]:
        """For each pair of names that met on these ticks, when."""
        ones, others = zip(*pairs, strict=True)
        place, other, tick = self._days(ones, ticks.start, ticks.stop, _LOW)
        is_theirs = other == self.find(encode(others))[place]
        found: dict[int, list[int]] = {}
        for at, day in zip(place[is_theirs].tolist(), tick[is_theirs].tolist(), strict=True):
            found.setdefault(at, []).append(day)
        return {pairs[at]: days for at, days in found.items()}

    def page(self, first: int, count: int) -> Iterator[Pair]:
        """List `count` pairs from the place `first` on, without those that have no tick.

        Each has its smaller name first. A node's pairs mostly come together, as Neo4j then rewrites
        fewer records.
        """
        if len(self._by_node) < self.pair_count:
            self._by_node = np.argsort(self._pairs.keys).astype(np.int32)
        pairs, graph = self._by_node[first : first + count], self.adjacency
        ends = self._pairs.keys[pairs]
        ones, others = self.names(ends >> 32), self.names(ends & _LOW)
        bounds = graph.bounds[pairs].tolist(), graph.bounds[pairs + 1].tolist()
        for one, other, lo, hi in zip(ones, others, *bounds, strict=True):
            if lo < hi:
                yield min(one, other), max(one, other), graph.ticks[lo:hi].tolist()

    @property
    def _pairs(self) -> Index:
        if self._index is None:
            assert self._adjacency
            self._index = Index()
            self._index.add(_ends(self._adjacency))
        return self._index

    def _days(self, names: Sequence[str], lo: ArrayLike, hi: ArrayLike, most: int) -> Ints:
        starts, stops = (np.full(len(names), bound, np.int64) for bound in (lo, hi))
        return _days(self.adjacency, self.find(encode(names)), starts, stops, most)

    def _name(self, code: int, name: str) -> None:
        if (known := self._hashed.setdefault(code, name)) != name:
            raise InputError(f"the ids {known!r} and {name!r} have one hash: rename either")

    def _pair_of(self, a: Ints32, b: Ints32) -> Ints32:
        return self._pairs.add(np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b))

    def _note(self, pair: Ints32, ticks: Ticks) -> None:
        if len(self._latest) < len(self._pairs):
            grown = np.zeros(2 * len(self._pairs), np.int32)
            grown[: len(self._latest)] = self._latest
            self._latest = grown
        fresh = np.flatnonzero(_fresh(self._latest, pair, ticks))
        self._parts.append((pair[fresh], ticks[fresh]))
        small = [part for part in self._parts if len(part[0]) < _LARGE]
        if sum(len(pairs) for pairs, _ in small) >= _LARGE:
            pairs, days = map(np.concatenate, zip(*small, strict=True))
            self._parts = [*(part for part in self._parts if len(part[0]) >= _LARGE), (pairs, days)]

    def _take_apart(self) -> None:
        self._index, self._parts, self._adjacency = self._pairs, self._all_parts(), None
        self._latest = np.zeros(0, np.int32)

    def _all_ticks(self) -> list[Ticks]:
        laid_out = [self._adjacency.ticks] if self._adjacency else []
        return laid_out + [ticks for _, ticks in self._parts]

    def _all_parts(self) -> list[tuple[Ints32, Ticks]]:
        if self._adjacency is None:
            return list(self._parts)
        sizes = np.diff(self._adjacency.bounds)
        pair = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        return [(pair, self._adjacency.ticks), *self._parts]


@inner
def fetch_ticks(graph: Adjacency, node: int) -> None:
    """Start to fetch the ticks of all of a node's links, which are about to be read."""
    for link in range(graph.first[node], graph.first[node + 1]):
        prefetch(graph.ticks, graph.bounds[graph.pair[link]])


@compiled
def _days(graph: Adjacency, nodes: Ints32, lo: Ints, hi: Ints, most: int) -> Ints:
    """Three rows: a node's place, another node, and a tick in its [lo, hi) on which they met."""
    # The first round only counts.
    found = np.empty((3, 0), np.int64)
    for counting in (True, False):
        size = 0
        for place, node in enumerate(nodes):
            if node == MISSING:
                continue
            others = 0
            if graph.first[node + 1] - graph.first[node] <= most:
                fetch_ticks(graph, node)
            for link in range(graph.first[node], graph.first[node + 1]):
                pair, before = graph.pair[link], size
                for at in range(graph.bounds[pair], graph.bounds[pair + 1]):
                    if lo[place] <= graph.ticks[at] < hi[place]:
                        if not counting:
                            found[0, size], found[1, size] = place, graph.other[link]
                            found[2, size] = graph.ticks[at]
                        size += 1
                others += size > before
                if others == most:
                    break
        if counting:
            found = np.empty((3, size), np.int64)
    return found


@compiled
def _fresh(latest: Ints32, pair: Ints32, ticks: Ticks) -> NDArray[np.bool_]:
    """Marks the rows that do not repeat their pair's latest tick. `latest` counts from 1."""
    fresh = np.empty(len(pair), np.bool_)
    for row in range(len(pair)):
        prefetch(latest, pair[min(row + 16, len(pair) - 1)])
        fresh[row] = latest[pair[row]] != ticks[row] + 1
        latest[pair[row]] = ticks[row] + 1
    return fresh


@compiled
def _count(sizes: Ints, pair: Ints32) -> None:
    for one in pair:
        sizes[one] += 1


@compiled
def _place(ends: Ints, into: Ticks, pair: Ints32, ticks: Ticks) -> None:
    """One pass of a counting sort. Each pair's entry in `ends` moves from its start to its end."""
    for row in range(len(pair)):
        into[ends[pair[row]]] = ticks[row]
        ends[pair[row]] += 1


@compiled
def _sort_each(bounds: Ints, ticks: Ticks) -> int:
    """Sort each pair's ticks and drop repeats, in place. Returns how many are left."""
    kept, lo = 0, 0
    for pair in range(len(bounds) - 1):
        hi, first = bounds[pair + 1], kept
        # An insertion sort, as calls mostly come in order of time.
        for at in range(lo, hi):
            tick, place = ticks[at], kept
            while place > first and ticks[place - 1] > tick:
                place -= 1
            if place == first or ticks[place - 1] != tick:
                for moved in range(kept, place, -1):
                    ticks[moved] = ticks[moved - 1]
                ticks[place] = tick
                kept += 1
        bounds[pair + 1], lo = kept, hi
    return kept


@compiled
def _link(ends: Ints, nodes: int) -> tuple[Ints, Ints32, Ints32]:
    """Each pair as a link from either end, by a counting sort."""
    first = np.zeros(nodes + 2, np.int64)
    for key in ends:
        first[(key >> 32) + 2] += 1
        first[(key & _LOW) + 2] += 1
    for node in range(2, nodes + 2):
        first[node] += first[node - 1]
    other, pair = np.empty(2 * len(ends), np.int32), np.empty(2 * len(ends), np.int32)
    for at, key in enumerate(ends):
        for a, b in ((key >> 32, key & _LOW), (key & _LOW, key >> 32)):
            other[first[a + 1]], pair[first[a + 1]] = b, at
            first[a + 1] += 1
    return first[:-1], other, pair


@compiled
def _ends(graph: Adjacency) -> Ints:
    """Each pair's two nodes in one key: the inverse of `_link`."""
    ends = np.empty(len(graph.bounds) - 1, np.int64)
    for node in range(len(graph.first) - 1):
        for link in range(graph.first[node], graph.first[node + 1]):
            if node < graph.other[link]:
                ends[graph.pair[link]] = node << 32 | graph.other[link]
    return ends
