"""What to plant, and on which days."""

from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from detector.errors import InputError
from detector.method import Method
from detector.records.calls import Ints
from detector.ticks import day_of, tick_of
from ingest.files.truth import FIELDS

# The part of a short log that is left alone, so that the cut lines have circles.
_PAST_SHARE = 0.4


class Plan(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    seeds: int = Field(3, ge=1, le=100, description="Plantings, each run on its own.")
    seed: int = Field(0, ge=0, description="The first planting's seed.")
    returners: float = Field(
        0.03, ge=0, le=0.5, description="Share of active lines that are cut and come back."
    )
    leavers: float = Field(0.05, ge=0, le=0.5, description="Share that are cut for good.")
    joiners: float = Field(
        0.12, gt=0, le=0.5, description="Share whose past is erased, to join honestly."
    )
    min_gap_days: int = Field(
        -7, ge=-3650, le=3650, description="Fewest days from cut to return; under 0 is before it."
    )
    max_gap_days: int = Field(21, ge=-3650, le=3650, description="Most days from cut to return.")
    keep: float = Field(
        1, ge=0, le=1, description="Share of a returner's circle that is not swapped for strangers."
    )
    churn_days: int = Field(30, ge=1, le=3650, description="Days over which the cuts are spread.")
    first_cut: date | None = Field(
        None, description="The first of those days. The default is in the busiest stretch."
    )
    min_called: int = Field(
        10, ge=1, description="With no --lines or --on-net, a subscriber called so many numbers."
    )
    every_null: bool = Field(True, description="Run the other nulls too, for comparison.")
    truth_columns: dict[str, str] = Field(
        default_factory=dict, description="The columns of --truth, by name or position."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min_gap_days > self.max_gap_days:
            raise ValueError("--min-gap-days is more than --max-gap-days")
        if self.returners + self.leavers + self.joiners > 0.6:
            raise ValueError("--returners, --leavers and --joiners add up to more than 0.6")
        for name, column in self.truth_columns.items():
            if name not in FIELDS or not column.strip("0"):
                raise ValueError("write --truth-columns new_number=COLUMN,old_number=COLUMN")
        return self


@dataclass(frozen=True)
class Calendar:
    cuts: range
    gaps: range
    # The ticks to close: from the first planted connection through the last one's last look.
    ticks: range


def fit_calendar(plan: Plan, method: Method, span: range, contact_ticks: Ints) -> Calendar:
    """Defaults shrink to fit a short log. What the user asked for either fits or is refused."""
    first_look, given = method.looks[0], plan.model_fields_set
    if len(span) < 3 * first_look:
        raise InputError(
            f"the log is too short: it covers {len(span)} days, and planting needs "
            f"{3 * first_look}. Four months give every look its turn"
        )
    wanted = plan.churn_days + max(plan.max_gap_days, 0) + method.looks[-1]
    if plan.first_cut:
        first = tick_of(plan.first_cut)
    else:
        before = max(1, min(method.history, int(_PAST_SHARE * len(span))))
        length = min(len(span), before + wanted)
        total = np.cumsum(np.bincount(contact_ticks - span.start + 1, minlength=len(span) + 1))
        first = span.start + int(np.argmax(total[length:] - total[:-length])) + before
    past, room = first - span.start, (span.stop - first) // 3
    churn = plan.churn_days if "churn_days" in given else max(1, min(plan.churn_days, room))
    low = plan.min_gap_days if "min_gap_days" in given else max(plan.min_gap_days, -(past // 4))
    high = plan.max_gap_days if "max_gap_days" in given else min(plan.max_gap_days, room)
    gaps = (
        range(min(low, high), high + 1)
        if "max_gap_days" in given
        else range(low, max(low, high) + 1)
    )
    begin, last = first + min(gaps.start, 0), first + churn - 1 + max(gaps[-1], 0)
    if begin <= span.start or last + first_look > span.stop:
        raise InputError(
            f"the planting does not fit the calls, which run from {day_of(span.start)} to "
            f"{day_of(span.stop - 1)}: it needs some past, then {last + first_look - begin} days. "
            "Change --first-cut, --churn-days, --min-gap-days or --max-gap-days"
        )
    end = max(last + method.looks[-1], first + churn)
    return Calendar(range(first, first + churn), gaps, range(begin, min(span.stop, end)))
