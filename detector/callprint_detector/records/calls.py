"""Calls in columns, and the contacts that they make."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from callprint_detector.ticks import TICK

Ints = NDArray[np.int64]
Ints32 = NDArray[np.int32]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

NOBODY = -1
UNNAMED_SOURCE = "default"


@dataclass(frozen=True)
class Calls:
    """Valid calls, one a row. A party indexes `numbers`, or is `NOBODY` if withheld.

    A party's handset indexes `devices`, or is `NOBODY` if unknown. A feed may have none at all.
    """

    numbers: Sequence[str]
    caller: Ints
    callee: Ints
    time: Ints
    sources: Sequence[str]
    source: Ints
    devices: Sequence[str] = ()
    caller_device: Ints | None = None
    callee_device: Ints | None = None

    @classmethod
    def of(cls, rows: Iterable[tuple[str, str, int]], source: str = UNNAMED_SOURCE) -> Self:
        """Build a small batch from (caller, callee, time) rows."""
        index: dict[str, int] = {}
        coded = [
            (index.setdefault(a, len(index)), index.setdefault(b, len(index)), time)
            for a, b, time in rows
        ]
        caller, callee, time = np.array(coded, dtype=np.int64).reshape(-1, 3).T
        return cls(list(index), caller, callee, time, [source], np.zeros_like(time))

    def __len__(self) -> int:
        return len(self.time)

    def where(self, keep: Bools) -> "Calls":
        """The rows that `keep` marks. They still index the same numbers, sources and devices."""
        if keep.all():
            return self
        rows = np.flatnonzero(keep)
        return Calls(
            self.numbers,
            self.caller[rows],
            self.callee[rows],
            self.time[rows],
            self.sources,
            self.source[rows],
            self.devices,
            None if self.caller_device is None else self.caller_device[rows],
            None if self.callee_device is None else self.callee_device[rows],
        )

    def is_contact(self) -> Bools:
        """Marks the calls between two known numbers, as withheld and self-calls are no contact."""
        named = (self.caller != NOBODY) & (self.callee != NOBODY)
        return np.asarray(named & (self.caller != self.callee))

    @cached_property
    def tick(self) -> Ints:
        """Each call's day."""
        return self.time // TICK
