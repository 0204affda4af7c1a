"""A count out of a total, with its interval."""

from dataclasses import dataclass
from typing import Self

from scipy.special import betaincinv


@dataclass(frozen=True)
class Proportion:
    """`count` of `total`, with its 95% Clopper–Pearson interval. None of none has no value."""

    count: int
    total: int
    value: float | None
    low: float
    high: float

    @classmethod
    def of(cls, count: int, total: int) -> Self:
        """The interval assumes that the `total` trials are independent."""
        low = float(betaincinv(count, total - count + 1, 0.025)) if count else 0.0
        high = float(betaincinv(count + 1, total - count, 0.975)) if count < total else 1.0
        return cls(count, total, count / total if total else None, low, high)

    def per_hundred(self) -> str:
        """Such as "1.2 (0.8–1.7)", or a dash if there was nothing to count."""
        if self.value is None:
            return "–"
        return f"{100 * self.value:.1f} ({100 * self.low:.1f}–{100 * self.high:.1f})"
