"""Matches that analysts add to a case themselves.

The detector never sees them, nor does a topic.
"""

from datetime import date
from typing import Literal, Self

from callprint_detector.cases.alerts import Alert, Tier

BY_HAND: Literal["by_hand"] = "by_hand"
CaseTier = Tier | Literal["by_hand"]
# The revision that stands for a line's signal within its case. Matches by hand count on from it,
# far above the detector's own, so that no analyst's work changes what a closing publishes.
SIGNALLED = 1_000_000


class HandCase(Alert):
    """A revision that an analyst opened. It has an alert's evidence, but was put to no test."""

    tier: Literal["by_hand"] = BY_HAND  # type: ignore[assignment]
    opened_by: str
    # The first day of the calls that were compared, from which the evidence counts its days.
    since: date
    # Whether the old line had been cut. If not, `old_cut` is only the end of its calls that were
    # compared.
    was_cut: bool

    @classmethod
    def of_signal(cls, signal: Alert, analyst: str) -> Self:
        """Copy a signal that somebody has acted on, since signals themselves are pruned."""
        opening = {"opened_by": analyst, "since": signal.new_connected.date(), "was_cut": True}
        standing = {"tier": BY_HAND, "cleared_because": None}
        return cls.model_validate(dict(signal) | opening | standing)
