"""A case in words, for analysts."""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from math import prod
from typing import NamedTuple

from callprint.cases.zone import local, local_date
from callprint_cypher.cases.by_hand import HandCase
from callprint_detector.cases.alerts import Alert, Clearance, WeightPart
from callprint_detector.cases.signals import Signal
from callprint_detector.cases.verdicts import Judgement, Measure
from callprint_detector.evidence.clues import IDENTIFIER, row_of
from callprint_detector.scoring.identifiers import NAME_AND_ADDRESS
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
# The facts that are weighed beside the clues of the detector's table.
_FACTS = {
    "called_before": "The old line called this number before it was connected",
    "housemates": "Other new lines match the old one as well, and may be its relatives",
    "young": "The line is so new that relatives who came with it would not show yet",
    "fleets": "The size of the old account, with a large one's lines among those cut",
}
_NO_EFFECT = "no effect"
_BACKWARDS = (
    "Honest lines that match this closely are mostly relatives, who share this more often than "
    "returners keep it."
)


class ChanceStep(NamedTuple):
    """One piece of evidence, what it did to the odds, and the chance after it."""

    evidence: str
    effect: str
    chance: float
    factor: float = 1.0
    # Why the effect is the opposite of what one would expect, if it is.
    note: str = ""


class _Checked(NamedTuple):
    """A clue or an identifier that was checked, with what it did to the odds."""

    name: str
    words: str
    present: bool
    factor: float


def day(when: date) -> str:
    """Write a day, such as "4 April 2025". A moment's day is that of the operator's zone."""
    when = local_date(when)
    return f"{when.day} {when:%B %Y}"


def minute(time: float) -> str:
    """Write a time in seconds since 1970 as the operator's clocks show it."""
    when = local(datetime.fromtimestamp(time, UTC))
    return f"{day(when)}, {when:%H:%M %Z}"


def money(amount: Decimal | None) -> str:
    """Write an amount in the operator's one currency, which is not named, or a dash for None."""
    if amount is None:
        return "–"
    return f"{-amount:,.2f} in credit" if amount < 0 else f"{amount:,.2f}"


def chance(share: float | None) -> str:
    """Write a chance in whole per cents, but never as a certainty, or a dash for None."""
    if share is None:
        return "–"
    return ">99%" if share >= 0.995 else "<1%" if share < 0.005 else f"{share:.0%}"


def listing(words: Sequence[str]) -> str:
    """Join words as in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def identifier(kind: str) -> str:
    """Name a kind of identifier as it reads inside a sentence."""
    return _IDENTIFIERS.get(kind, kind.replace("_", " "))


def _clues(alert: Alert) -> list[_Checked]:
    """List every clue and kind of identifier that was checked."""
    found = []
    for clue in alert.clues:
        row = row_of(clue.clue)
        words = _FACTS.get(clue.clue) or (row.present if clue.present else row.absent)
        found.append(_Checked(str(clue.clue), words, clue.present, clue.factor))
    for one in alert.identifiers:
        row = row_of(IDENTIFIER + one.kind)
        words = (row.present if one.present else row.absent).format(identifier(one.kind))
        found.append(_Checked(one.kind, words, one.present, one.factor))
    return found


def _circumstances(alert: Alert) -> list[tuple[str, float]]:
    """List the words and factor of all that `contact_chance` includes besides the contacts."""
    if alert.e_value is None:
        # Such a revision's `weight_parts` were no factors of its chance.
        return []
    gap = tick_of(alert.new_connected) - tick_of(alert.old_cut)
    days = f"{abs(gap)} {'day' if abs(gap) == 1 else 'days'} {'after' if gap > 0 else 'before'}"
    words = _FACTS | {"gap": f"Connected {days if gap else 'on the day of'} the cut"}
    shown = {clue.name for clue in _clues(alert)}
    return [
        (words.get(one.part) or _later_clue(one), one.factor)
        for one in alert.weight_parts
        if one.part not in shown and (one.part == "gap" or _effect(one.factor) != _NO_EFFECT)
    ]


def _later_clue(part: WeightPart) -> str:
    """Word a clue that has no field of its own in an alert, and is only in `weight_parts`."""
    row = row_of(part.part)
    is_present = (part.factor > 1) == (row.returners > row.honest)
    return (row.present if is_present else row.absent).format(part.part)


def chance_steps(alert: Alert) -> list[ChanceStep]:
    """List the evidence step by step, from the contacts' chance to the case's own.

    The list is empty if the case has no chance.
    """
    if alert.contact_chance is None:
        return []
    circumstances, clues = _circumstances(alert), _clues(alert)
    odds = alert.contact_chance / max(1 - alert.contact_chance, 1e-12)
    odds /= prod(factor for _, factor in circumstances)
    # The name and the address have rows of their own, so "not both" needs one only if it counts.
    unsaid = [
        clue
        for clue in clues
        if clue.name == NAME_AND_ADDRESS and not clue.present and _effect(clue.factor) == _NO_EFFECT
    ]
    odds *= prod(clue.factor for clue in unsaid)
    first = "The shared contacts" if alert.p_value < 1 else "Any defaulter, before the clues"
    steps = [ChanceStep(first, "", odds / (1 + odds))]
    rows = [(words, factor, False) for words, factor in circumstances]
    for clue in clues:
        if clue not in unsaid:
            is_shared_detail = not clue.name.startswith("called_")
            is_backwards = is_shared_detail and clue.present != (clue.factor > 1)
            rows.append((clue.words, clue.factor, is_backwards))
    for words, factor, is_backwards in rows:
        odds *= factor
        effect = _effect(factor)
        note = _BACKWARDS if is_backwards and effect != _NO_EFFECT else ""
        steps.append(ChanceStep(words, effect, odds / (1 + odds), factor, note))
    return steps


def _effect(factor: float) -> str:
    size = max(factor, 1 / factor)
    figure = f"{size:,.0f}" if size >= 10 else f"{size:.1f}"
    return _NO_EFFECT if figure == "1.0" else f"odds {'×' if factor > 1 else '÷'} {figure}"


def sentence(alert: Alert) -> str:
    """Say in one sentence what the evidence is, and how rare it is among honest lines."""
    if isinstance(alert, HandCase) and alert.chance is None:
        return (
            f"{alert.overlap} of this line's {alert.new_contacts} contacts from {day(alert.since)} "
            f"had been contacts of {alert.old_number}."
        )
    if not alert.overlap:
        found = [clue.words for clue in _clues(alert) if clue.present and clue.factor > 1]
        clues = [words[0].lower() + words[1:] for words in found]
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
    """List, in sentences, whatever makes this case weaker than a plain alert."""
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
        said.append("It was tested against a random graph, so the guarantee does not apply.")
    if alert.degraded:
        sources = ", ".join(alert.degraded_sources)
        said.append(f"Far fewer calls than usual came from {sources} on the day it was raised.")
    return said


def runner_up(alert: Alert) -> str:
    """Say how far the match stands out from the next best."""
    if isinstance(alert, HandCase):
        return "No other line was compared."
    if alert.null != "controls":
        return "Against a random graph each pair is tested alone, so there is no runner-up."
    if alert.runner_up_number is None:
        return "No other person's line shares enough contacts to be a match."
    return (
        f"The next best line of another person, {alert.runner_up_number}, scores "
        f"{alert.runner_up:.2f} against this match's {alert.score:.2f}."
    )


def ring(alert: Alert) -> dict[str, str]:
    """Map each shared contact who has changed number too from the new number to the old."""
    return {shared.contact: shared.old_contact for shared in alert.evidence if shared.old_contact}
