"""Exporting all that the store has on one number, with nobody else's number, name or account."""

from collections.abc import Iterable, Sequence
from math import isfinite
from operator import itemgetter
from typing import Any

from callprint_cypher import rows
from callprint_cypher.cases.history import read_histories
from callprint_cypher.cases.kinds import Kind
from callprint_cypher.connection import Connection
from callprint_cypher.privacy.holds import holds
from callprint_cypher.privacy.mentions import Mention, find_mentions
from callprint_cypher.spellings import Spellings, without_numbers
from callprint_cypher.tombstones import read_tombstones
from callprint_detector.cases.alerts import Alert, SharedContact
from callprint_detector.cases.erasure import ERASED, numbers_in
from callprint_detector.cases.signals import Signal
from callprint_detector.records.lines import ALWAYS, DETAILS, NEVER, Line, LineEvent, derive_lines
from callprint_detector.scoring.shards import homes
from callprint_detector.ticks import day_of, moment, tick_of

Record = dict[str, Any]
OTHER = "(another number)"
_DETAILS = (*DETAILS, "identifiers", "debt", "settled")
# What a revision says of the pair, and not of either line alone.
_OF_THE_PAIR = {"revision", "tier", "raised", "cleared_because", "chance", "q_value", "overlap"}
# No note contains this character, so it can stand for the number while others are hidden.
_OWN = "\U0010ffff"


def export(connection: Connection, number: str) -> Record:
    """Gather a number's data as one JSON object, whose lists are all empty if there is none.

    It covers every owner that the number has had, and takes no lock. Notes are analysts' own words:
    numbers in them are hidden, but names are not.
    """
    [[stored, named_at]] = connection.read("export/record", number=number, fields=LineEvent._fields)
    through = read_tombstones(connection).through(number)
    # Each row has the values of the fields that were asked for, in their order.
    events = sorted(map(LineEvent._make, stored), key=lambda event: (event.time, event.event))
    home = connection.shards[homes([number], len(connection.shards))[0]]
    [[contacts, handsets]] = home.read("export/links", number=number)

    mentions = list(find_mentions(connection, number))
    case_ids = sorted({mention.case_id for mention in mentions if mention.case_id})
    cases = [_case(connection, case_id, number) for case_id in case_ids]
    audit = {one.element_id: one.node for one in mentions if one.kind == "Audit"}
    own = [case["id"] for case in cases if {"new_line", "old_line"} & set(case["roles"])]
    audit |= {row[0]: row[1] for row in connection.stream("erasure/audit_of_cases", ids=own)}
    looks = [_look(one, number) for one in mentions if one.kind == "Look"]
    signals = [_signal(one, number) for one in mentions if one.kind == Kind.SIGNALS]
    return {
        "number": number,
        "lines": list(map(_line, derive_lines(events))),
        "line_events": list(map(_event, events)),
        "declared_unrelated_to_another_line": [_time(time) for time in named_at],
        "contacts": [{"days": days} for days in sorted(map(_days, contacts))],
        "handsets": [{"id": name, "days": _days(ticks)} for name, ticks in sorted(handsets)],
        "examinations": sorted(looks, key=itemgetter("day", "role")),
        "signals": sorted(signals, key=itemgetter("raised", "tier", "roles")),
        "cases": cases,
        "console_access": [
            {"time": _time(entry["time"]), "action": entry["action"]}
            for entry in sorted(audit.values(), key=itemgetter("time", "action"))
        ],
        "erased_through": _days([int(through)] if isfinite(through) else []),
    }


def _line(line: Line) -> Record:
    return {
        "connected": None if line.since == ALWAYS else str(day_of(line.since)),
        "cut": None if line.cut == NEVER else str(day_of(line.cut)),
        "disconnected": None if line.until == NEVER else str(day_of(line.until)),
        "reasons": line.reasons,
        **{name: getattr(line, name) for name in _DETAILS},
    }


def _event(event: LineEvent) -> Record:
    shown = event._replace(other=event.other and OTHER)._asdict() | {"time": _time(event.time)}
    return {name: value for name, value in shown.items() if value and name != "number"}


def _look(mention: Mention, number: str) -> Record:
    look = rows.read_look(mention.node["body"])
    role = "new_line" if look.line.number == number else "compared_with_a_new_line"
    return {"role": role, "day": str(day_of(look.line.since + look.days - 1))}


def _signal(mention: Mention, number: str) -> Record:
    signal = Signal.model_validate_json(mention.node["body"])
    return {
        "roles": sorted(_roles(signal, number)),
        "tier": signal.tier,
        "raised": signal.raised.isoformat(),
    }


def _case(connection: Connection, case_id: str, number: str) -> Record:
    """Describe a case for a number that it names.

    A party to the case sees what was decided. Anybody else sees only their own part in it.
    """
    case = read_histories(connection, [case_id]).get(case_id)
    alerts, verdicts = (case.revisions, case.verdicts) if case else ([], [])
    held = holds(connection).get(case_id)
    hold = held.reason if held else None
    roles = {role for alert in alerts for role in _roles(alert, number)}
    spellings = Spellings(number)
    notes = [hold, *(text for one in verdicts for text in (one.verdict.note, one.verdict.ticket))]
    if any(map(spellings.occur_in, filter(None, notes))):
        roles.add("named_in_a_note")
    own = {a.revision: a for a in alerts if number in (a.new_number, a.old_number)}
    others = {name for alert in alerts for name in _numbers(alert)} - {number, ERASED}
    shown = []
    for stored in verdicts:
        verdict = stored.verdict.model_dump(mode="json")
        is_party = stored.revision in own
        if is_party or spellings.occur_in(f"{verdict['note']}\n{verdict.get('ticket')}"):
            fields = ("time", "verdict", "recovered", "action") if is_party else ("time",)
            note = _without_others(verdict["note"], number, others)
            ticket = verdict.get("ticket") and _without_others(verdict["ticket"], number, others)
            shown.append(
                {name: verdict.get(name) for name in fields} | {"note": note, "ticket": ticket}
            )
    days = {
        tick_of(alert.new_connected) + day
        for alert in alerts
        for shared in alert.evidence
        for day in _own_days(alert, shared, number)
    }
    return {
        "id": case_id,
        "roles": sorted(roles),
        "revisions": [_revision(alert, number) for alert in own.values()],
        "days_of_calls_in_evidence": _days(days),
        "verdicts": shown,
        "held_because": _without_others(hold, number, others)
        if hold and (own or spellings.occur_in(hold))
        else None,
    }


def _roles(alert: Alert, number: str) -> Iterable[str]:
    places: dict[str, Sequence[str | None]] = {
        "new_line": [alert.new_number],
        "old_line": [alert.old_number],
        "earlier_line": [link.number for link in alert.chain if link.number != alert.old_number],
        "runner_up": [alert.runner_up_number],
        "contact": [name for one in alert.evidence for name in (one.contact, one.old_contact)],
    }
    return (role for role, numbers in places.items() if number in numbers)


def _numbers(alert: Alert) -> Iterable[str]:
    return filter(None, (*numbers_in(alert), alert.new_account, alert.old_account))


def _own_days(alert: Alert, shared: SharedContact, number: str) -> list[int]:
    """Give the days of one shared contact's calls to which this number was a party."""
    days: list[int] = []
    if number in (alert.new_number, shared.contact):
        days += shared.new_days
    if number in (alert.old_number, shared.old_contact or shared.contact):
        days += shared.old_days
    return days


def _revision(alert: Alert, number: str) -> Record:
    side = "new" if alert.new_number == number else "old"
    own = {f"{side}_{name}" for name in ("connected", "account", "cut", "reason")}
    record = alert.model_dump(mode="json", include=_OF_THE_PAIR | own | {"score", "clues"})
    return record | {one.field: getattr(one, side) for one in alert.likeness}


def _without_others(text: str, number: str, others: Iterable[str]) -> str:
    """Hide every number in free text but this one, and the `others` in any spelling."""
    text = Spellings(number).replace(text.replace(_OWN, ""), _OWN)
    for other in sorted(others):
        text = Spellings(other).replace(text, OTHER)
    return without_numbers(text, OTHER).replace(_OWN, number)


def _days(ticks: Iterable[int]) -> list[str]:
    return [str(day_of(tick)) for tick in sorted(ticks)]


def _time(seconds: float) -> str:
    return f"{moment(int(seconds)):%Y-%m-%dT%H:%M:%SZ}"
