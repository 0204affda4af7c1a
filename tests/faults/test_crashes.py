"""kill -9, of the service and of its servers."""

import signal
import sys

import pytest

from callprint.service.detecting import Detect
from callprint.service.ingesting import Ingest
from callprint_cypher.connection import Connection
from harness.deployment import Deployment, eventually
from harness.feed import Feed, drained
from harness.histories import History
from tests.faults.crashing import DETECT, INGEST
from tests.faults.workers import PATIENCE, Gate, Worker, stalling

CRASHING = (sys.executable, "-m", "tests.faults.crashing")


@pytest.mark.slow
def test_the_service_is_killed_after_each_step_in_turn(deployment):
    feed = Feed(deployment, History(0, days=18, lines=30))

    def crash(role, step):
        process = deployment.spawn(step, "run", "--role", role, program=CRASHING)
        assert process.wait(PATIENCE) == -signal.SIGKILL, process.log.read_text()

    for step in INGEST:
        feed.send_bad()
        feed.through(feed.day + 1)
        crash("ingest", step)
    Worker(deployment, Ingest)
    feed.finish()
    eventually(lambda: drained(deployment))
    for step in DETECT:
        crash("detect", step)
    assert deployment.store.state().pruned < deployment.store.state().closed - 14
    Worker(deployment, Detect)
    feed.settle()
    # What was acknowledged and not yet marked has gone out twice.
    assert feed.check() > 0


@pytest.mark.slow
def test_each_server_is_killed_in_mid_stream(stack, tmp_path, monkeypatch):
    about_to_send, before_write, write = Gate(), Gate(), Connection.write_at_once

    def gated(self, names, /, **parameters):
        about_to_send.passing()
        return write(self, names, **parameters)

    monkeypatch.setattr(Connection, "write_at_once", gated)
    with Deployment(stack.variables(), tmp_path) as deployment:
        feed = Feed(deployment, History(0, days=15, lines=30))
        workers = Worker(deployment, stalling(before_write)), Worker(deployment, Detect)

        def kill(server, gate, day):
            with gate.shut():
                feed.send_day(day - 3)
                assert gate.reached.wait(PATIENCE)
                feed.send_bad()
                feed.through(day)
                stack.kill(server)
            try:
                eventually(lambda: all(worker.role.waiting for worker in workers))
            finally:
                stack.start(server)
            deployment.reconnect()

        feed.through(4)
        feed.settle()
        kill("kafka", before_write, 8)
        eventually(lambda: drained(deployment))
        kill("neo4j", about_to_send, 11)
        feed.finish()
        feed.settle()
        feed.check()
        for worker in workers:
            assert worker.metric("outages_total", role=worker.role.name) >= 1
            eventually(lambda worker=worker: worker.role.waiting is None)
