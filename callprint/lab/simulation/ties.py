"""Ties: who may call whom, and how often."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from callprint_detector.records.calls import Bools, Floats, Ints

_STRENGTH_SPREAD = 1.2


@dataclass(frozen=True)
class Ties:
    """Pairs of parties who call each other, one pair a row.

    `a` is always a line, and `rate` is in proportion to how often the two call.
    """

    a: Ints
    b: Ints
    rate: Floats

    @staticmethod
    def joined(parts: Iterable["Ties"]) -> "Ties":
        """Put the parts' rows one after another. A pair may repeat."""
        parts = list(parts)
        return Ties(
            a=np.concatenate([part.a for part in parts]),
            b=np.concatenate([part.b for part in parts]),
            rate=np.concatenate([part.rate for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.rate)

    def where(self, keep: Bools) -> "Ties":
        """Keep the rows that `keep` marks."""
        return Ties(self.a[keep], self.b[keep], self.rate[keep])

    @staticmethod
    def merged(parts: list["Ties"]) -> "Ties":
        """Merge the parts into one row a pair, with the lower party as `a` and no tie to oneself.

        It empties `parts`, since this is the peak of a simulation's memory.
        """
        for at, part in enumerate(parts):
            parts[at] = part.where(part.a != part.b)
        pairs = np.concatenate([np.minimum(p.a, p.b) << 32 | np.maximum(p.a, p.b) for p in parts])
        rate = np.concatenate([part.rate for part in parts])
        parts.clear()
        order = np.argsort(pairs, kind="stable")
        pairs, rate = pairs[order], rate[order]
        del order
        first = np.r_[True, pairs[1:] != pairs[:-1]]
        rate = np.bincount(np.cumsum(first) - 1, rate).astype(np.float64, copy=False)
        pairs = pairs[first]
        return Ties(pairs >> 32, pairs & 0xFFFF_FFFF, rate)


def strengths(count: int, rng: Generator) -> Floats:
    """Draw heavy-tailed factors with a mean of one, so that a few contacts get most calls."""
    return rng.lognormal(-(_STRENGTH_SPREAD**2) / 2, _STRENGTH_SPREAD, count)
