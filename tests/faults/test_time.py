"""When a day closes, and what becomes of records that come after it has."""

from callprint.service.detecting import Detect
from callprint.service.ingesting import Ingest
from callprint_detector.closing import close_tick
from callprint_detector.memory import MemoryGraph
from callprint_detector.ticks import TICK
from harness.deployment import eventually
from harness.feed import Feed, call, drained
from harness.histories import History
from tests.faults.workers import PATIENCE, Gate, Worker, stalling


class Watched(Detect):
    """Counts its rounds, so that a test can tell "not closed" from "not closed yet"."""

    rounds = 0

    def work(self, servers):
        state = servers.store.state

        def counted():
            self.rounds += 1
            return state()

        servers.store.state = counted
        super().work(servers)

    def think(self):
        enough = self.rounds + 4
        eventually(lambda: self.rounds >= enough)


def test_days_close_neither_early_nor_never(deployment):
    history = History(0, days=15, lines=30)
    feed, gate = Feed(deployment, history, partitions=4), Gate()
    workers = Worker(deployment, Ingest), Worker(deployment, stalling(gate))
    detector = Worker(deployment, Watched)
    eventually(lambda: all(worker.has_written() for worker in workers))

    # The fourth partition is idle. Then it has one call, from a switch whose clock is months out.
    feed.through(2)
    feed.settle()
    history.calls.append(("wild", "wilder", (history.start + 200) * TICK, "north"))
    deployment.producer.send_all("calls", [call(*history.calls[-1][:3])], 3)
    # This one starts after it was sent.
    feed.send_bad(call("wild", "wildest", "2099-01-01T00:00:00Z"))
    feed.through(4)
    feed.settle()

    # The feed is dead.
    detector.role.think()
    assert feed.closed() == 3
    assert detector.metric("event_time_seconds") // TICK == history.start + 4

    # One worker's partitions lag, while the other's run days ahead.
    with gate.shut():
        feed.through(9)
        assert gate.reached.wait(PATIENCE)
        eventually(lambda: detector.metric("event_time_seconds") // TICK == history.start + 9)
        detector.role.think()
        assert feed.closed() == 3
    feed.finish()
    feed.settle()
    assert feed.check() == 0


def test_late_calls_and_a_late_connection_count_from_the_next_day(deployment):
    history, on_time, late = (History(0, days=15, lines=30) for _ in range(3))
    punctual = history.closings()
    first = next(alert for closing in punctual for alert in closing.alerts)
    day = first.raised.date().toordinal() - history.first_day.toordinal()
    closed_by = (history.start + day) * TICK
    late.calls = [c for c in history.calls if c[2] // TICK == history.start + day - 2]
    late.events = [e for e in history.events if e.number == first.new_number and e.time < closed_by]
    on_time.calls = [c for c in history.calls if c not in late.calls]
    on_time.events = [e for e in history.events if e not in late.events]

    graph, expected = on_time.add_to(MemoryGraph(history.start)), []
    for tick in history.ticks:
        if tick == history.start + day:
            late.add_to(graph)
        expected.append(close_tick(graph, history.method, history.start, tick, tallied=True))
    found = next(a for closing in expected for a in closing.alerts if a.id == first.id)
    assert (found.old_number, found.raised > first.raised) == (first.old_number, True)

    feed = Feed(deployment, on_time)
    worker = Worker(deployment, Ingest)
    Worker(deployment, Detect)
    feed.through(day)
    feed.settle()
    feed.send(late.calls, late.events)
    eventually(lambda: drained(deployment))
    feed.finish()
    feed.settle()
    on_time.calls += late.calls
    feed.check(expected)
    contacts = sum(caller != callee for caller, callee, *_ in late.calls)
    assert worker.metric("records_total", topic="calls", outcome="late") == contacts
    assert worker.metric("records_total", topic="lines", outcome="late") == len(late.events)
