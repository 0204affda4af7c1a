"""Which days had real traffic. `scan` and `run` share this rule."""

from collections.abc import Mapping
from datetime import date

import numpy as np

from detector.errors import InputError
from detector.ticks import day_of, tick_of

# Calls this far from all the others, and this few, have a wrong date.
_STRAY_GAP, _STRAY_SHARE = 30, 0.002


def span_of(calls_by_tick: Mapping[int, int], start: date | None = None) -> range:
    """From the first call's tick, or `start`, through the last call's, strays left out."""
    ticks = np.array(sorted(calls_by_tick), np.int64)
    runs = np.split(ticks, np.flatnonzero(np.diff(ticks) > _STRAY_GAP) + 1)
    sizes = [sum(calls_by_tick[tick] for tick in run.tolist()) for run in runs]
    least = min(max(sizes), _STRAY_SHARE * sum(sizes))
    body = [run for run, size in zip(runs, sizes, strict=True) if size >= least]
    span = range(tick_of(start) if start else int(body[0][0]), int(body[-1][-1]) + 1)
    if not span:
        raise InputError(f"--start is after the last call, on {day_of(span.stop - 1)}")
    return span
