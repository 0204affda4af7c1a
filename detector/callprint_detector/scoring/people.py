"""Which lines are one person's: those that an alert or an account joins."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

import numpy as np

from callprint_detector.records.calls import Ints
from callprint_detector.records.lines import ALWAYS, NEVER, Line, LineKey, by_number, owner_id

_Key = TypeVar("_Key", int, tuple[int, str])


class Alias(NamedTuple):
    """On the ticks [lo, hi), a number stands for the person whose first line is `person`."""

    number: str
    person: LineKey
    lo: int = ALWAYS
    hi: int = NEVER


@dataclass(frozen=True)
class People:
    """What alerts have shown. With none, each account, or line without one, is a person."""

    # Each line that an alert names, with all the lines that alerts join it to, oldest first.
    chains: Mapping[LineKey, tuple[LineKey, ...]] = field(default_factory=dict)
    # Each `owner_id` that alerts join to others, with the smallest of them.
    owners: Mapping[int, int] = field(default_factory=dict)
    # Friends who change numbers together share nothing until their numbers are read as one.
    aliases: tuple[Alias, ...] = ()

    @classmethod
    def of(cls, pairs: Sequence[tuple[Line, Line]], tenures: Iterable[Line] | None) -> Self:
        """Join the (new, old) lines of alerts into people.

        `tenures` are all the lines of their numbers. With None, no aliases are made.
        """
        groups = _groups(((new.since, new.number), (old.since, old.number)) for new, old in pairs)
        chains = {
            key: chain
            for chain in (tuple(LineKey(number, since) for since, number in g) for g in groups)
            for key in chain
        }
        joined = ((owner_id(a.key, a.account), owner_id(b.key, b.account)) for a, b in pairs)
        owners = {owner: group[0] for group in _groups(joined) for owner in group}
        if tenures is None:
            return cls(chains, owners)
        held = by_number(tenures)
        aliases = (_alias(key, chains[key][0], held.get(key.number, ())) for key in sorted(chains))
        return cls(chains, owners, tuple(aliases))

    def persons(self, owners: Ints) -> Ints:
        """For each `owner_id`, a value that is equal for one person's."""
        if not self.owners:
            return owners
        known, smallest = self._table
        at = np.minimum(np.searchsorted(known, owners), len(known) - 1)
        return np.where(known[at] == owners, smallest[at], owners)

    def same(self, one: Line, other: Line) -> bool:
        """Whether two lines are one person's."""
        a, b = owner_id(one.key, one.account), owner_id(other.key, other.account)
        return self.owners.get(a, a) == self.owners.get(b, b)

    def during(self, ticks: range) -> dict[str, list[Alias]]:
        """For each number with an alias, every alias of whoever holds it on these ticks."""
        by_person: dict[LineKey, list[Alias]] = {}
        for alias in self.aliases:
            by_person.setdefault(alias.person, []).append(alias)
        found: dict[str, list[Alias]] = {}
        for alias in self.aliases:
            if alias.hi <= ticks.start:
                # The number has since gone to a stranger, whose calls alone are theirs.
                stranger = LineKey(alias.number, alias.hi)
                found[alias.number] = [Alias(alias.number, stranger, alias.hi)]
            elif alias.lo < ticks.stop:
                found[alias.number] = by_person[alias.person]
        return found

    @cached_property
    def _table(self) -> Ints:
        return np.array(sorted(self.owners.items()), np.int64).T.copy()


def _alias(key: LineKey, person: LineKey, tenures: Sequence[Line]) -> Alias:
    """A call to a number between two customers is taken to be meant for either of them."""
    lo = max((line.until for line in tenures if line.since < key.since), default=ALWAYS)
    hi = min((line.since for line in tenures if line.since > key.since), default=NEVER)
    return Alias(key.number, person, lo, hi)


def _groups(pairs: Iterable[tuple[_Key, _Key]]) -> list[list[_Key]]:
    """The connected groups, each in order."""
    group_of: dict[_Key, list[_Key]] = {}
    for a, b in pairs:
        one, other = group_of.setdefault(a, [a]), group_of.setdefault(b, [b])
        if one is not other:
            one += other
            group_of.update(dict.fromkeys(other, one))
    return [sorted(group) for key, group in group_of.items() if group[0] == key]
