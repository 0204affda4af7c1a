"""Real consoles and a real service, with Kafka between them and an outside case manager."""

import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests

from callprint.cases.published import read_alerts
from callprint_cypher.store.state import Store
from callprint_detector.ticks import day_of, tick_of
from harness.deployment import Deployment, eventually
from harness.histories import History
from tests.callprint.console.cases import START, TOKEN, add, alert

pytestmark = pytest.mark.slow
EXAMPLES = Path(__file__).parents[3] / "examples"


def start_consoles(deployment, count):
    """Each has `.ask`, which calls its API."""
    variables = {"CALLPRINT_CONSOLE_TOKEN": TOKEN}
    consoles = [deployment.spawn("console", "--port", 0, env=variables) for _ in range(count)]
    for console in consoles:
        url = eventually(lambda c=console: re.search(r"is at (\S+)", c.log.read_text()))[1]

        def ask(path, body=None, url=url):
            with requests.Session() as client:
                client.trust_env, client.headers["Authorization"] = False, f"Bearer {TOKEN}"
                answer = client.request("POST" if body else "GET", f"{url}api/v1/{path}", json=body)
            assert answer.ok, answer.text
            return answer.json()

        console.ask = ask
    return consoles


def history_with_a_lead():
    """With the day on which to stop first, and an alert of that day that nothing else changes."""
    for seed in range(2, 30):
        history = History(seed, days=16)
        history.method = history.method.model_copy(update={"lead_chance": 0.01})
        closings = history.closings()
        last = {one.id: one for closing in closings for one in closing.revisions}
        for closing in closings[6:-2] if any(one.tier == "lead" for one in last.values()) else ():
            for one in closing.alerts:
                # It must still be in the window two days later, to be raised again.
                young = tick_of(one.new_connected) > closing.report.tick - 3
                if young and one.tier == "alert" and last[one.id] == one:
                    return history, closing.report.tick, one
    raise AssertionError("no history has a lead")


def test_a_case_manager_reads_leads_and_alerts_and_its_verdicts_count(deployment, tmp_path):
    (history, stop, case), kafka = history_with_a_lead(), deployment.settings.kafka
    calls, lines = history.write(tmp_path)
    deployment.cli("send", calls, "--lines", lines)

    def close_through(tick):
        span = ("--start", history.first_day, "--through", day_of(tick))
        deployment.cli("run", *span, env=history.variables())

    def send_verdict(*arguments):
        program = (sys.executable, EXAMPLES / "send_verdict.py", kafka.kafka_servers)
        assert deployment.spawn(kafka.topic("verdicts"), *arguments, program=program).wait(60) == 0

    def acted(words):
        return eventually(lambda: re.search(words, manager.log.read_text(), re.MULTILINE))

    close_through(stop)
    topics = f"{kafka.topic('alerts')},{kafka.topic('leads')}"
    program = (sys.executable, EXAMPLES / "alert_consumer.py")
    manager = deployment.spawn(kafka.kafka_servers, topics, tmp_path / "cases.db", program=program)
    [console] = start_consoles(deployment, 1)
    acted(f"{case.id} {case.revision} alert$")
    events = len(deployment.records("lines"))

    deployment.producer.send("verdicts", b"not a verdict")
    deployment.producer.confirm()
    send_verdict("no-such-case", 1, "fraud", "case manager")
    send_verdict(case.id, case.revision, "different_person", "case manager")
    acted(f"withdraw {case.id} {case.revision} different_person$")
    eventually(lambda: len(deployment.records("lines")) == events + 1)
    close_through(stop + 1)

    send_verdict(case.id, case.revision, "fraud", "case manager")
    # One event voids `unrelated`, and another says `related`.
    eventually(lambda: len(deployment.records("lines")) == events + 3)
    close_through(history.ticks[-1])
    acted(f"confirm {case.id} {case.revision + 2} fraud$")

    [published] = read_alerts(deployment.cluster, "leads")
    lead = next(one for one in published if one.tier == "lead")
    acted(f"{lead.id} \\d+ ")
    send_verdict(lead.id, lead.revision, "fraud", "case manager", "12.5")
    assert eventually(lambda: console.ask(f"cases/{lead.id}")["verdict"])["recovered"] == "12.5"
    assert console.ask(f"cases/{case.id}")["verdict"]["verdict"] == "fraud"

    console.terminate()
    assert console.wait(30) == 0
    said = console.log.read_text()
    assert ("is not a verdict" in said, "on an unknown case" in said) == (True, True)
    assert len(deployment.records("verdicts")) == 5


def test_each_verdict_is_published_once_by_two_consoles_and_a_service(stack, tmp_path):
    with Deployment(stack.variables(), tmp_path) as deployment:
        store = Store(deployment.connection, START)
        cases = add(store, *map(alert, range(20)))
        deployment.spawn("run")
        consoles = start_consoles(deployment, 2)

        def judge(n):
            consoles[n % 2].ask(f"cases/{cases[n]}/verdicts", {"verdict": "different_person"})

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(judge, range(10)))
            eventually(lambda: not store.unsent(1))
            stack.kill("kafka")
            try:
                list(pool.map(judge, range(10, 20)))
                eventually(lambda: consoles[0].ask("overview")["feed"] is None)
            finally:
                stack.start("kafka")
        eventually(lambda: not store.unsent(1))
        deployment.reconnect()
        judged = [json.loads(record.value)["case_id"] for record in deployment.records("verdicts")]
        assert sorted(judged) == sorted(cases)
        assert len(deployment.records("lines")) == len(cases)
