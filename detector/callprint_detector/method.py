"""The settings that decide who is alerted. A store remembers them."""

import re
from collections.abc import Mapping
from functools import lru_cache
from hashlib import sha256
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveInt,
    field_validator,
    model_validator,
)

from callprint_detector.records.calls import Bools
from callprint_detector.records.lines import NO_REASON as NO_REASON
from callprint_detector.records.lines import RECYCLED, Line
from callprint_detector.records.lines import reason_code as reason_code
from callprint_detector.records.volumes import USUAL_TICKS

NullName = Literal["controls", "er", "ws", "ba", "chung-lu"]
# Part of every `Method.id`. Raise it when the same settings and records come to give other results.
_RULE = 4


@lru_cache(maxsize=16)
def _pattern(ignore: tuple[str, ...]) -> re.Pattern[str]:
    entries = (
        re.escape(one[:-1]) + ".*" if one.endswith("*") else re.escape(one) for one in ignore
    )
    return re.compile(f"(?s){'|'.join(entries)}")


@lru_cache(maxsize=1024)
def _any_watched(reasons: tuple[str, ...], watched: tuple[str, ...]) -> bool:
    return any(reason_code(reason) in watched for reason in reasons or (NO_REASON,))


class Method(BaseModel):
    """The settings that decide who is alerted. The same method and records give the same alerts."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    q: float = Field(0.05, gt=0, lt=1, description="Promised share of false alerts in a window.")
    lead_chance: float = Field(
        0.3, gt=0, le=1, description="A match with this chance, and no case, becomes a lead."
    )
    signal_chance: float = Field(
        0.5, gt=0, le=1, description="A young line's match with this chance is signalled at once."
    )
    rule: Literal["learnt", "by"] = Field(
        "learnt",
        description="What the step-up rule tests: all the evidence (learnt), or the contacts' "
        "p-values alone, as Benjamini and Yekutieli published it (by).",
    )
    null: NullName = Field(
        "controls",
        description="What an honest newcomer is compared with: controls, or a textbook null "
        "(er, ws, ba, chung-lu), whose promise real calls break.",
    )
    looks: tuple[PositiveInt, ...] = Field(
        (1, 2, 3, 7, 14, 28),
        min_length=1,
        description="Ages, in days, at which a new line is examined.",
    )
    window: int = Field(45, ge=1, le=3650, description="Days for which a new line is tested.")
    lookback: int = Field(
        90, ge=1, le=3650, description="Days before a connection in which a cut is watched."
    )
    grace: int = Field(
        30, ge=0, le=3650, description="Days after a connection in which a cut is watched."
    )
    watchlist_days: int = Field(
        1095,
        ge=0,
        le=7300,
        description="Days for which an unsettled cut is matched by its identifiers and handsets.",
    )
    history: int = Field(90, ge=1, le=3650, description="Days of calls in an older line's circle.")
    half_life: float = Field(30, ge=1, description="Days in which a past contact's weight halves.")
    min_contacts: int = Field(2, ge=1, description="Contacts that a line needs to be tested.")
    min_shared: int = Field(2, ge=1, description="Shared contacts that make a line a candidate.")
    hub_limit: int = Field(1000, ge=1, description="A number with more contacts is a hub.")
    controls: int = Field(5000, ge=1, description="Fewest controls to score, if there are so many.")
    max_controls: int = Field(250_000, ge=1, description="Most controls to score for one look.")
    rings: bool = Field(True, description="Read alerted new numbers as their old ones.")
    watch_reasons: tuple[str, ...] = Field(
        ("fraud", NO_REASON, "nonpayment"),
        description=f"Reason codes of the cuts to watch; '{NO_REASON}' is a cut without one.",
    )
    unwatched_reasons: tuple[str, ...] = Field(
        ("deceased", "lost", "ported", "renumbered", "stolen", "voluntary"),
        description="Reason codes known to be harmless. A code in neither list is warned about.",
    )
    ignore: tuple[str, ...] = Field(
        (), description="Numbers to leave out of every circle. A prefix ends in *."
    )
    ignore_segments: tuple[str, ...] = Field(
        ("m2m",), description="Segments whose lines are neither tested nor controls."
    )
    common_limit: int = Field(
        20,
        ge=2,
        description="A name, address, handset or identifier on more lines counts for nothing.",
    )
    degraded_below: float = Field(
        0.4, ge=0, lt=1, description="A source under this share of its usual volume is degraded."
    )

    @field_validator("looks", "ignore")
    @classmethod
    def _as_set(cls, values: tuple[int | str, ...]) -> tuple[int | str, ...]:
        return tuple(sorted(set(values)))

    @field_validator("watch_reasons", "unwatched_reasons", "ignore_segments")
    @classmethod
    def _as_codes(cls, values: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted({reason_code(value) for value in values}))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.looks[-1] > self.window:
            raise ValueError(f"a look at {self.looks[-1]} days is past the window of {self.window}")
        # A short window may leave the grace at its default.
        if self.window < self.grace != type(self).model_fields["grace"].default:
            raise ValueError(
                f"a grace of {self.grace} days is past the window of {self.window}, and a line "
                "that has left the window cannot alert"
            )
        if self.controls > self.max_controls:
            raise ValueError("controls is more than max_controls")
        if "*" in self.ignore:
            raise ValueError("ignore holds a bare *, which would ignore every number")
        return self

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy with these settings changed. Unlike pydantic's own, it checks them."""
        return self.model_validate(self.model_dump(exclude_unset=True) | dict(update or {}))

    @property
    def id(self) -> str:
        """Names every setting and the decision rule, so one id never stands for two methods."""
        return sha256(f"{_RULE}\n{self.model_dump_json()}".encode()).hexdigest()[:12]

    @property
    def retention(self) -> int:
        """Ticks behind the last closed one that a look, or a source's usual volume, may read."""
        return max(self.window + self.lookback + self.history, USUAL_TICKS)

    @property
    def decay(self) -> list[float]:
        """The weight of a past contact's tick, by its age in days."""
        return [2 ** (-age / self.half_life) for age in range(self.history + 1)]

    @property
    def ignore_pattern(self) -> str | None:
        """Matches the whole of each ignored number, in Python and in Cypher. None if none is."""
        return _pattern(self.ignore).pattern if self.ignore else None

    def ignores(self, number: str) -> bool:
        """Whether a number is left out of every circle."""
        return bool(self.ignore and _pattern(self.ignore).fullmatch(number))

    def tests(self, line: Line) -> bool:
        """Whether a line may be a probe, as a new line or as a control."""
        return self._tests_segment(line.segment) and not self.ignores(line.number)

    def tests_each(self, numbers: NDArray[Any], segments: NDArray[Any]) -> Bools:
        """Marks the lines that may be probes, given columns of their numbers and segments."""
        by_segment = {segment: self._tests_segment(segment) for segment in set(segments)}
        tested = np.fromiter(map(by_segment.__getitem__, segments), bool)
        if self.ignore:
            tested &= ~np.fromiter(map(self.ignores, numbers.tolist()), bool)
        return tested

    def _tests_segment(self, segment: str | None) -> bool:
        """Whether a segment is outside `ignore_segments`."""
        return not segment or reason_code(segment) not in self.ignore_segments

    def watches(self, reasons: tuple[str, ...]) -> bool:
        """Whether a cut for these reasons is of a watched kind."""
        return _any_watched(reasons, self.watch_reasons)

    def knows(self, reason: str) -> bool:
        """Whether a reason code is in either list."""
        return reason_code(reason) in (*self.watch_reasons, *self.unwatched_reasons, RECYCLED)

    def is_owed(self, line: Line) -> bool:
        """Whether a cut line was cut for a watched reason, and has not been settled since."""
        return not line.settled and self.watches(line.reasons)

    def is_watched(self, old: Line, since: int) -> bool:
        """Whether `old` is watched for a line connected on tick `since`."""
        return self.is_recent(old, since) and self.is_owed(old)

    def is_recent(self, old: Line, since: int) -> bool:
        """Whether `old` was cut at such a time that it could be watched."""
        return since - self.lookback <= old.cut < since + self.grace

    @property
    def reach(self) -> int:
        """The days before a connection in which a cut is watched, or is on the watchlist."""
        return max(self.lookback, self.watchlist_days)

    @property
    def last_days(self) -> int:
        """The days before its cut whose handsets a line on the watchlist is remembered with."""
        return min(30, self.history)

    def is_listed(self, old: Line, since: int) -> bool:
        """As `is_watched`, but as far back as the watchlist reaches."""
        return since - self.reach <= old.cut < since + self.grace and self.is_owed(old)

    def suspects(self, new: Line, old: Line) -> bool:
        """Whether the new line can have a case against the old one."""
        parted = old.shares_account(new) or old.is_unrelated_to(new)
        return self.is_listed(old, new.since) and not parted
