"""A consumer that follows docs/alerts.md, and the check that it believes what the store says."""

import json
import sqlite3
from unittest.mock import patch

from callprint_cypher.cases.casebook import Casebook, Selection
from callprint_cypher.store import signals
from callprint_detector.cases.erasure import ERASED
from examples import alert_consumer


def require_agreement(deployment):
    """Read every topic as the examples do, and compare. Gives how many cases it knew of."""
    revisions = [r for kind in ("leads", "alerts") for r in deployment.records(kind)]
    deployment.cluster.create_missing(["signals"])
    for records in (revisions, signalled := deployment.records("signals")):
        _require_one_meaning_a_revision(records)
    believed = _believed(deployment.records("verdicts"), revisions)
    casebook = Casebook(deployment.connection)
    stored = casebook.histories([entry.alert.id for entry in casebook.entries(Selection())])
    for case in (one for one in stored if one.published):
        last, verdict = case.published[-1], case.verdict_on(case.published[-1])
        action, _ = alert_consumer.decide(
            last.tier, last.cleared_because, verdict and verdict.verdict
        )
        assert believed.pop(last.id, None) == (last.revision, last.tier, action), last
    # What the store no longer has was erased, and no consumer may still act on it.
    assert {tier for _, tier, _ in believed.values()} <= {"cleared"}, believed

    ends = {one["id"]: one["tier"] for one in (json.loads(record.value) for record in signalled)}
    raised = {json.loads(record.value)["id"] for record in revisions}
    limited = {case for case, tier in ends.items() if tier == "signal"} - raised
    assert limited == {one.id for one in signals.standing(deployment.connection)} - raised
    return len(raised)


def _require_one_meaning_a_revision(records):
    """A consumer drops a repeat unread. Only an erasure may come between two copies."""
    first = {}
    for record in records:
        body = json.loads(record.value)
        before = first.setdefault((body["id"], body["revision"]), body)
        if ERASED.encode() in record.value:
            assert all(before[name] == body[name] for name in ("tier", "cleared_because", "raised"))
        else:
            assert before == body


def _believed(verdicts, revisions):
    """Give each case's revision, tier and action, as the example's own tables hold them."""
    cases = sqlite3.connect(":memory:")
    cases.executescript(alert_consumer.TABLES)
    with patch.object(alert_consumer, "act"):
        for message in sorted([*verdicts, *revisions], key=lambda record: record.timestamp):
            if case := alert_consumer.note(cases, message):
                alert_consumer.handle(cases, case)
    found = cases.execute("SELECT id, revision, tier, action FROM cases JOIN actions USING (id)")
    believed = {case: tuple(rest) for case, *rest in found}
    cases.close()
    return believed
