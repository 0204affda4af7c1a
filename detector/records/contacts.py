"""Contacts merged per pair: what is left of calls once only the set of ticks matters."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from detector.errors import InputError
from detector.records.calls import NOBODY, UNNAMED_SOURCE, Calls, Ints

# Two numbers, the smaller first, and their ticks.
Pair = tuple[str, str, list[int]]
# Comes before a handset's id where it is listed among numbers, none of which holds it.
HANDSET = "\x1e"

# A contact tick packs into 64 bits: two numbers' indices, then the tick.
_NUMBER_BITS, _TICK_BITS = np.uint64(24), np.uint64(16)
MOST_NUMBERS = 1 << 24
LAST_TICK = (1 << 16) - 1


def in_history(calls: Calls, start: int) -> Calls:
    """The calls that a store keeps: contacts from its first tick on."""
    tick = calls.tick
    return calls.where(calls.is_contact() & (tick >= max(start, 0)) & (tick <= LAST_TICK))


class Contacts:
    """A growing set of (number, number, tick), at eight bytes each."""

    def __init__(self) -> None:
        self.numbers: list[str] = []
        self.index: dict[str, int] = {}
        self._parts: list[NDArray[np.uint64]] = []

    def __len__(self) -> int:
        """At least the number of contact ticks held: batches may repeat each other."""
        return sum(map(len, self._parts))

    def intern(self, number: str) -> int:
        if number not in self.index:
            if len(self.numbers) == MOST_NUMBERS:
                raise InputError(
                    f"more than {MOST_NUMBERS:,} distinct numbers is past what fits in memory: "
                    "use `callprint load` and `callprint run`"
                )
            self.index[number] = len(self.numbers)
            self.numbers.append(number)
        return self.index[number]

    def add(self, calls: Calls) -> None:
        """Take calls that `in_history` has kept."""
        used = np.zeros(len(calls.numbers), bool)
        used[calls.caller] = used[calls.callee] = True
        known = np.fromiter(map(self.index.get, calls.numbers, repeat(-1)), np.int64, len(used))
        new = np.flatnonzero(used & (known < 0))
        known[new] = [self.intern(calls.numbers[at]) for at in new.tolist()]
        ours = known.view(np.uint64)
        a, b = ours[calls.caller], ours[calls.callee]
        pair = np.minimum(a, b) << _NUMBER_BITS | np.maximum(a, b)
        self._parts.append(_distinct(pair << _TICK_BITS | calls.tick.astype(np.uint64)))

    def drop_before(self, tick: int) -> None:
        self._parts = [part[(part & np.uint64(LAST_TICK)) >= max(tick, 0)] for part in self._parts]

    def merged(self) -> tuple[Ints, Ints, Ints, Ints]:
        """(a, b, bounds, ticks): pair i has the ticks `ticks[bounds[i]:bounds[i + 1]]`."""
        if len(self._parts) != 1:
            self._parts = [_distinct(np.concatenate([np.zeros(0, np.uint64), *self._parts]))]
        keys = self._parts[0]
        pairs = (keys >> _TICK_BITS).view(np.int64)
        first = np.flatnonzero(np.diff(pairs, prepend=-1))
        a, b = np.divmod(pairs[first], MOST_NUMBERS)
        return a, b, np.append(first, len(keys)), (keys & np.uint64(LAST_TICK)).view(np.int64)

    def by_pair(self) -> Iterator[Pair]:
        """Each pair, its smaller number first, with its ticks in order."""
        a, b, bounds, ticks = self.merged()
        for x, y, lo, hi in zip(a.tolist(), b.tolist(), bounds[:-1], bounds[1:], strict=True):
            one, other = self.numbers[x], self.numbers[y]
            yield min(one, other), max(one, other), ticks[lo:hi].tolist()


def _distinct(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    # Several times faster than np.unique, which hashes.
    keys.sort()
    keep = np.ones(len(keys), bool)
    keep[1:] = keys[1:] != keys[:-1]
    return keys[keep]


def handset_uses(calls: Calls, start: int) -> Calls | None:
    """Each use of a handset, as a call from its number to its id after `HANDSET`. None if none.

    A call whose other party is withheld still shows its handset.
    """
    sides = (calls.caller, calls.caller_device), (calls.callee, calls.callee_device)
    rows = [
        np.array([party, device + len(calls.numbers), calls.time])[
            :, (party != NOBODY) & (device != NOBODY)
        ]
        for party, device in sides
        if device is not None
    ]
    if not rows:
        return None
    party, device, time = np.hstack(rows)
    names = [*calls.numbers, *(HANDSET + device for device in calls.devices)]
    return in_history(
        Calls(names, party, device, time, [UNNAMED_SOURCE], np.zeros_like(time)), start
    )


def pairs_of(calls: Calls) -> list[Pair]:
    """A batch that `in_history` has kept, merged per pair. Ticks are in order."""
    a, b = np.minimum(calls.caller, calls.callee), np.maximum(calls.caller, calls.callee)
    keys = np.unique((a * len(calls.numbers) + b) * (LAST_TICK + 1) + calls.tick)
    pair, ticks = np.divmod(keys, LAST_TICK + 1)
    first = np.flatnonzero(np.diff(pair, prepend=-1))
    ones, others = (end.tolist() for end in np.divmod(pair[first], len(calls.numbers)))
    bounds, days, names = [*first.tolist(), len(keys)], ticks.tolist(), calls.numbers
    return [
        (min(names[x], names[y]), max(names[x], names[y]), days[lo:hi])
        for x, y, lo, hi in zip(ones, others, bounds, bounds[1:], strict=False)
    ]


def use_of(pair: Pair) -> Pair:
    """A pair from `handset_uses`, as (number, handset, ticks). `HANDSET` sorts first."""
    handset, number, ticks = pair
    return number, handset.removeprefix(HANDSET), ticks
