"""The question that both graphs answer, and its answer.

A probe's circle weighs each contact by u, its ticks in the span. A candidate's circle weighs
it by v, its ticks before `end` (the earlier of the span's start and the candidate's cut),
each decayed by its age. With k shared contacts,

    score = Σ √(u·v) / √(U·V) · k / (k + 2)

where U and V are the circles' total weights, each leaving out the other line's number.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from detector.method import Method
from detector.records.calls import Bools, Floats, Ints

# Scores are ranked as whole multiples of 1 / PRECISION, so that the order of a sum decides nothing.
PRECISION = 10**9


@dataclass(frozen=True)
class Span:
    """The ticks [since, stop) of one look, and how circles are read for it."""

    since: int
    look: int
    method: Method
    hubs: frozenset[str] = frozenset()
    # New number to old. The two count as one shared contact, with their weights added.
    aliases: Mapping[str, str] = field(default_factory=dict)
    # Lets a probe's own line be its candidate, which makes a control a known returner.
    own_past: bool = False

    @property
    def stop(self) -> int:
        return self.since + self.look


@dataclass(frozen=True)
class Matches:
    """One row a probe. `best` and `second` hold a `LineKey`, or None with a score of 0."""

    contacts: Ints
    best: NDArray[np.object_]
    score: Floats
    overlap: Ints
    # The best candidate from another account than `best`.
    second: NDArray[np.object_]
    runner_up: Floats

    @classmethod
    def blank(cls, size: int) -> Self:
        return cls(
            contacts=np.zeros(size, np.int64),
            best=np.full(size, None),
            score=np.zeros(size),
            overlap=np.zeros(size, np.int64),
            second=np.full(size, None),
            runner_up=np.zeros(size),
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        parts = [cls.blank(0), *parts]
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.score)

    def take(self, rows: Ints | Bools) -> Self:
        return type(self)(*(getattr(self, f.name)[rows] for f in fields(self)))

    @property
    def statistic(self) -> Floats:
        """The best score plus its lead: a relative resembles a family, a returner one account."""
        return np.rint((2 * self.score - self.runner_up) * PRECISION) / PRECISION
