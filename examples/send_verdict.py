"""Sends a verdict from a case system of your own. A running console takes it in.

    python send_verdict.py HOST:PORT callprint.verdicts CASE REVISION VERDICT ANALYST [RECOVERED]

It needs only kafka-python, and logs in by the CALLPRINT_KAFKA_* variables.
"""

import json
import os
import sys
from datetime import UTC, datetime
from pathlib import Path

from kafka import KafkaProducer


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


def main(
    servers: str,
    topic: str,
    case: str,
    revision: str,
    verdict: str,
    analyst: str,
    recovered: str | None = None,
) -> None:
    """Send one verdict, and wait until Kafka has it. `revision` says which match was judged."""
    message = {
        "schema": 1,
        "case_id": case,
        "revision": int(revision),
        "verdict": verdict,
        "analyst": analyst,
        "time": datetime.now(UTC).isoformat(),
        "recovered": recovered,
    }
    producer = KafkaProducer(bootstrap_servers=servers.split(","), **login())
    producer.send(topic, json.dumps(message).encode(), case.encode()).get(30)
    producer.close()


if __name__ == "__main__":
    if len(sys.argv) not in (7, 8):
        sys.exit(__doc__)
    main(*sys.argv[1:])
