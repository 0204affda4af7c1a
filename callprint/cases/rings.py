"""A ring: people who call each other, and who all came back under new numbers."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

from callprint.cases.debts import read_debts
from callprint.cases.results import Results
from callprint_cypher.cases.history import CaseHistory
from callprint_detector.records.lines import NEVER, LineKey

# More people than this would not fit in a picture.
MOST_PEOPLE = 20


@dataclass(frozen=True)
class Ring:
    """The people whom standing cases join to one line's holder, that holder included."""

    # Each person's lines, oldest first.
    people: list[list[LineKey]]
    # The places in `people` of each two who call each other, or who returned on one account.
    ties: list[tuple[int, int]]
    # The id of each line's case, if it has one.
    cases: dict[LineKey, str]
    # The earlier lines that each line's case names. Two lines may continue the same one.
    earlier: dict[LineKey, list[LineKey]]


def find_ring(results: Results, case: CaseHistory, group: Iterable[CaseHistory] = ()) -> Ring:
    """Find the ring of a case, which is the same from any other of its cases."""
    grouped = {one.alert.new_number for one in group} | {case.alert.new_number}
    numbers, ties = set(grouped), set(combinations(sorted(grouped), 2))
    asked: set[str] = set()
    while (fresh := numbers - asked) and len(asked) < 4 * MOST_PEOPLE:
        asked |= fresh
        for pair in _ties_of(results, fresh):
            ties.add(pair)
            numbers.update(pair)
        for one in (ledger := read_debts(results, fresh)).cases.values():
            lines = {one.new.number, *(line.number for line in ledger.chains[one.id])}
            numbers |= lines if lines & fresh else set()

    ledger, people = read_debts(results, numbers), list[set[LineKey]]()
    for one in ledger.cases.values():
        if one.new.number in numbers and (earlier := ledger.chains[one.id]):
            own = {one.new, *earlier}
            same = [person for person in people if person & own]
            people = [*(person for person in people if person not in same), own.union(*same)]
    ordered = sorted((sorted(p, key=_age) for p in people), key=lambda p: _age(p[-1]))[:MOST_PEOPLE]
    place = {line.number: at for at, person in enumerate(ordered) for line in person}
    tied = {tuple(sorted((place[a], place[b]))) for a, b in ties if a in place and b in place}
    cases = {one.new: one.id for one in ledger.cases.values() if one.new.number in place}
    return Ring(
        people=ordered,
        ties=sorted((a, b) for a, b in tied if a != b),
        cases=cases,
        earlier={line: ledger.chains[case_id] for line, case_id in cases.items()},
    )


def _ties_of(results: Results, numbers: set[str]) -> set[tuple[str, str]]:
    """Give the pairs in which one's evidence has the other as a contact who changed number too.

    The first of a ring to be caught has nobody in its own evidence, so its contacts are asked.
    """
    circles = results.graph.contacts.days(numbers, range(results.start, NEVER))
    contacts = {contact for circle in circles.values() for contact in circle}
    return {
        (case.alert.new_number, shared.contact)
        for case in results.cases_naming(sorted(numbers | contacts))
        for shared in case.alert.evidence
        if shared.old_contact and numbers & {case.alert.new_number, shared.contact}
    }


def _age(line: LineKey) -> tuple[int, str]:
    return line.since, line.number
