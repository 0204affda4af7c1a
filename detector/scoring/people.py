"""Which lines are one person's, as far as alerts have shown."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from detector.records.lines import ALWAYS, NEVER


class Alias(NamedTuple):
    """On the ticks [lo, hi), a number stands for the person who first had the number `person`."""

    number: str
    person: str
    lo: int = ALWAYS
    hi: int = NEVER


@dataclass(frozen=True)
class People:
    """Friends who change numbers together share nothing until their numbers are read as one."""

    aliases: tuple[Alias, ...] = ()

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> "People":
        """From alerted (new, old) numbers."""
        earlier = dict(sorted(pairs))
        aliases = set()
        for new in earlier:
            chain = [new]
            # A recycled number can close a loop.
            while chain[-1] in earlier and earlier[chain[-1]] not in chain:
                chain.append(earlier[chain[-1]])
            if chain[-1] not in earlier:
                aliases |= {Alias(new, chain[-1]), Alias(chain[-1], chain[-1])}
        return cls(tuple(sorted(aliases)))

    @cached_property
    def by_number(self) -> Mapping[str, Alias]:
        """Each number's alias."""
        return {alias.number: alias for alias in self.aliases}

    @cached_property
    def by_person(self) -> Mapping[str, list[Alias]]:
        """Each person's aliases."""
        groups: dict[str, list[Alias]] = {}
        for alias in self.aliases:
            groups.setdefault(alias.person, []).append(alias)
        return groups
