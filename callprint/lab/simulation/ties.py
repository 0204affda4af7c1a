"""Ties: who may call whom, and how often."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from detector.records.calls import Bools, Floats, Ints

_STRENGTH_SPREAD = 1.2


@dataclass(frozen=True)
class Ties:
    """Pairs of parties, one a row. `a` is a line; `rate` is in proportion to their calls."""

    a: Ints
    b: Ints
    rate: Floats

    @staticmethod
    def joined(parts: Iterable["Ties"]) -> "Ties":
        columns = zip(*((part.a, part.b, part.rate) for part in parts), strict=True)
        return Ties(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.rate)

    def where(self, keep: Bools) -> "Ties":
        return Ties(self.a[keep], self.b[keep], self.rate[keep])

    def merged(self) -> "Ties":
        """One row a pair, with the lower party as `a`, and nobody tied to themselves."""
        pairs, row = np.unique(
            np.minimum(self.a, self.b) << 32 | np.maximum(self.a, self.b), return_inverse=True
        )
        rate = np.bincount(row, self.rate).astype(np.float64)
        ties = Ties(pairs >> 32, pairs & 0xFFFF_FFFF, rate)
        return ties.where(ties.a != ties.b)


def strengths(count: int, rng: Generator) -> Floats:
    """Heavy-tailed factors with a mean of one: a few contacts get most of the calls."""
    return rng.lognormal(-(_STRENGTH_SPREAD**2) / 2, _STRENGTH_SPREAD, count)
