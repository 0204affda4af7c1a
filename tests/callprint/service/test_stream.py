"""Files to Kafka to Neo4j to alerts, through the commands."""

import json
import re
import signal
from urllib.request import urlopen

import pytest
from prometheus_client.parser import text_string_to_metric_families

from harness.commands import cli
from harness.deployment import eventually


def call(caller, callee, start="2025-01-02T10:00:00Z"):
    return json.dumps({"caller": caller, "callee": callee, "start": start}).encode()


def scrape(process):
    url = eventually(lambda: re.search(r"http://\S+/metrics", process.log.read_text()))[0]
    with urlopen(url) as response:
        families = text_string_to_metric_families(response.read().decode())
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_the_service_publishes_what_scan_prints(deployment, sample):
    deployment.cli("send", *sample.files)
    deployment.cli("run", *sample.span)

    published = deployment.cli("alerts", "--format", "jsonl").stdout
    assert published == cli("scan", *sample.files, "--format", "jsonl").stdout
    assert published.splitlines() == [alert.to_bytes().decode() for alert in sample.alerts]
    assert [r.key.decode() for r in deployment.records("alerts")] == [a.id for a in sample.alerts]

    status = json.loads(deployment.cli("status", "--format", "json").stdout)
    assert status["last_closed"] == str(sample.last)
    assert status["lag"] == {"calls": 0, "lines": 0}
    assert status["cases"]["alert"] == len({a.id for a in sample.alerts if a.tier == "alert"})
    assert "Estimated recall" in deployment.cli("status").stdout

    # Everything again, as after a careless replay.
    contacts = deployment.contacts()
    deployment.cli("send", *sample.files)
    deployment.cli("run", "--through", sample.last)
    assert deployment.contacts() == contacts
    assert len(deployment.records("alerts")) == len(sample.alerts)


@pytest.mark.slow
def test_a_live_service_closes_days_as_calls_move_on_and_stops_on_sigterm(deployment, sample):
    service = deployment.spawn("run", "--start", sample.start)
    deployment.cli("send", *sample.files)
    # The last day cannot close: no call has passed its end.
    due = [alert for alert in sample.alerts if alert.raised.date() <= sample.last]
    eventually(lambda: f"closed {sample.last.replace(day=20)}" in service.log.read_text())
    eventually(lambda: len(deployment.alerts()) >= len(due))
    assert deployment.alerts() == due

    eventually(lambda: scrape(service)["callprint_lag_records", "calls"] == 0)
    metrics = scrape(service)
    assert metrics["callprint_alerts_total", "alert"] == sum(a.tier == "alert" for a in due)
    assert metrics["callprint_records_total", "stored", "calls"] > 10_000
    assert metrics["callprint_records_total", "late", "calls"] == 0
    assert metrics["callprint_controls",] > 100
    assert metrics["callprint_stage_seconds_count", "close"] == 20
    service.send_signal(signal.SIGTERM)
    assert service.wait(60) == 0
    assert "Traceback" not in service.log.read_text()


def test_one_bad_record_among_500_is_dead_lettered_and_the_rest_land(deployment):
    for n in range(500):
        deployment.producer.send("calls", call("a", f"b{n}", *["yesterday"] * (n == 250)))
    deployment.producer.confirm()
    deployment.cli("run", "--start", "2025-01-01", "--through", "2025-01-01")

    assert len(deployment.contacts()) == 499
    [letter] = deployment.records("dead-letters")
    assert letter.value == call("a", "b250", "yesterday")
    headers = dict(letter.headers)
    assert (headers["cause"], headers["topic"][-6:]) == (b"bad_time", b".calls")


def test_mostly_bad_records_stop_the_service_unless_skipped(deployment):
    deployment.producer.send_all("calls", [b'{"from": "a"}'] * 1200 + [call("a", "b")], 0)
    deployment.producer.confirm()
    run = ("run", "--start", "2025-01-01", "--through", "2025-01-01")
    assert "no field 'caller'" in deployment.cli(*run, status=2).stderr
    deployment.cli(*run, "--skip-bad")
    assert len(deployment.contacts()) == 1


def test_changed_method_settings_need_accepting(deployment):
    deployment.cli("run", "--start", "2025-01-01", "--through", "2025-01-01")
    again = ("run", "--through", "2025-01-02", "--q", "0.01")
    assert "q 0.05 to 0.01" in deployment.cli(*again, status=2).stderr
    deployment.cli(*again, "--accept-settings")
    assert deployment.store.state().method.q == 0.01


@pytest.mark.parametrize(
    ("variables", "status", "words"),
    [
        ({"CALLPRINT_NEO4J_PASSWORD": "not-the-password"}, 2, "refused the user 'neo4j'"),
        ({"CALLPRINT_NEO4J_URI": "bolt://127.0.0.1:{port}"}, 1, "cannot reach Neo4j"),
        ({"CALLPRINT_KAFKA_SERVERS": "127.0.0.1:{port}"}, 1, "cannot reach Kafka"),
        ({}, 2, "no callprint store yet"),
    ],
)
def test_a_service_that_cannot_start_says_why_in_one_line(
    deployment, closed_port, variables, status, words
):
    env = {name: value.format(port=closed_port) for name, value in variables.items()}
    [line] = deployment.cli("run", env=env, status=status).stderr.splitlines()
    assert words in line
    assert "not-the-password" not in line
