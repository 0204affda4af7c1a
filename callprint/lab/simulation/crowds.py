"""Crowds that strain the detector, laid over the operator: relatives, machines and companies.

They have parties of their own, so every other line's calls stay as they are without them.
"""

from collections.abc import Iterable
from itertools import combinations

import numpy as np
from numpy.random import Generator

from callprint.lab.simulation.scenario import Scenario
from callprint_detector.records.calls import Ints
from callprint_detector.records.lines import NEVER, Kind
from callprint_detector.ticks import TICK

_LONG_AGO = -400
_RELATIVES, _CUSTOMERS, _FLOOD_DAYS = 4, 300, 3


class Crowds:
    """The lines, events and calls of all the crowds that a scenario asks for.

    Their parties are numbered from 0. Each of `events` is (party, kind, day, reason, account).
    """

    def __init__(self, scenario: Scenario, rng: Generator) -> None:
        self.parties = 0
        self.events: list[tuple[int, Kind, int, str | None, str]] = []
        # (new, old) parties of the lines that return.
        self.returns: list[tuple[int, int]] = []
        # Two parties, their calls a day, and the days [first, stop) on which they make them.
        self._ties: list[tuple[int, int, float, int, int]] = []
        self._rng = rng
        first, days = scenario.history_days, scenario.churn_days
        middle = first + days // 2
        for at in range(scenario.porting_families + scenario.joining_families):
            day = int(rng.integers(first, first + days))
            self._household(day, ported=at < scenario.porting_families)
        for at in range(scenario.flood_lines):
            day = middle + at % _FLOOD_DAYS
            self._calls(self._line(day), self._new(6), 0.7, day)
        self._company(scenario.cut_company_lines, middle, "cut", None)
        self._company(scenario.moved_company_lines, middle, "moved", "moved")
        self._company(scenario.returned_company_lines, middle, "returned", "returned again")
        customers = self._new(_CUSTOMERS if scenario.call_centre_agents else 0)
        for _ in range(scenario.call_centre_agents):
            self._calls(self._line(_LONG_AGO), customers, 0.05)
        depots = self._new(5 if scenario.fleet_lines else 0)
        for _ in range(scenario.fleet_lines):
            self._calls(self._line(_LONG_AGO, "fleet"), depots, 0.5)
        self._table = np.array(self._ties, np.float64).reshape(-1, 5).T

    def on(self, day: int, rng: Generator) -> tuple[Ints, Ints, Ints]:
        """Draw one day's calls, as columns of calling party, called party and second of the day."""
        a, b, rate, first, stop = self._table
        rate_today = np.where((first <= day) & (day < stop), rate, 0.0)
        made = np.repeat(np.arange(len(a)), rng.poisson(rate_today))
        return (
            a[made].astype(np.int64),
            b[made].astype(np.int64),
            rng.integers(TICK, size=len(made)),
        )

    def _household(self, day: int, *, ported: bool) -> None:
        """Add a household in which one line is cut, and the relatives join on the next day.

        If `ported`, they bring the numbers that the cut line used to call.
        """
        shared, gone = self._new(10), self._line(_LONG_AGO, cut=day)
        relatives = [self._line(day + 1) for _ in range(_RELATIVES)]
        for line in (gone, *relatives):
            known = [one for one in shared if self._rng.random() < 0.85]
            days = (_LONG_AGO, day) if line == gone else (day + 1, NEVER)
            self._calls(line, [*known, *self._new(3)], 0.25, *days)
        self._calls(gone, relatives if ported else self._new(_RELATIVES), 0.3, _LONG_AGO, day)
        for one, other in combinations(relatives, 2):
            self._calls(one, [other], 0.3, day + 1)

    def _company(self, size: int, day: int, account: str, next_account: str | None) -> None:
        """Add a company whose lines are all cut on one day.

        With a `next_account`, its staff get new lines under that account on the next day.
        """
        suppliers = self._new(size // 5)
        old = [self._line(_LONG_AGO, account, cut=day) for _ in range(size)]
        new = [self._line(day + 1, next_account) for _ in range(size if next_account else 0)]
        for at in range(size):
            shared = self._rng.permutation(suppliers)[:3].tolist()
            circle = [*self._new(12), *shared]
            colleagues = self._rng.integers(size, size=2).tolist()
            self._calls(old[at], [*circle, *(old[c] for c in colleagues)], 0.2, _LONG_AGO, day)
            if new:
                self._calls(new[at], [*circle, *(new[c] for c in colleagues)], 0.2, day + 1)
        if next_account not in (None, account):
            self.returns += zip(new, old, strict=True)

    def _new(self, count: int) -> range:
        """Number `count` new parties."""
        self.parties += count
        return range(self.parties - count, self.parties)

    def _line(self, day: int, account: str | None = None, cut: int = NEVER) -> int:
        """Add a line that is connected on `day` and perhaps `cut`, and return its party."""
        [line] = self._new(1)
        account = f"B-{account or line}"
        self.events.append((line, "connected", day, None, account))
        if cut != NEVER:
            self.events.append((line, "disconnected", cut, "nonpayment", account))
        return line

    def _calls(
        self, line: int, others: Iterable[int], rate: float, first: int = 0, stop: int = NEVER
    ) -> None:
        """Have a line call each of `others` at this daily rate, on the days [first, stop)."""
        self._ties += [(line, other, rate, first, stop) for other in others if other != line]
