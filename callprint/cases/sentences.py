"""An alert in words that an analyst could repeat to a customer."""

from datetime import date

from detector.cases.alerts import Alert, Clearance
from detector.cases.verdicts import Judgement

JUDGEMENTS: dict[Judgement, str] = {
    "fraud": "Fraud",
    "same_person": "Same person, no fraud",
    "different_person": "Different person",
    "unsure": "Unsure",
}
_CLEARED: dict[Clearance | None, str] = {
    "not_cut": "the old line was restored, or its cut was an error",
    "voided": "one of the two lines was sent in error",
    "same_account": "the two lines belong to one account",
    "erased": "the old line's records were erased",
}


def day(when: date) -> str:
    return f"{when.day} {when:%B %Y}"


def sentence(alert: Alert) -> str:
    were = "was a contact" if alert.overlap == 1 else "were contacts"
    shared = (
        f"{alert.overlap} of this line's {alert.new_contacts} contacts {were} of the line cut on "
        f"{day(alert.old_cut)}"
    )
    if not alert.controls:
        return f"{shared}; that is more than the random graph `{alert.null}` would share by chance."
    as_high = f"{alert.controls_as_high:,}" if alert.controls_as_high else "none"
    return f"{shared}; {as_high} of {alert.controls:,} comparable lines matched anyone this well."


def cautions(alert: Alert) -> list[str]:
    """Whatever makes this case weaker than a plain alert."""
    said = []
    if alert.tier == "cleared":
        said.append(f"This case was withdrawn: {_CLEARED[alert.cleared_because]}.")
    if alert.tier == "review":
        said.append("This case is for review: it does not carry the false-alert guarantee.")
    if not alert.controls:
        said.append("It was tested against a textbook null, whose promise real calls break.")
    if alert.degraded:
        sources = ", ".join(alert.degraded_sources)
        said.append(f"Far fewer calls than usual came from {sources} on the day it was raised.")
    return said


def runner_up(alert: Alert) -> str:
    if not alert.controls:
        return "A textbook null tests each pair alone, so there is no runner-up."
    if alert.runner_up_number is None:
        return "No other account's line shares enough contacts to be a candidate."
    return (
        f"The next best line of another account, {alert.runner_up_number}, scores "
        f"{alert.runner_up:.2f} against this match's {alert.score:.2f}."
    )


def ring(alert: Alert) -> dict[str, str]:
    """Contacts who changed their numbers too: each new number, with its old one."""
    return {shared.contact: shared.old_contact for shared in alert.evidence if shared.old_contact}
