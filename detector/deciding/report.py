"""What closing a tick leaves behind."""

from collections.abc import Sequence
from dataclasses import dataclass

from detector.cases.alerts import Alert
from detector.deciding.looks import Fit, Look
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
