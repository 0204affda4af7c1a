"""Alerts held against the truth."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

from scipy.special import betaincinv

from detector.cases.alerts import Alert, Tier


@dataclass(frozen=True)
class Share:
    """`count` of `total`, with its 95% Clopper–Pearson interval. None of none has no value."""

    count: int
    total: int
    value: float | None
    low: float
    high: float

    @classmethod
    def of(cls, count: int, total: int) -> Self:
        low = float(betaincinv(count, total - count + 1, 0.025)) if count else 0.0
        high = float(betaincinv(count + 1, total - count, 0.975)) if count < total else 1.0
        return cls(count, total, count / total if total else None, low, high)


class Outcome(NamedTuple):
    planted: int
    found: int
    alerts: int
    false: int

    @property
    def recall(self) -> float:
        return self.found / self.planted if self.planted else 0.0

    @property
    def false_share(self) -> float:
        return self.false / self.alerts if self.alerts else 0.0


def judge(
    alerts: Iterable[Alert],
    truth: Collection[tuple[str, str]],
    tiers: tuple[Tier, ...] = ("alert",),
) -> Outcome:
    """Every (new, old) pair that was ever raised counts, and is true only if both numbers are."""
    raised = {(alert.new_number, alert.old_number) for alert in alerts if alert.tier in tiers}
    found = len(raised & set(truth))
    return Outcome(len(truth), found, len(raised), len(raised) - found)
