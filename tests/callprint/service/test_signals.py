"""Signals from a running service."""

import json
import sys
from datetime import date
from pathlib import Path

import pytest

from callprint.service import backups, running, signalling
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.privacy.erasing import erase
from callprint_cypher.privacy.exporting import export
from callprint_cypher.store import signals
from callprint_detector.closing import close_tick
from callprint_detector.records.calls import Calls
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK, moment, tick_of
from callprint_ingest.parsing.batches import line_message
from harness.deployment import eventually
from harness.feed import call, create_store

START = tick_of(date(2025, 1, 1))
OLD, NEW, FICKLE = "+15550100001", "+15550100002", "+15550100003"
FRIENDS = [f"+1555030000{at}" for at in range(4)]


@pytest.fixture
def close(deployment):
    """A town on days 0 to 5, with two days closed. The function closes it through another day."""
    create_store(deployment, START, looks="1,3")
    circles = {f"s{at}": [f"c{at // 2}", f"d{at // 2}", f"e{at}", f"f{at}"] for at in range(100)}
    days = range(START, START + 6)
    calls = [(n, c, tick * TICK) for n in circles for c in circles[n] for tick in days]
    calls += [(OLD, contact, START * TICK) for contact in FRIENDS]
    calls += [("early", contact, (START + 1) * TICK) for contact in "ab"]
    events = [LineEvent(number, "connected", 0) for number in (*circles, OLD)]
    events += [LineEvent("early", "connected", (START + 1) * TICK)]
    graph = Neo4jGraph(deployment.connection)
    graph.add(Calls.of(calls), events)

    def close(day):
        for tick in range(deployment.store.state().closed + 1, START + day + 1):
            close_tick(graph, deployment.settings.method, START, tick)

    close(1)
    return close


def stream(deployment, events=(), calls=()):
    for event in events:
        deployment.producer.send("lines", line_message(event))
    for one in calls:
        deployment.producer.send("calls", call(*one))
    deployment.producer.confirm()
    running.run(deployment.settings, ["ingest"], date.min)


def published(deployment):
    printed = deployment.cli("alerts", "--signals", "--format", "jsonl").stdout.splitlines()
    return [(one["new_number"], one["tier"]) for one in map(json.loads, printed)]


TODAY = (START + 2) * TICK
EVENTS = [
    LineEvent(OLD, "suspended", TODAY),
    *(LineEvent(n, "connected", TODAY) for n in (NEW, FICKLE)),
]
CALLS = [(NEW, contact, TODAY + 60) for contact in FRIENDS]


def test_a_line_cut_and_replaced_today_is_signalled_before_the_day_closes(deployment, close):
    backups.back_up(deployment.connection, backup := deployment.folder / "backup")
    stream(deployment, EVENTS, CALLS)
    stream(deployment, calls=[(FICKLE, friend, TODAY + 90) for friend in FRIENDS[:2]])
    first, _ = sorted(signals.waiting(deployment.connection), key=lambda one: one.new_number)
    assert (first.old_number, first.overlap, first.raised) == (OLD, 4, moment(TODAY + 60))
    backups.restore(deployment.connection, backup, replace=True)
    assert first in signals.waiting(deployment.connection)
    fourth_day = first.model_copy(update={"id": "0" * 20, "raised": moment(TODAY + 3 * TICK)})
    assert signals.add(deployment.connection, [fourth_day], 0) == 0
    stream(deployment, calls=[(FICKLE, f"+155502001{at:02}", TODAY + 99) for at in range(40)])
    close(4)
    stream(deployment)
    assert published(deployment) == [(NEW, "signal"), (FICKLE, "signal"), (FICKLE, "cleared")]
    assert signals.waiting(deployment.connection) == []
    kafka, example = (
        deployment.settings.kafka,
        Path(__file__).parents[3] / "examples/signal_consumer.py",
    )
    log = deployment.spawn(
        kafka.kafka_servers, kafka.topic("signals"), program=[sys.executable, example]
    ).log
    eventually(lambda: "lift" in log.read_text())
    assert log.read_text().split()[::2] == ["limit", "limit", "lift"]

    assert len(export(deployment.connection, FICKLE)["signals"]) == 2
    for number in (FICKLE, OLD):
        erase(deployment.connection, number, START + 9)
        found = "MATCH (m:CallprintMessage) WHERE m.body CONTAINS $number RETURN m.id"
        assert deployment.connection.run_text(found, number=number) == []


@pytest.mark.parametrize("end", ["erase the new line", "erase the old line", "pay and restore"])
def test_a_signal_that_lost_its_ground_is_cleared_even_with_signals_off(deployment, close, end):
    stream(deployment, EVENTS, CALLS)
    later = [LineEvent(OLD, "settled", TODAY + 99), LineEvent(OLD, "restored", TODAY + 100)]
    if end != "pay and restore":
        later, number = [], NEW if "new" in end else OLD
        deployment.producer.send("calls", bad := call(number, "a", "yesterday"))
        deployment.producer.confirm()
        stream(deployment)
        deployment.cli("forget", number)
        # As a replay would.
        deployment.producer.send("calls", bad)
    deployment.configure({"CALLPRINT_SIGNALS": "false"})
    stream(deployment, later)
    assert [json.loads(one.value)["tier"] for one in deployment.records("signals")] == [
        "signal",
        "cleared",
    ]
    if not later:
        assert len(deployment.records("dead-letters")) == 1
        for command in (["alerts", "--signals", "--format=jsonl"], ["dead-letters"]):
            assert number not in deployment.cli(*command).stdout


@pytest.mark.parametrize("trouble", ["fault", "backlog"])
def test_neither_a_fault_nor_a_backlog_holds_up_ingest(deployment, close, monkeypatch, trouble):
    if trouble == "fault":
        monkeypatch.setattr(signalling, "find_signals", lambda *_: 1 / 0)
    else:
        monkeypatch.setattr("callprint.service.ingesting.MOST_WAITING", 0)
    stream(deployment, EVENTS, CALLS)
    close(4)
    assert [message.kind for message in deployment.store.unsent(9)] in (["alerts"], ["leads"])
    assert deployment.records("signals") == []
