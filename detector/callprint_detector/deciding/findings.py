"""What deciding says of one new line."""

from math import prod
from typing import Literal, NamedTuple

from callprint_detector.records.lines import Line
from callprint_detector.scoring.looks import Look, Suspect
from callprint_detector.values import value

Standing = Literal["alert", "review", "lead"]


class Factor(NamedTuple):
    """By how much a clue, or the lack of it, multiplies the odds."""

    # A clue's name, or a kind of trace after `TRACE`.
    clue: str
    present: bool
    factor: float


@value
class Finding:
    """A new line and a watched one that it may continue. Only the tier `alert` is guaranteed."""

    new: Line
    old: Line
    look: Look
    suspect: Suspect
    p_value: float = 1.0
    # What made the weight, each with its factor.
    weights: tuple[tuple[str, float], ...] = ()
    q_value: float = 1.0
    tier: Standing | None = None
    contact_chance: float | None = None
    clues: tuple[Factor, ...] = ()
    chance: float | None = None

    @property
    def weight(self) -> float:
        """It averages at most 1 over honest lines."""
        return prod((factor for _, factor in self.weights), start=1.0)

    @property
    def weighted(self) -> float:
        """What the rule tests."""
        return min(1.0, self.p_value / self.weight) if self.weight and self.p_value < 1 else 1.0
