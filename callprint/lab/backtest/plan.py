"""What to plant, and on which days."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from math import ceil
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from callprint_detector.controls.returners import USUAL_KEEP
from callprint_detector.errors import InputError
from callprint_detector.method import Method
from callprint_detector.ticks import day_of, tick_of
from callprint_ingest.files.truth import COLUMNS

# The part of a short log that is left alone, so that the cut lines have circles.
_PAST_SHARE = 0.4
_FEWEST_DAYS = 9
# The days of calls that a line needs before its cut, to have a circle.
_CIRCLE_DAYS = 28
# Fewer returns than this, over all seeds, measure recall too roughly.
ENOUGH_RETURNS = 30
_MOST_SEEDS = 10
_MOST_RETURNERS = 0.03


class Costs(BaseModel):
    """What the business case assumes. Amounts are in the currency of the lines' debts."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    case_cost: float = Field(15, ge=0, le=1e12, description="What a case costs, time included.")
    minutes_per_case: float = Field(20, ge=0, le=1e6, description="An analyst's time on a case.")
    daily_loss: float = Field(10, ge=0, le=1e12, description="What a returner loses you a day.")
    loss_days: int = Field(
        60, ge=0, le=3650, description="Days from connection until a returner is cut anyway."
    )
    wrong_bar_cost: float = Field(100, ge=0, le=1e12, description="What a wrong bar costs.")
    recovered_share: float = Field(
        0, ge=0, le=1, description="Share of the debt found that is paid, and counts in the net."
    )
    new_lines_a_month: int = Field(
        10_000, ge=1, le=10**9, description="The money is scaled to so many new lines."
    )


class Plan(Costs):
    """What a backtest plants and measures. By default one new line in seventy is a returner."""

    seeds: int = Field(
        3, ge=1, le=100, description="Plantings, each run on its own. A small log gets up to 10."
    )
    seed: int = Field(0, ge=0, description="The first planting's seed.")
    returners: float = Field(
        0.003,
        ge=0,
        le=0.5,
        description="Share of active lines that are cut and come back. A small log gets more.",
    )
    leavers: float = Field(0.027, ge=0, le=0.5, description="Share that are cut for good.")
    joiners: float = Field(
        0.2, gt=0, le=0.5, description="Share whose past is erased, to join honestly."
    )
    min_gap_days: int = Field(
        -7, ge=-3650, le=3650, description="Fewest days from cut to return; under 0 is before it."
    )
    max_gap_days: int = Field(21, ge=-3650, le=3650, description="Most days from cut to return.")
    keep: float = Field(
        USUAL_KEEP,
        ge=0,
        le=1,
        description="Share of a returner's circle that is not swapped for strangers. Unless it is "
        "set, 0.4 and 1 are tried too.",
    )
    kept_handsets: float = Field(
        0.5, ge=0, le=1, description="Share of returners who keep their handset, if calls have one."
    )
    second_hand: float = Field(
        0.1, ge=0, le=1, description="Share of joiners who get another subscriber's handset."
    )
    handed_down: float = Field(
        0.05, ge=0, le=1, description="Share of joiners who get their closest contact's handset."
    )
    churn_days: int = Field(30, ge=1, le=3650, description="Days over which the cuts are spread.")
    first_cut: date | None = Field(
        None, description="The first of those days. The default is in the busiest stretch."
    )
    min_called: int = Field(
        10, ge=1, description="With no --lines or --on-net, a subscriber called so many numbers."
    )
    by: tuple[Literal["segment", "region", "dealer", "circle"], ...] = Field(
        (), description="Also give the results by segment, region or dealer, as by size of circle."
    )
    every_null: bool = Field(True, description="Run the textbook methods too, for comparison.")
    signals: bool = Field(False, description="Replay young lines' calls, and measure signals too.")
    truth_complete: bool = Field(
        False, description="--truth lists every return, so any other alert is false."
    )
    truth_columns: dict[str, str] = Field(
        default_factory=dict, description="The columns of --truth, by name or position."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min_gap_days > self.max_gap_days:
            raise ValueError("--min-gap-days is more than --max-gap-days")
        if self.returners + self.leavers + self.joiners > 0.75:
            raise ValueError("--returners, --leavers and --joiners add up to more than 0.75")
        if self.second_hand + self.handed_down > 1:
            raise ValueError("--second-hand and --handed-down add up to more than 1")
        for name, column in self.truth_columns.items():
            if name not in COLUMNS or not column.strip("0"):
                raise ValueError("write --truth-columns new_number=COLUMN,old_number=COLUMN")
        return self


def head_counts(plan: Plan, pool: int) -> tuple[int, int, int]:
    """Count the returners, leavers and joiners to plant. A share above zero gives at least one."""
    shares = plan.returners, plan.leavers, plan.joiners
    returners, leavers, joiners = (max(round(share * pool), int(share > 0)) for share in shares)
    return returners, leavers, joiners


def fit_rate(plan: Plan, pool: int) -> Plan:
    """Adjust a plan to plant enough returns to measure: first more seeds, then more returners.

    It changes neither if the user has set it.
    """
    given, seeds, returners = plan.model_fields_set, plan.seeds, plan.returners
    each = head_counts(plan, pool)[0]
    if "seeds" not in given and each:
        seeds = max(seeds, min(_MOST_SEEDS, ceil(ENOUGH_RETURNS / each)))
    if "returners" not in given and each * seeds < ENOUGH_RETURNS:
        # Fewer seeds than the most are a wish for speed, and no reason to plant more fraud.
        needed = ceil(ENOUGH_RETURNS / max(seeds, _MOST_SEEDS))
        returners = max(returners, min(_MOST_RETURNERS, needed / pool))
    return plan.model_copy(update={"seeds": seeds, "returners": returners})


@dataclass(frozen=True)
class Calendar:
    """The ticks on which cuts fall, and the days from a cut to a return."""

    cuts: range
    gaps: range
    # The ticks to close: from the first planted connection through the last one's last look.
    ticks: range
    # The ticks before `cuts` on which lines leave too, as an operator has been cutting all along.
    earlier: range


def fit_calendar(plan: Plan, method: Method, span: range, calls: Mapping[int, int]) -> Calendar:
    """Choose the days of the planting. `calls` is the number of calls on each tick.

    Defaults shrink to fit a short log. What the user asked for either fits or is refused.
    """
    first_look, given = method.looks[0], plan.model_fields_set
    if len(span) < (needed := max(_FEWEST_DAYS, 3 * first_look)):
        raise InputError(
            f"the log is too short: it covers {len(span)} days, and planting needs "
            f"{needed}. Four months let every new line be examined in full"
        )
    wanted = plan.churn_days + max(plan.max_gap_days, 0) + method.looks[-1]
    if plan.first_cut:
        first = tick_of(plan.first_cut)
    else:
        spare = max(len(span) - wanted, int(_PAST_SHARE * len(span)))
        before = max(1, min(max(method.history, _CIRCLE_DAYS + method.lookback), spare))
        length = min(len(span), before + wanted)
        total = np.cumsum([0, *(calls.get(tick, 0) for tick in span)])
        first = span.start + int(np.argmax(total[length:] - total[:-length])) + before
    past, room = first - span.start, (span.stop - first) // 3
    churn = plan.churn_days if "churn_days" in given else max(1, min(plan.churn_days, room))
    low = plan.min_gap_days if "min_gap_days" in given else max(plan.min_gap_days, -(past // 4))
    high = plan.max_gap_days if "max_gap_days" in given else min(plan.max_gap_days, room)
    # If the two ends have crossed, the one that the user gave stands.
    if "max_gap_days" in given:
        low = min(low, high)
    else:
        high = max(low, high)
    gaps = range(low, high + 1)
    begin, last = first + min(gaps.start, 0), first + churn - 1 + max(gaps[-1], 0)
    if begin <= span.start or last + first_look > span.stop:
        raise InputError(
            f"the planting does not fit the calls, which run from {day_of(span.start)} to "
            f"{day_of(span.stop - 1)}: it needs some past, then {last + first_look - begin} days. "
            "Change --first-cut, --churn-days, --min-gap-days or --max-gap-days"
        )
    end = max(last + method.looks[-1], first + churn)
    earlier = range(min(first, max(span.start + _CIRCLE_DAYS, first - method.lookback)), first)
    return Calendar(range(first, first + churn), gaps, range(begin, min(span.stop, end)), earlier)
