"""Reads a time from text, in any usual form. Whatever could be read two ways is refused."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple

from callprint_detector.ticks import TICK, tick_of
from callprint_ingest.parsing.batches import BadValue, check_text

DateOrder = Literal["dmy", "mdy", "ymd"]

NUMERIC_DATE = r"([0-9]{1,2})[-/.] ?([0-9]{1,2})[-/.] ?([0-9]{4}|[0-9]{2})\b"

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_OFFSET = r"(?P<sign>[+-])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?(?!\d)"
_ZONE = rf" ?(?P<utc>z|utc?|gmt)? ?(?:{_OFFSET})?(?: ?(?:\[[\w/+-]+\]|(?<=\d )\([\w ]+\)))?"
_SECOND = r"(?P<second>[0-5]\d|60)(?:[.,]\d+)?"
_HALF = r"(?: ?(?P<half>[ap])\.?m\.?)?"
_CLOCKS = [
    re.compile(clock + _HALF + _ZONE + end, re.ASCII)
    for clock, end in [
        (rf"(?<![\d+])(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::{_SECOND})?", r"(?= \d{4}$|$)"),
        (rf"(?<=[ t])(?P<hour>\d\d?)[.h](?P<minute>[0-5]\d)(?:\.{_SECOND})?", "$"),
        (rf"(?<=\d\d-\d\d-)(?P<hour>\d\d)\.(?P<minute>[0-5]\d)\.{_SECOND}", "$"),
        (rf"(?<=\d )(?P<hour>\d\d?)(?P<minute>[0-5]\d){_SECOND}", "$"),
        (rf"(?<=[\d/.-]{{8}} )(?P<hour>\d\d)(?P<minute>[0-5]\d)(?:{_SECOND})?", "$"),
        (
            r"(?:(?<=^\d{8})|(?<=^\d{8}[ t_-])|(?<=^\d{4}-\d\d-\d\d[ t]))"
            rf"(?P<hour>\d\d)(?P<minute>[0-5]\d)(?:{_SECOND})?",
            "$",
        ),
    ]
]
_FILLER = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th|t)\b|\bat\b")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)", re.ASCII)
_SHORT_YEAR_FIRST = re.compile(r"(\d\d)[-/.](\d\d?)[-/.](\d\d?)", re.ASCII)
_DAY_NAME = re.compile(r"(?P<day>\d\d?)\W*(?P<month>[a-z]{3,})\W*(?P<year>\d{4}|\d\d)", re.ASCII)
_NAME_DAY = re.compile(r"(?P<month>[a-z]{3,})\W*(?P<day>\d\d?)\W+(?P<year>\d{4}|\d\d)", re.ASCII)
_COMPACT = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d(?:\d{4}|\d{6}(?:\.\d+)?)?", re.ASCII)
_NUMBER = re.compile(r"(-?\d+)(?:[.,]\d*)?(e[+-]?\d+)?", re.ASCII)
# As days since 1970 this is 2052, and as a spreadsheet's serial date 1982.
_FIRST_SERIAL_DATE = 30_000
# Lowest and highest count, and counts a second. Milliseconds start in 1990, because
# smaller values of twelve digits are more likely to be YYMMDDHHMMSS.
_EPOCHS = {
    "seconds": (10**8, 5 * 10**9, 1),
    "milliseconds": (631 * 10**9, 5 * 10**12, 10**3),
    "microseconds": (631 * 10**12, 5 * 10**15, 10**6),
    "nanoseconds": (631 * 10**15, 5 * 10**18, 10**9),
}


class Written(NamedTuple):
    """A time as the text gave it, in seconds since 1970.

    If `local`, the text named no zone, and the seconds are those of a wall clock.
    """

    seconds: int
    local: bool
    form: str


def read_time(text: str, order: DateOrder | None) -> Written:
    """Read one time from text. Raises `BadValue`, which names the setting that would read it."""
    check_text(text)
    tidy = " ".join(re.sub("['\"=]", "", text).lower().split())
    if not tidy:
        raise BadValue("bad_time", "is empty")
    try:
        if (number := _NUMBER.fullmatch(tidy)) and not _COMPACT.fullmatch(tidy):
            return _epoch(number)
        return _calendar(tidy, order)
    except BadValue as bad:
        raise BadValue(bad.cause, f"{text!r} {bad}") from None
    except ValueError:
        fix = f"does not fit --date-order {order}" if order else "is not a time"
        detail = f"{text!r} {fix}; write it as 2025-04-01T09:30:00Z, or set --time-format"
        raise BadValue("bad_time", detail) from None


def order_flags(dates: Iterable[str]) -> str:
    """Name the settings that could read these numeric dates, for an error to suggest."""
    if all(map(_SHORT_YEAR_FIRST.fullmatch, dates)):
        return "--date-order dmy, mdy or ymd (the year first), or --time-format"
    return "--date-order dmy or --date-order mdy"


def orders_shown(dates: Iterable[str]) -> set[DateOrder]:
    """Give the orders of day, month and year that these numeric dates prove.

    A date proves an order if it makes sense in no other, as 31/01/2025 does.
    """
    orders: set[DateOrder] = set()
    for text in dates:
        if found := re.match(NUMERIC_DATE, text):
            first, second = int(found[1]), int(found[2])
            if first <= 12 < second <= 31:
                orders.add("mdy")
            # 25-04-01 may as well begin with its year.
            elif second <= 12 < first <= 31 and len(found[3]) == 4:
                orders.add("dmy")
    return orders


def written_alike(day: str, others: Sequence[str], order: DateOrder) -> bool:
    """Tell whether a numeric date has the shape of one of the others, and so has their order.

    A spreadsheet rewrites the dates that it can read, in its own order, and leaves the rest.
    """

    def shape(text: str) -> tuple[str, int, set[bool]]:
        *parts, year = re.findall("[0-9]+", text)
        month = parts[1] if order == "dmy" else parts[0]
        padded = {True, False} if int(month) > 9 else {len(month) == 2}
        return text[len(parts[0])], len(year), padded

    mark, digits, padded = shape(day)
    return any((m, d) == (mark, digits) and p & padded for m, d, p in map(shape, others))


def _epoch(number: re.Match[str]) -> Written:
    if number[2]:
        raise BadValue("spreadsheet", "has lost digits to a spreadsheet's scientific notation")
    count = int(number[1])
    for unit, (lowest, highest, per_second) in _EPOCHS.items():
        if lowest <= count < highest:
            return Written(count // per_second, False, f"epoch {unit}")
    remedy = "'epoch' for seconds from any origin, or a pattern"
    if 0 < count < _FIRST_SERIAL_DATE:
        remedy = f"'epoch-days' for days since 1970, {remedy}"
    elif _FIRST_SERIAL_DATE <= count < 2 * _FIRST_SERIAL_DATE:
        remedy = f"'spreadsheet' for serial dates, {remedy}"
    elif len(number[1]) in (6, 12):
        remedy = f"a pattern such as '{'%y%m%d%H%M%S'[: len(number[1])]}'"
    elif len(number[1]) in (8, 14):
        remedy = f"a pattern such as '{'%d%m%Y%H%M%S'[: len(number[1]) - 2]}'"
    raise BadValue("bad_time", f"is no likely epoch time; set --time-format to {remedy}")


def _calendar(text: str, order: DateOrder | None) -> Written:
    for pattern in _CLOCKS:
        # What looks like a clock may be an offset, and then no date is left.
        if clock := pattern.search(text):
            with suppress(ValueError):
                return _with_clock(text, clock, order)
    tick, form = _day(text, order)
    return Written(tick * TICK, True, form)


def _with_clock(text: str, clock: re.Match[str], order: DateOrder | None) -> Written:
    tick, form = _day(text[: clock.start()] + text[clock.end() :], order)
    hour, minute, second = int(clock["hour"]), int(clock["minute"]), int(clock["second"] or 0)
    if (hour, minute, second) > (24, 0, 0) or (clock["half"] and hour > 12):
        raise ValueError(text)
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    seconds = tick * TICK + hour * 3600 + minute * 60 + second
    if clock["sign"]:
        offset = int(clock["hours"]) * 3600 + int(clock["minutes"] or 0) * 60
        seconds -= offset if clock["sign"] == "+" else -offset
    elif text.endswith("]"):
        raise ValueError(text)
    return Written(seconds, not (clock["sign"] or clock["utc"]), form)


@lru_cache(maxsize=1 << 14)
def _day(text: str, order: DateOrder | None) -> tuple[int, str]:
    """Read a date. Returns its tick, and the words for the form that it was in."""
    text = _FILLER.sub("", text.rstrip("_")).strip(" ,.:-")
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day = filter(None, found.groups())
        form = "year, month, day"
    elif order == "ymd" and (found := _SHORT_YEAR_FIRST.fullmatch(text)):
        year, month, day = found.groups()
        form = "year, month, day"
    elif order != "ymd" and (found := re.fullmatch(NUMERIC_DATE, text)):
        if order is None:
            raise BadValue("date_order", f"needs {order_flags([text])}")
        day, month, year = found.groups() if order == "dmy" else found.group(2, 1, 3)
        form = "day, month, year" if order == "dmy" else "month, day, year"
    elif found := _DAY_NAME.fullmatch(text) or _NAME_DAY.fullmatch(text):
        day, name, year = found.group("day", "month", "year")
        # `index` raises ValueError for a word that begins no month's name.
        month = str([full.startswith(name) for full in _MONTHS].index(True) + 1)
        form = "month by name"
    else:
        raise ValueError(text)
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
    return tick_of(date(century + int(year), int(month), int(day))), form
