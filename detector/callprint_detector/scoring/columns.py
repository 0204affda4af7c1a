"""Tables of arrays. A closing works on these, since an object for each row is slow and large."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cache
from itertools import starmap
from typing import Self

import numpy as np
from numpy.typing import NDArray

from callprint_detector.records.calls import Bools, Ints

Objects = NDArray[np.object_]


def objects(values: Iterable[object]) -> Objects:
    """A column of objects, in which a tuple stays one value."""
    return np.fromiter(values, object)


@dataclass(frozen=True)
class Columns:
    """A table whose fields are arrays of one length."""

    def __len__(self) -> int:
        return len(getattr(self, self._names()[0]))

    def equals(self, other: Self) -> bool:
        """Whether the two tables have the same rows, in the same order."""
        pairs = ((getattr(self, name), getattr(other, name)) for name in self._names())
        return self is other or all(starmap(np.array_equal, pairs))

    def take(self, rows: Ints | Bools) -> Self:
        """These rows, by position or by mask."""
        if rows.dtype == bool:
            rows = rows.nonzero()[0]
            if len(rows) == len(self):
                return self
        return type(self)(**{name: getattr(self, name)[rows] for name in self._names()})

    def updated(self, rows: Ints, values: Self) -> Self:
        """A copy with other values in these rows."""
        order = np.arange(len(self))
        order[rows] = len(self) + np.arange(len(rows))
        return self.join([self, values]).take(order)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The rows of one or more tables, in order."""
        parts = [part for part in parts if len(part)] or parts[:1]
        if len(parts) == 1:
            return parts[0]
        return cls(**{n: np.concatenate([getattr(p, n) for p in parts]) for n in cls._names()})

    @classmethod
    @cache
    def _names(cls) -> list[str]:
        return [column.name for column in fields(cls)]
