"""Signals, measured against the truth and against the queue that follows them."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from callprint.cases.proportions import Proportion
from callprint.lab.backtest import counting
from callprint.lab.backtest.queue import TIERS
from callprint.lab.backtest.replay import Run
from callprint.settings.service import ServiceSettings
from callprint_detector.cases.signals import YOUNG_DAYS
from callprint_detector.ticks import TICK


@dataclass(frozen=True)
class Signals:
    """How the signals fared that the service would have sent before each day closed."""

    sent: int
    unjudged: int
    false_share: Proportion
    recall: Proportion
    # Of the returners whom the queue raised by day 3, those who had had a right signal.
    first: Proportion
    # From such a signal to the closing that raised its case, under the default lateness.
    median_hours_gained: float | None


def measure(runs: Sequence[Run]) -> Signals:
    """Measure the signals of runs that were replayed with them."""
    sent = [list(run.signals) for run in runs]
    gains = [gain for run in runs for gain in _hours_gained(run)]
    hours = [gain for gain in gains if gain is not None]
    return Signals(
        sent=sum(map(len, sent)),
        unjudged=counting.unjudged(runs, sent),
        false_share=counting.false_share(runs, sent),
        recall=counting.recall(runs, sent),
        first=Proportion.of(len(hours), len(gains)),
        median_hours_gained=median(hours) if hours else None,
    )


def _hours_gained(run: Run) -> list[float | None]:
    """Give how much sooner each return that was raised young had a signal, or None if never."""
    right, lateness = run.trial.right, ServiceSettings().lateness_seconds
    signalled = {pair[0]: time for pair, time in run.signals.items() if pair in right}
    closed = {
        one.pair[0]: (day.tick + 1) * TICK + lateness
        for day in reversed(run.days)
        for one in day.revisions
        if one.tier in TIERS and one.pair in right and day.tick < one.since + YOUNG_DAYS
    }
    return [
        (at - signalled[new]) / 3600 if new in signalled else None for new, at in closed.items()
    ]
