"""A ring: people who call each other, and who all came back under new numbers."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

from callprint.cases.debts import DebtLedger, read_debts
from callprint.cases.results import Results
from callprint_cypher.cases.history import CaseHistory
from callprint_detector.records.lines import NEVER, LineKey

# More people than this would not fit in a picture.
MOST_PEOPLE = 20


@dataclass(frozen=True)
class Ring:
    """The people whom standing cases join to one line's owner, that owner included."""

    # Each person's lines, oldest first.
    people: list[list[LineKey]]
    # The indexes in `people` of each two who call each other, or who returned on one account.
    ties: list[tuple[int, int]]
    # The id of each line's case, if it has one.
    cases: dict[LineKey, str]
    # The earlier lines that each line's case names. Two lines may continue the same one.
    earlier: dict[LineKey, list[LineKey]]


def find_ring(results: Results, case: CaseHistory, group: Iterable[CaseHistory] = ()) -> Ring:
    """Find the ring of a case and of its `group`. Any other case of the ring gives the same."""
    grouped = {one.alert.new_number for one in group} | {case.alert.new_number}
    numbers, ties = _spread_from(results, grouped)
    ledger = read_debts(results, numbers)
    people = _people(ledger, numbers)[:MOST_PEOPLE]
    place = {line.number: at for at, person in enumerate(people) for line in person}
    tied = {tuple(sorted((place[a], place[b]))) for a, b in ties if a in place and b in place}
    cases = {one.new: one.id for one in ledger.cases.values() if one.new.number in place}
    return Ring(
        people=people,
        ties=sorted((a, b) for a, b in tied if a != b),
        cases=cases,
        earlier={line: ledger.chains[case_id] for line, case_id in cases.items()},
    )


def _spread_from(results: Results, grouped: set[str]) -> tuple[set[str], set[tuple[str, str]]]:
    """Follow ties and chains out from some numbers. Returns the numbers reached, and the ties."""
    numbers, ties = set(grouped), set(combinations(sorted(grouped), 2))
    asked: set[str] = set()
    while (fresh := numbers - asked) and len(asked) < 4 * MOST_PEOPLE:
        asked |= fresh
        for pair in _ties_of(results, fresh):
            ties.add(pair)
            numbers.update(pair)
        ledger = read_debts(results, fresh)
        for case in ledger.cases.values():
            chain = {case.new.number, *(line.number for line in ledger.chains[case.id])}
            if chain & fresh:
                numbers |= chain
    return numbers, ties


def _people(ledger: DebtLedger, numbers: set[str]) -> list[list[LineKey]]:
    """Join these numbers' cases into each person's lines, the first person to return first."""
    people: list[set[LineKey]] = []
    for case in ledger.cases.values():
        if case.new.number in numbers and ledger.chains[case.id]:
            own = {case.new, *ledger.chains[case.id]}
            same = [person for person in people if person & own]
            people = [person for person in people if person not in same]
            people.append(own.union(*same))
    in_order = [sorted(person, key=_age) for person in people]
    return sorted(in_order, key=lambda person: _age(person[-1]))


def _ties_of(results: Results, numbers: set[str]) -> set[tuple[str, str]]:
    """Find the pairs of returners, one of them among `numbers`, who call each other.

    They are tied if one's evidence lists the other as a contact who changed number too. The first
    of a ring to be caught lists nobody, so the cases of its contacts are read as well.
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
