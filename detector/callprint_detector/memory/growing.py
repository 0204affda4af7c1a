"""Arrays that gain a few rows each day, without being copied or sorted again for it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from callprint_detector.records.calls import Ints


def appended(column: NDArray[Any], more: ArrayLike) -> NDArray[Any]:
    """As `np.append`, for a column that began empty. It is a view of an array with spare room."""
    more, whole = np.asarray(more, column.dtype), column.base
    size = len(column) + len(more)
    if not isinstance(whole, np.ndarray) or size > len(whole):
        whole = np.empty(size + size // 8, column.dtype)
        whole[: len(column)] = column
    whole[len(column) : size] = more
    return whole[:size]


class Sorted:
    """Rows in order of their keys. Among equal keys, earlier rows come first."""

    def __init__(self) -> None:
        self.keys, self.rows = np.zeros(0, np.int64), np.zeros(0, np.int32)

    def __len__(self) -> int:
        return len(self.keys)

    def add(self, keys: Ints, rows: Ints | None = None) -> None:
        """Index more rows by their keys. Without `rows`, each key is that of the next new row."""
        order = np.argsort(keys, kind="stable")
        places = np.searchsorted(self.keys, keys[order], "right")
        self.rows = np.insert(self.rows, places, order + len(self) if rows is None else rows[order])
        self.keys = np.insert(self.keys, places, keys[order])

    def find(self, keys: ArrayLike) -> list[memoryview]:
        """Each key's rows, as a view that gives plain integers, which are quicker to go through."""
        ends = (self.keys.searchsorted(keys, side).tolist() for side in ("left", "right"))
        rows = self.rows.data
        return [rows[lo:hi] for lo, hi in zip(*ends, strict=True)]
