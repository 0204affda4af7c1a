"""Questions about any number, for the pages and the API alike. Each goes into the audit log."""

from collections.abc import Mapping
from datetime import date

from flask import abort, g, request
from pydantic import BaseModel, Field

from callprint.cases import comparing, near_misses
from callprint.cases.comparing import Candidate, SideBySide
from callprint.cases.numbers import resolve, spellings
from callprint.cases.opening import hand_case
from callprint.cases.people import Person, PersonLine, find_person, with_money
from callprint.cases.results import Results
from callprint.console import audit
from callprint.console.backend import backend
from callprint_cypher.cases.rows import add_by_hand
from callprint_cypher.console.finding import lines_with
from callprint_detector.cases.alerts import Alert
from callprint_detector.records.lines import Line

MOST_FOUND = 100


class Pair(BaseModel):
    """Two lines, each given by its number and, if that has had several lines, by a day."""

    new: str = Field("", max_length=200)
    old: str = Field("", max_length=200)
    on: date | None = None
    old_on: date | None = None
    # Read the calls again, although the pair's case has figures.
    afresh: bool = False

    @classmethod
    def of(cls, given: Mapping[str, str]) -> "Pair":
        """Read a pair from a query string or a form. An empty value counts as not given."""
        return cls.model_validate({name: value for name, value in given.items() if value})


def find_lines(text: str) -> list[tuple[PersonLine, str]]:
    """Find the lines whose account, name or handset is `text`, and say which of those matched."""
    found = lines_with(backend().connection, text[:200], MOST_FOUND)
    # A name in the log would outlive its line's erasure, so only what was found is recorded.
    audit.record("searched", numbers=(line.number for line in found))
    return list(zip(with_money(backend().results(), list(found)), found.values(), strict=True))


def look_up(results: Results, typed: str) -> tuple[str, Person]:
    """Return a typed number as the records spell it, and the person behind it."""
    number = _number(results, typed)
    person = find_person(results, number, day_asked())
    numbers = dict.fromkeys([number, *(line.number for line in person.lines)])
    audit.record("looked up a number", numbers=numbers, cases=(c.alert.id for c in person.cases))
    return number, person


def similar(results: Results, typed: str) -> tuple[PersonLine, list[Candidate]]:
    """Return a number's line, and the lines that it calls most like. Answers 404 if it has none."""
    number = _number(results, typed)
    found: list[Candidate] = []
    try:
        line = _line(results, number, day_asked())
        found = comparing.similar(results, line)
    finally:
        # The question is recorded even if it has no answer.
        shown = (one.line.number for one in found)
        audit.record("asked whom a line calls like", numbers=dict.fromkeys([number, *shown]))
    return with_money(results, [line])[0], found


def compare(results: Results, pair: Pair) -> SideBySide:
    """Compare a pair's lines. Answers 404 unless they exist and are different lines."""
    new, old = _number(results, pair.new), _number(results, pair.old)
    audit.record("compared lines", numbers=[new, old])
    line = _line(results, new, pair.on)
    other = (
        results.line(old, pair.old_on) if pair.old_on else comparing.counterpart(results, line, old)
    )
    if other is None or other.key == line.key:
        abort(404, f"{old} has no other line.")
    return comparing.compare(results, line, other, afresh=pair.afresh)


def open_case(results: Results, pair: Pair) -> tuple[Alert, bool]:
    """Give the pair's match in the later line's case, and whether it has just been made by hand."""
    match = hand_case(results, compare(results, pair), g.visitor.name)
    with backend().connection.write() as transaction:
        stored, added = add_by_hand(transaction, match)
    if added:
        audit.record("opened a case by hand", cases=[stored.id])
    return stored, added


def below_threshold(results: Results) -> list[near_misses.WeakMatch]:
    """List the strongest matches with watched lines that have no case."""
    found = near_misses.below_threshold(results)
    numbers = dict.fromkeys(line.number for one in found for line in (one.new, one.old))
    audit.record("listed matches below the threshold", numbers=numbers)
    return found


def _number(results: Results, typed: str) -> str:
    if not spellings(typed, backend().reading):
        abort(400, "Give a number: that is empty, withheld or damaged, and names nobody.")
    return resolve(results, typed, backend().reading)


def _line(results: Results, number: str, on: date | None) -> Line:
    if results.method is None:
        abort(404, "No day has been closed yet, so nothing can be compared.")
    return results.line(number, on) or abort(404, f"No line event names {number}.")


def day_asked() -> date | None:
    """Read the query string's `on`: a day that picks one line of a number that has had several."""
    try:
        return date.fromisoformat(request.args["on"]) if request.args.get("on") else None
    except ValueError:
        abort(400, "on: write a day as 2025-04-01.")
