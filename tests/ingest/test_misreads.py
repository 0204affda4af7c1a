"""Records that could be read wrongly with no fault showing."""

import json

import polars as pl
import pytest
from pydantic import ValidationError

from callprint_detector.errors import InputError
from callprint_ingest.files.opening import describe, read_calls
from callprint_ingest.parsing.batches import BadValue
from callprint_ingest.parsing.messages import Decoder
from callprint_ingest.parsing.numbers import normalise
from callprint_ingest.parsing.reading import Reading
from tests.ingest.test_files import CALLS, T1, calls_in
from tests.ingest.test_times import read

A, B, START = "+447911120001", "+447911120002", CALLS[0][2]


@pytest.fixture
def write(tmp_path):
    def write(*lines):
        (tmp_path / "export").write_text("\n".join(lines))
        return tmp_path / "export"

    return write


@pytest.mark.parametrize(
    ("region", "number", "spellings"),
    [
        ("DE", "+492215512701", ["492215512701", "02215512701", "2215512701", "00492215512701"]),
        ("DE", "+4917155127040", ["4917155127040", "17155127040"]),
        ("DE", "+4949211234", ["049211234", "4949211234"[2:], "+49 (0)4921 1234"]),
        ("DE", A, [A[1:]]),
        ("AT", "+436641234567", ["436641234567", "06641234567"]),
        ("ID", "+628123456789", ["628123456789", "08123456789"]),
        ("IN", "+919198100123", ["9198100123", "919198100123", "09198100123"]),
        ("IT", "+393931234567", ["3931234567", "393931234567"]),
        ("BR", "+5555991234567", ["55991234567", "5555991234567"]),
        ("CN", "+8613125550101", ["13125550101", "8613125550101"]),
        ("MX", "+525541237701", ["+5215541237701", "5215541237701", "0445541237701"]),
        ("GB", A, [f"{A[1:]}.00", f"{A[1:]},000", f"{A}#", f"{A[1:]}F", "#31#07911120001"]),
        ("GB", A, [f"{A}@ims.example.net", f"PJSIP/trunk/{A}", f"{A};npdi", f"%2B{A[1:]}"]),
        (None, A, ["tel:7911120001;phone-context=+44"]),
    ],
)
def test_one_number_has_one_spelling(region, number, spellings):
    assert [normalise(text, region) for text in spellings] == [number] * len(spellings)


@pytest.mark.parametrize(
    "text",
    [
        *("-1", "-2", "Private Number", "No Caller ID", "<unknown>", "Numéro masqué", "Unbekannt"),
        *("BLOCKED", "Out of area", "anonymous@anonymous.invalid", "非通知", "********", "(null)"),
        *("*100#", "*141*629854018582#", "**21*07911120001#", "*#06#", "*97"),
    ],
)
def test_a_caller_withheld_in_other_words_is_nobody(text):
    assert normalise(text) is None


@pytest.mark.parametrize("text", ["PrivatBank", "private.banking@example.net", "Nina", "x"])
def test_a_name_that_only_resembles_those_is_somebody(text):
    assert normalise(text) == text


@pytest.mark.parametrize("text", ["138****5678", "+44 7911 12xxxx", "(555) XXX-1234", "*****0001"])
def test_masked_digits_are_refused(text):
    with pytest.raises(BadValue, match="masked"):
        normalise(text)


def test_rules_rewrite_numbers_as_written_or_as_read_and_only_once():
    rules = {"91XXXXXXXXXX": "+1", "D123XXXXXXX*": "", "+999XXXX": "+998", "XXXXXXX!": "212"}
    reading, home = Reading(region="US", rewrite=rules), "+12125550101"
    texts = ["9 1 212 555 0101", "D1232125550101", "5550101!", "+912125550101", "+9991234"]
    decoder = Decoder(reading)
    calls = [json.dumps({"caller": text, "callee": A, "start": T1}).encode() for text in texts]
    batch = decoder.calls(calls)
    assert batch.frame["caller"].to_list() == [home, home, home, "+912125550101", "+9981234"]
    assert decoder.calls(batch.messages()).frame.equals(batch.frame)
    assert reading.typed_number("912125550101") == home


def test_a_rule_that_has_no_end_or_no_shape_is_refused():
    with pytest.raises(BadValue, match="without end"):
        Reading(rewrite={"XXX*": "9"}).dial_plan().number("123")
    with pytest.raises(ValidationError, match="an X for each digit"):
        Reading(rewrite={"9": ""})


def test_a_column_of_places_is_not_taken_for_the_callee(write):
    row = f"{A},London,{B},{T1}"
    assert calls_in(write("From,Destination,Called No,Start", row)) == [(A, B, START)]
    with pytest.raises(InputError, match=r"'Destination' has words .* --columns callee="):
        calls_in(write("From,Destination,Dialled,Start", row))


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("Call Date,Call Time", "2025-04-01,15:00:00"),
        ("Date,Time Of Day", "2025-04-01 00:00:00,3:00 PM"),
        ("start_date,start_time", "20250401,150000"),
        ("Date,Uhrzeit,Dauer", "'01-Apr-2025','15:00',0:05"),
        ("Start (UTC)", "2025-04-01 09:30:00"),
    ],
)
def test_a_time_is_whole_and_in_its_own_zone(write, header, values):
    path = write(f"from,to,{header}", f"{A},{B},{values}")
    assert calls_in(path, zone="Asia/Kolkata") == [(A, B, START)]


def test_a_format_for_dates_alone_is_not_given_a_time_of_day(write):
    path = write("from,to,Day,Hora", f"{A},{B},01.04.25,09:30")
    settings = {"columns": {"start": "Day"}, "time_format": "%d.%m.%y"}
    assert calls_in(path, **settings) == [(A, B, 1_743_465_600)]
    assert "clock=Hora" in describe(path, Reading(**settings)).warnings[0]


def test_a_doubtful_column_of_times_is_named_with_a_remedy_that_works(write):
    path, columns = write(f"{A},{B},2025-04-01,09:30:00"), {"caller": 1, "callee": 2, "start": 3}
    [warning] = describe(path, Reading(columns=columns)).warnings
    assert "add clock=4 to --columns" in warning
    assert calls_in(path, columns={**columns, "clock": 4}) == [(A, B, START)]


@pytest.mark.parametrize(
    "text",
    [
        "01-APR-25 04.30.00.889000 AM -05:00",
        "2025-04-01-09.30.00.000000",
        "01-Apr-2025 093000",
        "2025-04-01 93000",
        "'2025-04-01 09:30:00'",
    ],
)
def test_databases_times_need_no_format(text):
    assert read(text) == "2025-04-01 09:30:00"


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("20179", "epoch-days"),
        ("45748", "spreadsheet"),
        ("250401", "%y%m%d"),
        ("250401000000", "%y%m%d%H%M%S"),
        ("01042025", "%d%m%Y"),
    ],
)
def test_the_first_remedy_for_a_count_reads_it(write, text, remedy):
    path = write("caller,callee,start", f"a,b,{text}")
    [batch] = read_calls([path], Reading())
    assert batch.refused[0].detail.split("'")[3] == remedy
    assert calls_in(path, time_format=remedy) == [("a", "b", 1_743_465_600)]


def test_a_date_may_begin_with_its_year(write):
    path = write("caller,callee,start", "a,b,25/04/01 09:30")
    with pytest.raises(InputError, match="ymd"):
        calls_in(path)
    assert calls_in(path, date_order="ymd") == [("a", "b", START)]


@pytest.mark.parametrize("rewritten", ["4/1/2025", "04/01/25", "04-01-2025"])
def test_a_date_of_another_shape_does_not_take_the_others_order(write, rewritten):
    with pytest.raises(InputError, match="spreadsheet may have swapped"):
        calls_in(write("caller,callee,start", f"a,b,{rewritten}", "a,b,13/04/2025"))


def test_months_of_two_digits_are_no_other_shape(write):
    assert len(calls_in(write("caller,callee,start", "a,b,13/9/2025", "a,b,1/10/2025"))) == 2


@pytest.mark.parametrize(
    ("column", "word", "directions", "caller"),
    [
        *(("way", word, {}, B) for word in ("SMT", "a_in", "'IN'", "SMS-MT", "Missed")),
        *(("way", word, {}, A) for word in ("SMO", "a_out", "outbound-api", "")),
        ("is_incoming", "true", {}, B),
        ("way", "1", {"1": "in"}, B),
        ("way", "0", {"1": "in"}, None),
        ("way", "3", {}, None),
        ("way", "forwarded", {}, None),
    ],
)
def test_a_direction_is_known_or_refused(write, column, word, directions, caller):
    path = write(f"caller,callee,start,{column}", f"{A},{B},{T1},{word}")
    [batch] = read_calls([path], Reading(columns={"direction": column}, directions=directions))
    assert batch.frame["caller"].to_list() == [caller] * bool(caller)
    assert caller or "--directions" in batch.refused[0].detail


@pytest.mark.parametrize(
    ("lines", "columns", "where"),
    [
        (
            ["H|MSC1|7", *[f"D|{A}|{B}|{T1}"] * 2, f"T|MSC1|2|{T1}"],
            {"caller": 2, "callee": 3, "start": 4},
            {"1!": "H|T"},
        ),
        (
            ["from,to,start,Service", *[f"{A},{B},{T1},voice"] * 2, f"{A},apn,{T1},GPRS"],
            {},
            {"Service!": "GPRS"},
        ),
        (
            [
                *[json.dumps({"caller": A, "callee": B, "start": T1, "rec": {"type": 1}})] * 2,
                json.dumps({"caller": A, "start": T1, "rec": {"type": "data"}}),
            ],
            {},
            {"rec.type!": "data"},
        ),
    ],
)
def test_rows_that_are_not_calls_are_named_with_their_filter(write, lines, columns, where):
    path, [(column, values)] = write(*lines), where.items()
    [warning] = describe(path, Reading(columns=columns)).warnings
    assert warning.endswith(f"--where '{column}={values}'")
    assert calls_in(path, columns=columns, where=where) == [(A, B, START)] * 2
    assert not describe(path, Reading(columns=columns, where=where)).warnings


def test_a_filter_keeps_line_numbers_and_lets_canonical_messages_through(write, monkeypatch):
    monkeypatch.setattr("callprint_ingest.files.text.BLOCK", 90)
    reading = Reading(where={"type": "Voice|sms"})
    path = write("type,from,to,start", *(f"{kind},a,b,{T1}" for kind in ["data", "voice"] * 4))
    batches = list(read_calls([path], reading))
    assert pl.concat(batch.frame for batch in batches)["row"].to_list() == [3, 5, 7, 9]
    assert sum(batch.skipped for batch in batches) == 4
    assert len(Decoder(reading).calls([m for batch in batches for m in batch.messages()])) == 4
    with pytest.raises(InputError, match="no column 'kind' for --where"):
        calls_in(path, where={"kind": "voice"})
