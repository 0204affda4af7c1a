"""Counting raised pairs against the truth, pooled over runs.

In each function, `raised` has one set of pairs for each of `runs`.
"""

from collections.abc import Iterable, Sequence

from callprint.cases.proportions import Proportion
from callprint.lab.backtest.replay import Run
from callprint.lab.planting import Pair


def recall(runs: Sequence[Run], raised: Iterable[Iterable[Pair]]) -> Proportion:
    """Count the returners who were raised against any earlier line of theirs, out of all."""
    found = sum(len(run.trial.found(pairs)) for run, pairs in zip(runs, raised, strict=True))
    return Proportion.of(found, sum(len(run.trial.returners) for run in runs))


def false_share(runs: Sequence[Run], raised: Iterable[Iterable[Pair]]) -> Proportion:
    """Count the wrong pairs, out of those that can be judged.

    If the truth has only confirmations, no pair can be known to be wrong, so none is counted.
    """
    wrong = [
        pair not in run.trial.right
        for run, pairs in zip(runs, raised, strict=True)
        if run.trial.knows_wrong
        for pair in filter(run.trial.can_judge, pairs)
    ]
    return Proportion.of(sum(wrong), len(wrong))


def unjudged(runs: Sequence[Run], raised: Iterable[Iterable[Pair]]) -> int:
    """Count the pairs that are not known to be right or wrong."""
    each = zip(runs, raised, strict=True)
    return sum(not run.trial.can_judge(pair) for run, pairs in each for pair in pairs)


def first_ages(run: Run, ages: Iterable[tuple[Pair, int]]) -> list[int]:
    """Give, for each returner among these (pair, age) rows, the least age of a right pair."""
    first: dict[str, int] = {}
    for pair, age in ages:
        for number in run.trial.found([pair]):
            first[number] = min(age, first.get(number, age))
    return list(first.values())
