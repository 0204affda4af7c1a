"""Finding the older lines that share an identifier with a new line, or with an applicant."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from callprint_detector.method import Method
from callprint_detector.records.lines import NEVER, Line, LineKey, by_number
from callprint_detector.scoring.graph import Lines
from callprint_detector.scoring.identifiers import (
    NAME_AND_ADDRESS,
    has_identifier,
    identifiers_of,
    keys_of,
    kind_of,
    name_key,
    person_in,
)
from callprint_detector.scoring.likeness import same_name_and_address

# Of the lines that share an identifier with a new one, a look keeps so many.
_MOST_KEPT = 4


class Identifiers:
    """The identifiers of some new lines, and the older lines that have them too."""

    def __init__(self, lines: Lines, method: Method, new: Sequence[Line], stop: int) -> None:
        """Only the events before the tick `stop` count."""
        given, self._method = [(line, identifiers_of(line)) for line in new], method
        latest: dict[str, int] = {}
        for line, own in given:
            for identifier in own:
                latest[identifier] = max(line.since, latest.get(identifier, line.since))
        self._older = lines_with(lines, latest, method.common_limit, stop)
        # Each new line's identifiers that are not common, with their kinds.
        self._of = {
            line.key: {one: kind_of(one) for one in own if one in self._older}
            for line, own in given
        }

    def kinds(self, new: LineKey) -> tuple[str, ...]:
        """The kinds of identifier that a new line has, in order."""
        return tuple(sorted(set(self._of[new].values())))

    def sharing(self, new: Line) -> list[Line]:
        """A few of the lines that share one with a new line: defaulters first, then latest cut."""
        method = self._method
        found = {
            old.key: old
            for identifier in self._of[new.key]
            for old in self._older[identifier]
            if old.since < new.since and old.number != new.number and not old.shares_account(new)
            if old.cut >= new.since - method.lookback or method.is_listed(old, new.since)
            if not method.ignores(old.number)
        }
        return sorted(found.values(), key=self._place)[:_MOST_KEPT] if found else []

    def compare(self, new: Line, old: Line) -> dict[str, bool]:
        """For each kind of identifier that both lines have, whether they share one."""
        ours, theirs = self._of[new.key], set(map(kind_of, identifiers_of(old)))
        shared = {kind for identifier, kind in ours.items() if old in self._older[identifier]}
        return {kind: kind in shared for kind in sorted(theirs.intersection(ours.values()))}

    def _place(self, old: Line) -> tuple[bool, int, LineKey]:
        return old.cut == NEVER or not self._method.is_owed(old), -old.cut, old.key


def lines_with(
    lines: Lines, asked: Mapping[str, int], limit: int, stop: int = NEVER
) -> dict[str, list[Line]]:
    """The lines that had each identifier before the tick `stop`.

    `asked` gives each identifier a tick, before which its lines must have been connected.

    An identifier on over `limit` numbers ties nobody, and is left out. So is such a name, whatever
    the address: shops type one filler for many customers.
    """
    keys = {identifier: keys_of(identifier) for identifier in asked}
    rare = _rare(lines, set().union(*keys.values()), stop, limit)
    numbers = {
        identifier: {number for key in own for number in rare.get(key, ())}
        for identifier, own in keys.items()
        if own[0] in rare
    }
    people = {one: some for one, some in numbers.items() if kind_of(one) == NAME_AND_ADDRESS}
    numbers |= _without_strangers(lines, people, asked)

    tenures = by_number(lines.of(set().union(*numbers.values())).values())
    found = {
        identifier: [
            line
            for number in sorted(some)
            for line in tenures.get(number, ())
            if line.since < asked[identifier] and has_identifier(line, identifier)
        ]
        for identifier, some in numbers.items()
    }
    # A rare spelling may be alike to a common name.
    named = [one for one in people if found[one]]
    theirs = {line.name: name_key(line.name or "") for one in named for line in found[one]}
    rare |= _rare(lines, set(theirs.values()) - rare.keys(), stop, limit)
    for identifier in named:
        found[identifier] = [line for line in found[identifier] if theirs[line.name] in rare]
    return found


def _without_strangers(
    lines: Lines, numbers: Mapping[str, set[str]], before: Mapping[str, int]
) -> dict[str, set[str]]:
    """Of the numbers that each name and address has led to, keep those that have been the person's.

    Most are namesakes' and neighbours', and so are not read whole.
    """
    customers = defaultdict(list)
    for number, since, name, address in lines.customers(set().union(*numbers.values())):
        customers[number].append((since, name, address))
    found = {}
    for identifier, some in numbers.items():
        name, address = person_in(identifier)
        found[identifier] = {
            number
            for number in some
            for since, their_name, their_address in customers[number]
            if since < before[identifier]
            if same_name_and_address(name, address, their_name, their_address)
        }
    return found


def _rare(lines: Lines, keys: Collection[int], stop: int, limit: int) -> dict[int, Sequence[str]]:
    """The numbers of each of these keys that has no more than `limit`."""
    asked = list(keys)
    found = lines.numbers_with(asked, stop, limit + 1) if asked else {}
    return {key: numbers for key in asked if len(numbers := found.get(key, ())) <= limit}
