"""Gross adds and churn without the customers who only changed number, and cases by group."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from pydantic import BaseModel, ConfigDict

from callprint.cases.dealers import rank_dealers
from callprint.cases.proportions import Proportion
from callprint_detector.deciding.tallies import By, Tally
from callprint_detector.evidence.rotations import Rotation as Found
from callprint_detector.method import Method
from callprint_detector.scoring.graph import RecordGraph
from callprint_detector.scoring.looks import CIRCLE_SIZES
from callprint_detector.scoring.silence import fell_silent
from callprint_detector.ticks import day_of


class Rotation(BaseModel):
    """A new line that continues a gone one which owes nothing. It is no fraud, and never a case."""

    model_config = ConfigDict(frozen=True)

    new_number: str
    old_number: str
    chance: float
    # The day of the disconnection, or the first day of the silence.
    old_ended: date
    how: Literal["disconnected", "silent"]
    # Who sold the new line.
    dealer: str | None


class MonthTurnover(BaseModel):
    """One month's new and ended lines, as billing counts them and without the rotations."""

    model_config = ConfigDict(frozen=True)

    month: str
    gross_adds: int
    rotations: int
    true_gross_adds: int
    # Billing's disconnections. A prepaid line that falls silent is among them only once it has one.
    churn: int
    true_churn: int


class DealerTurnover(BaseModel):
    """The lines that one dealer sold. `rate` is rotations per hundred, within `low` and `high`."""

    model_config = ConfigDict(frozen=True)

    dealer: str
    gross_adds: int
    rotations: int
    true_gross_adds: int
    rate: float
    low: float
    high: float
    stands_out: bool


@dataclass(frozen=True)
class GroupCases:
    """The share of a group's new lines with a case, and of its honest ones with a mistaken case."""

    group: str
    cases: Proportion
    mistaken: Proportion


def listed(graph: RecordGraph, method: Method, found: Iterable[Found]) -> list[Rotation]:
    """List the rotations that were found with at least a lead's chance, oldest first."""
    likely = [one for one in found if one.chance >= method.lead_chance]
    likely.sort(key=lambda one: (one.new.since, one.new.number))
    silent = [(one.old, one.new.since) for one in likely if one.how == "silent"]
    silences = fell_silent(graph, silent, method)
    return [
        Rotation(
            new_number=one.new.number,
            old_number=one.old.number,
            chance=one.chance,
            old_ended=day_of(silences[one.old] if one.how == "silent" else one.cut),
            how=one.how,
            dealer=one.dealer,
        )
        for one in likely
    ]


def by_month(tallies: Iterable[Tally]) -> list[MonthTurnover]:
    """Add up each month's turnover, oldest first. A rotation counts in its new line's month."""
    months = defaultdict(list)
    for one in tallies:
        if one.by == "month":
            months[one.month].append(one)
    rows = []
    for month, some in sorted(months.items()):
        new, ended = sum(one.new for one in some), sum(one.disconnected for one in some)
        rotations = _rotations(some)
        rows.append(
            MonthTurnover(
                month=month,
                gross_adds=new,
                rotations=rotations,
                true_gross_adds=new - rotations,
                churn=ended,
                true_churn=max(0, ended - sum(one.after_disconnection for one in some)),
            )
        )
    return rows


def by_dealer(tallies: Iterable[Tally]) -> list[DealerTurnover]:
    """Add up each dealer's turnover, and rank the dealers as `rank_dealers` does."""
    dealers = _grouped(tallies, "dealer")
    dealers.pop("", None)
    sold = {dealer: sum(one.new for one in some) for dealer, some in dealers.items()}
    return [
        DealerTurnover(
            dealer=one.dealer,
            gross_adds=one.activations,
            rotations=one.returners,
            true_gross_adds=one.activations - one.returners,
            rate=one.rate,
            low=one.low,
            high=one.high,
            stands_out=one.stands_out,
        )
        for one in rank_dealers(sold, {name: _rotations(some) for name, some in dealers.items()})
    ]


def cases_by(tallies: Iterable[Tally], by: By) -> list[GroupCases]:
    """Count each group's cases. The list is empty if no line says which group it is in."""
    groups = _grouped(tallies, by)
    rows = []
    for group in in_order(groups) if groups.keys() - {""} else ():
        some = groups[group]
        new, cases = sum(one.new for one in some), sum(one.cases for one in some)
        mistaken = sum(one.mistaken for one in some)
        # A line is taken to be honest unless its case stands.
        honest = new - cases + mistaken
        rows.append(GroupCases(group, Proportion.of(cases, new), Proportion.of(mistaken, honest)))
    return rows


def in_order(groups: Iterable[str]) -> list[str]:
    """Sort groups: sizes of circle from the smallest up, and any others by name."""
    sizes = list(CIRCLE_SIZES.values())
    return sorted(groups, key=lambda one: (sizes.index(one) if one in sizes else 0, one.casefold()))


def _grouped(tallies: Iterable[Tally], by: By) -> dict[str, list[Tally]]:
    """Collect the tallies by group, in any letter case, under each group's first spelling."""
    spelling: dict[str, str] = {}
    groups = defaultdict(list)
    for one in tallies:
        if one.by == by:
            groups[spelling.setdefault(one.group.casefold(), one.group)].append(one)
    return dict(groups)


def _rotations(tallies: Sequence[Tally]) -> int:
    return sum(one.after_disconnection + one.after_silence for one in tallies)
