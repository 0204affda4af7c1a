import json
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from callprint_detector.records.calls import NOBODY
from callprint_detector.records.lines import LineEvent
from callprint_ingest.parsing.batches import RECORD_LIMIT, line_message
from callprint_ingest.parsing.columns import CALL_FIELDS, LINE_FIELDS
from callprint_ingest.parsing.messages import Decoder
from callprint_ingest.parsing.reading import Reading
from callprint_ingest.parsing.records import CallRecord, LineRecord

START = 1_743_499_800
CALL = {"caller": "+15550100001", "callee": "+15550100002", "start": "2025-04-01T09:30:00Z"}
LINE = {"number": "+15550100001", "event": "disconnected", "time": "2025-04-01T09:30:00Z"}
PLAIN = Decoder(Reading())
MAPPED = Reading(
    columns={"caller": "source", "callee": "legs.0.to", "start": "at", "source": "switch"},
    time_format="%d/%m/%Y %H:%M",
    zone="Europe/Rome",
    region="IT",
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)
CHANGES = st.dictionaries(st.sampled_from(CALL_FIELDS + LINE_FIELDS), VALUES, max_size=3)


def call(**changes: Any) -> bytes:
    return json.dumps(CALL | changes).encode()


def line(**changes: Any) -> bytes:
    return json.dumps(LINE | changes).encode()


@pytest.mark.parametrize(
    ("values", "causes"),
    [
        ([call(caller=None), call(duration=7), call(source="\u00e9")], []),
        ([call(), call().replace(b'"callee": "+15550100002", ', b"")], ["missing_field"]),
        ([call(), call(start=None)], ["bad_field"]),
        ([call(), call(source="x").replace(b"x", b"\xff")], ["not_json"]),
        # Joined, each of these pairs would be two sound records.
        ([call() + b"\n" + call()[:-1], b"}"], ["not_json", "not_json"]),
        ([call() + call(), b" "], ["not_json", "not_json"]),
    ],
)
def test_a_batch_that_is_parsed_in_one_go_hides_no_fault(values, causes) -> None:
    batch = PLAIN.calls(values)
    assert [refusal.cause for refusal in batch.refused] == causes
    assert len(batch) == len(values) - len(causes)


def test_one_bad_record_among_500_costs_only_itself() -> None:
    values = [call(caller=f"v{at}") for at in range(500)]
    values[123] = call(caller="stranger", start="soon")
    batch = PLAIN.calls(values)
    assert [(refusal.row, refusal.cause) for refusal in batch.refused] == [(123, "bad_time")]
    assert batch.frame["caller"].to_list() == [f"v{at}" for at in range(500) if at != 123]
    assert "stranger" not in batch.calls().numbers


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (b"", "not_json"),
        (b"\x83", "not_json"),
        (b"[1]", "not_json"),
        (call() + call(), "not_json"),
        pytest.param(b"[" * 100_000, "not_json", id="deep"),
        (b"\0\0\0\0\x07\x18+15550100001", "avro"),
        (b'{"caller": "a", "start": 1743499800}', "missing_field"),
        (call(callee=["a"]), "bad_field"),
        (call(callee=True), "bad_field"),
        (call(start=None), "bad_field"),
        (call(callee=4.47912e11), "spreadsheet"),
        (call(callee="4.47912E+11"), "spreadsheet"),
        (call(callee="x" * 257), "too_long"),
        (call(callee=447911133184.0), "spreadsheet"),
        pytest.param(call(note="x" * RECORD_LIMIT), "too_long", id="huge"),
    ],
)
def test_a_refusal_names_its_cause(value: bytes, cause: str) -> None:
    batch = PLAIN.calls([value])
    assert [refusal.cause for refusal in batch.refused] == [cause]
    assert batch.messages() == []


def test_json_is_read_inside_schema_registry_framing() -> None:
    assert PLAIN.calls([b"\0\0\0\0\x07" + call()]).calls().time.tolist() == [START]


def test_a_call_may_not_start_after_its_own_limit() -> None:
    batch = PLAIN.calls([b"junk", call(), call()], not_after=[0, START, START - 1])
    assert [(r.row, r.cause) for r in batch.refused] == [(0, "not_json"), (2, "future")]


def test_spellings_share_an_index_and_withheld_parties_have_none() -> None:
    values = [call(caller=None, callee=42), call(caller="42", callee="Anonymous", source="east")]
    calls = PLAIN.calls(values).calls()
    assert list(calls.numbers) == ["42"]
    assert (calls.caller.tolist(), calls.callee.tolist()) == ([NOBODY, 0], [0, NOBODY])
    assert [calls.sources[at] for at in calls.source] == ["default", "east"]


def test_duration_is_never_a_cause_for_refusal() -> None:
    given_as = [62, "62", 61.7, "0:01:02", None, -5, "long", {"s": 1}, 1e99]
    batch = PLAIN.calls([call(duration=duration) for duration in given_as])
    assert batch.frame["duration"].to_list() == [62] * 4 + [None] * 5


def test_a_mapped_call_gives_a_message_that_every_reading_agrees_on() -> None:
    record = {"source": "06 1234 5678", "legs": [{"to": 7}], "at": "01/04/2025 11:30", "switch": 1}
    batch = Decoder(MAPPED).calls([json.dumps(record).encode()])
    assert batch.frame.rows() == [(0, "+390612345678", "7", START, None, "1", None, None)]
    for decoder in (PLAIN, Decoder(MAPPED)):
        assert decoder.calls(batch.messages()).frame.equals(batch.frame)


def test_a_key_that_is_mapped_away_does_not_fill_its_own_field() -> None:
    decoder = Decoder(Reading(columns={"caller": "source", "callee": "target"}))
    batch = decoder.calls([b'{"source": "a", "target": "b", "start": 1743499800}'])
    assert batch.frame.rows() == [(0, "a", "b", START, None, None, None, None)]


def test_line_events_are_tidied() -> None:
    value = line(event=" Suspended\0", void="YES", account=17, reason="", segment="NULL")
    assert PLAIN.lines([value]).events == [
        LineEvent("+15550100001", "suspended", START, account="17", void=True)
    ]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (line(event="ported"), "bad_event"),
        (line(number="anonymous"), "bad_number"),
        (line(void="maybe"), "bad_field"),
    ],
)
def test_a_bad_line_event_is_refused(value: bytes, cause: str) -> None:
    assert [refusal.cause for refusal in PLAIN.lines([value]).refused] == [cause]


def test_the_schemas_require_what_decoding_requires() -> None:
    assert CallRecord.model_json_schema()["required"] == list(CALL)
    assert LineRecord.model_json_schema()["required"] == list(LINE)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.binary() | CHANGES.map(lambda changes: call(**LINE | changes)), max_size=6))
def test_every_message_is_read_or_refused_and_what_is_read_reads_back(values: list[bytes]) -> None:
    calls, lines = PLAIN.calls(values), PLAIN.lines(values)
    rows = [*calls.frame["row"], *(refusal.row for refusal in calls.refused)]
    assert sorted(rows) == list(range(len(values)))
    assert len(lines.events) + len(lines.refused) == len(values)
    for decoder in (PLAIN, Decoder(Reading(zone="Asia/Tokyo", line_time_format="epoch"))):
        assert decoder.calls(calls.messages()).messages() == calls.messages()
        assert decoder.lines([line_message(e) for e in lines.events]).events == lines.events
