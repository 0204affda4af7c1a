"""The alert, as consumers read it. Within a schema version, fields are only ever added."""

from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from hashlib import sha256
from typing import ClassVar, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from callprint_detector.records.lines import LineKey
from callprint_detector.scoring.graph import Trait
from callprint_detector.scoring.likeness import Resemblance
from callprint_detector.ticks import tick_of

Tier = Literal["alert", "review", "cleared", "lead"]
Clearance = Literal["not_cut", "voided", "same_account", "erased", "settled", "unrelated"]

# The clues that consumers know. Any other is sent among `weight_parts` alone.
ClueName = Literal["handset", "name", "address", "called_each_other", "called_before"]


class _Frozen(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        serialize_by_alias=True,
        validate_by_name=True,
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )


class SharedContact(_Frozen):
    """One contact of both lines, and its term of the score."""

    contact: str
    share: float
    """This contact's part of the score. An alert's shares add up to 1."""
    old_contact: str | None = None
    """The number at which the old line knew this contact, who has been alerted too."""
    old_days: tuple[int, ...] = ()
    """Days of contact with the old line, counted from the new line's connection."""
    new_days: tuple[int, ...] = ()
    """Days of contact with the new line, counted likewise."""


class Likeness(_Frozen):
    """How a detail of the new line compares with the old line's."""

    field: Trait
    new: str
    old: str
    verdict: Resemblance
    """`common` is a match on a value that very many lines share, which counts for nothing."""


class Clue(_Frozen):
    """Something other than shared contacts that speaks for or against a match."""

    clue: ClueName
    present: bool
    factor: float
    """By how much it multiplied the odds of `contact_chance`: under 1, it spoke against."""


class IdentifierClue(_Frozen):
    """One kind of identifier that both lines have, such as a document number."""

    kind: str
    """As `--identifiers` names it, or `name_and_address`."""
    present: bool
    """Whether the two lines share a value of it."""
    factor: float
    """As a clue's."""


class WeightPart(_Frozen):
    """One factor of an alert's weight."""

    part: str
    """`gap`, `fleets`, `housemates`, `young`, a clue's name, or a kind of identifier."""
    factor: float


class EarlierLine(_Frozen):
    """A line that the same person had before."""

    number: str
    connected: datetime | None
    cut: datetime | None
    debt: Decimal | None


class Alert(_Frozen):
    """One revision of a case: a new line calls like a line that was cut."""

    version: Literal[1] = Field(1, alias="schema")
    id: str
    """Names the case, and is the message's key."""
    revision: int
    """Counts from 1. Keep the highest; a repeat is identical, byte for byte."""
    tier: Tier
    """`alert` carries the false-discovery guarantee, `review` and `lead` do not.
    `cleared` withdraws. A `lead` is only ever sent to the topic of leads."""
    raised: datetime
    """The end of the tick whose closing raised this revision."""
    new_number: str
    new_connected: datetime
    new_account: str | None
    old_number: str
    old_connected: datetime | None = None
    """Null if the old line is known only by its cut."""
    old_cut: datetime
    old_reason: str | None
    old_account: str | None
    look_days: int
    """The days of the new line's calls that were examined."""
    overlap: int
    """Contacts that the two lines share."""
    new_contacts: int = 0
    old_contacts: int = 0
    score: float
    """From 0 to 1: how alike the two circles are."""
    runner_up: float
    """The best score of another person's line, or 0."""
    runner_up_number: str | None = None
    null: str
    controls: int
    """Established lines scored in the same way over the same days: 0 with a textbook null."""
    controls_as_high: int = 0
    """Those of them that matched anyone at least this well."""
    control_histogram: tuple[int, ...] = ()
    """The controls by `2 · score − runner_up`, in equal bins from 0 to 2, each scaled as if its
    circle had the new line's size."""
    p_value: float
    """That an honest line's contacts match a watched line so well. No clue plays a part."""
    q_value: float
    """The smallest q at which this much evidence passes the day's rule. It is over q in the review
    tier. A lead that a handset or an identifier found stays a lead, however small it is."""
    family_size: int
    """Hypotheses in the window."""
    settings_id: str
    degraded: bool = False
    """Some source delivered far fewer calls than usual on the closed tick."""
    degraded_sources: tuple[str, ...] = ()
    cleared_because: Clearance | None = None
    """`not_cut`: the old line was restored or its cut voided. `voided`: a line was an error.
    `settled`: the old line's debt was paid. `unrelated`: the two were declared different people."""
    likeness: tuple[Likeness, ...] = ()
    """Name, address and device, where both lines have one."""
    evidence: tuple[SharedContact, ...]
    """The shared contacts, largest share first."""
    chance: float | None = None
    """An estimate that the two lines are one person's, from contacts and clues. It carries no
    guarantee. Null with a textbook null, and in revisions from before it was estimated."""
    contact_chance: float | None = None
    """The same from contacts and the gap between cut and connection, before the clues."""
    clues: tuple[Clue, ...] = ()
    """Those that could be checked for these two lines."""
    chain: tuple[EarlierLine, ...] = ()
    """The person's earlier lines, oldest first: the old line, and those that alerts join to it."""
    old_debt: Decimal | None = None
    """The debts of the chain that were unsettled when this revision was raised, added up."""
    weight: float = 1.0
    """By how much the gap and the clues multiplied the evidence of the contacts."""
    weight_parts: tuple[WeightPart, ...] = ()
    """The factors whose product is `weight`."""
    group: str | None = None
    """The same on the cases of lines that return together, from one account to another."""
    identifiers: tuple[IdentifierClue, ...] = ()
    """They count as `clues` do. No value of one is ever sent."""
    dealer: str | None = None
    """Who sold the new line."""
    new_debt: Decimal | None = None
    """What the new line owed when this revision was raised."""
    e_value: float | None = None
    """All the evidence: how much likelier a returner is than an honest line to match like this.
    Null with a textbook null, and in revisions from before it was sent."""
    segment: str | None = None
    """The new line's segment."""

    # Draws an alert for a notebook. The application sets it, as the method knows nothing of HTML.
    drawn_by: ClassVar[Callable[["Alert"], str] | None] = None

    def _repr_html_(self) -> str | None:
        return Alert.drawn_by(self) if Alert.drawn_by else None

    def to_bytes(self) -> bytes:
        """The message's value."""
        return self.model_dump_json().encode()

    @property
    def case(self) -> "Case":
        """What the detector keeps in mind of this revision."""
        new = LineKey(self.new_number, tick_of(self.new_connected))
        return Case(new, self.old_number, tick_of(self.old_cut), self.tier, self.revision)


class Case(NamedTuple):
    """As much of a case's last revision as deciding on the next one needs."""

    new: LineKey
    old_number: str
    old_cut: int
    tier: Tier
    revision: int


def case_id(new: LineKey) -> str:
    """Names a new line's case and its look, whether or not it has either."""
    return sha256(f"{new.number}\n{new.since}".encode()).hexdigest()[:20]
