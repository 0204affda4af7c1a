"""The stream's own checks, and a schema registry that is down."""

import pytest

from callprint.health import problems
from callprint.service import running
from callprint.service.detecting import Detect
from callprint.service.ingesting import Ingest
from callprint.service.metrics import Metrics
from callprint_detector.deciding.report import Health, Report
from callprint_detector.errors import InputError
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK, day_of
from harness.deployment import eventually
from harness.feed import Feed
from harness.histories import START, History
from tests.faults.workers import Worker


def test_numbers_spelt_unlike_the_lines_show_in_metrics_and_the_log(deployment, caplog):
    feed = Feed(deployment, History(0, days=15, lines=30))
    numbers = [f"4479460{n:05}" for n in range(0, 6000, 100)]
    feed.send(
        events=[LineEvent(f"+{number}", "connected", (START - 99) * TICK) for number in numbers]
    )
    # Only a quarter of the subscribers are written as billing writes them.
    callers = [f"{'+' * (at % 4 == 0)}{number}" for at, number in enumerate(numbers)]
    for day in range(9):
        feed.send(
            [(one, "+15550100001", (START + day) * TICK + 50_000, "north") for one in callers]
        )
    worker, detector = Worker(deployment, Ingest), Worker(deployment, Detect)
    eventually(lambda: worker.metric("input_warning", check="spelling"))
    eventually(lambda: detector.metric("lines_in_calls_ratio") == 0.25)
    assert worker.metric("input_warning", check="reasons") == 0
    eventually(lambda: "written in two forms, such as" in caplog.text)
    eventually(lambda: "only 25% of active lines" in caplog.text)

    deployment.configure({"CALLPRINT_REWRITE": "+44XXXXXXXXXX=+33"})
    with pytest.raises(InputError, match="split in two"):
        running.run(deployment.settings, through=day_of(START))


def test_a_registry_that_is_down_is_waited_for_and_dead_letters_nothing(deployment, closed_port):
    feed = Feed(
        deployment, History(0, days=15, lines=30), schema_registry=f"http://127.0.0.1:{closed_port}"
    )
    deployment.producer.send_all("calls", [b"\0\0\0\0\x07\x02a\x02b"], 0)
    feed.through(0)
    worker = Worker(deployment, Ingest)
    eventually(lambda: "registry" in (worker.role.waiting or ""))
    assert worker.metric("waiting", role="ingest") == 1
    assert deployment.records("dead-letters") == []
    first = (p for p in deployment.store.positions() if p["topic"].endswith("calls"))
    assert not any(p["offset"] for p in first if p["partition"] == 0)


@pytest.mark.parametrize(
    ("key", "gauge", "health", "report"),
    [
        ("Honest test lines", "miscalibrated", {"miscalibrated": True}, {}),
        ("Look-alikes", "decoys_failed", {"decoys_passed": 30, "decoys_failed": True}, {}),
        ("Returners needed", "crowded", {"crowded": True}, {}),
        ("hubs", "too_many_hubs", {}, {"hubs": 11}),
    ],
)
def test_a_failed_self_check_shows_in_words_and_in_a_metric(key, gauge, health, report):
    def shown(health, report):
        found = Report(START, 60, 40, health=Health(500, 2, False, 0.5, 1, 2, **health), **report)
        metrics = Metrics()
        metrics.show_closed(START, found)
        return list(problems(found)), metrics.registry.get_sample_value(f"callprint_{gauge}")

    assert shown({}, {"hubs": 10}) == ([], 0)
    assert shown(health, report) == ([key], 1)


def test_unknown_reason_codes_hold_the_day_until_they_are_listed(deployment):
    feed = Feed(deployment, History(0, days=15, lines=30))
    cuts = [LineEvent(f"+1555010{n:04}", "disconnected", START * TICK, "NPAY") for n in range(40)]
    feed.send(events=cuts)
    feed.through(2)
    with pytest.raises(InputError, match=r"'NPAY' \(40\).*--accept-input reasons"):
        running.run(deployment.settings, through=day_of(START + 1))
    detector = Worker(deployment, Detect)
    eventually(lambda: detector.metric("held", cause="input"))
    detector.stop()
    assert feed.closed() == -1
    deployment.configure({"CALLPRINT_WATCH_REASONS": "npay,fraud,nonpayment,none"})
    running.run(deployment.settings, through=day_of(START + 1), accept_settings=True)
    assert feed.closed() == 1
