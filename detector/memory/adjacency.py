"""Contacts laid out for reading many circles at once."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from detector.records.calls import Bools, Floats, Ints
from detector.records.contacts import Contacts

Matrix: TypeAlias = "csr_array[Any, tuple[int, int]]"
# Under one in this many pairs are read faster one by one than by weighing every pair.
_FEW = 50


def ranges(starts: NDArray[np.integer], stops: NDArray[np.integer]) -> tuple[Ints, Ints]:
    """Every position in every [start, stop), and the range that each belongs to."""
    sizes = stops - starts
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + np.repeat(stops - np.cumsum(sizes), sizes)


class Adjacency:
    def __init__(self, contacts: Contacts) -> None:
        self.size = len(contacts.numbers)
        a, b, self._bounds, ticks = contacts.merged()
        self._pairs, self._ticks = len(a), ticks.astype(np.int32)
        # scipy keeps the width of the indices that it is given, and narrow ones are faster.
        pairs = np.arange(self._pairs, dtype=np.int32)
        ends = np.concatenate([a, b], dtype=np.int32), np.concatenate([b, a], dtype=np.int32)
        # Each link holds its pair's index.
        self._links = csr_array((np.tile(pairs, 2), ends), shape=(self.size, self.size))
        self._links.sort_indices()
        self.degree = np.diff(self._links.indptr)
        where = np.repeat(pairs, np.diff(self._bounds)), self._ticks
        shape = self._pairs, int(ticks.max(initial=0)) + 1
        by_tick = csc_array((np.ones(len(ticks), bool), where), shape)
        self._tick_first, self._tick_pairs = by_tick.indptr, by_tick.indices
        self._weights: dict[tuple[range, float], Floats] = {}

    def weights(self, ticks: range, half_life: float) -> Floats:
        """Every pair's weight on these ticks, decayed from their end."""
        if (ticks, half_life) not in self._weights:
            if len(self._weights) > 4:
                del self._weights[next(iter(self._weights))]
            total = np.zeros(self._pairs)
            held = range(max(ticks.start, 0), min(ticks.stop, len(self._tick_first) - 1))
            if held:
                first = self._tick_first[held.start : held.stop + 1]
                pairs = self._tick_pairs[first[0] : first[-1]]
                shape = self._pairs, len(held)
                met = csc_array((np.ones(len(pairs)), pairs, first - first[0]), shape)
                total = met @ np.array([2 ** ((tick - ticks.stop) / half_life) for tick in held])
            self._weights[ticks, half_life] = total
        return self._weights[ticks, half_life]

    def circles(
        self, numbers: Ints, lo: Ints, hi: Ints, usual: range, half_life: float = np.inf
    ) -> Matrix:
        """A row of weights for each number, on its ticks [lo, hi): for most, the `usual` ones."""
        links = self._links[numbers]
        odd = np.flatnonzero((lo != usual.start) | (hi != usual.stop))
        if (usual, half_life) in self._weights or links.nnz * _FEW > self._pairs:
            weight = self.weights(usual, half_life).take(links.data)
        else:
            weight, odd = np.zeros(links.nnz), np.arange(len(numbers))
        if len(odd):
            row, link = ranges(links.indptr[odd], links.indptr[odd + 1])
            pair = links.data[link]
            entry, at = ranges(self._bounds[pair], self._bounds[pair + 1])
            age = hi[odd][row][entry] - self._ticks[at]
            inside = (age > 0) & (age <= (hi - lo)[odd][row][entry])
            decay = np.exp2(-np.arange(len(usual) + 1) / half_life)
            weight[link] = np.bincount(entry[inside], decay[age[inside]], len(link))
        circles = csr_array((weight, links.indices, links.indptr), links.shape)
        circles.eliminate_zeros()
        return circles

    def circle(self, number: int, ticks: range) -> dict[int, list[int]]:
        links = slice(*self._links.indptr[number : number + 2])
        others, pairs = self._links.indices[links], self._links.data[links]
        entry, at = ranges(self._bounds[pairs], self._bounds[pairs + 1])
        held = self._ticks[at]
        inside = (held >= ticks.start) & (held < ticks.stop)
        found: dict[int, list[int]] = {}
        for other, tick in zip(others[entry[inside]].tolist(), held[inside].tolist(), strict=True):
            found.setdefault(other, []).append(tick)
        return found

    def hubs(self, ticks: range, limit: int, ignored: Bools) -> Ints:
        """The numbers with more than `limit` contacts on these ticks, ignored ones aside."""
        busy = np.flatnonzero(self.degree > limit)
        links = self._links[busy]
        row = np.repeat(np.arange(len(busy)), np.diff(links.indptr))
        entry, at = ranges(self._bounds[links.data], self._bounds[links.data + 1])
        held = self._ticks[at]
        met = np.zeros(len(row), bool)
        met[entry[(held >= ticks.start) & (held < ticks.stop)]] = True
        return busy[np.bincount(row[met & ~ignored[links.indices]], minlength=len(busy)) > limit]
