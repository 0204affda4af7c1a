"""Stored records, with one number taken out."""

from decimal import Decimal
from typing import TypeVar

from msgspec.structs import replace

from callprint_detector.cases.alerts import Alert
from callprint_detector.scoring.looks import Look

ERASED = "(erased)"
A = TypeVar("A", bound=Alert)


def from_look(look: Look, number: str) -> Look | None:
    """Take a number out of a look, or give None if it is the number's own look."""
    if look.line.number == number:
        return None
    second, user = look.runner_up_line, look.last_user
    return replace(
        look,
        suspects=tuple(suspect for suspect in look.suspects if suspect.line.number != number),
        sharing=tuple(one for one in look.sharing if one.line.number != number),
        runner_up_line=None if second and second.number == number else second,
        last_user=None if user and user.line.number == number else user,
    )


def from_alert(alert: Alert, number: str) -> Alert:
    """Take a number out of another line's alert.

    If it is the old line, its account, debt, traits and circle go too.
    """

    def hidden(value: str | None) -> str | None:
        return ERASED if value == number else value

    changes: dict[str, object] = {
        "runner_up_number": hidden(alert.runner_up_number),
        "evidence": tuple(
            shared.model_copy(
                update={
                    "contact": hidden(shared.contact),
                    "old_contact": hidden(shared.old_contact),
                }
            )
            for shared in alert.evidence
        ),
    }
    if own := [line for line in alert.chain if line.number == number]:
        unnamed = {"number": ERASED, "connected": None, "debt": None}
        chain = tuple(
            line.model_copy(update=unnamed) if line in own else line for line in alert.chain
        )
        debts = [line.debt for line in chain if line.debt is not None]
        changes |= {"chain": chain, "old_debt": sum(debts, Decimal()) if debts else None}
    if alert.old_number == number:
        changes |= {"old_number": ERASED, "old_account": None, "old_connected": None}
        changes |= {"likeness": (), "clues": (), "evidence": ()}
        changes |= {"identifiers": (), "weight_parts": (), "group": None}
    return alert.model_copy(update=changes)


def blank(alert: A) -> A:
    """Keep only what a consumer needs to tell a revision's place in its case, and nobody's data."""
    return type(alert)(
        id=alert.id,
        revision=alert.revision,
        tier=alert.tier,
        cleared_because=alert.cleared_because,
        raised=alert.raised,
        new_number=ERASED,
        new_connected=alert.raised,
        new_account=None,
        old_number=ERASED,
        old_cut=alert.raised,
        old_reason=None,
        old_account=None,
        look_days=0,
        overlap=0,
        score=0,
        runner_up=0,
        null=alert.null,
        controls=0,
        p_value=1,
        q_value=1,
        family_size=0,
        settings_id=alert.settings_id,
        evidence=(),
    )


def numbers_in(alert: Alert) -> set[str]:
    """Give every number that an alert names, in any role."""
    contacts = (number for one in alert.evidence for number in (one.contact, one.old_contact))
    lines = alert.new_number, alert.old_number, alert.runner_up_number
    named = (*lines, *contacts, *(link.number for link in alert.chain))
    return {number for number in named if number and number != ERASED}
