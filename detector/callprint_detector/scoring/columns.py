"""Tables of arrays. A closing works on these, since an object for each row is slow and large."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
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
        return len(next(iter(vars(self).values())))

    def equals(self, other: Self) -> bool:
        """Whether the two tables have the same rows, in the same order."""
        return self is other or all(map(np.array_equal, vars(self).values(), vars(other).values()))

    def take(self, rows: Ints | Bools) -> Self:
        """These rows, by position or by mask."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    def updated(self, rows: Ints, values: Self) -> Self:
        """A copy with other values in these rows."""
        order = np.arange(len(self))
        order[rows] = len(self) + np.arange(len(rows))
        return self.join([self, values]).take(order)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The rows of one or more tables, in order."""
        if len(parts) == 1:
            return parts[0]
        names = [column.name for column in fields(cls)]
        return cls(**{name: np.concatenate([getattr(p, name) for p in parts]) for name in names})
