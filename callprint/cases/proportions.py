"""A count out of a total, with its interval."""

from dataclasses import dataclass
from typing import Self

from scipy.special import betaincinv


@dataclass(frozen=True)
class Proportion:
    """`count` out of `total`, with its 95% Clopper–Pearson interval. `value` is None for 0 of 0."""

    count: int
    total: int
    value: float | None
    low: float
    high: float

    @classmethod
    def of(cls, count: int, total: int) -> Self:
        """Work out the share and its interval, which assumes that the trials are independent."""
        low = float(betaincinv(count, total - count + 1, 0.025)) if count else 0.0
        high = float(betaincinv(count + 1, total - count, 0.975)) if count < total else 1.0
        return cls(count, total, count / total if total else None, low, high)

    def per_hundred(self) -> str:
        """Write it per hundred, as in "1.2 (0.8–1.7)", or as a dash if nothing was counted."""
        if self.value is None:
            return "–"
        return f"{100 * self.value:.1f} ({100 * self.low:.1f}–{100 * self.high:.1f})"
