"""Questions about any number, for the pages and the API alike. Each is recorded."""

from collections.abc import Mapping
from datetime import date

from flask import abort, g, request
from pydantic import BaseModel, Field

from callprint.cases import comparing, near_misses
from callprint.cases.comparing import Candidate, SideBySide
from callprint.cases.numbers import resolve, spellings
from callprint.cases.opening import hand_case
from callprint.cases.people import Person, PersonLine, describe, find_person
from callprint.cases.results import Results
from callprint.console import audit
from callprint.console.backend import backend
from callprint_cypher.cases.rows import add_hand_case
from callprint_cypher.console.finding import lines_with
from callprint_detector.records.lines import Line

MOST_FOUND = 100


class Pair(BaseModel):
    """Two lines, each as a number and, if that has had several, a day on which it had this one."""

    new: str = Field("", max_length=200)
    old: str = Field("", max_length=200)
    on: date | None = None
    old_on: date | None = None
    # Read the calls again, although the pair's case has figures.
    afresh: bool = False

    @classmethod
    def of(cls, given: Mapping[str, str]) -> "Pair":
        """From a query string or a form, in which an empty value counts as not given."""
        return cls.model_validate({name: value for name, value in given.items() if value})


def find_lines(text: str) -> list[tuple[PersonLine, str]]:
    """Those whose account, name or handset this is, each with which it is."""
    found = lines_with(backend().connection, text[:200], MOST_FOUND)
    # A name in the log would outlive its line's erasure, so only what was found is recorded.
    audit.record("searched", numbers=(line.number for line in found))
    return [(describe(line), trait) for line, trait in found.items()]


def look_up(results: Results, typed: str) -> tuple[str, Person]:
    """The number as the records spell it, and what is known around it."""
    number = _number(results, typed)
    person = find_person(results, number, day_asked())
    audit.record("looked up a number", numbers=[number], cases=(c.alert.id for c in person.cases))
    return number, person


def similar(results: Results, typed: str) -> tuple[Line, list[Candidate]]:
    """The number's line, and those that it calls most like. Answers 404 if it has none."""
    number = _number(results, typed)
    audit.record("asked whom a line calls like", numbers=[number])
    line = _line(results, number, day_asked())
    return line, comparing.similar(results, line)


def compare(results: Results, pair: Pair) -> SideBySide:
    """Answers 404 unless the two are different lines."""
    new, old = _number(results, pair.new), _number(results, pair.old)
    audit.record("compared lines", numbers=[new, old])
    line = _line(results, new, pair.on)
    other = (
        results.line(old, pair.old_on) if pair.old_on else comparing.counterpart(results, line, old)
    )
    if other is None or other.key == line.key:
        abort(404, f"{old} has no other line.")
    return comparing.compare(results, line, other, afresh=pair.afresh)


def open_case(results: Results, pair: Pair) -> tuple[str, bool]:
    """The id of the pair's case, and whether it had none and has been opened by hand."""
    found = compare(results, pair)
    if found.case_id:
        return found.case_id, False
    case = hand_case(results, found, g.visitor.name)
    with backend().connection.write() as transaction:
        added = add_hand_case(transaction, case)
    if added:
        audit.record("opened a case by hand", cases=[case.id])
    return case.id, added


def below_threshold(results: Results) -> list[near_misses.WeakMatch]:
    """The strongest watched matches that have no case."""
    audit.record("listed matches below the threshold")
    return near_misses.below_threshold(results)


def _number(results: Results, typed: str) -> str:
    if not spellings(typed, backend().reading):
        abort(400, "Give a number: that is empty, withheld or damaged, and names nobody.")
    return resolve(results, typed, backend().reading)


def _line(results: Results, number: str, on: date | None) -> Line:
    if results.method is None:
        abort(404, "No day has been closed yet, so nothing can be compared.")
    return results.line(number, on) or abort(404, f"No line event names {number}.")


def day_asked() -> date | None:
    """The day that picks one line of a number that has had several."""
    try:
        return date.fromisoformat(request.args["on"]) if request.args.get("on") else None
    except ValueError:
        abort(400, "on: write a day as 2025-04-01.")
