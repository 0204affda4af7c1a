"""What examining a new line found.

The store keeps these as JSON. `rename` gives the fields' names there, which are part of its format.
"""

from collections.abc import Mapping

from msgspec import Struct, field
from msgspec.structs import replace

from callprint_detector.records.lines import LineKey

# A match is strong if at most this share of controls has one as good.
STRONG = 0.05
# The classes by which results are shown, each with the fewest contacts that it takes.
CIRCLE_SIZES = {0: "0 to 3 contacts", 4: "4 to 7 contacts", 8: "8 to 15 contacts", 16: "16 or more"}
# The items of a suspect's `clues`, and those of its `identifiers`.
Checked = tuple[tuple[tuple[str, bool], ...], tuple[tuple[str, bool], ...]]


def circle_size(contacts: int) -> str:
    """The class of a circle with so many contacts."""
    return CIRCLE_SIZES[max(fewest for fewest in CIRCLE_SIZES if fewest <= contacts)]


class Suspect(Struct, frozen=True, gc=False, rename={"identifiers": "traces"}):
    """An older line that the new one may continue. It need not be watched."""

    line: LineKey
    score: float = 0.0
    overlap: int = 0
    # That an honest line matches anyone so well, or under a textbook null, this very line.
    tail: float = 1.0
    # Each clue that could be checked, and whether it is there.
    clues: Mapping[str, bool] = field(default_factory=dict)
    # Likewise, for each kind of identifier that both lines have.
    identifiers: Mapping[str, bool] = field(default_factory=dict)
    # It was cut before the lookback, so only the watchlist can hold it.
    is_old: bool = False
    # It was never cut, but had gone out of use by the look's end, as a dropped prepaid line does.
    # This is checked only where it matters: for a strong match, or one that `is_shared`.
    is_silent: bool = False

    @property
    def is_shared(self) -> bool:
        """Whether the two lines have a handset or an identifier in common."""
        return self.clues.get("handset", False) or True in self.identifiers.values()

    @property
    def checked(self) -> Checked:
        """Its `clues` and its `identifiers`, in a form that can be counted."""
        return tuple(self.clues.items()), tuple(self.identifiers.items())


class Look(
    Struct, frozen=True, gc=False, rename={"last_user": "last_holder", "sharing": "carriers"}
):
    """A new line's latest examination. It adds no hypothesis if it could not be tested."""

    line: LineKey
    days: int
    null: str
    contacts: int = 0
    hypotheses: int = 0
    suspects: tuple[Suspect, ...] = ()
    runner_up: float = 0.0
    runner_up_line: LineKey | None = None
    # So many people match it about as well that it is not ranked.
    in_crowd: bool = False
    controls: int = 0
    controls_as_high: int = 0
    # Whether a handset of the line is known, and its last user if that is not the best match.
    has_handset: bool = False
    last_user: Suspect | None = None
    # The kinds of identifier that the line has, and the other older lines that share one.
    kinds: tuple[str, ...] = ()
    sharing: tuple[Suspect, ...] = ()

    def has_suspects_of(self, other: "Look") -> bool:
        """Whether the contacts led both looks to the same lines."""
        return [one.line for one in self.suspects] == [one.line for one in other.suspects]

    def with_clues_of(self, checked: "Look") -> "Look":
        """With the clues that were found for an equal best match."""
        suspects = tuple(
            replace(theirs, score=ours.score, overlap=ours.overlap, tail=ours.tail)
            for ours, theirs in zip(self.suspects, checked.suspects, strict=True)
        )
        return replace(
            self,
            suspects=suspects,
            has_handset=checked.has_handset,
            last_user=checked.last_user,
            kinds=checked.kinds,
            sharing=checked.sharing,
        )

    @property
    def others(self) -> tuple[Suspect, ...]:
        """The suspects that a handset or an identifier led to, and not the contacts."""
        return (self.last_user, *self.sharing) if self.last_user else self.sharing

    @property
    def tail(self) -> float:
        """The share of controls that match as well, the line itself counted among them."""
        return (1 + self.controls_as_high) / (1 + self.controls)
