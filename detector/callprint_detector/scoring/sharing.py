"""Finding the older lines that share an identifier with a new line, or with an applicant."""

from collections.abc import Collection, Iterable, Sequence

from callprint_detector.records.lines import NEVER, Line, LineKey, by_number
from callprint_detector.scoring.graph import Lines
from callprint_detector.scoring.identifiers import (
    NAME_AND_ADDRESS,
    has_identifier,
    identifiers_of,
    keys_of,
    kind_of,
    name_key,
)
from callprint_detector.scoring.matches import Span

# Of the lines that share an identifier with a new one, a look keeps so many.
_MOST_KEPT = 4


class Identifiers:
    """The identifiers of a span's new lines, and the older lines that have them too."""

    def __init__(self, lines: Lines, new: Sequence[Line], span: Span) -> None:
        given, self._method = {line.key: identifiers_of(line) for line in new}, span.method
        every, limit = set().union(*given.values()), span.method.common_limit
        self._older = lines_with(lines, every, limit, span.stop, connected_before=span.since)
        # Each new line's identifiers that are not common, with their kinds.
        self._of = {
            key: {one: kind_of(one) for one in own if one in self._older}
            for key, own in given.items()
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
            if old.number != new.number and not old.shares_account(new)
            if old.cut >= new.since - method.lookback or method.is_listed(old, new.since)
            if not method.ignores(old.number)
        }
        return sorted(found.values(), key=self._place)[:_MOST_KEPT]

    def compare(self, new: Line, old: Line) -> dict[str, bool]:
        """For each kind of identifier that both lines have, whether they share one."""
        ours, theirs = self._of[new.key], set(map(kind_of, identifiers_of(old)))
        shared = {kind for identifier, kind in ours.items() if old in self._older[identifier]}
        return {kind: kind in shared for kind in sorted(theirs.intersection(ours.values()))}

    def _place(self, old: Line) -> tuple[bool, int, LineKey]:
        return old.cut == NEVER or not self._method.is_owed(old), -old.cut, old.key


def lines_with(
    lines: Lines,
    identifiers: Collection[str],
    limit: int,
    stop: int = NEVER,
    connected_before: int = NEVER,
) -> dict[str, list[Line]]:
    """The lines that had each identifier before the tick `stop`.

    An identifier on over `limit` numbers ties nobody, and is left out. So is such a name, whatever
    the address: shops type one filler for many customers.
    """
    keys = {identifier: keys_of(identifier) for identifier in identifiers}
    rare = _rare(lines, set().union(*keys.values()), stop, limit)
    numbers = {
        identifier: {number for key in own for number in rare.get(key, ())}
        for identifier, own in keys.items()
        if own[0] in rare
    }
    every = lines.of(set().union(*numbers.values())).values()
    older = by_number(line for line in every if line.since < connected_before)
    found = {
        identifier: [
            line
            for number in sorted(older.keys() & some)
            for line in older[number]
            if has_identifier(line, identifier)
        ]
        for identifier, some in numbers.items()
    }
    # A rare spelling may be alike to a common name.
    named = [one for one, some in found.items() if some and kind_of(one) == NAME_AND_ADDRESS]
    theirs = {line.name: name_key(line.name or "") for one in named for line in found[one]}
    rare |= _rare(lines, set(theirs.values()) - rare.keys(), stop, limit)
    for identifier in named:
        found[identifier] = [line for line in found[identifier] if theirs[line.name] in rare]
    return found


def _rare(lines: Lines, keys: Iterable[int], stop: int, limit: int) -> dict[int, list[str]]:
    """The numbers of each of these keys that has no more than `limit`."""
    asked = list(keys)
    found = lines.numbers_with(asked, stop, limit + 1) if asked else {}
    return {key: numbers for key in asked if len(numbers := found.get(key, [])) <= limit}
