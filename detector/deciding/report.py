"""What closing a tick leaves behind."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil

from detector.cases.alerts import Alert
from detector.deciding import fdr
from detector.deciding.looks import STRONG, Fit, Look
from detector.records.volumes import Volume


@dataclass(frozen=True)
class Health:
    """The self-check over the window's lines. It needs no labels."""

    # The fewest controls behind any line's p-value.
    controls: int
    # How many lines must reach the smallest possible p-value at once for any to alert.
    lines_needed: int
    # No outcome at all could raise an alert.
    blind: bool
    # The share of returners, at the ages of today's new lines, that would alert today.
    recall: float
    # Held-out controls with a small p-value, and the most that a calibrated null expects.
    held_out_passed: int
    held_out_expected: float

    @property
    def calibration(self) -> float:
        """At or under 1 if the null is calibrated, give or take the noise of a count."""
        return self.held_out_passed / self.held_out_expected if self.held_out_expected else 0.0


@dataclass(frozen=True)
class Report:
    tick: int
    tested: int = 0
    untested: int = 0
    family_size: int = 0
    # Hypotheses that pass Benjamini–Yekutieli today, old cases included.
    passing: int = 0
    # The p-value that one more line would need.
    threshold: float = 0.0
    health: Health | None = None
    volumes: tuple[Volume, ...] = ()

    @property
    def degraded_sources(self) -> tuple[str, ...]:
        return tuple(volume.source for volume in self.volumes if volume.degraded)


@dataclass(frozen=True)
class Closing:
    """Stored all together, or not at all."""

    report: Report
    looks: Sequence[Look] = ()
    fits: Sequence[Fit] = ()
    alerts: Sequence[Alert] = ()


def check_health(
    looks: Sequence[Look], fits: Mapping[tuple[int, int], Fit], threshold: float, q: float
) -> Health | None:
    """None if no line in the window was tested against controls."""
    lines = Counter((look.line.since, look.days) for look in looks if look.hypotheses)
    used = [(fits[span], count) for span, count in lines.items() if span in fits]
    if not used:
        return None
    size = lines.total()
    smallest = min(fit.smallest_p for fit, _ in used)
    needed = ceil(smallest / fdr.threshold(1, size, q))
    found = sum(
        count * sum(p <= threshold for p in fit.returners) / max(1, len(fit.returners))
        for fit, count in used
    )
    return Health(
        controls=min(fit.controls for fit, _ in used),
        lines_needed=needed,
        blind=needed > size or smallest > STRONG,
        recall=found / sum(count for _, count in used),
        held_out_passed=sum(fit.held_out_passed for fit, _ in used),
        held_out_expected=sum(fit.held_out_expected for fit, _ in used),
    )
