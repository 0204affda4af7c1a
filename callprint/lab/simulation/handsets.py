"""Which handset each line uses: new, kept, second-hand, handed down or cloned."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator

from callprint.lab.simulation.churn import Churn, EventDays
from callprint.lab.simulation.scenario import Scenario
from callprint_detector.records.calls import NOBODY, Bools, Ints
from callprint_detector.records.lines import NEVER

_LINES_A_CLONE = 200
# Fourteen digits: an IMEI without its check digit.
_FIRST_IMEI = 99 * 10**12
_STRIDE = 387_420_489


@dataclass(frozen=True)
class SimulatedHandsets:
    """The handset that each line uses on each day.

    Line `i` starts with `imeis[first[i]]`. From the day `replaced[i]` it uses one that nobody has
    had.
    """

    imeis: pl.Series
    first: Ints
    replaced: Ints

    def in_use(self, parties: Ints, day: int) -> Ints:
        """Give each party's handset on this day, or `NOBODY` for a party that is off-net."""
        lines = len(self.first)
        own = (parties != NOBODY) & (parties < lines)
        line = np.where(own, parties, 0)
        handset = np.where(day < self.replaced[line], self.first[line], lines + line)
        return np.where(own, handset, NOBODY)


def issue_handsets(
    scenario: Scenario, household: Ints, churn: Churn, rng: Generator
) -> SimulatedHandsets:
    """Decide which handset each line starts with, and which are kept, sold or handed down.

    An owner passes a handset on once at most, and gets a new one if still in service.
    """
    tenures, lines = churn.tenures, len(churn.tenures)
    first, replaced = np.arange(lines), np.full(lines, NEVER)
    cloned = rng.permutation(lines)[: round(scenario.cloned_share * lines)]
    first[cloned] = cloned[np.arange(len(cloned)) // _LINES_A_CLONE * _LINES_A_CLONE]

    can_give = np.arange(lines) < scenario.subscribers
    for returns in (churn.returns, churn.second_returns):
        keeps = rng.random(len(returns.new)) < scenario.kept_handset_share
        first[returns.new[keeps]] = first[returns.old[keeps]]
        can_give[returns.old[keeps]] = False

    def pass_on(owners: Ints, heirs: Ints) -> None:
        first[heirs], replaced[owners] = first[owners], tenures.connected[heirs]
        can_give[owners] = False

    joiners = rng.permutation(churn.honest_joiners)
    relatives, heirs = _relatives(joiners, household, can_give)
    count = round(scenario.handed_down_share * len(joiners))
    pass_on(relatives[:count], heirs[:count])

    buyers = joiners[~np.isin(joiners, heirs[:count])]
    buyers = buyers[: round(scenario.second_hand_share * len(joiners))]
    # Half buy from someone who has left, where there is one, and the others from anybody.
    leavers, served = _leavers(buyers[: len(buyers) // 2], tenures, can_give)
    pass_on(leavers, served)
    buyers = buyers[~np.isin(buyers, served)]
    sellers = rng.permutation(np.flatnonzero(can_give))[: len(buyers)]
    pass_on(sellers, buyers[: len(sellers)])

    if scenario.inherited_handset_share:
        owners, heirs = _relatives(joiners, household, can_give & tenures.defaulted)
        cut = np.minimum(tenures.suspended, tenures.disconnected)[owners]
        inherits = rng.random(len(heirs)) < scenario.inherited_handset_share
        inherits &= cut <= tenures.connected[heirs]
        first[heirs[inherits]] = first[owners[inherits]]

    imeis = _FIRST_IMEI + (rng.permutation(2 * lines) + 1) * _STRIDE % 10**12
    return SimulatedHandsets(pl.Series(imeis).cast(pl.String), first, replaced)


def _relatives(joiners: Ints, household: Ints, can_give: Bools) -> tuple[Ints, Ints]:
    """Pair joiners with someone in their household who can give them a handset.

    Returns the owners and the joiners, in the joiners' order, with at most one pair a household.
    """
    givers = np.flatnonzero(can_give)
    giver_at = np.full(len(household), NOBODY)
    giver_at[household[givers]] = givers
    heirs = joiners[np.sort(np.unique(household[joiners], return_index=True)[1])]
    heirs = heirs[giver_at[household[heirs]] != NOBODY]
    return giver_at[household[heirs]], heirs


def _leavers(buyers: Ints, tenures: EventDays, can_give: Bools) -> tuple[Ints, Ints]:
    """Pair buyers with owners who were disconnected before they joined: (owners, buyers)."""
    gone = np.flatnonzero(can_give & (tenures.disconnected < NEVER))
    gone = gone[np.argsort(tenures.disconnected[gone], kind="stable")][: len(buyers)]
    buyers = buyers[np.argsort(tenures.connected[buyers], kind="stable")][: len(gone)]
    in_time = tenures.disconnected[gone] <= tenures.connected[buyers]
    return gone[in_time], buyers[in_time]
