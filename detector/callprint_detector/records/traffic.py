"""Which days had real traffic, and so which may be closed or pruned. `scan` and `run` share this.

Closing and pruning cannot be undone, so neither may rest on a few records. The rule reads only each
source's volume on each day, which no replay, batch size or partitioning changes.

Time walks forward from one day with traffic to the next. The usual volume is the median of the last
14 such days, and a later day has traffic if:

- it is the very next day, with 2% of the usual (on a small feed, with 20 pairs or half the usual);
- or it has two thirds of the usual, from the usual sources;
- or the calls since the last such day add up: to half a usual day, or to 14 usual days once there
  has been a silence of more than two days.

Fewer than 10 pairs never cross such a silence.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from datetime import date
from statistics import median
from typing import NamedTuple

import numpy as np

from callprint_detector.errors import InputError
from callprint_detector.records import volumes
from callprint_detector.records.volumes import USUAL_TICKS, Sketches
from callprint_detector.ticks import TICK, day_of, tick_of

# An office's weekend.
SHORT_SILENCE = 2
_FEW = 10
# Calls this far before all the others, and this few, have a wrong date.
_STRAY_GAP, _STRAY_SHARE = 30, 0.002
# A source with less of the usual volume is not waited for.
_SMALLEST_SHARE = 0.001


class Activity(NamedTuple):
    """A source's day: its pairs in contact, and the second of the day that they have reached."""

    pairs: int
    second: int = 0


class Due(NamedTuple):
    """The last tick that may close, and the lagging sources that hold the next one open."""

    tick: int
    waiting_for: tuple[str, ...] = ()


def activity(sketches: Sketches) -> dict[tuple[str, int], Activity]:
    """What the rule needs of each source's sketch on each tick."""
    return {
        key: Activity(volumes.estimate(sketch), volumes.time_of_day(sketch))
        for key, sketch in sketches.items()
    }


class Traffic:
    """The days with traffic from the tick `first` on. `days` lists them in order."""

    def __init__(
        self, seen: Mapping[tuple[str, int], Activity], first: int, closed: int | None = None
    ) -> None:
        """Walk through the days `seen`. Time goes on from `closed`, if that is past them."""
        self._first, self._closed = first, first - 1 if closed is None else closed
        self._sources: dict[int, dict[str, Activity]] = {}
        for (source, tick), one in sorted(seen.items(), key=lambda item: item[0][1]):
            if tick >= first and one.pairs:
                self._sources.setdefault(tick, {})[source] = one
        self._total = {t: sum(a.pairs for a in day.values()) for t, day in self._sources.items()}
        self.days: list[int] = []
        self._walk()

    @property
    def reached(self) -> int:
        """The last day with traffic, or the last closed one if that is later."""
        return max([self._closed, *self.days[-1:]])

    @property
    def ahead(self) -> dict[int, int]:
        """Pairs by tick that lie past a silence and are too few to move time across it."""
        return {tick: pairs for tick, pairs in self._total.items() if tick > self.reached + 1}

    @property
    def time(self) -> int | None:
        """Event time: how far the last day with traffic has come, by most of its pairs."""
        if not self.days:
            return None
        sources = sorted(self._sources[self.days[-1]].values(), key=lambda one: one.second)
        counted = np.cumsum([one.pairs for one in sources])
        middle = int(np.searchsorted(counted, counted[-1] / 2))
        return self.days[-1] * TICK + sources[middle].second

    def due(self, lateness: int, source_wait: int) -> Due:
        """The last day that may close.

        A day is due `lateness` seconds of event time after its end. A usual source that has not
        come so far keeps it open, for `source_wait` seconds more.
        """
        if (time := self.time) is None:
            return Due(self._closed)
        overdue = max(self._closed, ended_by(time - lateness - source_wait))
        last = max(self._closed, ended_by(time - lateness))
        for tick in range(overdue + 1, last + 1):
            if lagging := self._lagging(tick, (tick + 1) * TICK + lateness):
                return Due(tick - 1, lagging)
        return Due(last)

    def horizon(self, tick: int, retention: int) -> int:
        """The first tick to keep once `tick` has closed. Only days with traffic count."""
        days = self.days[: bisect_right(self.days, tick)]
        return days[-retention - 1] if len(days) > retention else self._first

    def _walk(self) -> None:
        reached = previous = self._first - 1
        passed_over, silence = 0, False
        for tick, pairs in self._total.items():
            if reached < self._closed < tick:
                reached = previous = self._closed
                passed_over, silence = 0, False
            silence |= tick - previous - 1 > SHORT_SILENCE
            passed_over, previous = passed_over + pairs, tick
            if self._has_traffic(tick, tick == reached + 1, passed_over, silence):
                self.days.append(tick)
                reached, passed_over, silence = tick, 0, False

    def _has_traffic(self, tick: int, is_next: bool, passed_over: int, silence: bool) -> bool:
        if silence and passed_over < _FEW:
            return False
        recent = self.days[-USUAL_TICKS:]
        if not recent:
            # With nothing to compare with, a feed shows itself by lasting.
            return not silence or all(tick - back in self._total for back in (1, 2))
        usual = median(self._total[day] for day in recent)
        if is_next and self._total[tick] >= _first_pairs(usual):
            return True
        if passed_over >= usual * (USUAL_TICKS if silence else 0.5):
            return True
        if self._total[tick] < usual * 2 / 3:
            return False
        # One source with a wrong clock cannot stand in for the others.
        shares, today = self._usual_by_source(recent), self._sources[tick]
        present = sum(min(today[s].pairs, pairs) for s, pairs in shares.items() if s in today)
        return present >= sum(shares.values()) * 2 / 3

    def _lagging(self, tick: int, needed: int) -> tuple[str, ...]:
        place = bisect_right(self.days, tick)
        shares = self._usual_by_source(self.days[:place][-USUAL_TICKS:])
        least = max(_FEW, _SMALLEST_SHARE * sum(shares.values()))

        def has_passed(source: str, usual: float) -> bool:
            return any(
                one.pairs >= _first_pairs(usual) and day * TICK + one.second >= needed
                for day in self.days[place:]
                if (one := self._sources[day].get(source))
            )

        return tuple(s for s, n in sorted(shares.items()) if n >= least and not has_passed(s, n))

    def _usual_by_source(self, days: Sequence[int]) -> dict[str, float]:
        past = [self._sources[day] for day in days]
        return {
            source: median(day[source].pairs if source in day else 0 for day in past)
            for source in set[str]().union(*past)
        }


def _first_pairs(usual: float) -> float:
    """The pairs that show that a day has begun."""
    return max(0.02 * usual, min(2 * _FEW, usual / 2))


def ended_by(time: int) -> int:
    """The last tick that has ended by this time."""
    return time // TICK - 1


def span_of(calls_by_tick: Mapping[int, int], start: date | None = None) -> range:
    """The ticks to examine: from `start`, or the first call, through the last day with traffic.

    Strays long before the rest are left out too. There must be at least one call.
    """
    return span_of_activity({("", tick): Activity(n) for tick, n in calls_by_tick.items()}, start)


def span_of_activity(seen: Mapping[tuple[str, int], Activity], start: date | None = None) -> range:
    """As `span_of`, from the very volumes that the service reads, so that the two agree."""
    totals: dict[int, int] = {}
    for (_, tick), one in seen.items():
        totals[tick] = totals.get(tick, 0) + one.pairs
    wanted = [tick for tick in sorted(totals) if not start or tick >= tick_of(start)]
    if not wanted:
        raise InputError(f"--start is after the last call, on {day_of(max(totals))}")
    runs = np.split(wanted, np.flatnonzero(np.diff(wanted) > _STRAY_GAP) + 1)
    sizes = [sum(totals[tick] for tick in run.tolist()) for run in runs]
    least = min(max(sizes), max(_FEW, _STRAY_SHARE * sum(sizes)))
    first = next(int(run[0]) for run, size in zip(runs, sizes, strict=True) if size >= least)
    return range(tick_of(start) if start else first, Traffic(seen, first).reached + 1)


def require_reached(flag: str, tick: int, reached: int) -> None:
    """Refuse a date that is more than a short silence past `reached`, the last day with traffic.

    A mistyped date would otherwise close days for good.
    """
    if tick > reached + SHORT_SILENCE:
        raise InputError(
            f"{flag} {day_of(tick)} is {tick - reached:,} days past the calls, which reach "
            f"{day_of(reached)}, and a closed day cannot be opened again. No day was closed. "
            "Correct the date, or add --accept-jump if you mean it"
        )
