"""Counts of calls that only `check` needs. Unlike a `Tally`, they take memory for each number."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from callprint_detector.memory.codes import MISSING, Index, decode, encode
from callprint_detector.records.calls import NOBODY, Calls, Ints


class CallCounts:
    """Counts the calls of each number, at about 30 bytes a number, and of each source."""

    def __init__(self) -> None:
        self.by_source = Counter[str]()
        self.without_contact = 0
        self._numbers, self._calls = Index(), np.zeros(0, np.int64)
        # The numbers that their codes do not spell out.
        self._hashed: dict[int, str] = {}

    def __len__(self) -> int:
        """Count the numbers that have a call."""
        return len(self._numbers)

    def add(self, calls: Calls) -> None:
        """Count a batch."""
        self.without_contact += int((~calls.is_contact()).sum())
        by_source = np.bincount(calls.source, minlength=len(calls.sources)).tolist()
        self.by_source += Counter(dict(zip(calls.sources, by_source, strict=True)))
        parties = np.concatenate([calls.caller, calls.callee[calls.callee != calls.caller]])
        counts = np.bincount(parties[parties != NOBODY], minlength=len(calls.numbers))
        codes, used = encode(calls.numbers), counts > 0
        for at in np.flatnonzero(used & (codes < 0)).tolist():
            self._hashed[int(codes[at])] = calls.numbers[at]
        self._count(codes[used], counts[used])

    def merge(self, other: "CallCounts") -> None:
        """Add another reader's counts."""
        self.without_contact += other.without_contact
        self.by_source += other.by_source
        self._hashed |= other._hashed
        self._count(other._numbers.keys, other._calls[: len(other)])

    def among(self, numbers: Sequence[str]) -> int:
        """Count how many of these distinct numbers have a call."""
        return int(np.count_nonzero(self._numbers.find(encode(numbers)) != MISSING))

    def busiest(self, count: int) -> list[tuple[str, int]]:
        """List the numbers with most calls, and their calls. Ties go to the smaller number."""
        calls = self._calls[: len(self)]
        least = np.sort(calls)[-count:].min(initial=calls.max(initial=0))
        rows = np.flatnonzero(calls >= least)
        names = (self._hashed[c] if c < 0 else decode(c) for c in self._numbers.keys[rows].tolist())
        found = zip(names, calls[rows].tolist(), strict=True)
        return sorted(found, key=lambda one: (-one[1], one[0]))[:count]

    def _count(self, codes: Ints, counts: Ints) -> None:
        places = self._numbers.add(codes)
        if len(self._calls) < len(self):
            self._calls = np.pad(self._calls, (0, len(self)))
        self._calls[places] += counts
