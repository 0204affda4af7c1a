"""Acts once on each change to a case, across repeats and restarts.

    python alert_consumer.py HOST:PORT callprint.alerts cases.db

For leads too, which carry no guarantee, name both topics: callprint.alerts,callprint.leads. A case
has one id and one run of revisions over both.

It needs only kafka-python. Put your own case system in `act`.
"""

import json
import sqlite3
import sys

from kafka import KafkaConsumer


def act(action: str, alert: dict) -> None:
    """A crash just after this repeats it, so pass on `id` and `revision` as an idempotency key."""
    detail = alert["cleared_because"] if action == "withdraw" else alert["tier"]
    print(action, alert["id"], alert["revision"], detail, flush=True)


def handle(cases: sqlite3.Connection, alert: dict) -> None:
    """Act unless this revision, or a later one, has been seen."""
    known = cases.execute("SELECT revision, tier FROM cases WHERE id = :id", alert).fetchone()
    revision, tier = known or (0, "cleared")
    if alert["revision"] <= revision:
        return
    if alert["tier"] != "cleared":
        act("open" if tier == "cleared" else "update", alert)
    elif tier != "cleared":
        act("withdraw", alert)
    # A cleared case keeps its row, or a repeat of an earlier revision would open it again.
    with cases:
        cases.execute("REPLACE INTO cases VALUES (:id, :revision, :tier)", alert)


def main(servers: str, topics: str, database: str) -> None:
    """Read until killed."""
    cases = sqlite3.connect(database)
    cases.execute("CREATE TABLE IF NOT EXISTS cases (id TEXT PRIMARY KEY, revision INT, tier TEXT)")
    # Alerts are few, so each start reads them all, and the table is the only state to keep.
    # For TLS and SASL, add security_protocol and the ssl_* and sasl_* options here.
    consumer = KafkaConsumer(
        *topics.split(","),
        bootstrap_servers=servers.split(","),
        auto_offset_reset="earliest",
        allow_auto_create_topics=False,
    )
    for message in consumer:
        try:
            alert = json.loads(message.value)
            schema = alert["schema"]
        except (ValueError, TypeError, KeyError):
            print(f"offset {message.offset} holds no alert", file=sys.stderr)
            continue
        if schema != 1:
            sys.exit(f"offset {message.offset} has schema {schema!r}: update this consumer")
        handle(cases, alert)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
