from datetime import UTC, datetime, timedelta, timezone

import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from callprint_detector.ticks import moment
from callprint_ingest.parsing.dates import DateOrder, read_time
from callprint_ingest.parsing.reading import Reading
from callprint_ingest.parsing.times import TimeRule
from callprint_ingest.parsing.zones import zone_named

SCRAPS = [*"0123456789-:/.,+ TZé", "2025", "-04-01", "T09:30:00", " 09:30", "Apr", "PM", "GMT"]


def read(
    text: str, pattern: str | None = None, order: DateOrder | None = None, zone: str = "UTC"
) -> str:
    """The time in UTC, or the cause of its refusal."""
    seconds, faults = TimeRule(pattern, order, zone_named(zone)).read(pa.array([text]))
    return faults[0].cause if faults else f"{moment(int(seconds[0])):%Y-%m-%d %H:%M:%S}"


@pytest.mark.parametrize(
    "text",
    [
        "2025-04-01T21:30:00Z",
        "2025-04-01T21:30:00.999999Z",
        "2025-04-01t21:30z",
        "2025-04-01T16:30:00-05:00",
        "2025-04-02T03:00:00+0530",
        "2025-04-01 23:30:00+02",
        "2025-04-01 23:30:00 +0200",
        "2025-04-01T23:30:00+02:00[Europe/Rome]",
        " 2025-04-01 21:30:00 UTC ",
        "2025/4/1 9:30 PM",
        "20250401 2130",
        "20250401213000",
        "20250401T233000+02:00",
        "Tue, 01 Apr 2025 21:30:00 +0000",
        "Tue Apr  1 21:30:00 2025",
        "April 1st, 2025 at 9:30\u202fp.m.",
        "01-APR-25 09.30.00.000000 PM",
        "01/Apr/2025:23:30:00 +0200",
        "1743543000",
        "1743543000.5",
        "1743543000123",
        "1743543000123456",
    ],
)
def test_usual_forms_need_no_format(text: str) -> None:
    assert read(text) == "2025-04-01 21:30:00"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "bad_time"),
        ("0", "bad_time"),
        ("45748.39583", "bad_time"),
        ("250401093000", "bad_time"),
        ("1.74354E+09", "spreadsheet"),
        ("2025-02-30T00:00:00Z", "bad_time"),
        ("2025-04-01 25:00", "bad_time"),
        ("0001-01-01T00:00:00Z", "bad_time"),
        ("2025-04-01 09:30 CST", "bad_time"),
        ("2025-04-01T09:30[Europe/Rome]", "bad_time"),
        ("09:30:00", "bad_time"),
        ("01/04/2025", "date_order"),
        ("25-04-01 09:30:00", "date_order"),
    ],
)
def test_a_doubtful_time_is_refused(text: str, cause: str) -> None:
    assert read(text) == cause


@pytest.mark.parametrize(
    ("text", "pattern", "expected"),
    [
        ("2797", "epoch", "1970-01-01 00:46:37"),
        ("2797000", "epoch-ms", "1970-01-01 00:46:37"),
        ("45748.3958333", "spreadsheet", "2025-04-01 07:30:00"),
        ("250401093000", "%y%m%d%H%M%S", "2025-04-01 07:30:00"),
        ("01/04/2025 09:30:00.25", "%d/%m/%Y %T.%f", "2025-04-01 07:30:00"),
        ("01/04/2025 09:30 -0500", "%d/%m/%Y %H:%M %z", "2025-04-01 14:30:00"),
        ("01/04/2025", "%d/%m/%Y", "2025-03-31 22:00:00"),
        ("01/04/25", "%d/%m/%Y", "bad_time"),
        ("2025-04-01T09:30:00Z", "%d/%m/%Y", "2025-04-01 09:30:00"),
    ],
)
def test_a_format_is_followed(text: str, pattern: str, expected: str) -> None:
    assert Reading(time_format=pattern)
    assert read(text, pattern, zone="Europe/Rome") == expected


def test_the_order_of_day_and_month_is_followed() -> None:
    assert read("01.04.2025 12:05 AM", order="dmy") == "2025-04-01 00:05:00"
    assert read("1/4/25", order="mdy") == "2025-01-04 00:00:00"
    assert read("13/04/2025", order="mdy") == "bad_time"


@pytest.mark.parametrize(
    ("text", "zone", "expected"),
    [
        ("2025-04-01 20:00:00", "America/Chicago", "2025-04-02 01:00:00"),
        ("2025-04-01 20:00:00", "-05:00", "2025-04-02 01:00:00"),
        ("2025-04-01T20:00:00Z", "America/Chicago", "2025-04-01 20:00:00"),
        ("1743543000", "America/Chicago", "2025-04-01 21:30:00"),
        pytest.param("2024-10-27 02:30:00", "Europe/Rome", "2024-10-27 00:30:00", id="repeated"),
        pytest.param("2025-03-30 02:30:00", "Europe/Rome", "2025-03-30 01:30:00", id="skipped"),
    ],
)
def test_the_zone_applies_only_to_times_without_one(text: str, zone: str, expected: str) -> None:
    assert read(text, zone=zone) == expected


@pytest.mark.parametrize("pattern", ["dd/MM/yyyy", "%H:%M", "%Y-%m-%d %Q", "%F %T %Z", "%", ""])
def test_a_useless_format_is_refused_as_a_setting(pattern: str) -> None:
    with pytest.raises(ValidationError, match="pattern"):
        Reading(time_format=pattern)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.integers(10**9, 4 * 10**9),
    st.integers(-48, 56),
    st.sampled_from(["%FT%T%z", "%F %T.%f%z", "%a, %d %b %Y %T %z", "%B %d, %Y %I:%M:%S %p %z"]),
)
def test_a_written_time_reads_back(time: int, quarters: int, pattern: str) -> None:
    text = moment(time).astimezone(timezone(timedelta(minutes=15 * quarters))).strftime(pattern)
    assert read(text, zone="Asia/Tokyo") == f"{datetime.fromtimestamp(time, UTC):%F %T}"


@settings(derandomize=True, max_examples=300, deadline=None)
@example("2025-04-01T21+02")
@given(st.text() | st.lists(st.sampled_from(SCRAPS), max_size=10).map("".join))
def test_a_time_reads_the_same_whatever_its_neighbours(text: str) -> None:
    rule = TimeRule(None, "dmy", UTC)
    alone, faults = rule.read(pa.array([text]))
    among, more_faults = rule.read(pa.array([text, "never"]))
    assert (0 in faults) == (0 in more_faults)
    if not faults:
        assert alone[0] == among[0] == read_time(text, "dmy").seconds
