"""A column of written times, as seconds since 1970."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from callprint_detector.records.calls import Bools, Ints
from callprint_detector.ticks import TICK, moment, tick_of
from callprint_ingest.parsing.batches import CANONICAL_TIME, BadValue, check_text
from callprint_ingest.parsing.dates import DateOrder, Written, read_time
from callprint_ingest.parsing.withheld import NULLS

# For each unit that times may be counted in: its length in seconds, and its count at 1970.
COUNTS = {
    "epoch": (1.0, 0),
    "epoch-ms": (1e-3, 0),
    "epoch-us": (1e-6, 0),
    "epoch-days": (float(TICK), 0),
    "spreadsheet": (float(TICK), 25_569),
}

_EARLIEST = tick_of(date(1900, 1, 1)) * TICK
_LATEST = tick_of(date(9999, 12, 30)) * TICK
_NEVER = tick_of(date(2099, 1, 1)) * TICK - TICK
_NO_DATE = (
    r"^[0\W]+$|^infinity$|^nat$|^9{8,14}$|^9999[-/.]?12|^\w+[-/. ]\w+[-/. ]9999\b|^2534023\d{5,}$"
)
_LONG_AGO = (
    r"^-infinity$|^(0001|1753|1899)[-/.]?\d\d[-/.]?\d\d\b|^\w+[-/. ]\w+[-/. ](0001|1753|1899)\b"
)
_UNREAD = np.iinfo(np.int64).min
_ISO = re.compile(r"\s*\d{4}-\d\d-\d\dT")
# Clocks change only on a quarter of an hour.
_QUARTER = 900

# Reads the values that have one form, and gives null for the rest.
_Pass = Callable[[pl.Series], pl.Series]


def check_format(pattern: str) -> None:
    """Raise ValueError unless this is a unit of `COUNTS`, or a pattern that gives a date."""
    if pattern in COUNTS:
        return
    if "%Z" in pattern:
        raise ValueError("%Z is ambiguous; spell the zone's name out in the pattern, and set zone")
    with suppress(pl.exceptions.PolarsError):
        sample = pl.Series([datetime(2025, 4, 13, tzinfo=UTC)])
        written = sample.dt.to_string(pattern.replace(".%f", "%.6f"))
        if _by_pattern(pattern, written).equals(sample.dt.epoch("s")):
            return
    raise ValueError(
        f"{pattern!r} does not give a date; use a pattern such as '%d/%m/%Y %H:%M', "
        f"or one of {', '.join(COUNTS)}"
    )


@dataclass(frozen=True)
class TimeRule:
    """How a column's times are read.

    ISO 8601 with its T is read under any format, so that canonical records always are.
    """

    format: str | None
    order: DateOrder | None
    zone: tzinfo
    # Whether times with no offset are local. They are not if the column's name says UTC.
    is_local: bool = True

    def read(self, texts: pa.Array) -> tuple[Ints, dict[int, BadValue]]:
        """Read a column of times. Returns the seconds, and the fault at each place that has one."""
        seconds, faults = self._in_any_year(texts)
        # East of Greenwich, 1900 begins on the day before.
        for at in np.flatnonzero((seconds < _EARLIEST - TICK) | (seconds >= _LATEST)).tolist():
            shown = "" if pa.types.is_timestamp(texts.type) else f"{texts[at].as_py()!r} "
            faults.setdefault(at, BadValue("bad_time", f"{shown}is outside the years 1900 to 9999"))
        return seconds, faults

    def _in_any_year(self, texts: pa.Array) -> tuple[Ints, dict[int, BadValue]]:
        if pa.types.is_timestamp(texts.type):
            return self._typed(texts)
        if (seconds := self._all_canonical(texts)) is not None:
            return seconds, {}
        return self._mixed(pl.Series(texts, dtype=pl.String).fill_null(""))

    def read_optional(
        self, texts: pa.Array, *, ancient: bool
    ) -> tuple[Ints, dict[int, BadValue], Bools]:
        """Read times as `read` does, and also mark those that are empty or a placeholder.

        With `ancient`, a placeholder in the past is not marked, and is read as a time long ago.
        """
        seconds, faults = self._in_any_year(texts)
        written = pl.Series(texts).cast(pl.String).fill_null("").str.to_lowercase()
        written = written.str.strip_chars(" \t'\"=")
        blank = (written.is_in(NULLS) | written.str.contains(_NO_DATE)).to_numpy(writable=True)
        known = np.ones(len(seconds), np.bool_)
        known[list(faults)] = False
        blank |= known & (seconds >= _NEVER) | ~known & pa.types.is_timestamp(texts.type)
        early = known & (seconds < TICK) | written.str.contains(_LONG_AGO).to_numpy()
        seconds[early & (~known | (seconds < _EARLIEST))] = _EARLIEST
        faults = {at: bad for at, bad in faults.items() if not early[at]}
        blank = blank & ~early if ancient else blank | early
        return seconds, {at: bad for at, bad in faults.items() if not blank[at]}, blank

    def form_of(self, times: pa.Array) -> str | None:
        """Say in words how the first readable time is read, or return None if there is none."""
        faults = self.read(times)[1]
        first = next((at for at in range(len(times)) if at not in faults), None)
        if first is None:
            return None
        if pa.types.is_timestamp(times.type):
            return "timestamps" if times.type.tz else f"timestamps, in {self.zone}"
        text = times[first].as_py()
        if self.format and not _ISO.match(text):
            return self.format
        written = read_time(text, self.order)
        return f"{written.form}, in {self.zone}" if written.local else written.form

    def _typed(self, times: pa.Array) -> tuple[Ints, dict[int, BadValue]]:
        """Read a column of timestamps, which needs no format. Those with no zone are in `zone`."""
        per_second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[times.type.unit]
        absent = times.is_null().to_numpy(zero_copy_only=False)
        seconds = times.cast(pa.int64()).fill_null(0).to_numpy() // per_second
        bad = absent | (seconds < _EARLIEST) | (seconds >= _LATEST)
        if not times.type.tz and self.zone is not UTC:
            seconds[~bad] -= self._offsets(seconds[~bad])
        empty = BadValue("bad_time", "is empty")
        return seconds, dict.fromkeys(np.flatnonzero(absent).tolist(), empty)

    def _all_canonical(self, texts: pa.Array) -> Ints | None:
        """Read a column at once if every time is like 2025-04-01T09:30:00Z, or else give None."""
        # pyarrow takes other forms that `read_time` refuses, and a time's fate must not depend
        # on its batch.
        lengths = pc.binary_length(texts).to_numpy(zero_copy_only=False)
        if (lengths == len("2025-04-01T09:30:00Z")).all() and self.format is None:
            # A failed cast is slow, so one value is tried first.
            with suppress(pa.ArrowInvalid):
                texts[:1].cast(pa.timestamp("s", "UTC"))
                return np.array(texts.cast(pa.timestamp("s", "UTC")).cast(pa.int64()))
        return None

    def _mixed(self, texts: pl.Series) -> tuple[Ints, dict[int, BadValue]]:
        """Read the common forms a column at a time, and what is left one value at a time."""
        seconds = np.full(len(texts), _UNREAD)
        local = np.zeros(len(texts), dtype=np.bool_)
        left = np.arange(len(texts))
        for read, is_local in self._passes():
            if len(left):
                seconds[left] = read(texts.gather(left)).fill_null(_UNREAD).to_numpy()
                local[left] = is_local
                left = left[seconds[left] == _UNREAD]
        faults: dict[int, BadValue] = {}
        seen: dict[str, Written] = {}
        for at, text in zip(left.tolist(), texts.gather(left).to_list(), strict=True):
            try:
                if text not in seen:
                    seen[text] = self._one(text)
                seconds[at], local[at], _ = seen[text]
            except BadValue as bad:
                faults[at] = BadValue(bad.cause, str(bad))
        local &= (seconds >= _EARLIEST) & (seconds < _LATEST)
        if self.zone is not UTC:
            seconds[local] -= self._offsets(seconds[local])
        return seconds, faults

    def _passes(self) -> list[tuple[_Pass, bool]]:
        """List the column readers to try in turn, each with whether its times are local."""
        canonical = (partial(_by_shape, "T", "Z", CANONICAL_TIME), False)
        if self.format in COUNTS:
            in_days = COUNTS[self.format][0] == TICK
            return [canonical, (partial(_by_count, self.format), in_days)]
        if self.format:
            local = not re.search(r"%[:#]*z|%[s+]|Z$|UTC|GMT|\+00(:?00)?$", self.format)
            return [canonical, (partial(_by_pattern, self.format), local)]
        fraction, offset = r"(\.[0-9]{1,9})?", "(Z|[+-][01][0-9](:?[0-5][0-9])?)"
        return [
            canonical,
            (_recent_epoch, False),
            (partial(_by_shape, " ", fraction, "%Y-%m-%d %H:%M:%S%.f"), True),
            (partial(_by_shape, "T", fraction, "%Y-%m-%dT%H:%M:%S%.f"), True),
            (partial(_by_shape, " ", fraction + offset, "%Y-%m-%d %H:%M:%S%.f%#z"), False),
            (partial(_by_shape, "T", fraction + offset, "%Y-%m-%dT%H:%M:%S%.f%#z"), False),
        ]

    def _one(self, text: str) -> Written:
        # One table may hold dates as days, and times as anything else.
        if self.format not in (None, "epoch-days") and not _ISO.match(text):
            check_text(text)
            raise BadValue("bad_time", f"{text!r} does not fit the time format {self.format!r}")
        return read_time(text, self.order)

    def _offsets(self, wall: Ints) -> Ints:
        """Give the zone's offset at each wall-clock time.

        A repeated or skipped hour takes the offset from before the change.
        """
        quarters, which = np.unique(wall // _QUARTER, return_inverse=True)
        clocks = [moment(quarter * _QUARTER) for quarter in quarters.tolist()]
        offsets = [(at - at.replace(tzinfo=self.zone)).total_seconds() for at in clocks]
        return np.array(offsets, dtype=np.int64)[which]


def _by_shape(between: str, end: str, pattern: str, texts: pl.Series) -> pl.Series:
    """Read the texts that have exactly this shape. The pattern alone would accept the year 25."""
    shape = f"^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}{between}[0-9]{{2}}(:[0-5][0-9]){{2}}{end}$"
    fits = texts.str.contains(shape)
    if not fits.any():
        return pl.Series(dtype=pl.Int64).extend_constant(None, len(texts))
    return _by_pattern(pattern, texts.set(~fits, None))


def _by_pattern(pattern: str, texts: pl.Series) -> pl.Series:
    # Python's ".%f" is "%.f" to polars.
    pattern = pattern.replace(".%f", "%.f")
    times = texts.str.strip_chars().str.to_datetime(
        pattern, time_unit="ms", strict=False, cache=False
    )
    return times.to_physical() // 1000


def _by_count(unit: str, texts: pl.Series) -> pl.Series:
    scale, origin = COUNTS[unit]
    decimal = texts.set(texts.str.contains("[eE]"), None).str.strip_chars().str.replace(",", ".")
    seconds = (decimal.cast(pl.Float64, strict=False) - origin) * scale
    if unit == "epoch-days":
        seconds = seconds.set((seconds.abs() > _LATEST).fill_null(False), None)
    # A serial date is rounded to a few decimals, and so falls on either side of its second.
    whole = seconds.round() if unit == "spreadsheet" else seconds.round(6).floor()
    return whole.cast(pl.Int64, strict=False)


def _recent_epoch(texts: pl.Series) -> pl.Series:
    fits = texts.str.contains("^1[0-9]{9}([0-9]{3}|[0-9]{6})?$")
    return texts.set(~fits, None).str.head(10).cast(pl.Int64)
