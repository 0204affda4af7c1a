"""Seeded fuzzing of our own parsers. Damage gives a refusal or an `InputError`, and no crash."""

import csv
import io
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from callprint_detector.errors import InputError
from callprint_ingest.files.opening import describe, read_calls, read_lines
from callprint_ingest.parsing.batches import BadValue
from callprint_ingest.parsing.dates import read_time
from callprint_ingest.parsing.messages import Decoder
from callprint_ingest.parsing.numbers import normalise
from callprint_ingest.parsing.reading import Reading
from tests.ingest.test_presets import SAMPLES

TIME, SECONDS = "2025-04-01T09:30:00Z", 1_743_499_800
CALL = {"caller": "+12125550101", "callee": "b", "start": TIME, "duration": 62, "source": "s"}
LINE = {"number": "+12125550101", "event": "connected", "time": TIME, "void": False, "name": "n"}
SCRAPS = [
    *(bytes([byte]) for byte in b"\"',;\t|\r\n\0\\{}[]:-+.%0 e\x1a\xff"),
    *(text.encode() for text in ("\ufeff", "\u2028", "\x85", "²", "٣", "\\ud800", "%ff", "null")),
    b"9" * 30,
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=3,
) | st.sampled_from([2**63, -(2**63), 10**40, 1e308, "1e400", "-inf", "9" * 19, "\ud800"])
READINGS = [
    Reading(),
    Reading(region="IT", zone="Pacific/Apia", date_order="dmy"),
    Reading(time_format="epoch-ms", line_time_format="spreadsheet", zone="America/New_York"),
    Reading(time_format="%d/%m/%Y %H:%M", line_time_format="%s", zone="-11:00"),
]


@st.composite
def damaged(draw, original):
    """The bytes, with a few short stretches replaced by scraps or by nothing."""
    data = original.encode()
    for _ in range(draw(st.integers(1, 3))):
        at, cut = draw(st.integers(0, len(data))), draw(st.sampled_from([0, 0, 1, 2, 9, 999]))
        data = data[:at] + draw(st.sampled_from([b"", *SCRAPS])) + data[at + cut :]
    return data


def messages(record):
    changes = st.dictionaries(st.sampled_from(list(record)), VALUES, max_size=2)
    changed = changes.map(lambda changes: json.dumps(record | changes).encode())
    return st.lists(changed | damaged(json.dumps(record)), min_size=1, max_size=5)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "export"


@settings(max_examples=150)
@given(messages(CALL), st.sampled_from(READINGS))
def test_a_call_s_fate_does_not_depend_on_its_batch(values, reading):
    decoder = Decoder(reading)
    together, alone = decoder.calls(values), [decoder.calls([value]) for value in values]
    assert together.messages() == [message for batch in alone for message in batch.messages()]
    # Sound batches are parsed in one go, and one with a bad record is not.
    spoilt = decoder.calls([*values, b"junk"])
    assert (spoilt.messages(), spoilt.refused[:-1]) == (together.messages(), together.refused)
    causes = [(at, bad.cause) for at, batch in enumerate(alone) for bad in batch.refused]
    assert [(bad.row, bad.cause) for bad in together.refused] == causes
    assert len(together) + len(causes) == len(values)


@settings(max_examples=100)
@given(messages(LINE), st.sampled_from(READINGS))
def test_a_line_event_s_fate_does_not_depend_on_its_batch(values, reading):
    decoder = Decoder(reading)
    together = decoder.lines(values)
    assert together.events == [event for value in values for event in decoder.lines([value]).events]
    assert len(together.events) + len(together.refused) == len(values)


@settings(max_examples=300)
@given(
    st.sampled_from(
        [TIME, "Tue, 01 Apr 2025 09:30:00 +0000", "1/4/25 9.30 pm", "20250401 0930", "1743499800"]
    ).flatmap(damaged),
    st.sampled_from([None, "dmy", "mdy"]),
)
def test_a_damaged_time_is_read_or_refused(data, order):
    with suppress(BadValue):
        assert isinstance(read_time(data.decode(errors="replace"), order).seconds, int)


@settings(max_examples=300)
@given(
    st.sampled_from(
        ["+39 06 1234 5678", '"Ann" <sip:%2B390612345678@h;user=phone>', '="007"', "4.47912E+11"]
    ).flatmap(damaged),
    st.sampled_from([None, "IT", "US"]),
)
def test_a_damaged_number_is_refused_or_has_one_stable_spelling(data, region):
    try:
        number = normalise(data.decode(errors="replace"), region)
    except BadValue:
        return
    assert number is None or normalise(number, region) == normalise(number) == number


@settings(max_examples=100)
@given(
    st.lists(st.text("ab ,;|\t\"'\né", max_size=6), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_whatever_the_csv_module_writes_is_read_back(path, notes, delimiter, quoting, ending):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=ending)
    writer.writerow(["caller", "note", "callee", "start"])
    writer.writerows([f"a{at}", note, "b", TIME] for at, note in enumerate(notes))
    path.write_bytes(text.getvalue().encode())
    calls = [
        row
        for batch in read_calls([path], Reading())
        for row in batch.frame.select("caller", "callee", "start").rows()
    ]
    assert calls == [(f"a{at}", "b", SECONDS) for at in range(len(notes))]


@settings(max_examples=150)
@given(damaged(f"x,y,{TIME}"), st.integers(0, 3))
def test_a_damaged_row_costs_no_other(path, row, place):
    rows = [f"a{at},b,{TIME}".encode() for at in range(3)]
    rows.insert(place, row.decode(errors="replace").encode())
    path.write_bytes(b"\n".join([b"caller,callee,start", *rows]))
    callers = {
        caller for batch in read_calls([path], Reading()) for caller in batch.frame["caller"]
    }
    assert callers >= {"a0", "a1", "a2"}


FILES = [
    *((preset, text) for preset, text, _ in SAMPLES),
    (None, f"{json.dumps(CALL | LINE)}\n" * 2),
    (None, json.dumps([CALL | LINE] * 2, indent=1)),
    (None, "number;event;time\n007;connected;13/04/2025\n008;suspended;01/04/2025\n"),
]


@settings(max_examples=200)
@given(st.data())
def test_a_damaged_file_is_read_or_refused_by_name(path, data):
    preset, text = data.draw(st.sampled_from(FILES))
    path.write_bytes(data.draw(damaged(text)))
    reading = Reading(preset=preset, region="US")
    for read, kind in ((read_calls, "calls"), (read_lines, "lines")):
        try:
            refused = [bad for batch in read([path], reading) for bad in batch.refused]
            describe(path, reading, kind)
        except InputError as error:
            assert str(error).startswith(f"{path}: ")
        else:
            assert all(bad.row >= 1 and bad.detail for bad in refused)
