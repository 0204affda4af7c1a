"""Runs, pooled into figures. In a `Result`, only the lists of cases name any line."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

import numpy as np

from callprint.cases.proportions import Proportion
from callprint.lab.backtest import counting, queue
from callprint.lab.backtest.against import Against
from callprint.lab.backtest.baselines import MEASURES, Tops
from callprint.lab.backtest.groups import Group
from callprint.lab.backtest.known import Missed, NotInTruth
from callprint.lab.backtest.money import Money
from callprint.lab.backtest.queue import Queue
from callprint.lab.backtest.replay import Day, Run
from callprint.lab.backtest.signals import Signals
from callprint.lab.planting import Pair
from callprint_detector.method import Method

LEVELS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3)
_P_VALUES = tuple(10 ** (exponent / 2) for exponent in range(-12, -3))


@dataclass(frozen=True)
class Level:
    """How the alerts fared at one q."""

    q: float
    recall: Proportion
    # The false share among all the alerts ever raised, and among those that stood on the busiest
    # day.
    false_share: Proportion
    window_false_share: Proportion
    # Every pair that was raised, and those of them that are not known to be right or wrong.
    alerts: int
    unjudged: int
    median_days: float | None


@dataclass(frozen=True)
class NullResult:
    """How one null fared at every q, and how its p-values fell on honest newcomers."""

    levels: list[Level]
    at_q: Level
    # (p, the share of honest hypotheses with a p-value at or under it)
    calibration: list[tuple[float, Proportion]]


@dataclass(frozen=True)
class Baseline:
    """A simpler score at one look, given as many alerts as the detector raised."""

    measure: str
    look: int
    recall: Proportion
    false_share: Proportion


@dataclass(frozen=True)
class Daily:
    """The figures for one day: of all alerts so far, and of those that stood on that day."""

    false_share: Proportion
    window_false_share: Proportion
    window_recall: Proportion
    estimated_recall: float | None


@dataclass(frozen=True)
class SelfCheck:
    """The detector's check of itself on the busiest day, beside its true recall then."""

    estimated_recall: float
    true_recall: Proportion
    controls: int
    lines_needed: int
    blind: bool
    held_out_passed: int
    held_out_expected: float


@dataclass(frozen=True)
class Kept:
    """What is found of returners who keep this share of their circle."""

    keep: float
    alerts: Proportion
    queue: Proportion
    false_share: Proportion


@dataclass(frozen=True)
class Result:
    """All that a backtest found. docs/backtest.md explains the figures."""

    summary: str
    warnings: list[str]
    notes: list[str]
    planted: bool
    calls: int
    first_day: str
    last_day: str
    # The first day that was closed, from which `days` are counted.
    first_closed: str
    q: float
    null: str
    nulls: dict[str, NullResult]
    by_seed: list[Level]
    queue: Queue
    money: Money
    signals: Signals | None
    against: Against | None
    # The labels are verdicts on the detector's own cases, so no recall is given.
    own_labels: bool
    # New lines for each returner. None where the returners are not all known, or there is none.
    one_in: float | None
    # Returns that never had enough contacts to be tested.
    too_quiet: Proportion
    # The same, of all new lines.
    quiet_lines: Proportion
    # With planting: the results by the share of the circle that is kept, least first. There is only
    # one row if the user set that share.
    by_keep: list[Kept]
    # By size of circle, and by whatever else was asked for.
    groups: dict[str, list[Group]]
    # With a truth: its returns that never alerted, and the raised pairs that it does not name.
    missed: list[Missed]
    not_in_truth: list[NotInTruth]
    days_to_alert: dict[int, int]
    days: list[Daily]
    baselines: list[Baseline]
    self_check: SelfCheck | None
    overlap_look: int
    # The share of (honest newcomer, watched line) pairs with at least 0, 1, … shared contacts.
    overlaps: dict[str, list[float]]

    @property
    def at_q(self) -> Level:
        """How the alerts fared under the chosen null, at the chosen q."""
        return self.nulls[self.null].at_q


def level(runs: Sequence[Run], q: float) -> Level:
    """Measure the alerts that the runs would have raised if the threshold had been `q`."""
    raised, ages = [run.ages(q) for run in runs], days_to_alert(runs, q)
    return Level(
        q=q,
        recall=counting.recall(runs, raised),
        false_share=counting.false_share(runs, raised),
        window_false_share=counting.false_share(runs, [_passing(run.busiest, q) for run in runs]),
        alerts=sum(map(len, raised)),
        unjudged=counting.unjudged(runs, raised),
        median_days=median(ages.elements()) if ages else None,
    )


def days_to_alert(runs: Sequence[Run], q: float) -> Counter[int]:
    """Count the returners who were first alerted at each age of their new line."""
    return Counter(age for run in runs for age in counting.first_ages(run, run.ages(q).items()))


def one_in(runs: Sequence[Run]) -> float | None:
    """Give the new lines for each returner, with planting among the lines whose truth is known."""
    returners = sum(len(run.trial.returners) for run in runs if run.trial.covered)
    return sum(run.counted_lines for run in runs) / returners if returners else None


def kept(keep: float, runs: Sequence[Run]) -> Kept:
    """Make the row of `Result.by_keep` for runs that were planted with this share."""
    alerts, *_, whole = queue.measure(runs).depths
    return Kept(keep, alerts.recall, whole.recall, alerts.false_share)


def quiet_lines(runs: Sequence[Run]) -> Proportion:
    """Count the new lines that never had enough contacts to be tested, out of all."""
    quiet = [number not in run.tested for run in runs for number in run.groups]
    return Proportion.of(sum(quiet), len(quiet))


def null_result(runs: Sequence[Run], q: float) -> NullResult:
    """Pool the figures of one null's runs."""
    p_values = np.array([p for run in runs for p in run.honest_p_values])
    size = sum(run.honest_hypotheses for run in runs)
    return NullResult(
        levels=[level(runs, each) for each in sorted({*LEVELS, q})],
        at_q=level(runs, q),
        calibration=[
            (p, Proportion.of(min(size, int((p_values <= p).sum())), size)) for p in _P_VALUES
        ],
    )


def too_quiet(runs: Sequence[Run]) -> Proportion:
    """Count the returners who never had enough contacts to be tested, out of all."""
    quiet = [new not in run.tested for run in runs for new in run.trial.returners]
    return Proportion.of(sum(quiet), len(quiet))


def baselines(runs: Sequence[Run], tops: Sequence[Tops], method: Method) -> list[Baseline]:
    """Measure each simpler score at the look that, with hindsight, suits it best."""

    def at(measure: str, look: int) -> Baseline:
        raised = [top[measure, look] for top in tops]
        return Baseline(
            measure, look, counting.recall(runs, raised), counting.false_share(runs, raised)
        )

    return [
        max((at(measure, look) for look in method.looks), key=lambda one: one.recall.count)
        for measure in MEASURES
    ]


def daily(runs: Sequence[Run], q: float) -> list[Daily]:
    """Give a row for each closed day. The runs must have closed the same days."""
    so_far: list[set[Pair]] = [set() for _ in runs]
    rows = []
    for days in zip(*(run.days for run in runs), strict=True):
        passing = [_passing(day, q) for day in days]
        so_far = [before | today for before, today in zip(so_far, passing, strict=True)]
        estimates = [day.health.recall for day in days if day.health]
        estimate = fmean(estimates) if estimates else None
        rows.append(
            Daily(
                counting.false_share(runs, so_far),
                counting.false_share(runs, passing),
                _window_recall(runs, days, q),
                estimate,
            )
        )
    return rows


def self_check(runs: Sequence[Run], q: float) -> SelfCheck | None:
    """Set the detector's estimate of its recall beside the truth, or give None if it made none."""
    runs = [run for run in runs if run.busiest.health]
    days = [run.busiest for run in runs]
    checks = [day.health for day in days if day.health]
    if not checks:
        return None
    return SelfCheck(
        estimated_recall=fmean(health.recall for health in checks),
        true_recall=_window_recall(runs, days, q),
        controls=min(health.controls for health in checks),
        lines_needed=max(health.lines_needed for health in checks),
        blind=all(health.blind for health in checks),
        held_out_passed=sum(health.held_out_passed for health in checks),
        held_out_expected=sum(health.held_out_expected for health in checks),
    )


def overlaps(runs: Sequence[Run]) -> dict[str, list[float]]:
    """Average the days' curves of overlaps, weighted by their newcomers.

    A day's curves stop at its largest overlap. Past that the observed share is zero, but a null's
    is unknown, so the day is left out of the null's mean.
    """
    days = [day for run in runs for day in run.overlaps]
    if not days:
        return {}
    length = max(len(curves["observed"]) for _, curves in days)
    means = {}
    for name in days[0][1]:
        total, weight = np.zeros(length), np.zeros(length)
        for newcomers, curves in days:
            reach = len(curves[name])
            total[:reach] += newcomers * curves[name]
            weight[: length if name == "observed" else reach] += newcomers
        means[name] = (total / weight).tolist()
    return means


def _passing(day: Day, q: float) -> set[Pair]:
    return {pair for pair, value in day.q_values.items() if value <= q}


def _window_recall(runs: Sequence[Run], days: Sequence[Day], q: float) -> Proportion:
    each = zip(runs, days, strict=True)
    found = sum(len(run.trial.found(_passing(day, q)) & day.due) for run, day in each)
    return Proportion.of(found, sum(len(day.due) for day in days))
