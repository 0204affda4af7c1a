"""Stored records, with one number taken out."""

import re
from dataclasses import replace

from detector.cases.alerts import Alert
from detector.cases.verdicts import LONGEST_NOTE, Verdict
from detector.deciding.looks import Look

ERASED = "(erased)"


def from_look(look: Look, number: str) -> Look | None:
    """None for the number's own look. Another line's stays in the family."""
    if look.line.number == number:
        return None
    second = look.runner_up_line
    return replace(
        look,
        suspects=tuple(suspect for suspect in look.suspects if suspect.line.number != number),
        runner_up_line=None if second and second.number == number else second,
    )


def from_alert(alert: Alert, number: str) -> Alert:
    """For another new line's alert. An old line goes with its account, traits and circle."""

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
    if alert.old_number == number:
        changes |= {"old_number": ERASED, "old_account": None, "likeness": (), "evidence": ()}
    return alert.model_copy(update=changes)


def from_verdict(verdict: Verdict, number: str) -> Verdict:
    note = re.sub(rf"(?<!\w){re.escape(number)}(?!\w)", ERASED, verdict.note)
    return verdict.model_copy(update={"note": note[:LONGEST_NOTE]})
