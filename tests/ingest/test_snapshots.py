import json
from collections import defaultdict

import pytest

from callprint_detector.records.lines import NEVER, derive_lines
from callprint_ingest.files.opening import read_lines
from callprint_ingest.parsing.batches import line_message
from callprint_ingest.parsing.messages import Decoder
from callprint_ingest.parsing.reading import Reading

STATUSES = {"A": "active", "NP": "suspended:nonpayment", "T": "disconnected", "PRE": "ignore"}
READING = Reading(statuses=STATUSES | {"PAID": "settled"}, line_time_format="epoch-days")
HEADER = "MSISDN,Activation Date,Status,Status Date,Account,Debt\n"


@pytest.fixture
def lines_after(tmp_path):
    def lines_after(*days):
        """Each line's ticks of connection, cut and end, after a snapshot a day."""
        events = defaultdict(list)
        for rows in days:
            (tmp_path / "table").write_text(HEADER + rows)
            for batch in read_lines([tmp_path / "table"], READING, "snapshot"):
                assert not batch.refused
                sent = Decoder(Reading()).lines([line_message(event) for event in batch.events])
                assert sent.events == batch.events
                for event in batch.events:
                    events[event.number].append(event)
        return [line for own in events.values() for line in derive_lines(own)]

    return lines_after


@pytest.mark.parametrize(
    ("days", "tenures"),
    [
        (["1,100,A,,x,", "1,100,a,100,x,5"], [(100, NEVER, NEVER)]),
        (["1,100,A,,x,", "1,100,NP,110,x,", "1,100,NP,110,x,"], [(100, 110, NEVER)]),
        (["1,100,NP,110,x,", "1,100,T,120,x,"], [(100, 110, 120)]),
        pytest.param(["1,100,NP,110,x,", "1,100,A,115,x,"], [(100, NEVER, NEVER)], id="restored"),
        pytest.param(
            ["1,100,T,110,x,", "1,100,A,115,x,"],
            [(100, NEVER, NEVER)],
            id="reconnected",
        ),
        pytest.param(
            ["1,100,NP,110,x,", "1,130,A,130,y,"],
            [(100, 110, 130), (130, NEVER, NEVER)],
            id="recycled with no disconnection seen",
        ),
        pytest.param(
            ["1,100,A,,x,\n2,100,A,,y,", "1,100,A,,x,", ""],
            [(100, NEVER, NEVER)] * 2,
            id="cut short",
        ),
        pytest.param(["1,,PRE,,,"], [], id="never activated"),
    ],
)
def test_daily_snapshots_give_the_lines_whatever_their_order(lines_after, days, tenures):
    lines = lines_after(*days)
    assert [(line.since, line.cut, line.until) for line in lines] == tenures
    assert lines_after(*reversed(days), *days) == lines


def test_a_cut_keeps_its_reason_and_debt_until_it_is_settled(lines_after):
    [line] = lines_after("1,100,NP,110,x,80.50")
    assert (line.reasons, line.debt, line.account) == (("nonpayment",), "80.5", "x")
    assert lines_after("1,100,NP,110,x,80.50", "1,100,PAID,140,x,0")[0].settled


def test_an_unknown_status_or_an_undated_cut_costs_only_its_row(tmp_path):
    (tmp_path / "table").write_text(f"{HEADER}1,100,X,110,,\n2,100,T,,,\n3,100,A,,,\n")
    [batch] = read_lines([tmp_path / "table"], READING, "snapshot")
    assert [(bad.row, bad.cause) for bad in batch.refused] == [(2, "bad_event"), (3, "bad_time")]
    assert "--statuses" in batch.refused[0].detail
    assert [event.number for event in batch.events] == ["3"]


def test_debezium_s_changes_read_alike_from_a_file_and_from_kafka(tmp_path):
    row = {"n": "1", "activated": 100, "status": "A", "status_time": None}
    cut = row | {"status": "NP", "status_time": 1_743_499_800_000_000}
    changes = [
        {"before": None, "after": row, "op": "r"},
        {"schema": {}, "payload": {"before": row, "after": cut, "op": "u"}},
        {"schema": {}, "payload": {"before": cut, "after": None, "op": "d"}},
    ]
    reading = READING.model_copy(update={"snapshot_columns": {"number": "n"}})
    (tmp_path / "changes").write_text("\n".join([*map(json.dumps, changes), "null"]))
    [from_file] = read_lines([tmp_path / "changes"], reading, "snapshot")
    from_kafka = Decoder(reading).lines([json.dumps(change).encode() for change in changes])
    assert from_file.refused == from_kafka.refused == []
    assert from_file.events == from_kafka.events
    assert [(line.since, line.cut) for line in derive_lines(from_file.events)] == [(100, 20_179)]
