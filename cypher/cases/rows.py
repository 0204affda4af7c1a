"""Alerts as the store keeps them: a node a case, and a message a revision."""

from collections.abc import Sequence
from typing import get_args

from cypher.connection import Transaction
from cypher.rows import Properties
from detector.cases.alerts import Alert, Tier
from detector.method import NO_REASON
from detector.ticks import tick_of


def add_alerts(transaction: Transaction, alerts: Sequence[Alert]) -> None:
    """Bring their cases up to these revisions, and queue each to be published."""
    transaction.run("outbox/add_messages", messages=list(map(alert_row, alerts)))
    transaction.run("cases/add_cases", cases=list(map(case_row, alerts)))


def case_row(alert: Alert) -> Properties:
    case, tier = alert.case, get_args(Tier).index(alert.tier)
    return {
        "id": alert.id,
        "new_number": case.new.number,
        "new_since": case.new.since,
        "old_number": case.old_number,
        "old_cut": case.old_cut,
        "tier": case.tier,
        "revision": case.revision,
        "raised": tick_of(alert.raised),
        "new_account": alert.new_account,
        "old_account": alert.old_account,
        "reason": alert.old_reason or NO_REASON,
        "alike": any(one.verdict in ("same", "alike") for one in alert.likeness),
        # Text that sorts the strongest case first, so that one index pages the queue.
        "place": f"{tier}{alert.q_value:.15f}{1 - alert.score:.9f}{alert.id}",
    }


def alert_row(alert: Alert) -> Properties:
    return {
        "id": f"{alert.id}/{alert.revision}",
        "kind": "alerts",
        "key": alert.id,
        "body": alert.to_bytes().decode(),
    }
