"""Cases as the store keeps them: one message for each revision, and one node for each case.

The node has what the queue and the overview ask about. All of it follows from the case's revisions
and verdicts, so `refresh_cases` can work it out again at any time.
"""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from callprint_cypher.cases.by_hand import BY_HAND, SIGNALLED, HandCase
from callprint_cypher.cases.history import CaseHistory, read_histories
from callprint_cypher.cases.kinds import MATCHES, Kind
from callprint_cypher.cases.summaries import SUMMARY, summarise
from callprint_cypher.connection import Connection, Transaction
from callprint_cypher.rows import Properties
from callprint_detector.cases.alerts import Alert
from callprint_detector.cases.erasure import numbers_in
from callprint_detector.method import NO_REASON
from callprint_detector.ticks import tick_of

# The queue orders amounts as whole numbers of these parts of the currency.
_PARTS = 10_000
_MOST_PARTS = 10**16 - 1
_CASES_AT_ONCE = 500
_TIERS = ("alert", "review", "lead", "cleared", BY_HAND)


def add_alerts(
    transaction: Transaction, alerts: Sequence[Alert], leads: Sequence[Alert] = ()
) -> None:
    """Queue these revisions for their two topics, and update their cases."""
    messages = [*map(alert_row, alerts), *(alert_row(lead, Kind.LEADS) for lead in leads)]
    transaction.run("outbox/add_messages", messages=messages)
    refresh_cases(transaction, (alert.id for alert in (*alerts, *leads)))


def add_by_hand(transaction: Transaction, match: HandCase) -> tuple[Alert, bool]:
    """Add a match to its new line's case, unless the case has that pair. No topic is told.

    Gives the case's latest revision on the pair, and whether it was added now.
    """
    case = read_histories(transaction, [match.id]).get(match.id)
    if case and not case.only_signal and (known := case.matches().get(case.old_line(match))):
        return known, False
    last = max([SIGNALLED, *(one.revision for one in case.revisions)]) if case else SIGNALLED
    match = match.model_copy(update={"revision": last + 1})
    transaction.run("cases/add_by_hand", message=alert_row(match, Kind.BY_HAND))
    refresh_cases(transaction, [match.id])
    return match, True


def refresh_all_cases(connection: Connection) -> None:
    """Work out every case's node again, a few at a time."""
    ids = [case_id for (case_id,) in connection.stream("cases/all_ids", kinds=list(MATCHES))]
    for at in range(0, len(ids), _CASES_AT_ONCE):
        with connection.write() as transaction:
            refresh_cases(transaction, ids[at : at + _CASES_AT_ONCE])


def take_up_signal(transaction: Transaction, signal: Alert, analyst: str) -> None:
    """Make a case's `signal` a lasting part of it, as somebody has judged it or put it on hold."""
    match = HandCase.of_signal(signal, analyst)
    transaction.run("cases/add_by_hand", message=alert_row(match, Kind.BY_HAND))
    refresh_cases(transaction, [match.id])


def refresh_cases(transaction: Transaction, case_ids: Iterable[str]) -> None:
    """Work out these cases' nodes from their stored revisions and verdicts."""
    ids = sorted(set(case_ids))
    for at in range(0, len(ids), _CASES_AT_ONCE):
        found = read_histories(transaction, ids[at : at + _CASES_AT_ONCE]).values()
        histories = [history for history in found if not history.only_signal]
        transaction.run(
            "cases/set_cases",
            cases=list(map(case_row, histories)),
            verdicts=[row for history in histories for row in _verdict_rows(history)],
        )


def alert_row(alert: Alert, kind: Kind = Kind.ALERTS) -> Properties:
    """Make the stored message of a revision, or of a signal."""
    row = {"kind": kind, "key": alert.id, "body": alert.to_bytes().decode()}
    if kind != Kind.SIGNALS:
        return row | {"id": f"{alert.id}/{alert.revision}"}
    return row | {
        "id": f"{alert.id}/signal/{alert.revision}",
        "since": tick_of(alert.new_connected),
        "open": alert.tier != "cleared" or None,
    }


def case_row(history: CaseHistory) -> Properties:
    """Work out the properties of a case's node."""
    alert, verdict, published = history.alert, history.current, history.published
    alerted = (tick_of(one.raised) for one in published if one.tier == "alert")
    summary = summarise(history)
    named = sorted(set().union(*map(numbers_in, history.revisions)))
    olds = history.matches().values()
    searched = [alert.new_number, alert.new_account, *history.tickets]
    searched += [text for one in olds for text in (one.old_number, one.old_account)]
    return {
        "id": alert.id,
        "new_number": alert.new_number,
        "new_since": tick_of(alert.new_connected),
        "old_number": alert.old_number,
        "old_cut": tick_of(alert.old_cut),
        "tier": alert.tier,
        "last_tier": history.last_tier,
        "only_lead": history.only_lead,
        "revision": alert.revision,
        "published": published[-1].revision if published else None,
        "published_on": tick_of(published[-1].raised) if published else None,
        "raised": max(tick_of(one.raised) for one in history.revisions),
        "opened": tick_of(history.opened),
        "alerted": next(alerted, None),
        "new_account": alert.new_account,
        "old_account": alert.old_account,
        "reason": alert.old_reason or NO_REASON,
        "alike": any(one.verdict in ("same", "alike") for one in alert.likeness),
        "verdict": verdict.verdict if verdict else None,
        "action": history.action,
        "ticket": history.ticket,
        "search": "\n".join(filter(None, searched)).lower(),
        # Each number has a line break on both sides, so that a search finds only whole numbers.
        "named": "\n".join(["", *named, ""]),
        "group": alert.group,
        "dealer": alert.dealer,
        "segment": alert.segment,
        "summary": SUMMARY.dump_json(summary).decode(),
        **_places(alert, summary.chance),
    }


def _places(alert: Alert, chance: float) -> Properties:
    """Make a case's sort key for each order of the queue, as text that an index can page by."""
    strength = f"{_TIERS.index(alert.tier)}{alert.q_value:.15f}{1 - alert.score:.9f}{alert.id}"
    likely = f"{1 - chance:.9f}{strength}"
    cleared = "1" if alert.tier == "cleared" else "0"
    # The published debt is used until `Casebook.place_by_debts` is given the ledger's.
    at_stake, owed = debt_places(chance, alert.old_debt)
    return {
        "place": strength,
        "place_by_chance": f"{cleared}{likely}",
        "place_by_debt": f"{cleared}{at_stake}{likely}",
        "place_by_owed": f"{cleared}{owed}{likely}",
    }


def debt_places(chance: float, debt: Decimal | None) -> tuple[str, str]:
    """Give the 16-digit sort keys for chance times debt, and for debt. The largest sorts first."""
    parts = max(0, min(_MOST_PARTS, round((debt or 0) * _PARTS)))
    return f"{_MOST_PARTS - min(parts, round(chance * parts)):016}", f"{_MOST_PARTS - parts:016}"


def _verdict_rows(history: CaseHistory) -> Iterable[Properties]:
    """Give each verdict what the overview needs to set it against the detector's claim."""
    latest = {one.id for one in history.by_pair().values()}
    alerted = {history.old_line(one) for one in history.published if one.tier == "alert"}
    for one in history.verdicts:
        judged = history.revision(one.revision)
        yield {
            "id": one.id,
            "latest": one.id in latest,
            "alerted": history.old_line(judged) in alerted,
            "chance": judged.chance,
        }
