"""Storing a verdict, with all that follows from it, in one transaction."""

from typing import Literal

from callprint_cypher.cases.by_hand import SIGNALLED
from callprint_cypher.cases.history import (
    CaseHistory,
    StoredVerdict,
    judged_together,
    line_key,
    read_histories,
    seen_mark,
)
from callprint_cypher.cases.kinds import Kind
from callprint_cypher.cases.relating import declare
from callprint_cypher.cases.rows import refresh_cases, take_up_signal
from callprint_cypher.connection import Connection, Transaction
from callprint_cypher.tombstones import without_erased
from callprint_detector.cases.alerts import Alert
from callprint_detector.cases.erasure import ERASED
from callprint_detector.cases.verdicts import FREE_TEXT, Verdict

Change = Literal["verdict", "pair", "group", "revision"]
_SAID = {"analyst", "verdict", "note", "recovered", "action", "ticket"}


class UnknownCase(Exception):
    """Raised if the store has no such case, or has not yet matched it with that old line."""


class StaleVerdict(Exception):
    """Raised, with nothing stored, if the case has changed since the analyst saw it."""

    def __init__(self, change: Change) -> None:
        self.change = change


def record_verdict(
    connection: Connection, verdict: Verdict, seen: str | None = None, *, group: bool = False
) -> list[Verdict]:
    """Store a verdict given in the console, and queue it to be published.

    With `group`, each case that is `judged_together` with this one gets it too, less the amount
    recovered. Returns them as stored, this case's first. One that only repeats its analyst's last
    is not stored again. `seen` is the `seen_mark` as the analyst saw it: if given, a case that has
    since been judged, or matched with another line, raises `StaleVerdict`.
    """
    with connection.write() as transaction:
        case, judged = _judged(transaction, verdict)
        if judged is None:
            raise StaleVerdict("revision")
        verdict = _without_erased(connection, verdict)
        on_present = case.old_line(judged) == case.old_line(case.alert)
        others = _rest_of_group(transaction, case) if group and on_present else []
        shared = verdict.model_copy(update={"recovered": None})
        wanted = [(case, judged, verdict), *((one, one.alert, shared) for one in others)]
        repeats = [_repeated(*one) for one in wanted]
        if seen is not None and not all(repeats):
            seen_verdict, seen_pair, seen_group, *_ = [*seen.split("."), "", ""]
            now_verdict, now_pair, now_group = seen_mark(case, others).rsplit(".", 2)
            if seen_pair != now_pair:
                raise StaleVerdict("pair")
            if seen_verdict != now_verdict and not repeats[0]:
                raise StaleVerdict("verdict")
            if others and seen_group != now_group:
                raise StaleVerdict("group")
        return [
            repeat or _queue(transaction, *one) for repeat, one in zip(repeats, wanted, strict=True)
        ]


def take_in_verdict(connection: Connection, verdict: Verdict, arrived: float) -> None:
    """Store a verdict from the topic. It counts from its own time, or `arrived` if that is sooner.

    A repeat changes nothing.
    """
    with connection.write() as transaction:
        case, judged = _judged(transaction, verdict)
        if any(one.id == verdict.id for one in case.verdicts):
            return
        if judged is None:
            raise UnknownCase
        effective = max(0.0, min(verdict.time.timestamp(), arrived))
        kept = _naming(judged, _without_erased(connection, verdict, arrived))
        _add(transaction, case, StoredVerdict(verdict.id, kept, judged.revision, effective))


def _judged(transaction: Transaction, verdict: Verdict) -> tuple[CaseHistory, Alert | None]:
    """Find a verdict's case, and the match that it is about if the case has that."""
    [[[case_id, by_hand]]] = transaction.run("cases/real_id", id=verdict.case_id)
    if not (case := read_histories(transaction, [case_id]).get(case_id)):
        raise UnknownCase
    revision = by_hand or verdict.revision
    if case.only_signal and revision == 1:
        revision = SIGNALLED
    seen = case.find(revision) if revision else case.alert
    if seen and seen.revision >= SIGNALLED:
        # A closing may have published the pair since, and consumers know it by that revision.
        seen = case.matches().get(case.old_line(seen), seen)
    if verdict.old_number is None or (seen and revision and seen.old_number == ERASED):
        return case, seen
    named = line_key(verdict.old_number, verdict.old_connected)
    for match in filter(None, (seen, *reversed(case.revisions), case.signal)):
        old = line_key(match.old_number, match.old_connected)
        if old == named or (old.number == named.number and verdict.old_connected is None):
            return case, match
    return case, None


def _rest_of_group(transaction: Transaction, case: CaseHistory) -> list[CaseHistory]:
    [[ids]] = transaction.run("cases/group", group=case.alert.group)
    return judged_together(case, read_histories(transaction, ids).values())


def _repeated(case: CaseHistory, judged: Alert, verdict: Verdict) -> Verdict | None:
    """Give the case's last verdict, if this one only says the same again of the same pair."""
    earlier = case.on_pair(judged)
    if not earlier or earlier[-1].id != case.last_verdict_id:
        return None
    last = earlier[-1].verdict
    return last if last.model_dump(include=_SAID) == verdict.model_dump(include=_SAID) else None


def _naming(judged: Alert, verdict: Verdict) -> Verdict:
    """Fill in the case, the revision and the old line that a verdict is about."""
    pair = {"old_number": judged.old_number, "old_connected": judged.old_connected}
    return verdict.model_copy(update={"case_id": judged.id, "revision": judged.revision, **pair})


def _queue(transaction: Transaction, case: CaseHistory, judged: Alert, verdict: Verdict) -> Verdict:
    """Store a verdict from the console, and queue it for its topic."""
    verdict = _naming(judged, verdict)
    # It follows all that are stored, even if another console's clock is ahead of this one's.
    effective = max([verdict.time.timestamp(), *(v.effective + 0.001 for v in case.verdicts)])
    message = {"id": verdict.id, "kind": Kind.VERDICTS, "key": verdict.case_id}
    transaction.run("outbox/add_messages", messages=[message | {"body": verdict.model_dump_json()}])
    _add(transaction, case, StoredVerdict(verdict.id, verdict, judged.revision, effective))
    return verdict


def _without_erased(connection: Connection, verdict: Verdict, at: float | None = None) -> Verdict:
    kept = {
        name: without_erased(connection, text, at)[:longest]
        for name, longest in FREE_TEXT.items()
        if (text := getattr(verdict, name))
    }
    return verdict.model_copy(update=kept)


def _add(transaction: Transaction, case: CaseHistory, stored: StoredVerdict) -> None:
    """Store a verdict and update its case. If it is its pair's latest, tell the detector too."""
    verdict, judged = stored.verdict, case.revision(stored.revision)
    if judged is case.signal:
        take_up_signal(transaction, judged, verdict.analyst)
    row = stored._asdict() | {
        "case_id": verdict.case_id,
        "verdict": verdict.verdict,
        "time": verdict.time.timestamp(),
        "body": verdict.model_dump_json(),
    }
    transaction.run("cases/add_verdict", verdict=row)
    refresh_cases(transaction, [verdict.case_id])
    if all((one.effective, one.id) < (stored.effective, stored.id) for one in case.on_pair(judged)):
        declare(transaction, judged, verdict.verdict)
