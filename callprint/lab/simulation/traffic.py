"""One day's calls, drawn from the ties."""

import numpy as np
from numpy.random import Generator

from callprint.lab.simulation.churn import EventDays
from callprint.lab.simulation.scenario import Scenario
from callprint.lab.simulation.ties import Ties
from callprint.lab.simulation.world import SERVICES
from callprint_detector.records.calls import NOBODY, Bools, Ints

_WEEKDAYS = (1.05, 1.05, 1.05, 1.08, 1.17, 0.88, 0.72)
_NIGHT_TO_NOON = (3, 2, 1, 1, 1, 2, 5, 12, 22, 30, 33, 34)
_NOON_TO_NIGHT = (34, 32, 31, 33, 36, 40, 40, 35, 28, 20, 12, 6)
_HOURS = np.array(_NIGHT_TO_NOON + _NOON_TO_NIGHT)
_WITHHELD = 0.02


class SimulatedTraffic:
    """Draws calls along the ties whose ends are both in service, in proportion to their rates."""

    def __init__(self, scenario: Scenario, ties: Ties, tenures: EventDays, parties: int) -> None:
        self._ties, self._tenures, self._parties = ties, tenures, parties
        self._first_weekday = scenario.start.weekday()
        self._cumulative = np.cumsum(ties.rate)
        reachable = self._reachable(0)
        live = ties.rate[reachable[ties.a] & reachable[ties.b]].sum() / self._cumulative[-1]
        self._attempts = scenario.calls_per_day * scenario.tie_share * scenario.subscribers / live

    def on(self, day: int, rng: Generator) -> tuple[Ints, Ints, Ints]:
        """Draw a day's calls in time order: calling party, called party and second of the day."""
        # Drawing over all ties and dropping the dead ones saves a pass over the ties each day.
        attempts = rng.poisson(self._attempts * _WEEKDAYS[(self._first_weekday + day) % 7])
        # Sorted points keep the search in cache.
        points = np.sort(rng.random(attempts)) * self._cumulative[-1]
        tie = np.searchsorted(self._cumulative, points)
        a, b = self._ties.a[tie], self._ties.b[tie]
        reachable = self._reachable(day)
        made = rng.permutation(np.flatnonzero(reachable[a] & reachable[b]))
        a, b = a[made], b[made]

        lines, count = len(self._tenures), len(made)
        to_service = (lines <= b) & (b < lines + SERVICES)
        outgoing = to_service | (rng.random(count) < 0.5)
        caller, callee = np.where(outgoing, a, b), np.where(outgoing, b, a)
        # The operator always knows its own callers.
        caller[(caller >= lines) & (rng.random(count) < _WITHHELD)] = NOBODY

        hour = np.repeat(np.arange(24), rng.multinomial(count, _HOURS / _HOURS.sum()))
        return caller, callee, np.sort(hour * 3_600 + rng.integers(3_600, size=count))

    def _reachable(self, day: int) -> Bools:
        reachable = np.ones(self._parties, dtype=np.bool_)
        reachable[: len(self._tenures)] = self._tenures.in_service(day)
        return reachable
