"""Contacts merged per pair: what is left of calls once only the set of ticks matters."""

import numpy as np

from callprint_detector.records.calls import NOBODY, UNNAMED_SOURCE, Calls
from callprint_detector.records.names import Names

# Two numbers, the smaller first, and their ticks.
Pair = tuple[str, str, list[int]]
# Comes before a handset's id where it is listed among numbers, none of which holds it.
HANDSET = "\x1e"

# Ticks are held in 16 bits, which reach the year 2149.
LAST_TICK = (1 << 16) - 1


def in_history(calls: Calls, start: int) -> Calls:
    """Keep only the calls that a store keeps: contacts from its first tick on."""
    tick = calls.tick
    return calls.where(calls.is_contact() & (tick >= max(start, 0)) & (tick <= LAST_TICK))


def handset_uses(calls: Calls, start: int) -> Calls | None:
    """Turn each use of a handset into a call from the number to `HANDSET` plus the handset's id.

    Uses can then be merged and stored as contacts are. A call whose other party is withheld still
    shows its handset. Returns None if no call names a handset.
    """
    sides = (calls.caller, calls.caller_device), (calls.callee, calls.callee_device)
    rows = [
        (party[known], device[known] + len(calls.numbers), calls.time[known])
        for party, device in sides
        if device is not None
        for known in [np.flatnonzero((party != NOBODY) & (device != NOBODY))]
    ]
    if not rows:
        return None
    party, device, time = map(np.concatenate, zip(*rows, strict=True))
    names = Names.of(calls.numbers).followed_by(calls.devices, HANDSET)
    return in_history(
        Calls(names, party, device, time, [UNNAMED_SOURCE], np.zeros_like(time)), start
    )


def pairs_of(calls: Calls) -> list[Pair]:
    """Merge calls that `in_history` has kept into one row a pair, with its ticks in order."""
    a, b = np.minimum(calls.caller, calls.callee), np.maximum(calls.caller, calls.callee)
    keys = np.unique((a * len(calls.numbers) + b) * (LAST_TICK + 1) + calls.tick)
    pair, ticks = np.divmod(keys, LAST_TICK + 1)
    first = np.flatnonzero(np.diff(pair, prepend=-1))
    ones, others = (end.tolist() for end in np.divmod(pair[first], len(calls.numbers)))
    bounds, days, names = [*first.tolist(), len(keys)], ticks.tolist(), list(calls.numbers)
    return [
        (min(names[x], names[y]), max(names[x], names[y]), days[lo:hi])
        for x, y, lo, hi in zip(ones, others, bounds, bounds[1:], strict=False)
    ]


def use_of(pair: Pair) -> Pair:
    """Turn a merged pair from `handset_uses` back into (number, handset, ticks).

    The handset is the pair's first end, as `HANDSET` sorts before any number.
    """
    handset, number, ticks = pair
    return number, handset.removeprefix(HANDSET), ticks
