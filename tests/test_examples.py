import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from callprint_detector.cases.alerts import Alert
from callprint_detector.cases.verdicts import Verdict
from callprint_detector.ticks import moment
from harness.deployment import eventually

CONSUMER = Path(__file__).parents[1] / "examples" / "alert_consumer.py"


def revision(case, number, tier, because="not_cut"):
    return Alert(
        id=case, revision=number, tier=tier, raised=moment(0), new_number="+15550100002",
        new_connected=moment(0), new_account=None, old_number="+15550100001", old_cut=moment(0),
        old_reason=None, old_account=None, look_days=3, overlap=9, score=0.6, runner_up=0,
        null="controls", controls=5000, p_value=0.0001, q_value=0.01, family_size=100,
        settings_id="s", evidence=(), cleared_because=because if tier == "cleared" else None,
    ).to_bytes()  # fmt: skip


def test_the_alert_consumer_acts_once_on_each_change(deployment, tmp_path):
    kafka, database = deployment.settings.kafka, tmp_path / "cases.db"

    def consume(messages, last):
        for message in (*messages, revision(last, 1, "cleared")):
            deployment.producer.send("alerts", message)
        deployment.producer.confirm()
        process = deployment.spawn(
            kafka.kafka_servers, kafka.topic("alerts"), database, program=(sys.executable, CONSUMER)
        )

        def finished():
            assert process.poll() is None, process.log.read_text()
            with closing(sqlite3.connect(database)) as cases:
                tables = cases.execute("SELECT name FROM sqlite_master").fetchall()
                return tables and (last,) in cases.execute("SELECT id FROM cases").fetchall()

        eventually(finished)
        process.kill()
        process.wait()
        return process.log.read_text().splitlines()

    a = [
        revision("a", n, tier) for n, tier in enumerate(("review", "alert", "cleared", "alert"), 1)
    ]
    b = revision("b", 1, "alert")
    assert consume([a[0], a[0], b, a[1], a[0]], "first") == [
        "open a 1 review",
        "open b 1 alert",
        "update a 2 alert",
    ]
    assert consume([b, a[1], a[2], a[1], b"\xff", a[2], a[3]], "second") == [
        "withdraw a 3 not_cut",
        "offset 10 has no alert",
        "open a 4 alert",
    ]
    for case, word in (("c", "fraud"), ("d", "fraud"), ("e", "different_person")):
        verdict = Verdict(case_id=case, revision=1, verdict=word, analyst="x", time=moment(9))
        deployment.producer.send("verdicts", verdict.model_dump_json().encode())
    ends = {"c": "settled", "d": "not_cut", "e": "unrelated", "f": "settled"}
    later = [
        revision(case, n, tier, because)
        for case, because in ends.items()
        for n, tier in ((1, "alert"), (2, "cleared"))
    ]
    assert consume(later, "third") == [
        "offset 10 has no alert",
        "confirm c 1 fraud",
        "paid c 2 settled",
        "confirm d 1 fraud",
        "review d 2 not_cut",
        "open f 1 alert",
        "paid f 2 settled",
    ]
