"""The analysts' queue of alerts, reviews and leads, measured against the truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf
from statistics import fmean

from callprint.cases.proportions import Proportion
from callprint.lab.backtest import counting
from callprint.lab.backtest.replay import Revision, Run
from callprint.lab.planting import Pair

TIERS = ("alert", "review", "lead")
_AGES = (1, 2, 3, 7, 14, 28)
_CHANCE_EDGES = (0.0, 0.5, 0.7, 0.9, inf)
_PACES = tuple(step * 10.0**power for power in range(-2, 7) for step in (1, 2, 5))
_MOST_PACES = 6


@dataclass(frozen=True)
class Depth:
    """How the queue fares down to one tier: the pairs ever raised in that or a stronger one."""

    down_to: str
    cases: int
    unjudged: int
    false_share: Proportion
    recall: Proportion
    # Recall within so many days of the new line's connection.
    recall_by_days: dict[int, Proportion]


@dataclass(frozen=True)
class Effort:
    """What a team finds that opens only so many cases a day, the likeliest first."""

    cases_a_day: float
    recall: Proportion
    false_share: Proportion


@dataclass(frozen=True)
class ChanceBand:
    """Judged cases whose first `chance` was from `low` to `high`, and the share that was right."""

    low: float
    high: float
    mean_chance: float
    right: Proportion


@dataclass(frozen=True)
class Queue:
    """How the queue fared: by tier, by a team's pace, and by chance.

    `chances` is empty, and `all_chances` None, where no wrong case could be known.
    """

    new_lines_a_day: float
    depths: list[Depth]
    efforts: list[Effort]
    chances: list[ChanceBand]
    all_chances: ChanceBand | None
    # The rate of returners among all new lines, over that among the planted ones.
    rate_ratio: float


def measure(runs: Sequence[Run]) -> Queue:
    """Measure the queue as it was published, at the runs' own q."""
    rate_ratio = _rate_ratio(runs)
    first = [row for run in runs for row in _first_chances(run, rate_ratio)]
    bands = (_band(first, low, high) for low, high in pairwise(_CHANCE_EDGES))
    return Queue(
        new_lines_a_day=fmean(run.new_lines / len(run.days) for run in runs),
        depths=[_depth(runs, TIERS[: at + 1]) for at in range(len(TIERS))],
        efforts=_efforts(runs),
        chances=list(filter(None, bands)),
        all_chances=_band(first, 0, inf),
        rate_ratio=rate_ratio,
    )


def opened(run: Run, cases_a_day: float) -> set[Pair]:
    """Give the pairs that a team would open at this pace, the likeliest waiting case first.

    Cases wait their turn, and time left over on an idle day is lost.
    """
    waiting: dict[str, Revision] = {}
    done, time = set[Pair](), 0.0
    for day in run.days:
        for revision in day.revisions:
            waiting.pop(revision.case_id, None)
            if revision.tier != "cleared" and revision.pair not in done:
                waiting[revision.case_id] = revision
        # Less than a case a day adds up until it is one.
        time = round(time + cases_a_day, 6)
        order = sorted(
            waiting.values(), key=lambda one: (-(one.chance or 0), TIERS.index(one.tier))
        )
        for revision in order[: int(time)]:
            done.add(waiting.pop(revision.case_id).pair)
        time = time % 1 if order or cases_a_day >= 1 else min(time, 1 - cases_a_day)
    return done


def _depth(runs: Sequence[Run], tiers: Sequence[str]) -> Depth:
    ages = [
        [
            (one.pair, day.tick + 1 - one.since)
            for day in run.days
            for one in day.revisions
            if one.tier in tiers
        ]
        for run in runs
    ]
    raised = [{pair for pair, _ in rows} for rows in ages]
    found = [
        age for run, rows in zip(runs, ages, strict=True) for age in counting.first_ages(run, rows)
    ]
    recall = counting.recall(runs, raised)
    return Depth(
        down_to=tiers[-1],
        cases=sum(map(len, raised)),
        unjudged=counting.unjudged(runs, raised),
        false_share=counting.false_share(runs, raised),
        recall=recall,
        recall_by_days={
            d: Proportion.of(sum(age <= d for age in found), recall.total) for d in _AGES
        },
    )


def _efforts(runs: Sequence[Run]) -> list[Effort]:
    """Measure a team at round paces, up to the first at which it opens every case."""
    most = sum(len(opened(run, _PACES[-1])) for run in runs)
    efforts: list[Effort] = []
    for pace in _PACES if most else ():
        raised = [opened(run, pace) for run in runs]
        recall, false_share = counting.recall(runs, raised), counting.false_share(runs, raised)
        efforts.append(Effort(cases_a_day=round(pace, 2), recall=recall, false_share=false_share))
        if sum(map(len, raised)) >= most:
            break
    return efforts[-_MOST_PACES:]


def _first_raised(run: Run) -> list[Revision]:
    return list({one.case_id: one for day in reversed(run.days) for one in day.revisions}.values())


def _rate_ratio(runs: Sequence[Run]) -> float:
    """Estimate how much commoner returners are among all new lines than among the planted ones.

    Returners are counted by their cases: planted ones by the truth, real ones by `chance`.
    """
    if not runs[0].trial.is_planted:
        return 1.0
    cases = [(run.trial, one) for run in runs for one in _first_raised(run)]
    planted = sum(one.pair in trial.right for trial, one in cases)
    real = sum(one.chance or 0 for trial, one in cases if not trial.judges_fairly(one.pair))
    some = sum(len(run.trial.returners | run.trial.honest) for run in runs)
    every = max(some, sum(run.new_lines for run in runs))
    return (planted + real) / every / (planted / some) if planted else 1.0


def _first_chances(run: Run, rate_ratio: float) -> list[tuple[float, bool]]:
    """Give each judged case's first chance, and whether it was right.

    A chance is worked out for all the log's new lines, so Bayes' rule restates it for those judged.
    """
    return [
        (one.chance / (one.chance + (1 - one.chance) * rate_ratio), one.pair in run.trial.right)
        for one in _first_raised(run)
        if one.chance is not None and run.trial.knows_wrong and run.trial.judges_fairly(one.pair)
    ]


def _band(cases: Sequence[tuple[float, bool]], low: float, high: float) -> ChanceBand | None:
    inside = [(chance, right) for chance, right in cases if low <= chance < high]
    if not inside:
        return None
    chances, right = zip(*inside, strict=True)
    return ChanceBand(low, min(high, 1), fmean(chances), Proportion.of(sum(right), len(inside)))
