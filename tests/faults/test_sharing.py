"""Several workers and detectors on one store."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from callprint.service.detecting import Detect
from callprint.service.ingesting import Ingest
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.graph.writer import Writer
from callprint_cypher.store.state import Store
from callprint_detector.records.calls import Calls
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK
from harness.deployment import eventually
from harness.feed import Feed, call, create_store, drained
from harness.histories import START, History
from tests.faults.workers import PATIENCE, Gate, Worker, in_background, stalling


@pytest.mark.slow
def test_three_workers_join_and_leave_beside_two_detectors_that_prune(deployment):
    feed = Feed(deployment, History(2, days=20, lines=40), batch_size=150)
    gate = Gate()

    class Slow(Detect):
        def _stage(self, name):
            if name == "score":
                gate.passing()
            return super()._stage(name)

    slow, workers = Worker(deployment, Slow), []
    for _ in range(3):
        workers.append(Worker(deployment, Ingest))
        feed.send_bad()
        feed.through(feed.day + 2)
        eventually(workers[-1].has_written)
    feed.settle()

    # One detector sleeps in mid-tick, and wakes to lines, looks and cases from a week later.
    with gate.shut():
        feed.through(feed.day)
        assert gate.reached.wait(PATIENCE)
        other = Worker(deployment, Detect)
        feed.through(12)
        workers.pop(0).stop()
        feed.through(16)
        feed.settle()
    workers.pop(0).stop()
    feed.finish()
    feed.settle()
    feed.check()
    assert deployment.store.state().pruned > START
    closed = [detector.metric("stage_seconds_count", stage="close") for detector in (slow, other)]
    assert min(closed) > 0


def test_a_worker_whose_write_outlasts_the_poll_interval_rejoins(deployment):
    create_store(deployment, START, poll_interval=2)
    gate, sent = Gate(), []

    def send():
        for partition in range(3):
            sent.append(("a", f"b{len(sent)}", [START]))
            deployment.producer.send_all("calls", [call(*sent[-1][:2], START * TICK)], partition)
        deployment.producer.confirm()

    with gate.shut():
        slow = Worker(deployment, stalling(gate))
        send()
        assert gate.reached.wait(PATIENCE)
        send()
        # The other can drain every partition only once the group has dropped the first.
        other = Worker(deployment, Ingest)
        eventually(lambda: drained(deployment))
        other.stop()
    send()
    eventually(lambda: drained(deployment))
    slow.stop()
    assert deployment.contacts() == sent
    assert deployment.records("dead-letters") == []


def test_two_writers_on_an_empty_store_in_opposite_directions(deployment):
    pairs, together = [(f"a{n}", f"b{n % 7}") for n in range(60)], Barrier(2, timeout=PATIENCE)

    def write(side):
        together.wait()
        Store(deployment.connection, START)
        writer = Writer(deployment.connection)
        for tick in range(START + side, START + 10, 2):
            rows = [(b, a) for a, b in reversed(pairs)] if side else pairs
            together.wait()
            writer.write(Calls.of([(*row, tick * TICK) for row in rows]))

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(write, (0, 1)))
    assert deployment.contacts() == sorted((*p, list(range(START, START + 10))) for p in pairs)
    assert deployment.store.counts().numbers == 67
    assert deployment.connection.run_text(
        "MATCH (s:Store {name: 'callprint'}) RETURN count(s)"
    ) == [[1]]


def test_a_large_batch_is_stored_in_parts_and_its_position_with_the_last(deployment, monkeypatch):
    create_store(deployment, START)
    connection, store, seen = deployment.connection, deployment.store, []
    write = connection.write_at_once

    def watched(*steps, **parameters):
        state = write(*steps, **parameters)
        counts = store.counts()
        seen.append((counts.pairs, counts.events, len(store.positions())))
        return state

    monkeypatch.setattr(connection, "write_at_once", watched)
    calls = Calls.of((f"a{n % 999}", f"b{n}", START * TICK) for n in range(10_001))
    events = [LineEvent(f"b{n}", "connected", 0) for n in range(4001)]
    position = {"topic": "calls", "partition": 0, "topic_id": "x", "offset": 14_002}
    writer = Writer(connection)
    writer.store(writer.prepare(calls, events, [position]))
    assert seen == [(10_000, 2000, 0), (10_001, 4000, 0), (10_001, 4001, 1)]


def test_pruning_the_very_edges_that_are_being_written_loses_nothing_current(deployment):
    create_store(deployment, START)
    graph, writer = Neo4jGraph(deployment.connection), Writer(deployment.connection)
    pairs = [(f"a{n}", f"b{n}") for n in range(200)]
    for tick in range(START, START + 15):
        pruning = in_background(graph.prune, tick)
        # Half of the pairs rest each day, so that their edges and numbers go and come back.
        today = [pair for n, pair in enumerate(pairs) if n % 2 or tick % 2]
        writer.write(Calls.of([(*pair, tick * TICK) for pair in today]))
        pruning.result(PATIENCE)
        assert deployment.contacts() == sorted((*pair, [tick]) for pair in today)
