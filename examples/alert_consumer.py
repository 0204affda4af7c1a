"""Acts once on each change to a case, across repeats and restarts.

    python alert_consumer.py HOST:PORT callprint.alerts cases.db

For leads too, which carry no guarantee, name both topics: callprint.alerts,callprint.leads. A case
has one id and one run of revisions over both. It reads callprint.verdicts by itself.

It needs only kafka-python, and logs in by the CALLPRINT_KAFKA_* variables.
Put your own case system in `act`. Only "withdraw" means that a bar should be lifted.
"""

import json
import os
import sqlite3
import sys
from datetime import datetime
from pathlib import Path

from kafka import KafkaConsumer, TopicPartition

MISTAKEN = ("not_cut", "voided", "same_account", "unrelated")
TABLES = """
CREATE TABLE IF NOT EXISTS cases (id TEXT PRIMARY KEY, revision INT, tier TEXT);
CREATE TABLE IF NOT EXISTS actions (id TEXT PRIMARY KEY, action TEXT);
CREATE TABLE IF NOT EXISTS revisions (id, revision, tier, because, old, PRIMARY KEY (id, revision));
CREATE TABLE IF NOT EXISTS verdicts (id, revision, verdict, time, UNIQUE (id, verdict, time));
CREATE TABLE IF NOT EXISTS judged (id, time, old, UNIQUE (id, time));
"""
# A verdict is about the old line that it names, or else about that of the revision that it judged.
VERDICT = """
SELECT verdict FROM verdicts v
LEFT JOIN judged j ON j.id = v.id AND j.time = v.time
LEFT JOIN revisions r ON r.id = v.id AND r.revision = coalesce(v.revision, :revision)
WHERE v.id = :id AND coalesce(j.old, r.old) = :old ORDER BY v.time DESC
"""


def act(action: str, case: str, revision: int, detail: str) -> None:
    """Carry out an action. A crash just after repeats it, so use all four as an idempotency key."""
    print(action, case, revision, detail, flush=True)


def decide(tier: str, because: str | None, verdict: str | None) -> tuple[str, str]:
    """Choose a case's action, and say why. An analyst's word outranks the detector's."""
    if because == "erased":
        return "review", because
    if verdict in ("different_person", "same_person"):
        return "withdraw", verdict
    if tier != "cleared":
        return ("confirm", verdict) if verdict == "fraud" else ("open", tier)
    if because == "settled":
        return "paid", because
    if because in MISTAKEN and verdict != "fraud":
        return "withdraw", because
    return "review", because


def handle(cases: sqlite3.Connection, case: str) -> None:
    """Act if the case has a later revision than was acted on, or a verdict changes the action."""
    latest = "SELECT revision, tier, because, old FROM revisions WHERE id = ? ORDER BY 1 DESC"
    if not (found := cases.execute(latest, [case]).fetchone()):
        return
    revision, tier, because, old = found
    judged = cases.execute(VERDICT, {"id": case, "revision": revision, "old": old}).fetchone()
    action, detail = decide(tier, because, judged and judged[0])
    acted = "SELECT revision, action FROM cases LEFT JOIN actions USING (id) WHERE id = ?"
    seen, before = cases.execute(acted, [case]).fetchone() or (0, None)
    if revision < seen or (revision == seen and before in (action, None)):
        return
    if action == before and tier != "cleared" and action != "withdraw":
        act("update", case, revision, tier)
    elif action != before and (seen or action in ("open", "confirm")):
        act(action, case, revision, detail)
    # A cleared case keeps its row, or a repeat of an earlier revision would open it again.
    with cases:
        cases.execute("REPLACE INTO cases VALUES (?, ?, ?)", (case, revision, tier))
        cases.execute("REPLACE INTO actions VALUES (?, ?)", (case, action))


def note(cases: sqlite3.Connection, message) -> str | None:
    """Keep a revision or a verdict, and give its case's id."""
    is_verdict = message.topic.endswith(".verdicts")
    try:
        body = json.loads(message.value)
        if body.get("schema", 1) != 1:
            sys.exit(f"offset {message.offset} has schema {body['schema']!r}: update this consumer")
        if is_verdict:
            time = datetime.fromisoformat(body["time"]).timestamp()
            row = body["case_id"], body.get("revision"), body["verdict"], time
            cases.execute("REPLACE INTO verdicts VALUES (?, ?, ?, ?)", row)
            named = body["case_id"], time, body.get("old_number")
            cases.execute("REPLACE INTO judged VALUES (?, ?, ?)", named)
        else:
            because = body.get("cleared_because")
            row = body["id"], body["revision"], body["tier"], because, body["old_number"]
            cases.execute("REPLACE INTO revisions VALUES (?, ?, ?, ?, ?)", row)
    except (ValueError, TypeError, KeyError, AttributeError, sqlite3.ProgrammingError):
        kind = "verdict" if is_verdict else "alert"
        print(f"offset {message.offset} has no {kind}", file=sys.stderr)
        return None
    return row[0]


def read_to_end(consumer: KafkaConsumer, topic: str) -> list:
    """Read every message that the topic has by now, and that this consumer has not yet read."""
    partitions = {TopicPartition(topic, n) for n in consumer.partitions_for_topic(topic) or ()}
    if not partitions:
        return []
    if partitions != consumer.assignment():
        consumer.assign(list(partitions))
    ends, found = consumer.end_offsets(list(partitions)), []
    while any(consumer.position(partition) < end for partition, end in ends.items()):
        found += [message for some in consumer.poll(500).values() for message in some]
    return found


def login() -> dict:
    """Make Kafka's login options from the variables that `callprint stack up` prints."""
    options = {
        "security_protocol": "PROTOCOL",
        "sasl_mechanism": "MECHANISM",
        "sasl_plain_username": "USER",
        "sasl_plain_password": "PASSWORD",
        "ssl_cafile": "CA_FILE",
    }
    given = {option: os.getenv(f"CALLPRINT_KAFKA_{name}") for option, name in options.items()}
    if file := os.getenv("CALLPRINT_KAFKA_PASSWORD_FILE"):
        given["sasl_plain_password"] = Path(file).read_text("utf-8-sig").rstrip("\r\n")
    return {"sasl_mechanism": "PLAIN"} | {option: value for option, value in given.items() if value}


def main(servers: str, topics: str, database: str) -> None:
    """Read until killed."""
    cases = sqlite3.connect(database)
    cases.executescript(TABLES)
    # Messages are few, so each start reads them all, and the tables outlive the topics.
    options = login() | {
        "bootstrap_servers": servers.split(","),
        "auto_offset_reset": "earliest",
        "allow_auto_create_topics": False,
    }
    alerts, verdicts = KafkaConsumer(*topics.split(","), **options), KafkaConsumer(**options)
    verdicts_topic = f"{topics.split(',')[0].rpartition('.')[0]}.verdicts"
    while True:
        revisions = [message for some in alerts.poll(1000).values() for message in some]
        # Verdicts first, or a case could be withdrawn before its "fraud" had been read.
        judged = [note(cases, message) for message in read_to_end(verdicts, verdicts_topic)]
        for message in revisions:
            if case := note(cases, message):
                handle(cases, case)
        for case in filter(None, judged):
            handle(cases, case)
        cases.commit()


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
