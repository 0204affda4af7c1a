"""What examining a new line found. The store keeps these, so fields are only ever added."""

from dataclasses import dataclass

from detector.records.lines import LineKey

# A match is strong if at most this share of controls has one as good.
STRONG = 0.05


@dataclass(frozen=True, slots=True)
class Suspect:
    """An older line that the new one may continue. `p_value` counts only while it is watched."""

    line: LineKey
    score: float
    overlap: int
    p_value: float


@dataclass(frozen=True, slots=True)
class Look:
    """A new line's latest examination. It adds no hypothesis if it could not be tested."""

    line: LineKey
    days: int
    null: str
    contacts: int = 0
    hypotheses: int = 0
    suspects: tuple[Suspect, ...] = ()
    runner_up: float = 0.0
    runner_up_line: LineKey | None = None
    controls: int = 0
    controls_as_high: int = 0


@dataclass(frozen=True, slots=True)
class Fit:
    """The controls of one connection tick and look, and what they say about the detector."""

    since: int
    look: int
    controls: int
    watched_chance: float
    # Controls by statistic, in equal bins over [0, 2].
    histogram: tuple[int, ...]
    # The p-values of settled lines scored with their own past visible: 1 where that was missed.
    returners: tuple[float, ...]
    # Held-out controls with a small p-value, and the most that a calibrated null expects.
    held_out_passed: int
    held_out_expected: float

    @property
    def smallest_p(self) -> float:
        tail = 1 / (1 + self.controls)
        return min(1.0, self.watched_chance * tail) if tail <= STRONG else 1.0
