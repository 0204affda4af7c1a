"""An explanation of a case that can be given to the new line's customer."""

from callprint.cases.sentences import day, identifier, listing
from callprint_cypher.cases.history import CaseHistory
from callprint_detector.cases.alerts import Alert

_FINDINGS = {
    "fraud": "concluded that you have had an earlier line with us, and treated this as fraud",
    "same_person": "concluded that you have had another line with us, and that there was no fraud",
    "different_person": "concluded that it was a mistake, and has nothing to do with you",
    "unsure": "has not reached a conclusion",
}
_MEASURES = {
    "barred": "to bar your line",
    "deposit": "to ask you for a deposit",
    "collections": "to pass the matter to collections",
}
_DETAILS = {"handset": "handset", "device": "handset", "name": "name", "address": "address"}


def for_customer(case: CaseHistory) -> list[str]:
    """Explain a case to its customer in plain paragraphs, which name no number but their own.

    The old line may be a housemate's or a stranger's. So nothing here tells that it was cut, or
    what it owed or paid, or what the two lines have in common: any of those could point to its
    owner. Nor does it name an analyst, or quote a note.
    """
    alert = case.alert
    who = "a member of staff" if case.by_hand else "an automatic check"
    said = [
        f"To prevent fraud, {who} compared your line {alert.new_number} with our records, and "
        "noted a possible match. We cannot describe the record that it matched, as that may be "
        "somebody else's.",
        f"The comparison looked at {listing(_looked_at(alert))}. It did not use what was said or "
        "written in any call or message.",
        "A match is not proof. Different people can have much in common, and a match is sometimes "
        "wrong.",
    ]
    said += _findings(case)
    if case.action in _MEASURES:
        measure = _MEASURES[case.action]
        if alert.tier == "cleared" or case.conclusion == "different_person":
            said.append(
                f"A decision had been recorded {measure}. If that still affects you, ask us to "
                "look at it again."
            )
        else:
            said.append(f"A decision was recorded {measure}.")
    said.append(
        "If you disagree with any of this, you can ask for a person to review it, and give your "
        f"side. Quote the reference {alert.id}."
    )
    return said


def _findings(case: CaseHistory) -> list[str]:
    """Say what staff have concluded of the line, whichever of its matches they looked at."""
    alert, conclusion = case.alert, case.conclusion
    looked = f"A member of staff has looked at the match, and {_FINDINGS.get(conclusion or '')}."
    if alert.tier == "cleared" and not case.is_reinstated(alert):
        # Why it was closed is the old line's business. A finding against the customer lapses.
        closed = f"The match was closed on {day(alert.raised)}."
        return [looked, closed] if conclusion == "different_person" else [closed]
    if conclusion is None:
        return ["No member of staff has yet recorded a view of the match."]
    if conclusion == "different_person" and not case.current:
        return [
            f"A member of staff has looked at an earlier match, and {_FINDINGS[conclusion]}.",
            "A second match has since been noted, and nobody has yet recorded a view of that.",
        ]
    return [looked]


def _looked_at(alert: Alert) -> list[str]:
    """List in words everything that was compared, whether or not it matched."""
    compared = {one.clue for one in alert.clues} | {one.field for one in alert.likeness}
    details = [words for name, words in _DETAILS.items() if name in compared]
    for one in alert.identifiers:
        details += identifier(one.kind).split(" and ")
    calls = "which numbers your line was in touch with, on which days"
    return [calls, *(f"your {words}" for words in dict.fromkeys(details))]
