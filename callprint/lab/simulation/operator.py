"""The simulated operator, as the detector sees it: line events and calls."""

from collections.abc import Iterator
from enum import IntEnum, auto

import numpy as np
from numpy.random import Generator

from callprint.lab.simulation.churn import plan_churn
from callprint.lab.simulation.circles import tie_lines
from callprint.lab.simulation.identities import invent_identities
from callprint.lab.simulation.numbering import issue_numbers, recycle
from callprint.lab.simulation.scenario import Scenario
from callprint.lab.simulation.traffic import Traffic
from callprint.lab.simulation.world import populate
from detector.records.calls import NOBODY, UNNAMED_SOURCE, Calls, Ints
from detector.records.lines import Kind, LineEvent
from detector.ticks import TICK, tick_of


class _Stream(IntEnum):
    """Each stage has its own random stream, so that the order of asking changes nothing."""

    WORLD = auto()
    CHURN = auto()
    CIRCLES = auto()
    NUMBERS = auto()
    IDENTITIES = auto()
    CALLS = auto()
    DURATIONS = auto()


class Operator:
    """Holds lines and ties, never calls: those are drawn again, the same, on every reading."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        count = scenario.headcount
        people = scenario.subscribers + count.honest_joiners
        lines = people + count.returners + count.second_sims
        world = populate(people, lines, self._rng(_Stream.WORLD))
        churn = plan_churn(scenario, world, self._rng(_Stream.CHURN))
        ties, parties = tie_lines(scenario, world, churn, self._rng(_Stream.CIRCLES))

        rng = self._rng(_Stream.NUMBERS)
        self._numbers = issue_numbers(lines, parties, rng)
        self._number_index = recycle(churn, parties, scenario.recycled_share, rng)
        self._household, self._churn = world.household, churn
        self._traffic = Traffic(scenario, ties, churn.tenures, parties)

    @property
    def truth(self) -> list[tuple[str, str]]:
        """Every planted return as (new number, old number), the evasive ones included."""
        returns = self._churn.returns
        pairs = zip(returns.new, returns.old, strict=True)
        return sorted((self._number(new), self._number(old)) for new, old in pairs)

    def events(self) -> list[LineEvent]:
        """Line events up to the last day, in time order. Each falls at the start of a tick."""
        tenures = self._churn.tenures
        identities = invent_identities(self._household, self._churn, self._rng(_Stream.IDENTITIES))
        days: dict[Kind, Ints] = {
            "connected": tenures.connected,
            "suspended": tenures.suspended,
            "restored": tenures.restored,
            "disconnected": tenures.disconnected,
        }
        events = [
            LineEvent(
                self._number(line),
                kind,
                self._midnight(int(day[line])),
                _reason(kind, tenures.defaulted[line]),
                **identities[line]._asdict(),
            )
            for kind, day in days.items()
            for line in np.flatnonzero(day < self.scenario.total_days).tolist()
        ]
        return sorted(events, key=lambda event: (event.time, event.number))

    def days(self) -> Iterator[Calls]:
        """Each day's calls, in time order. All days share one list of numbers."""
        for day in range(self.scenario.total_days):
            caller, callee, second = self._traffic.on(day, self._rng(_Stream.CALLS, day))
            yield Calls(
                self._numbers,
                np.where(caller == NOBODY, NOBODY, self._number_index[caller]),
                self._number_index[callee],
                self._midnight(day) + second,
                [UNNAMED_SOURCE],
                np.zeros_like(second),
            )

    def durations(self, day: int, count: int) -> Ints:
        """Lengths in seconds for a day's calls. Only records carry them, not `Calls`."""
        seconds = self._rng(_Stream.DURATIONS, day).lognormal(4.2, 1.1, count)
        return np.ceil(seconds).astype(np.int64)

    def _number(self, line: int) -> str:
        return self._numbers[int(self._number_index[line])]

    def _midnight(self, day: int) -> int:
        return (tick_of(self.scenario.start) + day) * TICK

    def _rng(self, stream: _Stream, day: int = 0) -> Generator:
        return np.random.default_rng([stream, day, self.scenario.seed])


def _reason(kind: Kind, defaulted: bool) -> str | None:
    if kind in ("connected", "restored"):
        return None
    return "nonpayment" if defaulted or kind == "suspended" else "voluntary"
