"""/healthz, /readyz and the JSON log, as an orchestrator and a log collector meet them."""

import json
import logging
import re
import signal
import sys
import time
from datetime import datetime
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from callprint.cli.terminal import start_logging, start_service_log
from callprint.service import detecting, ingesting
from callprint.service.endpoints import serving
from callprint_detector.errors import Outage
from harness.commands import cli
from harness.deployment import eventually
from harness.feed import Feed, create_store
from harness.histories import START, History
from tests.faults.workers import Gate, Worker

LIMIT = 0.5


def get(url):
    try:
        response = urlopen(url, timeout=60)
    except HTTPError as error:
        response = error
    with response:
        return response.status, response.read().decode()


@pytest.fixture
def probed(deployment, caplog):
    """Starts a role with its port, and gives a function that asks the port for a path."""

    def start(kind):
        role = Worker(deployment, kind).role
        with caplog.at_level(logging.INFO, "callprint"):
            deployment.enter_context(serving(role.settings.service, role.metrics, [role]))
        address = re.search(r"(http://\S+)/metrics", caplog.text)[1]

        def ask(path):
            return get(address + path)

        ask.role = role
        return ask

    return start


def test_a_stuck_loop_is_not_alive_until_it_moves_again(deployment, probed):
    gate = Gate()

    class Sticking(ingesting.Ingest):
        def pulse(self):
            gate.passing()
            super().pulse()

    create_store(deployment, START, stall_limit=LIMIT)
    ask = probed(Sticking)
    eventually(lambda: ask("/readyz") == (200, "ingest: ok\n"))
    with gate.shut():
        eventually(gate.reached.is_set)
        eventually(lambda: ask("/healthz") == (503, "ingest: stalled\n"))
    eventually(lambda: ask("/healthz?verbose") == (200, "ingest: ok\n"))
    assert ask("/health")[0] == 404


def test_an_outage_is_alive_and_not_ready(deployment, probed, closed_port):
    deployment.configure(
        {
            "CALLPRINT_NEO4J_URI": f"bolt://127.0.0.1:{closed_port}",
            "CALLPRINT_STALL_LIMIT": str(LIMIT),
        }
    )
    ask = probed(detecting.Detect)
    eventually(lambda: ask("/readyz") == (503, "detect: waiting for a server\n"))
    # Only the retries can keep it alive once the start is older than the limit.
    start = ask.role.last_progress
    eventually(lambda: ask.role.last_progress > start + LIMIT)
    eventually(lambda: ask("/healthz")[0] == 200)
    assert 'callprint_waiting{role="detect"} 1.0' in ask("/metrics")[1]


def test_a_long_close_is_alive_and_an_outage_in_it_passes(deployment, probed, monkeypatch):
    gate, close_tick = Gate(), detecting.close_tick

    def slow_and_then_failing(*arguments, **options):
        monkeypatch.setattr(detecting, "close_tick", close_tick)
        gate.passing()
        raise Outage("Neo4j went away")

    monkeypatch.setattr(detecting, "close_tick", slow_and_then_failing)
    feed = Feed(deployment, History(0), stall_limit=LIMIT)
    feed.through(1)
    Worker(deployment, ingesting.Ingest)
    with gate.shut():
        ask = probed(detecting.Detect)
        eventually(gate.reached.is_set)
        eventually(lambda: time.monotonic() > ask.role.last_progress + LIMIT)
        assert ask("/healthz") == (200, "detect: ok\n")
        assert ask("/readyz")[0] == 200
    eventually(lambda: feed.closed() == 0 and ask("/readyz")[0] == 200)
    assert 'callprint_outages_total{role="detect"} 1.0' in ask("/metrics")[1]


def test_a_standstill_is_named_by_a_probe_a_metric_and_one_log_line(deployment, probed, caplog):
    feed = Feed(deployment, History(0, days=15, lines=30), stall_limit=LIMIT)
    ask = probed(detecting.Detect)
    eventually(lambda: ask("/readyz") == (200, "detect: ok; days are held open by: no_records\n"))
    feed.through(0)
    eventually(lambda: 'callprint_held{cause="no_ingest"} 1.0' in ask("/metrics")[1])
    eventually(lambda: "is a worker running?" in caplog.text)
    assert caplog.text.count("the feed has stopped") == 1


def test_every_line_of_the_log_is_json(deployment):
    service = deployment.spawn("run", "--start", "2025-01-01", "--log-format", "json")
    address = eventually(lambda: re.search(r"(http://\S+)/metrics", service.log.read_text()))[1]
    eventually(lambda: get(f"{address}/readyz") == (200, "ingest: ok\ndetect: ok\n"))
    service.send_signal(signal.SIGTERM)
    assert service.wait(60) == 0
    entries = [json.loads(line) for line in service.log.read_text().splitlines()]
    assert (entries[-1]["level"], entries[-1]["message"]) == ("info", "stopped")
    assert all(datetime.fromisoformat(entry["time"]).tzinfo for entry in entries)


def test_a_fatal_error_is_json(closed_port):
    variables = {
        "CALLPRINT_LOG_FORMAT": "json",
        "CALLPRINT_NEO4J_URI": f"bolt://127.0.0.1:{closed_port}",
    }
    [entry] = map(json.loads, cli("run", env=variables, status=2).stderr.splitlines())
    assert entry["level"] == "critical"
    assert "no Kafka server is set" in entry["message"]


def test_a_crash_is_one_line_of_json(monkeypatch, capsys):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(logging.root, "handlers", [])
    start_service_log("json")
    try:
        raise ValueError("two\nlines")
    except ValueError:
        sys.excepthook(*sys.exc_info())
    finally:
        logging.captureWarnings(False)
        start_logging()
    [entry] = map(json.loads, capsys.readouterr().err.splitlines())
    assert entry["message"] == "ValueError: two\nlines"
    assert entry["exception"].startswith("Traceback")
