"""Webhooks, checked by the specification's own library."""

import json
from base64 import b64encode
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer, ThreadingHTTPServer
from threading import Event, Thread
from time import sleep

import pytest
from standardwebhooks import Webhook

from callprint.service import backups, posting, webhooks
from callprint.service.metrics import Metrics
from callprint.service.status import read_status
from callprint.settings.service import ServiceSettings
from callprint_cypher.cases.changes import Change
from callprint_cypher.cases.judging import take_in_verdict
from callprint_cypher.privacy.erasing import erase
from callprint_cypher.store import signals
from callprint_cypher.store.state import Store
from callprint_detector.cases.signals import Signal
from callprint_detector.cases.verdicts import Verdict
from harness.deployment import eventually
from tests.callprint.console.cases import START, add, alert, cleared, old_number, on
from tests.faults.workers import in_background

SECRET = "whsec_" + b64encode(bytes(range(32))).decode()


def test_each_case_arrives_signed_and_in_order_whatever_the_endpoint_does(deployment):
    store, metrics = Store(deployment.connection, START), Metrics()
    taken, paths, refused = [], set(), {alert(1).id}

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            event = Webhook(SECRET).verify(body, dict(self.headers))
            case = event["data"].get("case_id") or event["data"]["id"]
            paths.add(self.path)
            if is_taken := case not in refused:
                taken.append((case, event["type"], event["data"]["revision"]))
            self.send_response(204 if is_taken else 307)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    server = deployment.enter_context(HTTPServer(("127.0.0.1", 0), Endpoint))
    Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    deployment.callback(server.shutdown)
    url = f"http://127.0.0.1:{server.server_port}/hook"
    service = ServiceSettings(webhook_url=url, webhook_secret=SECRET)
    settings = replace(deployment.settings, service=service)
    add(store, alert(0))
    backups.back_up(store.connection, backup := deployment.folder / "backup")
    with webhooks.sending(settings, metrics):
        first, second = add(store, alert(1), alert(2))
        verdict = Verdict(case_id=first, revision=1, verdict="fraud", analyst="x", time=on(14))
        take_in_verdict(store.connection, verdict, on(14).timestamp())
        add(store, cleared(alert(1), "settled"))
        eventually(
            lambda: taken and metrics.registry.get_sample_value("callprint_webhooks_failing") == 1
        )
    assert taken == [(second, "alert", 1)]
    assert "3 webhooks are waiting: the endpoint answered 307" in read_status(settings).problems
    refused.clear()
    hooked = {"CALLPRINT_WEBHOOK_URL": url, "CALLPRINT_WEBHOOK_SECRET": SECRET}
    deployment.cli("run", "--role", "ingest", "--through", on(0).date(), env=hooked)
    assert taken[1:] == [(first, "alert", 1), (first, "verdict", 1), (first, "alert", 2)]
    assert paths == {"/hook"} and webhooks.backlog(store.connection) == (0, None)

    # A restore repeats nothing that was delivered. Two senders send each message once.
    taken.clear()
    backups.restore(store.connection, backup, replace=True)
    with webhooks.sending(settings, metrics), webhooks.sending(settings, Metrics()):
        add(store, cleared(alert(2), "settled"), alert(2, revision=3))
        eventually(lambda: len(taken) > 1)
    assert taken == [(second, "alert", 2), (second, "alert", 3)]


@pytest.fixture
def endpoint(deployment):
    """Serves `answer`, which is given each request and its event, and gives the settings for it."""

    def serve(answer, secret=SECRET):
        class Endpoint(BaseHTTPRequestHandler):
            def do_POST(self):
                self.body = self.rfile.read(int(self.headers["content-length"]))
                with suppress(ConnectionError):
                    status, headers = answer(self, json.loads(self.body))
                    self.send_response(status)
                    for header in headers.items():
                        self.send_header(*header)
                    self.end_headers()

        server = deployment.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Endpoint))
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        deployment.callback(server.shutdown)
        url = f"http://127.0.0.1:{server.server_port}/"
        service = ServiceSettings(webhook_url=url, webhook_secret=secret)
        return replace(deployment.settings, service=service)

    return serve


def test_refused_signals_hold_up_no_alert_and_an_erasure_outruns_a_slow_endpoint(
    deployment, endpoint
):
    store, tried, taken, go_on = Store(deployment.connection, START), [], [], Event()

    def answer(_, event):
        tried.append(event["type"])
        if event["type"] == "signal":
            return 422, {}
        taken.append(event["data"]["old_number"])
        go_on.wait(60)
        return 204, {}

    with webhooks.sending(endpoint(answer), Metrics()):
        today = {"tier": "signal", "new_connected": on(0), "raised": on(0)}
        found = [Signal.model_validate(dict(alert(n)) | today) for n in range(17)]
        assert signals.add(store.connection, found, 0) == 17
        add(store, alert(0), alert(1), alert(2))
        eventually(lambda: taken)
        erase(store.connection, old_number(1), START + 99)
        waiting = in_background(webhooks.await_turn_under_way, store.connection)
        assert not wait([waiting], 0.3).done
        go_on.set()
        waiting.result(60)
        eventually(lambda: len(taken) == 3)
    assert taken == [old_number(0), "(erased)", old_number(2)]
    # Each was tried once, and none again before the alerts had had their turn.
    assert tried[:20] == ["signal"] * 17 + ["alert"] * 3


def test_an_endpoint_is_told_apart_by_its_answer_as_standard_webhooks_asks(endpoint, monkeypatch):
    monkeypatch.setattr(posting, "TIMEOUT_SECONDS", 0.5)
    change = Change(1, "a/1", "alerts", "a", alert(0).to_bytes().decode())
    second = "whsec_" + b64encode(bytes(range(1, 33))).decode()

    def trickle(request, _):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        while not sleep(0.05):
            request.wfile.write(b"x")

    def verify(request, _):
        for secret in (SECRET, second):
            Webhook(secret).verify(request.body, dict(request.headers))
        return 429, {"Retry-After": "120"}

    assert "did not finish" in posting.post(endpoint(trickle).service, change).words
    asked = posting.post(endpoint(verify, f"{SECRET} {second}").service, change)
    assert (asked.status, asked.retry_after) == (429, 120)


@pytest.mark.parametrize("answer", [(410, {}), (503, {"Retry-After": "600"})], ids=str)
def test_an_endpoint_that_asks_for_silence_gets_it_and_nothing_is_lost(
    deployment, endpoint, answer
):
    store, tried = Store(deployment.connection, START), []
    with webhooks.sending(endpoint(lambda *_: tried.append(1) or answer), Metrics()):
        add(store, alert(0), alert(1))
        eventually(lambda: tried)
    due, failure = webhooks.backlog(store.connection)
    assert (len(tried), due, str(answer[0]) in failure) == (1, 2, True)


@pytest.mark.parametrize(
    "secret", [None, "whsec_c2hvcnQ=", "not base64, though long enough for a key"]
)
def test_an_address_needs_a_sound_secret(secret):
    with pytest.raises(ValueError, match="needs webhook_secret"):
        ServiceSettings(webhook_url="http://127.0.0.1/hook", webhook_secret=secret)
