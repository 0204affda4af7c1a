"""What closing a tick leaves behind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from callprint_detector.deciding.findings import Finding
from callprint_detector.deciding.tallies import Tally
from callprint_detector.records.volumes import Volume
from callprint_detector.scoring.looks import STRONG, Look

_MANY_REVIEWS = 10


@dataclass(frozen=True)
class Health:
    """The self-check over the window's lines. It needs no labels."""

    # The fewest controls behind any line's p-value.
    controls: int
    # How many lines must beat every control at once for any to alert on its contacts alone.
    lines_needed: int
    # No outcome at all could raise an alert.
    blind: bool
    # Of returners who keep 70% of their circle, the share that would alert today at the ages of
    # the window's lines. Those too quiet to test count as missed.
    recall: float
    # Held-out controls with a small p-value, and the most that a calibrated null expects.
    held_out_passed: int
    held_out_expected: float
    # New lines that match a line in use as well as few controls do, and how many
    # the controls predict. `decoys_failed` says that there are too many for chance.
    decoys_passed: int = 0
    decoys_expected: float = 0.0
    decoys_failed: bool = False
    # The window has so many lines for its controls that only a crowd of returners could alert.
    crowded: bool = False
    # The share of watched matches for which a handset, a name or an identifier could be checked.
    with_clues: float = 0.0
    # Too many held-out controls passed for chance.
    miscalibrated: bool = False
    # As `recall`, for returners who keep 40% of their circle and for those who keep it all.
    recall_range: tuple[float, float] | None = None
    # The share of the window's lines that had too few contacts to be tested.
    too_quiet: float = 0.0
    # As `recall`, for lines that can be tested, by the size of their circle.
    recall_by_circle: Mapping[str, float] = field(default_factory=dict)

    @property
    def calibration(self) -> float:
        """Held-out controls that passed, over those expected. About 1 or less is good."""
        return self.held_out_passed / self.held_out_expected if self.held_out_expected else 0.0


@dataclass(frozen=True)
class NearMiss:
    """A watched match that has no tier. `id` is the `case_id` of its new line."""

    id: str
    p_value: float
    q_value: float
    chance: float | None
    # The match is the look's `last_user`, and not its best suspect.
    by_handset: bool = False


@dataclass(frozen=True)
class Funnel:
    """What became of the new lines that were examined on one day."""

    new: int = 0
    too_quiet: int = 0
    tested: int = 0
    # Those that matched a watched line, by their contacts or otherwise. The rest are among them.
    matched: int = 0
    # Strong matches that reached no tier.
    near_misses: int = 0
    leads: int = 0
    reviews: int = 0
    alerts: int = 0

    @classmethod
    def of(cls, looks: Sequence[Look], findings: Sequence[Finding], min_contacts: int) -> Self:
        """Count the day's looks by their findings. A line that had a case counts again."""
        today = {look.line for look in looks}
        matched = [finding for finding in findings if finding.new.key in today]
        tested = sum(look.contacts >= min_contacts for look in looks)
        return cls(
            new=len(looks),
            too_quiet=len(looks) - tested,
            tested=tested,
            matched=len(matched),
            near_misses=sum(not one.tier and one.suspect.tail <= STRONG for one in matched),
            leads=sum(one.tier == "lead" for one in matched),
            reviews=sum(one.tier == "review" for one in matched),
            alerts=sum(one.tier == "alert" for one in matched),
        )


@dataclass(frozen=True)
class Report:
    """One closed tick in figures. It holds no phone number."""

    tick: int
    tested: int = 0
    untested: int = 0
    family_size: int = 0
    # Hypotheses that pass as alerts today, old cases included, and those that pass for review.
    passing: int = 0
    reviews: int = 0
    # 1 over the evidence that one more line would need.
    threshold: float = 0.0
    health: Health | None = None
    volumes: tuple[Volume, ...] = ()
    # Among the lines due a look, those left untested as hubs.
    hubs: int = 0
    # The likeliest watched matches without a case, likeliest first.
    near_misses: tuple[NearMiss, ...] = ()
    funnel: Funnel = field(default_factory=Funnel)
    # Empty unless the closing was asked for them.
    tallies: tuple[Tally, ...] = ()

    @property
    def only_reviews(self) -> bool:
        """Whether many matches pass for review, while none passes as an alert."""
        return not self.passing and self.reviews >= _MANY_REVIEWS

    @property
    def degraded_sources(self) -> tuple[str, ...]:
        """The sources that delivered far fewer calls than usual."""
        return tuple(volume.source for volume in self.volumes if volume.degraded)
