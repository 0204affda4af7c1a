"""Each source's volume on a tick, and whether it has fallen far below the usual.

A plain count would grow with every replay. Volume is therefore the number of distinct pairs,
held in a HyperLogLog sketch (Flajolet et al. 2007), whose union is idempotent.

After its REGISTERS, a sketch has _CLOCKS more. Each holds the latest time of day at which a pair
that hashes to it was in contact. They unite in the same way, and tell how far the day has come.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median, median_low
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from callprint_detector.records.calls import Calls
from callprint_detector.ticks import TICK

Sketch = NDArray[np.uint8]
Sketches = Mapping[tuple[str, int], Sketch]

# 256 registers: a standard error of 6.5%.
_BITS = 8
REGISTERS = 1 << _BITS
_CLOCKS = 64
# The steps of a day must fit in a byte, beside 0 for "no call".
_STEP_SECONDS = 360
USUAL_TICKS = 14
_FEWEST_TICKS = 3
# Below this, chance alone would often halve a day's volume.
_FEWEST_PAIRS = 30


@dataclass(frozen=True)
class Volume:
    """A source's pairs in contact on one tick, against its median on the ticks before."""

    source: str
    pairs: int
    usual: int
    degraded: bool


def sketch(calls: Calls, checksums: NDArray[np.uint64] | None = None) -> Sketches:
    """Make a sketch of the distinct pairs for each source and tick among the calls.

    It is quicker if it is given each number's `crc32`.
    """
    calls = calls.where(calls.is_contact())
    if not len(calls):
        return {}
    if checksums is None:
        checksums = np.fromiter(map(crc32, map(str.encode, calls.numbers)), np.uint64)
    of_number = _mix(checksums)
    of_pair = _mix(of_number[calls.caller] + of_number[calls.callee])
    register = (of_pair & np.uint64(REGISTERS - 1)).astype(np.int64)
    leading_zeros = 32 - np.frexp((of_pair >> np.uint64(32)).astype(np.float64))[1]

    sources = len(calls.sources)
    each = calls.tick * sources + calls.source
    # Calls mostly come in runs of one source and day, so few keys need sorting.
    keys, width = np.unique(each[np.diff(each, prepend=each[0] - 1) != 0]), REGISTERS + _CLOCKS
    table, row = np.zeros(len(keys) * width, np.uint8), np.searchsorted(keys, each) * width
    np.maximum.at(table, row + register, (leading_zeros + 1).astype(np.uint8))
    steps = (calls.time % TICK // _STEP_SECONDS + 1).astype(np.uint8)
    np.maximum.at(table, row + REGISTERS + (register & (_CLOCKS - 1)), steps)
    return {
        (calls.sources[key % sources], key // sources): registers
        for key, registers in zip(keys.tolist(), table.reshape(-1, width), strict=True)
    }


def unite(into: dict[tuple[str, int], Sketch], more: Sketches) -> None:
    """Add `more` to `into`. The order does not matter, and nor does a repeat."""
    for key, registers in more.items():
        into[key] = np.maximum(into.get(key, registers), registers)


def time_of_day(sketch: Sketch) -> int:
    """The second of the day that a sketch's calls have reached.

    It is a median, so a few wrong times cannot move it. With hundreds of pairs it is near the
    latest call.
    """
    steps = [step for step in sketch[REGISTERS:].tolist() if step]
    return int(median_low(steps) - 1) * _STEP_SECONDS if steps else 0


def estimate(sketch: Sketch) -> int:
    """The number of distinct pairs, with a standard error of 6.5%."""
    registers = sketch[:REGISTERS]
    alpha = 0.7213 / (1 + 1.079 / REGISTERS)
    raw = alpha * REGISTERS**2 / float(np.sum(0.5 ** registers.astype(np.float64)))
    empty = REGISTERS - np.count_nonzero(registers)
    if empty and raw <= 2.5 * REGISTERS:
        raw = REGISTERS * float(np.log(REGISTERS / empty))
    return round(raw)


def assess(sketches: Sketches, before: range, tick: int, floor: float) -> tuple[Volume, ...]:
    """Compare each source's volume on `tick` with its median on the ticks `before`."""
    pairs = {key: estimate(registers) for key, registers in sketches.items()}
    volumes = []
    for source in sorted({source for source, _ in pairs}):
        today = pairs.get((source, tick), 0)
        past = [pairs.get((source, t), 0) for t in before]
        usual = round(median(past)) if len(past) >= _FEWEST_TICKS else today
        fallen = usual >= _FEWEST_PAIRS and today < floor * usual
        volumes.append(Volume(source, today, usual, fallen))
    return tuple(volumes)


def _mix(x: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Scramble integers into well-spread hashes, by the last step of SplitMix64."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))
