"""What deciding says of one new line."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from callprint_detector.evidence.model import Evidence, Model
from callprint_detector.evidence.pairs import Pair
from callprint_detector.records.lines import Line
from callprint_detector.scoring.looks import Look, Suspect

Standing = Literal["alert", "review", "lead"]


class Finding(Struct, frozen=True):
    """A new line and a watched one that it may continue. Only the tier `alert` is guaranteed."""

    new: Line
    old: Line
    look: Look
    suspect: Suspect
    p_value: float
    q_value: float
    tier: Standing | None = None
    # A textbook null gives none of these. `odds` are those of any new line, before the evidence.
    evidence: Evidence | None = None
    odds: float = 0.0
    chance: float | None = None

    @classmethod
    def of(
        cls,
        model: Model,
        pair: Pair,
        evidence: Evidence,
        rivals: Sequence[float],
        q_value: float,
        tier: Standing | None = None,
    ) -> "Finding":
        """Make the finding for a pair. `rivals` are the ratios of the new line's other pairs."""
        return cls(
            new=pair.new,
            old=pair.old,
            look=pair.look,
            suspect=pair.suspect,
            p_value=model.p_value(pair),
            q_value=q_value,
            tier=tier,
            evidence=evidence,
            odds=model.odds,
            chance=round(model.chance(evidence.ratio, rivals), 6),
        )
