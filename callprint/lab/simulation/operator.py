"""The simulated operator, as the detector sees it: line events and calls."""

from collections.abc import Iterator
from dataclasses import replace
from enum import IntEnum, auto
from functools import cached_property

import numpy as np
import polars as pl
from numpy.random import Generator
from pydantic import SecretStr

from callprint.lab.simulation.churn import add_third_lines, plan_churn
from callprint.lab.simulation.circles import pair_twins, tie_lines
from callprint.lab.simulation.crowds import Crowds
from callprint.lab.simulation.customers import KINDS, assign_dealers, invent_identifiers
from callprint.lab.simulation.handsets import SimulatedHandsets, issue_handsets
from callprint.lab.simulation.identities import invent_identities
from callprint.lab.simulation.numbering import CROWD, issue_numbers, recycle
from callprint.lab.simulation.scenario import Scenario
from callprint.lab.simulation.traffic import SimulatedTraffic
from callprint.lab.simulation.world import populate
from callprint_detector.records.calls import NOBODY, UNNAMED_SOURCE, Calls, Ints
from callprint_detector.records.lines import NEVER, LineEvent
from callprint_detector.ticks import TICK, tick_of
from callprint_ingest.parsing.identifiers import hashed

_DEBT_SPREAD = 0.9


class _Stream(IntEnum):
    """Each stage has its own random stream, so that the order of asking changes nothing."""

    WORLD = auto()
    CHURN = auto()
    CIRCLES = auto()
    NUMBERS = auto()
    IDENTITIES = auto()
    CALLS = auto()
    DURATIONS = auto()
    TWINS = auto()
    THIRD_LINES = auto()
    HANDSETS = auto()
    RECORDED_HANDSETS = auto()
    DEBTS = auto()
    CROWDS = auto()
    CROWD_CALLS = auto()
    IDENTIFIERS = auto()
    DEALERS = auto()
    THINNING = auto()


class Operator:
    """A simulated operator, which gives a scenario's line events, calls and truth.

    It keeps lines and ties in memory, but never calls. Those are drawn again, the same, on every
    reading.
    """

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        count = scenario.headcount
        people = scenario.subscribers + count.honest_joiners
        lines = people + count.returners + count.changers + count.second_sims + count.third_lines
        world = populate(people, lines, self._rng(_Stream.WORLD))
        world = pair_twins(world, scenario.twin_share, self._rng(_Stream.TWINS))
        if scenario.tie_share < 1:
            kept = self._rng(_Stream.THINNING).random(len(world.ties)) < scenario.tie_share
            world = replace(world, ties=world.ties.where(kept))
        first_churn = plan_churn(scenario, world, self._rng(_Stream.CHURN))
        churn = add_third_lines(scenario, first_churn, self._rng(_Stream.THIRD_LINES))
        ties, parties = tie_lines(scenario, world, churn, self._rng(_Stream.CIRCLES))
        self._household, self._churn = world.household, churn
        del world

        rng = self._rng(_Stream.NUMBERS)
        self._digits = issue_numbers(lines, parties, rng)
        # No second line's number is recycled, so a new number in the truth has one owner.
        self._number_index = recycle(first_churn, parties, scenario.recycled_share, rng)
        # The crowds' parties follow the others.
        self._crowds, self._first_in_crowd = Crowds(scenario, self._rng(_Stream.CROWDS)), parties
        crowd = np.arange(self._crowds.parties)
        self._digits = np.append(self._digits, CROWD + crowd)
        self._number_index = np.append(self._number_index, parties + crowd)
        self._traffic = SimulatedTraffic(scenario, ties, churn.tenures, parties)
        self._handsets: SimulatedHandsets | None = None
        if scenario.handset_share:
            rng = self._rng(_Stream.HANDSETS)
            self._handsets = issue_handsets(scenario, self._household, churn, rng)

    @property
    def truth(self) -> list[tuple[str, str]]:
        """Every planted return as (new number, the number before it), evasive ones included.

        A serial returner has two, and the new number of one is the old number of the other.
        """
        churn, pairs = self._churn, []
        for returns in (churn.frauds, churn.second_returns):
            due = churn.tenures.connected[returns.new] < self.scenario.total_days
            new, old = self._numbers_of(returns.new[due]), self._numbers_of(returns.old[due])
            pairs += list(zip(new, old, strict=True))
        pairs += [(f"+{CROWD + new}", f"+{CROWD + old}") for new, old in self._crowds.returns]
        return sorted(pairs)

    @property
    def rotations(self) -> list[tuple[str, str]]:
        """Every honest change of number, as (new number, old number)."""
        changes = self._churn.changes
        return sorted(
            zip(self._numbers_of(changes.new), self._numbers_of(changes.old), strict=True)
        )

    def events(self, key: SecretStr | None = None) -> list[LineEvent]:
        """List the line events up to the last day, in time order, each at the start of its day.

        Their identifiers are hashed with the `key`.
        """
        events = []
        for row in self.event_table().iter_rows(named=True):
            given = {kind: value for kind in KINDS if (value := row.pop(kind, None))}
            events.append(LineEvent(**row, identifiers=hashed(given, key) if given else None))
        return events

    def event_table(self) -> pl.DataFrame:
        """Give `events` as a table, with `time` in seconds, and `debt` if there are debts."""
        tenures = self._churn.tenures
        lines = invent_identities(self._household, self._churn, self._rng(_Stream.IDENTITIES))
        if self._handsets:
            lines = lines.with_columns(device=self._handsets.imeis.gather(self._handsets.first))
        if self.scenario.mean_debt:
            lines = lines.with_columns(debt=self._debts())
        if self.scenario.identifiers:
            rng = self._rng(_Stream.IDENTIFIERS)
            lines = lines.hstack(
                invent_identifiers(self.scenario, self._household, self._churn, rng)
            )
        if dealers := self.scenario.dealers:
            rng = self._rng(_Stream.DEALERS)
            lines = lines.with_columns(dealer=assign_dealers(dealers, self._churn, rng))
        unpaid, no_reason = pl.lit("nonpayment"), pl.lit(None, pl.String)
        cause = pl.when(pl.Series(tenures.defaulted)).then(unpaid).otherwise(pl.lit("voluntary"))
        logged = tenures.disconnected.copy()
        logged[self._churn.prepaid] = NEVER
        kinds = {
            "connected": (tenures.connected, no_reason),
            "suspended": (tenures.suspended, unpaid),
            "restored": (tenures.restored, no_reason),
            "disconnected": (logged, cause),
        }
        numbers = self._numbers_of(np.arange(len(tenures)))
        table = pl.concat(
            lines.select(
                numbers.alias("number"),
                pl.lit(kind).alias("event"),
                pl.Series("time", self._midnight(0) + day * TICK),
                reason.alias("reason"),
                pl.all(),
            ).filter(day < self.scenario.total_days)
            for kind, (day, reason) in kinds.items()
        )
        if self.scenario.mean_debt:
            owed = pl.when(pl.col("reason") == "nonpayment").then("debt")
            table = table.with_columns(owed.when(pl.col("event") == "restored").then(pl.lit("0")))
        crowds = [
            (f"+{CROWD + party}", kind, self._midnight(day), reason, account)
            for party, kind, day, reason, account in self._crowds.events
            if day < self.scenario.total_days
        ]
        schema = table.select("number", "event", "time", "reason", "account").schema
        table = pl.concat([table, pl.DataFrame(crowds, schema, orient="row")], how="diagonal")
        return table.sort("time", "number", maintain_order=True)

    def days(self) -> Iterator[Calls]:
        """Yield each day's calls in time order. All days share their numbers and their handsets."""
        for day in range(self.scenario.total_days):
            caller, callee, time = self._draw(day)
            handsets = self._recorded_handsets(day, caller, callee)
            caller_device, callee_device = handsets or (None, None)
            yield Calls(
                numbers=self._numbers,
                caller=np.where(caller == NOBODY, NOBODY, self._number_index[caller]),
                callee=self._number_index[callee],
                time=time,
                sources=[UNNAMED_SOURCE],
                source=np.zeros_like(time),
                devices=self._imeis,
                caller_device=caller_device,
                callee_device=callee_device,
            )

    def call_table(self, day: int) -> pl.DataFrame:
        """Give one day's calls as a table of records, with `start` in seconds and null for nobody.

        It spells out only that day's numbers, so it suits operators of any size.
        """
        caller, callee, time = self._draw(day)
        columns = {
            "caller": self._numbers_of(caller).scatter(np.flatnonzero(caller == NOBODY), None),
            "callee": self._numbers_of(callee),
            "start": pl.Series(time),
            "duration": pl.Series(self.durations(day, len(time))),
        }
        if self._handsets:
            used = self._recorded_handsets(day, caller, callee)
            for name, handset in zip(("caller_device", "callee_device"), used, strict=True):
                columns[name] = self._handsets.imeis.gather(
                    pl.Series(handset).replace(NOBODY, None)
                )
        return pl.DataFrame(columns)

    def durations(self, day: int, count: int) -> Ints:
        """Draw the lengths in seconds of a day's calls. Records have them, but `Calls` does not."""
        seconds = self._rng(_Stream.DURATIONS, day).lognormal(4.2, 1.1, count)
        return np.ceil(seconds).astype(np.int64)

    @cached_property
    def _numbers(self) -> list[str]:
        return [f"+{digits}" for digits in self._digits.tolist()]

    @cached_property
    def _imeis(self) -> list[str]:
        return self._handsets.imeis.to_list() if self._handsets else []

    def _numbers_of(self, parties: Ints) -> pl.Series:
        return "+" + pl.Series(self._digits[self._number_index[parties]]).cast(pl.String)

    def _draw(self, day: int) -> tuple[Ints, Ints, Ints]:
        caller, callee, second = self._traffic.on(day, self._rng(_Stream.CALLS, day))
        if self._crowds.parties:
            a, b, when = self._crowds.on(day, self._rng(_Stream.CROWD_CALLS, day))
            first = self._first_in_crowd
            calls = np.hstack([[caller, callee, second], [first + a, first + b, when]])
            caller, callee, second = calls[:, np.argsort(calls[2], kind="stable")]
        return caller, callee, self._midnight(day) + second

    def _recorded_handsets(self, day: int, caller: Ints, callee: Ints) -> tuple[Ints, ...]:
        """Give the handsets at both ends of each call, or nothing in a scenario without them."""
        if not self._handsets:
            return ()
        rng = self._rng(_Stream.RECORDED_HANDSETS, day)
        recorded = rng.random(len(caller)) < self.scenario.handset_share
        used = (self._handsets.in_use(party, day) for party in (caller, callee))
        return tuple(np.where(recorded, handset, NOBODY) for handset in used)

    def _debts(self) -> pl.Series:
        """Draw what each line would owe if it were cut for nonpayment, in plain digits."""
        factor = self._rng(_Stream.DEBTS).lognormal(
            -(_DEBT_SPREAD**2) / 2, _DEBT_SPREAD, len(self._churn.tenures)
        )
        debts = pl.Series(self.scenario.mean_debt * factor).round(2).clip(0.01)
        return debts.cast(pl.String).str.strip_suffix(".0")

    def _midnight(self, day: int) -> int:
        return (tick_of(self.scenario.start) + day) * TICK

    def _rng(self, stream: _Stream, day: int = 0) -> Generator:
        return np.random.default_rng([stream, day, self.scenario.seed])
