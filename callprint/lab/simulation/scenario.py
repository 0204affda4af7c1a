"""The settings of a simulated operator, and the head counts that follow from them."""

from datetime import date
from typing import Annotated, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

_HandsetShare = Annotated[
    float,
    Field(ge=0, le=1, description="Share of calls that record the handsets of the own lines."),
]
_TwinShare = Annotated[
    float,
    Field(ge=0, le=1, description="Share of people with a partner who calls almost as they do."),
]
_SerialShare = Annotated[
    float,
    Field(ge=0, le=1, description="Share of returners who default again, and return again."),
]
_MeanDebt = Annotated[
    float, Field(ge=0, le=1e9, description="Mean debt of a line cut for nonpayment; 0 gives none.")
]
_ChangerShare = Annotated[
    float,
    Field(
        ge=0,
        le=1,
        description="Share of new lines that are honest changes of number, as far as there are "
        "voluntary leavers.",
    ),
]
_PrepaidShare = Annotated[
    float,
    Field(ge=0, le=1, description="Share of voluntary leavers who are prepaid, and get no event."),
]
_Identifiers = Annotated[
    bool, Field(description="Give each line an id_document, an email and a card_token.")
]
_HouseholdShare = Annotated[
    float,
    Field(ge=0, le=1, description="Share of honest joiners who give a relative's identifiers."),
]
_Crowd = Annotated[int, Field(ge=0, le=10_000)]


class Headcount(NamedTuple):
    """How many lines take each part in the churn."""

    honest_joiners: int
    second_sims: int
    returners: int
    changers: int
    third_lines: int
    rings: int
    defaulters: int
    voluntary_leavers: int
    barred: int
    restored: int


class Scenario(BaseModel):
    """An operator's size, churn and fraud. Equal scenarios give equal records.

    Handsets, twins, serial returners, debts, honest changers, prepaid lines and identifiers are off
    here, and on in `FullScenario`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    subscribers: int = Field(
        default=5_000, ge=50, le=5_000_000, description="Lines in service on the first day."
    )
    start: date = Field(
        default=date(2025, 1, 1),
        ge=date(1990, 1, 1),
        le=date(2100, 1, 1),
        description="First day of calls.",
    )
    history_days: int = Field(
        default=60, ge=1, le=1_000, description="Quiet days before churn begins."
    )
    churn_days: int = Field(
        default=60, ge=1, le=1_000, description="Days on which lines are connected and cut."
    )
    tail_days: int = Field(default=30, ge=0, le=1_000, description="Days of calls after the churn.")
    calls_per_day: float = Field(
        default=3.0, gt=0, le=100, description="Mean call records a day for each line in service."
    )
    tie_share: float = Field(
        default=1,
        gt=0,
        le=1,
        description="Share of relationships that are kept up by calls, and not by messaging apps.",
    )
    joiners: float = Field(
        default=0.001, ge=0, le=0.1, description="New lines a day, as a share of subscribers."
    )
    leavers: float = Field(
        default=0.001, ge=0, le=0.1, description="Lines lost a day, as a share of subscribers."
    )
    nonpayment_share: float = Field(
        default=0.5,
        ge=0,
        le=1,
        description="Share of leavers cut for nonpayment; raised if the returners need more.",
    )
    spread: float = Field(
        default=0, ge=0, le=1, description="Chance that a default passes to each on-net contact."
    )
    returner_share: float = Field(
        default=0.1, ge=0, le=1, description="Share of new lines that are returners."
    )
    keep: float = Field(
        default=0.7, ge=0, le=1, description="Share of the old circle that a returner keeps."
    )
    min_gap_days: int = Field(
        default=-7,
        ge=-1_000,
        le=1_000,
        description="Fewest days from cut to return; negative opens the new line before the cut.",
    )
    max_gap_days: int = Field(
        default=21, ge=-1_000, le=1_000, description="Most days from cut to return."
    )
    second_sim_share: float = Field(
        default=0.05,
        ge=0,
        le=1,
        description="Share of new lines with the account and circle of an existing line.",
    )
    barred_share: float = Field(
        default=0.5,
        ge=0,
        le=1,
        description="Share of nonpayers who are suspended first and disconnected later.",
    )
    restored_share: float = Field(
        default=0.2,
        ge=0,
        le=0.9,
        description="Share of suspended lines that pay up and are restored.",
    )
    recycled_share: float = Field(
        default=0.05,
        ge=0,
        le=1,
        description="Share of honest joiners given a disconnected line's number, if one is free.",
    )
    ring_share: float = Field(
        default=0.1,
        ge=0,
        le=1,
        description="Share of returners who come back together with their close friends.",
    )
    ring_size: int = Field(default=3, ge=2, le=6, description="Friends in a ring.")
    evasive_share: float = Field(
        default=0.05, ge=0, le=1, description="Share of returners who drop most of their circle."
    )
    evasive_keep: float = Field(
        default=0.1, ge=0, le=1, description="Share of the old circle that an evasive one keeps."
    )
    changer_share: _ChangerShare = 0
    prepaid_share: _PrepaidShare = 0
    twin_share: _TwinShare = 0
    serial_share: _SerialShare = 0
    second_line_days: int = Field(
        default=30, ge=1, le=1_000, description="Days until a serial returner's second line is cut."
    )
    mean_debt: _MeanDebt = 0
    handset_share: _HandsetShare = 0
    kept_handset_share: float = Field(
        default=0.5, ge=0, le=1, description="Share of returners who keep their handset."
    )
    second_hand_share: float = Field(
        default=0.1, ge=0, le=1, description="Share of honest joiners with a stranger's handset."
    )
    handed_down_share: float = Field(
        default=0.05, ge=0, le=1, description="Share of honest joiners with a relative's handset."
    )
    cloned_share: float = Field(
        default=0.01, ge=0, le=1, description="Share of lines whose handset has a cloned IMEI."
    )
    inherited_handset_share: float = Field(
        default=0,
        ge=0,
        le=1,
        description="Share of honest joiners in a defaulter's household who take that handset.",
    )
    identifiers: _Identifiers = False
    household_share: _HouseholdShare = 0
    reused_identifier_share: float = Field(
        default=0.4, ge=0, le=1, description="Share of returners who reuse one of those, or more."
    )
    shared_card_share: float = Field(
        default=0.2, ge=0, le=1, description="Share of people who pay with their household's card."
    )
    dealers: _Crowd = Field(
        default=0, description="Shops that sell the lines. A tenth of them draw more returners."
    )
    porting_families: _Crowd = Field(
        default=0, description="Households in which one is cut, and four port in the next day."
    )
    joining_families: _Crowd = Field(default=0, description="The same, with four new numbers.")
    flood_lines: _Crowd = Field(
        default=0, description="New lines, in 3 days, that resemble nobody."
    )
    cut_company_lines: _Crowd = Field(default=0, description="Lines of a company that is cut.")
    moved_company_lines: _Crowd = Field(
        default=0, description="Lines of a company that takes new numbers on its own account."
    )
    returned_company_lines: _Crowd = Field(
        default=0, description="Lines of a company that is cut and returns on another account."
    )
    call_centre_agents: _Crowd = Field(
        default=0, description="Lines that ring 300 customers alike."
    )
    fleet_lines: _Crowd = Field(default=0, description="Lines of one account that call 5 numbers.")
    seed: int = Field(default=0, ge=0, description="Seed of every random draw.")

    @property
    def total_days(self) -> int:
        """The number of days that have calls."""
        return self.history_days + self.churn_days + self.tail_days

    @property
    def gaps(self) -> range:
        """The gaps that leave both the cut and the return inside the churn days."""
        longest = self.churn_days - 1
        return range(max(self.min_gap_days, -longest), min(self.max_gap_days, longest) + 1)

    @property
    def headcount(self) -> Headcount:
        """The scenario's shares, turned into whole numbers of lines."""
        new = round(self.joiners * self.subscribers * self.churn_days)
        leavers = round(self.leavers * self.subscribers * self.churn_days)
        returners = round(self.returner_share * new)
        second_sims = min(round(self.second_sim_share * new), new - returners)
        defaulters = max(round(self.nonpayment_share * leavers), returners)
        barred = round(self.barred_share * defaulters)
        others = new - returners - second_sims
        changers = max(0, min(round(self.changer_share * new), others, leavers - defaulters))
        return Headcount(
            honest_joiners=others - changers,
            second_sims=second_sims,
            returners=returners,
            changers=changers,
            third_lines=round(self.serial_share * returners),
            rings=round(self.ring_share * returners) // self.ring_size,
            defaulters=defaulters,
            voluntary_leavers=leavers - defaulters,
            barred=barred,
            restored=round(barred * self.restored_share / (1 - self.restored_share)),
        )

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        count = self.headcount
        leavers = count.defaulters + count.voluntary_leavers
        if self.min_gap_days > self.max_gap_days:
            raise ValueError("min_gap_days is above max_gap_days")
        if count.returners + count.changers and not self.gaps:
            raise ValueError("no gap from min_gap_days to max_gap_days fits in churn_days")
        if count.returners > leavers:
            raise ValueError(
                f"{count.returners} returners need as many cut lines, but only {leavers} leave: "
                "raise leavers or lower returner_share"
            )
        if leavers + count.restored > self.subscribers:
            raise ValueError("more lines are cut than exist: lower leavers or churn_days")
        if count.returners + count.changers + count.second_sims > self.subscribers:
            raise ValueError("returners and second SIMs outnumber subscribers: lower joiners")
        if self.second_hand_share + self.handed_down_share > 1:
            raise ValueError("second_hand_share and handed_down_share add up to more than 1")
        return self


class FullScenario(Scenario):
    """A scenario with every feature on, as `callprint simulate` makes it."""

    twin_share: _TwinShare = 0.01
    serial_share: _SerialShare = 0.2
    mean_debt: _MeanDebt = 240
    handset_share: _HandsetShare = 0.95
    changer_share: _ChangerShare = 0.2
    prepaid_share: _PrepaidShare = 0.5
    identifiers: _Identifiers = True
    household_share: _HouseholdShare = 0.05
