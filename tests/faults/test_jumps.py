"""Nothing irreversible follows from a few records, a wrong clock or a mistyped date."""

import time
from dataclasses import replace

import pytest

from callprint.files.intake import Intake
from callprint.files.sending import Spool, check_against_store, warn_of_late
from callprint.service import running
from callprint.service.detecting import Detect
from callprint.service.ingesting import Ingest
from callprint.service.status import read_status
from callprint.service.timekeeping import Timekeeper
from callprint.settings import Settings
from callprint_cypher.graph.writer import Writer
from callprint_detector.errors import InputError
from callprint_detector.method import Method
from callprint_detector.records.calls import Calls
from callprint_detector.ticks import TICK, day_of
from harness.deployment import eventually
from harness.feed import Feed, create_store, drained
from harness.histories import START, History
from tests.faults.workers import Worker


def day_of_calls(tick, source="north", pairs=60, second=TICK // 2):
    return [(f"{source}{n}", f"b{n}", tick * TICK + second, source) for n in range(pairs)]


def store_days(deployment, ticks, source="north", **options):
    rows = [call[:3] for tick in ticks for call in day_of_calls(tick, source, **options)]
    Writer(deployment.connection).write(Calls.of(rows, source))


def run(deployment, through=None, alert_from=None, **options):
    settings = deployment.settings
    service = settings.service.model_copy(update={"alert_from": alert_from and day_of(alert_from)})
    running.run(replace(settings, service=service), through=through and day_of(through), **options)


def test_wild_calls_at_the_head_of_a_replay_close_nothing_and_are_reported(deployment, caplog):
    feed = Feed(deployment, History(0, days=15, lines=30), batch_size=3)
    feed.send_wild(day_of_calls(int(time.time()) // TICK - 1, pairs=5))
    ingest, detector = Worker(deployment, Ingest), Worker(deployment, Detect)
    eventually(lambda: detector.metric("held", cause="silence"))
    ingest.stop()
    assert feed.closed() == -1

    deployment.configure({"CALLPRINT_BATCH_SIZE": "1000"})
    Worker(deployment, Ingest)
    feed.through(3)
    feed.settle()
    assert feed.closed() == 2
    assert caplog.text.count("lie past a silence") == 1
    assert detector.role.held == ("silence",)
    assert any("lie past a silence" in line for line in read_status(deployment.settings).problems)


def test_a_mistyped_date_changes_nothing_and_a_meant_one_prunes_nothing(deployment):
    create_store(
        deployment, START, window=3, looks=3, lookback=3, grace=1, history=3, prune_every=1
    )
    store_days(deployment, range(START, START + 3))
    before = deployment.store.state(), deployment.contacts()
    for typo in ({"through": START + 367}, {"alert_from": START + 367}, {"alert_from": 30_000}):
        with pytest.raises(InputError, match="--accept-jump"):
            run(deployment, **typo)
    assert (deployment.store.state(), deployment.contacts()) == before

    run(deployment, through=START + 40, alert_from=START + 39, accept_jump=True)
    assert read_status(deployment.settings).last_closed == day_of(START + 40)
    assert deployment.contacts() == before[1]


def test_a_mistyped_date_closes_nothing_when_the_calls_are_still_in_kafka(deployment):
    feed = Feed(deployment, History(0, days=15, lines=30))
    feed.through(2)
    refused = deployment.cli("run", "--through", day_of(START + 367), status=2)
    assert f"365 days past the calls, which reach {day_of(START + 2)}" in refused.stderr
    assert feed.closed() == -1


def test_alert_from_waits_for_the_calls_to_reach_it(deployment):
    feed = Feed(deployment, History(0, days=15, lines=30), alert_from=day_of(START + 5))
    Worker(deployment, Ingest)
    detector = Worker(deployment, Detect)
    feed.through(3)
    eventually(lambda: (detector.metric("event_time_seconds") or 0) // TICK == START + 3)
    assert (feed.closed(), detector.role.held) == (-1, ("alert_from",))
    feed.through(6)
    feed.settle()
    assert [report.tick for report in deployment.store.reports(0)] == [START + 5]


def test_no_day_closes_before_it_is_over_whatever_the_calls_say(deployment):
    today = int(time.time()) // TICK
    create_store(deployment, today - 3, lateness=0)
    store_days(deployment, range(today - 3, today + 9))
    store = deployment.store
    progress = Timekeeper(store, deployment.settings.service).progress(store.state())
    assert (progress.due, list(progress.holds)) == (today - 1, ["future"])


def test_a_lagging_source_is_waited_for_and_calls_past_the_limit_are_reported(
    deployment, caplog, tmp_path
):
    feed = Feed(deployment, History(0, days=15, lines=30), source_wait=48)
    Worker(deployment, Ingest)

    def send(source, days):
        # Sent at once, one partition's days could all land before another's, and make those late.
        for day in days:
            feed.send(day_of_calls(START + day, source))
        eventually(lambda: drained(deployment))

    store_days(deployment, range(START, START + 4), "south")
    send("north", range(6))
    # Any earlier, it could close the first days before it had heard of the second source.
    detector = Worker(deployment, Detect)
    eventually(lambda: detector.metric("source_lagging", source="south") and feed.closed() == 2)
    assert "'south'" in " ".join(read_status(deployment.settings).problems)
    send("south", (4, 5))
    eventually(lambda: feed.closed() == 4)
    assert not deployment.store.last_report().degraded_sources

    send("north", range(6, 10))
    eventually(lambda: feed.closed() == 6)
    assert deployment.store.last_report().degraded_sources == ("south",)
    send("north", range(10))
    assert read_status(deployment.settings).late_share == 0

    # One source's day of the 14 that the two had on the closed days.
    send("south", [6])
    eventually(lambda: detector.metric("late_ratio") == pytest.approx(1 / 14, abs=0.015))
    eventually(lambda: "came late" in caplog.text)
    assert "came late" in " ".join(read_status(deployment.settings).problems)
    with (
        spool := Spool(Intake([feed.history.write(tmp_path)[0]], [], Settings().reading).calls())
    ):
        warn_of_late(spool, check_against_store(Intake([]), deployment.settings))
    assert f"are late: the days through {day_of(START + 6)} are closed" in caplog.text


def test_a_store_keeps_the_settings_that_are_not_given(deployment):
    create_store(deployment, START, min_contacts=7, q=0.01)
    store = deployment.store
    stored = store.state().method
    assert store.use_method(Method(q=0.01)).id == store.state().method.id == stored.id
    with pytest.raises(InputError, match=r"\(q 0.01 to 0.05\)"):
        store.use_method(Method(q=0.05))
    store.use_method(Method(q=0.01), accept=True)
    assert store.state().method.min_contacts == Method().min_contacts
