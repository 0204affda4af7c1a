"""Two sets of settings on the same calls: the cases that the second gains and loses."""

from collections.abc import Sequence
from dataclasses import dataclass

from callprint.lab.backtest.money import Money
from callprint.lab.backtest.queue import TIERS, Queue
from callprint.lab.backtest.replay import Revision, Run
from callprint.lab.planting import Pair, readable
from callprint_detector.method import Method


@dataclass(frozen=True)
class ChangedCase:
    """A pair's strongest tier under each of the settings, or None if it was not raised."""

    new_number: str
    old_number: str
    before: str | None
    after: str | None
    # Whether the pair is one person, or None if nobody has judged it.
    right: bool | None
    debt: float | None
    # Which of the plantings it is in, from 1.
    run: int


@dataclass(frozen=True)
class Against:
    """How the other settings fared. Its cases name numbers, so the report only counts them."""

    changes: list[str]
    queue: Queue
    money: Money
    gained: list[ChangedCase]
    lost: list[ChangedCase]
    moved: list[ChangedCase]


def changes(ours: Method, theirs: Method) -> list[str]:
    """Describe each setting that differs. The numbers on the `ignore` list are left out."""
    before, after = ours.model_dump(mode="json"), theirs.model_dump(mode="json")
    return [
        "another list to ignore" if name == "ignore" else f"{name} {value} to {after[name]}"
        for name, value in before.items()
        if value != after[name]
    ]


def changed_cases(
    ours: Sequence[Run], theirs: Sequence[Run]
) -> tuple[list[ChangedCase], list[ChangedCase], list[ChangedCase]]:
    """List the cases that `theirs` gain, lose, and raise in another tier, compared with `ours`.

    Both must have a run for each trial, in the same order.
    """
    found = []
    for place, (our, their) in enumerate(zip(ours, theirs, strict=True), 1):
        before, after, trial = _strongest(our), _strongest(their), our.trial
        for pair, either in sorted((before | after).items()):
            was, now = (one[pair].tier if pair in one else None for one in (before, after))
            if was != now:
                right = pair in trial.right if trial.can_judge(pair) else None
                new, old = map(readable, pair)
                debt = sum(owed for _, owed in either.debts) if either.debts else None
                found.append(ChangedCase(new, old, was, now, right, debt, place))
    return (
        [one for one in found if not one.before],
        [one for one in found if not one.after],
        [one for one in found if one.before and one.after],
    )


def _strongest(run: Run) -> dict[Pair, Revision]:
    """Give each raised pair's revision in its highest tier."""
    raised = (one for day in run.days for one in day.revisions if one.tier in TIERS)
    return {one.pair: one for one in sorted(raised, key=lambda one: -TIERS.index(one.tier))}
