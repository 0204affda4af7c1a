"""Who joins, leaves and returns, and on which day.

Lines are numbered: subscribers, honest joiners, returners, honest changers, second SIMs, then the
third lines of serial returners. Day 0 is the start.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from callprint.lab.simulation.contagion import choose_defaulters
from callprint.lab.simulation.scenario import Scenario
from callprint.lab.simulation.world import World
from callprint_detector.records.calls import Bools, Ints
from callprint_detector.records.lines import NEVER

_SUBSCRIBER_AGES = (200, 3_000)
_DAYS_TO_DISCONNECTION = (14, 60)
_DAYS_TO_PAYMENT = (2, 20)


@dataclass(frozen=True)
class EventDays:
    """The day of each line's events, or `NEVER`."""

    connected: Ints
    suspended: Ints
    restored: Ints
    disconnected: Ints
    defaulted: Bools

    def __len__(self) -> int:
        return len(self.connected)

    def in_service(self, day: int) -> Bools:
        """Mark the lines that can make and take calls on this day."""
        barred = (self.suspended <= day) & (day < self.restored)
        return (self.connected <= day) & (day < self.disconnected) & ~barred


@dataclass(frozen=True)
class Successions:
    """Pairs of lines with one person behind them, who had `old[i]` and then opens `new[i]`."""

    new: Ints
    old: Ints

    def where(self, keep: Bools) -> "Successions":
        """Keep the rows that `keep` marks."""
        return Successions(self.new[keep], self.old[keep])


@dataclass(frozen=True)
class Churn:
    """The days of every line's events, and which lines belong to one person."""

    tenures: EventDays
    honest_joiners: Ints
    # The returners, and after them the honest changers, who keep their circles in the same way.
    returns: Successions
    second_sims: Successions
    # One row a ring, of positions in `returns`.
    rings: Ints
    # From a returner's second line to their third.
    second_returns: Successions
    # The lines that are dropped with no event.
    prepaid: Ints

    @property
    def frauds(self) -> Successions:
        """The returns whose old line was cut for not paying."""
        return self.returns.where(self.tenures.defaulted[self.returns.old])

    @property
    def changes(self) -> Successions:
        """The returns whose old line owed nothing, so that the person only changed number."""
        return self.returns.where(~self.tenures.defaulted[self.returns.old])


def plan_churn(scenario: Scenario, world: World, rng: Generator) -> Churn:
    """Draw who joins, leaves and returns for the first time."""
    count = scenario.headcount
    subscribers = np.arange(scenario.subscribers)
    returning = count.returners + count.changers
    sizes = (len(subscribers), count.honest_joiners, returning, count.second_sims)
    lines = sum(sizes)
    _, joiners, returners, second_sims = np.split(np.arange(lines), np.cumsum(sizes)[:-1])

    in_rings = _choose_rings(world.friend_group[subscribers], count.rings, scenario.ring_size, rng)
    rings = np.arange(in_rings.size).reshape(in_rings.shape)
    others = np.setdiff1d(subscribers, in_rings)
    alone = choose_defaulters(
        others, count.defaulters - in_rings.size, world.ties, scenario.spread, rng
    )
    defaulters = np.concatenate([in_rings.ravel(), rng.permutation(alone)])
    payers = rng.permutation(np.setdiff1d(subscribers, defaulters))
    voluntary, late, _ = np.split(payers, np.cumsum([count.voluntary_leavers, count.restored]))
    returns = Successions(
        returners, np.r_[defaulters[: count.returners], voluntary[: count.changers]]
    )
    first_sims = rng.permutation(np.setdiff1d(subscribers, returns.old))[: count.second_sims]

    first, end = scenario.history_days, scenario.history_days + scenario.churn_days
    connected = rng.integers(first, end, lines)
    connected[subscribers] = -rng.integers(*_SUBSCRIBER_AGES, len(subscribers))
    cut = rng.integers(first, end, lines)
    if returning:
        gap = rng.choice(scenario.gaps, returning)
        day = rng.integers(first - np.minimum(gap, 0), end - np.maximum(gap, 0))
        gap[rings], day[rings] = gap[rings[:, :1]], day[rings[:, :1]]
        cut[returns.old], connected[returns.new] = day, day + gap

    suspended, restored, disconnected = np.full((3, lines), NEVER)
    barred = rng.permutation(defaulters)[: count.barred]
    disconnected[voluntary], disconnected[defaulters] = cut[voluntary], cut[defaulters]
    suspended[barred], suspended[late] = cut[barred], cut[late]
    disconnected[barred] += rng.integers(*_DAYS_TO_DISCONNECTION, len(barred))
    restored[late] = cut[late] + rng.integers(*_DAYS_TO_PAYMENT, len(late))

    defaulted = np.isin(np.arange(lines), defaulters)
    tenures = EventDays(connected, suspended, restored, disconnected, defaulted)
    sims, nobody = Successions(second_sims, first_sims), Successions(returners[:0], returners[:0])
    prepaid = voluntary[rng.random(len(voluntary)) < scenario.prepaid_share]
    return Churn(tenures, joiners, returns, sims, rings, nobody, prepaid)


def add_third_lines(scenario: Scenario, churn: Churn, rng: Generator) -> Churn:
    """Cut the earliest returners again and bring them back. Some may be due after the last day."""
    count, before = scenario.headcount.third_lines, churn.tenures
    if not count:
        return churn
    returners = churn.frauds.new
    second = returners[np.argsort(before.connected[returners], kind="stable")[:count]]
    cut = before.connected[second] + scenario.second_line_days
    back = np.maximum(cut + rng.choice(scenario.gaps, count), before.connected[second] + 1)
    never = np.full(count, NEVER)
    tenures = EventDays(
        connected=np.r_[before.connected, back],
        suspended=np.r_[before.suspended, never],
        restored=np.r_[before.restored, never],
        disconnected=np.r_[before.disconnected, never],
        defaulted=np.r_[before.defaulted, np.zeros(count, dtype=np.bool_)],
    )
    tenures.disconnected[second], tenures.defaulted[second] = cut, True
    third = len(before) + np.arange(count)
    return replace(churn, tenures=tenures, second_returns=Successions(third, second))


def _choose_rings(friend_group: Ints, count: int, size: int, rng: Generator) -> Ints:
    """Choose up to `count` rings of `size` lines, each from one group of friends, a ring a row."""
    members = np.argsort(friend_group, kind="stable")
    sizes = np.bincount(friend_group)
    first = np.cumsum(sizes) - sizes
    chosen = rng.permutation(first[sizes >= size])[:count]
    rings: Ints = members[chosen[:, None] + np.arange(size)]
    return rings
