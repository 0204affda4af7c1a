"""Comparing any two lines, and finding the lines that one calls most like. Nothing is tested."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Self

from pydantic import BaseModel, ConfigDict

from callprint.cases.people import PersonLine, is_new_line, is_old_line, with_money
from callprint.cases.results import Results
from callprint.cases.sentences import day
from callprint.cases.zone import local_date
from callprint_cypher.cases.by_hand import HandCase
from callprint_cypher.cases.history import CaseHistory
from callprint_detector.cases import comparison
from callprint_detector.cases.alerts import Alert, Likeness, SharedContact
from callprint_detector.method import Method
from callprint_detector.records.lines import NEVER, Line
from callprint_detector.scoring.matches import Span
from callprint_detector.scoring.shards import Circle
from callprint_detector.ticks import day_of, moment, tick_of

MOST_SIMILAR = 10
# Only this many lines are scored: those that share the most contacts.
_SHORTLIST = 100
# An uncut line needs this many days of its own before another's connection, to be read as old.
_SHORTEST_PAST = 7


@dataclass(frozen=True)
class SideBySide:
    """A comparison of two lines' circles, whose fields mean the same as an alert's.

    It sets `new`'s calls on `days` days from `since` against `old`'s calls before then.
    """

    sentence: str
    new: PersonLine
    old: PersonLine
    since: date
    days: int
    score: float
    overlap: int
    new_contacts: int
    old_contacts: int
    likeness: tuple[Likeness, ...]
    evidence: tuple[SharedContact, ...]
    # The pair's case, if it has one, and whether the figures are that case's own.
    case_id: str | None = None
    as_in_case: bool = False


@dataclass(frozen=True)
class Candidate:
    """A line that calls like a given one, with the score and overlap of their comparison."""

    line: PersonLine
    score: float
    overlap: int


class Similar(BaseModel):
    """A `Candidate` as one flat row, for notebooks."""

    model_config = ConfigDict(frozen=True)

    number: str
    connected: date | None
    cut: date | None
    score: float
    overlap: int

    @classmethod
    def of(cls, candidate: Candidate) -> Self:
        """Flatten a candidate into a row."""
        line = candidate.line
        return cls(
            number=line.number,
            connected=line.connected and local_date(line.connected),
            cut=line.cut and local_date(line.cut),
            score=candidate.score,
            overlap=candidate.overlap,
        )


def compare(results: Results, line: Line, other: Line, *, afresh: bool = False) -> SideBySide:
    """Compare two lines' circles, taking the later of the two as the new line.

    A pair that has a case gets the case's own figures, unless `afresh` asks to work them out again.
    At least one day must have been closed.
    """
    old, new = in_order(results, line, other)
    case = _case_of(results.cases_naming([new.number]), new, old)
    pair: Alert | comparison.Comparison
    if case and not afresh:
        new, old = (new, old) if is_new_line(case, new) else (old, new)
        since = case.since if isinstance(case, HandCase) else case.new_connected.date()
        pair, days = case, case.look_days
    else:
        pair, span = _read(results, line, other)
        since, days = day_of(span.since), span.days
    new_line, old_line = with_money(results, [new, old])
    began = since
    if new.connected_time and new.since == tick_of(since):
        began = moment(new.connected_time)
    return SideBySide(
        sentence=f"In {days} {'day' if days == 1 else 'days'} from {day(began)}, {pair.overlap} of "
        f"the {pair.new_contacts} contacts of {new.number} had been contacts of "
        f"{old.number} before. That scores {pair.score:.2f} out of 1.",
        case_id=case.id if case else None,
        as_in_case=pair is case,
        new=new_line,
        old=old_line,
        since=since,
        days=days,
        score=pair.score,
        overlap=pair.overlap,
        new_contacts=pair.new_contacts,
        old_contacts=pair.old_contacts,
        likeness=pair.likeness,
        evidence=pair.evidence,
    )


def similar(results: Results, line: Line) -> list[Candidate]:
    """Find the few lines that call most like this one, best first.

    They may be earlier or later than it, and cut or not. At least one day must have been closed.
    """
    method, contacts = _method(results), results.graph.contacts
    ticks = range(results.start, NEVER)
    own = contacts.circle(line.number, range(max(line.since, ticks.start), line.until))
    known = [one for one in own if one not in results.hubs() and not method.ignores(one)]
    if len(known) > method.hub_limit:
        return []
    shared = Counter(other for circle in contacts.days(known, ticks).values() for other in circle)
    numbers = {n for n, count in shared.items() if count >= method.min_shared} - results.hubs()
    others = [
        other
        for other in results.lines(*numbers)
        if other.key != line.key and not method.ignores(other.number)
    ]
    others = sorted(others, key=lambda other: (-shared[other.number], other.key))[:_SHORTLIST]
    calls = contacts.days({line.number, *(other.number for other in others)}, ticks)
    cases = results.cases_naming([line.number])
    pairs = (
        (other, _case_of(cases, line, other) or _read(results, line, other, calls)[0])
        for other in others
    )
    alike = [(other, pair) for other, pair in pairs if pair.overlap >= method.min_shared]
    best = sorted(alike, key=lambda one: -one[1].score)[:MOST_SIMILAR]
    described = with_money(results, [other for other, _ in best])
    return [
        Candidate(other, pair.score, pair.overlap)
        for other, (_, pair) in zip(described, best, strict=True)
    ]


def counterpart(results: Results, line: Line, number: str) -> Line | None:
    """Choose, of the lines that have had `number`, the one whose circle is most like `line`'s."""
    others = [other for other in results.lines(number) if other.key != line.key]
    if len(others) < 2:
        return others[0] if others else None
    return max(reversed(others), key=lambda other: compare(results, line, other).score)


def in_order(results: Results, line: Line, other: Line) -> list[Line]:
    """Put two lines in order: the old one, then the new."""
    return sorted((other, line), key=lambda one: (max(one.since, results.start), one.cut))


def _case_of(cases: Sequence[CaseHistory], line: Line, other: Line) -> Alert | None:
    """Give the latest revision that matches these two lines, if either's case has one."""
    for case in cases:
        for match in case.matches().values():
            for new, old in ((line, other), (other, line)):
                if is_new_line(match, new) and is_old_line(match, old):
                    return match
    return None


def _read(
    results: Results, line: Line, other: Line, calls: Mapping[str, Circle] | None = None
) -> tuple[comparison.Comparison, Span]:
    """Compare two lines as a closing would, and return the days that were compared too.

    Unlike a closing, it does not follow contacts who have changed their numbers.
    """
    old, new = in_order(results, line, other)
    span = _span(results, new, old, _end(results, new, calls))
    return comparison.compare(results.graph, new, old, span, calls), span


def _span(results: Results, new: Line, old: Line, end: int) -> Span:
    """Choose the new line's days to compare, all before the tick `end`.

    They are its first days if it may have followed the old line, and otherwise its last.
    """
    method = _method(results)
    recent = new.since > results.closed - method.window
    follows = old.cut != NEVER or (recent and old.since <= new.since - _SHORTEST_PAST)
    if new.since > results.start and follows:
        since = new.since
    else:
        end = min(end, max(new.cut, new.since + 1))
        since = max(end - method.looks[-1], (max(results.start, new.since) + end) // 2)
    return Span(since, max(1, min(method.looks[-1], end - since)), method, results.hubs())


def _end(results: Results, line: Line, calls: Mapping[str, Circle] | None) -> int:
    """Return the tick after the last closed day or, if later, after the line's last calls."""
    known = max(results.closed, line.since)
    open_days = range(known + 1, known + 1 + results.open_days)
    circle = (calls or results.graph.contacts.days([line.number], open_days)).get(line.number, {})
    called = (tick for ticks in circle.values() for tick in ticks if tick in open_days)
    return min(max(called, default=known) + 1, line.until)


def _method(results: Results) -> Method:
    assert results.method, "no day has been closed"
    return results.method
