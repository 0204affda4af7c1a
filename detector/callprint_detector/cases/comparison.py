"""Two lines side by side: their score, term by term."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import sqrt

from callprint_detector.cases.alerts import Likeness, SharedContact
from callprint_detector.records.lines import Line, LineKey
from callprint_detector.scoring import likeness
from callprint_detector.scoring.graph import RecordGraph, Trait
from callprint_detector.scoring.matches import PRECISION, Span
from callprint_detector.scoring.people import Alias
from callprint_detector.scoring.shards import Circle


@dataclass(frozen=True)
class Comparison:
    """Two lines' score and its evidence, from one reading of their calls so that both agree."""

    new: Line
    old: Line
    # The new line's ticks that were read. The evidence counts its days from the first.
    ticks: range
    score: float
    new_contacts: int
    old_contacts: int
    evidence: tuple[SharedContact, ...]
    likeness: tuple[Likeness, ...]

    @property
    def overlap(self) -> int:
        """The count of shared contacts, k."""
        return len(self.evidence)


def compare(
    graph: RecordGraph, new: Line, old: Line, span: Span, calls: Mapping[str, Circle] | None = None
) -> Comparison:
    """The score of `scoring.matches` for one pair, however few contacts it shares.

    `calls` may give both numbers' circles, over at least the ticks that are needed.
    """
    ticks = range(first_tick(old, span), span.stop)
    circles = calls or graph.contacts.days((new.number, old.number), ticks)
    [verdicts] = likeness.compare_all(graph.lines, span.method, [(new, old)], [span.since])
    return comparison_of(new, old, span, circles, verdicts)


def first_tick(old: Line, span: Span) -> int:
    """The first tick of the calls that a comparison with this older line needs."""
    return min(span.since, old.cut) - span.method.history


def comparison_of(
    new: Line,
    old: Line,
    span: Span,
    circles: Mapping[str, Circle],
    verdicts: Mapping[Trait, likeness.Resemblance],
) -> Comparison:
    """Compare two lines whose circles have been read, and whose traits have been compared."""
    method, end = span.method, min(span.since, old.cut)

    def read(line: Line, ticks: range, other: Line) -> Circle:
        return {
            contact: days
            for contact, every in circles[line.number].items()
            if contact != other.number and not method.ignores(contact)
            if (days := [tick for tick in every if tick in ticks])
        }

    def weigh(ticks: list[int]) -> float:
        return sum(2 ** ((tick - end) / method.half_life) for tick in ticks)

    ticks = range(span.since, min(span.stop, new.until))
    now, past = (
        read(new, ticks, old),
        read(old, range(max(old.since, end - method.history), end), new),
    )
    terms = [
        (sqrt(len(new_ticks) * weigh(old_ticks)), contact, first, new_ticks, old_ticks)
        for contact, first, new_ticks, old_ticks in _shared(now, past, span, (new, old))
    ]
    total, k = sum(term for term, *_ in terms), len(terms)
    ours, theirs = sum(map(len, now.values())), sum(weigh(past[c]) for c in sorted(past))
    score = total / sqrt(ours * theirs) * k / (k + 2) if terms else 0.0
    evidence = tuple(
        SharedContact(
            contact=contact,
            share=round(term / total, 9),
            old_contact=first if first != contact else None,
            old_days=tuple(sorted({t - span.since for t in old_ticks})),
            new_days=tuple(sorted({t - span.since for t in new_ticks})),
        )
        for term, contact, first, new_ticks, old_ticks in sorted(terms, key=lambda t: -t[0])
    )
    alike = tuple(
        Likeness(field=trait, new=getattr(new, trait), old=getattr(old, trait), verdict=verdict)
        for trait, verdict in verdicts.items()
    )
    rounded = int(score * PRECISION + 0.5) / PRECISION
    return Comparison(new, old, ticks, rounded, len(now), len(past), evidence, alike)


def _shared(
    now: Circle, past: Circle, span: Span, lines: tuple[Line, Line]
) -> list[tuple[str, str, list[int], list[int]]]:
    """Each shared person's number and first number, and their ticks with either line."""

    def aliases_of(number: str) -> list[Alias]:
        return span.aliases.get(number) or [Alias(number, LineKey(number, 0))]

    ours: dict[LineKey, list[str]] = {}
    for contact in sorted(now.keys() - span.hubs):
        ours.setdefault(aliases_of(contact)[0].person, []).append(contact)
    found = []
    for person in sorted(ours.keys() - {aliases_of(line.number)[0].person for line in lines}):
        old_ticks = sorted(
            tick
            for alias in aliases_of(ours[person][0])
            if alias.number not in span.hubs
            for tick in past.get(alias.number, ())
            if alias.lo <= tick < alias.hi
        )
        if old_ticks:
            contact = next((c for c in ours[person] if c != person.number), person.number)
            new_ticks = sorted(tick for number in ours[person] for tick in now[number])
            found.append((contact, person.number, new_ticks, old_ticks))
    return found
