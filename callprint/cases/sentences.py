"""A case in words, for analysts."""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import NamedTuple

from callprint.cases.zone import local, local_date
from callprint_cypher.cases.by_hand import HandCase
from callprint_detector.cases.alerts import Alert, Clearance
from callprint_detector.cases.signals import Signal
from callprint_detector.cases.verdicts import Judgement, Measure
from callprint_detector.ticks import tick_of

JUDGEMENTS: dict[Judgement, str] = {
    "fraud": "Fraud",
    "same_person": "Same person, no fraud",
    "different_person": "Different person",
    "unsure": "Unsure",
}
MEASURES: dict[Measure, str] = {
    "barred": "Barred",
    "deposit": "Deposit asked",
    "collections": "Sent to collections",
    "none": "No action",
}
# Other kinds of identifier are named as the operator names them.
_IDENTIFIERS = {"id_document": "identity document", "email": "e-mail", "card_token": "payment card"}
_CLEARED: dict[Clearance | None, str] = {
    "not_cut": "the old line was restored, or its cut was an error",
    "voided": "one of the two lines was sent in error",
    "same_account": "the two lines belong to one account",
    "erased": "the old line's records were erased",
    "settled": "the old line's debt was settled",
    "unrelated": "the two lines were declared to be different people's",
}
# What each clue says when it is present, and when it is not.
_CLUES = {
    "handset": ("The same handset", "No handset in common"),
    "name": ("An alike name", "The names differ"),
    "address": ("An alike address", "The addresses differ"),
    "called_each_other": ("The two lines called each other", "They never called each other"),
    "called_before": (
        "The old line called this number before it was connected",
        "The old line had never called this number",
    ),
}
_WEIGHTS = {
    "fleets": "The size of the old account, with a large one's lines among those cut",
    "housemates": "Other new lines match the old one as well, and may be relatives",
}


class ChanceStep(NamedTuple):
    """One piece of evidence, what it did to the odds, and the chance after it."""

    evidence: str
    effect: str
    chance: float
    factor: float = 1.0


def day(when: date) -> str:
    """Write a day, such as "4 April 2025". A moment's day is that of the operator's zone."""
    when = local_date(when)
    return f"{when.day} {when:%B %Y}"


def minute(time: float) -> str:
    """Write a time in seconds since 1970 as the operator's clocks show it."""
    when = local(datetime.fromtimestamp(time, UTC))
    return f"{day(when)}, {when:%H:%M %Z}"


def money(amount: Decimal | None) -> str:
    """In the operator's one currency, which is not named. A dash if the amount is not known."""
    if amount is None:
        return "–"
    return f"{-amount:,.2f} in credit" if amount < 0 else f"{amount:,.2f}"


def chance(share: float | None) -> str:
    """In whole per cents, but never as a certainty. A dash if the case has none."""
    if share is None:
        return "–"
    return ">99%" if share >= 0.995 else "<1%" if share < 0.005 else f"{share:.0%}"


def listing(words: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def identifier(kind: str) -> str:
    """A kind of identifier, as it reads inside a sentence."""
    return _IDENTIFIERS.get(kind, kind.replace("_", " "))


def _clues(alert: Alert) -> dict[str, tuple[str, float]]:
    """Each clue and kind of identifier that was checked: what was found, and its factor."""
    found = {str(c.clue): (_CLUES[c.clue][not c.present], c.factor) for c in alert.clues}
    for one in alert.identifiers:
        words = f"{'The same' if one.present else 'Another'} {identifier(one.kind)}"
        found[one.kind] = words, one.factor
    return found


def chance_steps(alert: Alert) -> list[ChanceStep]:
    """From the contacts' chance to the case's, clue by clue. Empty if the case has none."""
    if alert.contact_chance is None:
        return []
    so_far = alert.contact_chance
    first = "The shared contacts, and how" if alert.overlap else "No shared contact: only how"
    steps = [ChanceStep(f"{first} soon after the cut", "", so_far)]
    for words, factor in _clues(alert).values():
        so_far = so_far * factor / (so_far * factor + 1 - so_far)
        steps.append(ChanceStep(words, _effect(factor, "odds "), so_far, factor))
    return steps


def weight_steps(alert: Alert) -> list[tuple[str, str, float]]:
    """What made the test easier or harder to pass: each in words, by how much, and its factor."""
    gap = tick_of(alert.new_connected) - tick_of(alert.old_cut)
    days = f"{abs(gap)} day{'s' * (abs(gap) != 1)} {'after' if gap > 0 else 'before'}"
    words = _WEIGHTS | {"gap": f"Connected {days if gap else 'on the day of'} the cut"}
    words |= {name: found for name, (found, _) in _clues(alert).items()}
    return [
        (words.get(one.part, one.part), _ease(one.factor), one.factor) for one in alert.weight_parts
    ]


def weight(alert: Alert) -> str:
    """What the weight as a whole did."""
    if not alert.weight:
        return "The calls point to another person, so this match cannot become an alert."
    if _effect(alert.weight) == "no effect":
        return "In all, this line needed as rare a match as any other to become an alert."
    ease = _ease(alert.weight).replace("×", " times")
    return f"In all, it was {ease} for this match to become an alert than for a usual new line's."


def _ease(factor: float) -> str:
    if not factor:
        return "rules out an alert"
    if (effect := _effect(factor)) == "no effect":
        return effect
    return f"{effect[2:]}× {'easier' if factor > 1 else 'harder'}"


def _effect(factor: float, what: str = "") -> str:
    size = max(factor, 1 / factor)
    figure = f"{size:,.0f}" if size >= 10 else f"{size:.1f}"
    return "no effect" if figure == "1.0" else f"{what}{'×' if factor > 1 else '÷'} {figure}"


def sentence(alert: Alert) -> str:
    """The evidence, and how rare it is."""
    if isinstance(alert, HandCase) and alert.chance is None:
        return (
            f"{alert.overlap} of this line's {alert.new_contacts} contacts from {day(alert.since)} "
            f"had been contacts of {alert.old_number}."
        )
    if not alert.overlap:
        found = [c.clue for c in alert.clues if c.present and c.factor > 1]
        named = [*found, *(one.kind for one in alert.identifiers if one.present)]
        clues = [words[0].lower() + words[1:] for words, _ in map(_clues(alert).__getitem__, named)]
        return (
            f"This case rests on {listing(clues) or 'other clues'}. In the calls that were "
            f"compared, the line shares no contact with the line cut on {day(alert.old_cut)}."
        )
    were = "was a contact" if alert.overlap == 1 else "were contacts"
    shared = (
        f"{alert.overlap} of this line's {alert.new_contacts} contacts {were} of the line cut on "
        f"{day(alert.old_cut)}"
    )
    if alert.null == "controls" and not alert.controls:
        return f"{shared}; that is too few to test, so the case rests on other clues."
    if not alert.controls:
        return f"{shared}; that is more than the random graph `{alert.null}` would share by chance."
    as_high = f"{alert.controls_as_high:,}" if alert.controls_as_high else "none"
    return f"{shared}; {as_high} of {alert.controls:,} comparable lines matched anyone this well."


def cautions(alert: Alert) -> list[str]:
    """Whatever makes this case weaker than a plain alert."""
    if isinstance(alert, HandCase):
        return [
            f"{alert.opened_by} opened this case by hand. It was put to no test, and is outside "
            "the false-alert guarantee and its counts."
        ]
    if isinstance(alert, Signal):
        state = "has been cleared" if alert.cleared_because else "is provisional"
        return [f"This signal {state}: no closing has confirmed it, and it carries no guarantee."]
    said = []
    if alert.tier == "cleared":
        said.append(f"This case was withdrawn: {_CLEARED[alert.cleared_because]}.")
    if alert.tier == "review":
        said.append("This case is for review: it does not carry the false-alert guarantee.")
    if alert.tier == "lead":
        said.append(
            "This is a lead, not an alert: it is outside the false-alert guarantee. "
            "Check it before you act."
        )
    if alert.null != "controls":
        said.append("It was tested against a textbook null, whose promise real calls break.")
    if alert.degraded:
        sources = ", ".join(alert.degraded_sources)
        said.append(f"Far fewer calls than usual came from {sources} on the day it was raised.")
    return said


def runner_up(alert: Alert) -> str:
    """How far the match stands out from the next best."""
    if isinstance(alert, HandCase):
        return "No other line was compared."
    if alert.null != "controls":
        return "A textbook null tests each pair alone, so there is no runner-up."
    if alert.runner_up_number is None:
        return "No other person's line shares enough contacts to be a candidate."
    return (
        f"The next best line of another person, {alert.runner_up_number}, scores "
        f"{alert.runner_up:.2f} against this match's {alert.score:.2f}."
    )


def ring(alert: Alert) -> dict[str, str]:
    """Contacts who changed their numbers too: each new number, with its old one."""
    return {shared.contact: shared.old_contact for shared in alert.evidence if shared.old_contact}
