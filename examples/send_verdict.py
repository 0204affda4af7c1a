"""Sends a verdict from a case system of your own. A running console takes it in.

    python send_verdict.py HOST:PORT callprint.verdicts CASE REVISION VERDICT ANALYST [RECOVERED]

It needs only kafka-python.
"""

import json
import sys
from datetime import UTC, datetime

from kafka import KafkaProducer


def main(
    servers: str,
    topic: str,
    case: str,
    revision: str,
    verdict: str,
    analyst: str,
    recovered: str | None = None,
) -> None:
    """Returns once Kafka has it. `revision` is the one that was judged, and so names the pair."""
    message = {
        "schema": 1,
        "case_id": case,
        "revision": int(revision),
        "verdict": verdict,
        "analyst": analyst,
        "time": datetime.now(UTC).isoformat(),
        "recovered": recovered,
    }
    producer = KafkaProducer(bootstrap_servers=servers.split(","))
    producer.send(topic, json.dumps(message).encode(), case.encode()).get(30)
    producer.close()


if __name__ == "__main__":
    if len(sys.argv) not in (7, 8):
        sys.exit(__doc__)
    main(*sys.argv[1:])
