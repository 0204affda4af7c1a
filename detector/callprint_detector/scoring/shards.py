"""Contacts split by number: the fan-out and the merge, for Neo4j servers and Dask workers alike.

A number's *home* is a stable hash of it. A pair is kept at the homes of both its ends, so a home
holds whole circles. Each shard scores its own numbers' lines, and merging their best few is exact.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from callprint_detector.method import Method
from callprint_detector.records.calls import Calls, Ints
from callprint_detector.records.lines import LineKey
from callprint_detector.scoring.links import Circles
from callprint_detector.scoring.matches import Candidates, Probes, Span

T = TypeVar("T")
_Item = TypeVar("_Item")
# Each contact's ticks, in order.
Circle = Mapping[str, list[int]]
# Two numbers that may have been in contact.
Ends = tuple[str, str]


def homes(numbers: Iterable[str], shards: int) -> Ints:
    """Each number's shard. Stores depend on this function, so it may never change."""
    return np.fromiter(map(crc32, map(str.encode, numbers)), np.int64) % shards


def split(calls: Calls, shards: int, *, by_caller: bool = False) -> list[Calls]:
    """Each shard's calls: those with either party at home there, or else just the caller."""
    if shards == 1:
        return [calls]
    home = homes(calls.numbers, shards)
    one, other = home[calls.caller], home[calls.caller if by_caller else calls.callee]
    return [calls.where((one == at) | (other == at)) for at in range(shards)]


class Degrees(NamedTuple):
    """The past circles of the lines that may be candidates, without hubs and ignored numbers."""

    # The size of each circle that is not empty.
    sizes: Ints
    # The contacts in those circles, by a shard's own names for them, and how many each is in.
    contacts: NDArray[Any]
    memberships: Ints
    # The size of the circle, empty or not, of each line that was cut by the end of the grace.
    cut: Mapping[LineKey, int]


class Shard(Protocol):
    """One share of the contacts. It is asked for circles only of numbers whose home it is."""

    def hubs(self, ticks: range, method: Method) -> Collection[str]:
        """Numbers with more than `hub_limit` contacts here on these ticks, ignored ones aside."""

    def days(self, numbers: Sequence[str], ticks: range) -> Mapping[str, Circle]:
        """The circle on these ticks of each number that has one."""

    def between(self, pairs: Sequence[Ends], ticks: range) -> Mapping[Ends, list[int]]:
        """The ticks of each pair that met on these ticks. Its first number is at home here."""

    def handsets(self, numbers: Sequence[str], ticks: range) -> Mapping[str, Circle]:
        """The handsets on these ticks of each number that has one, with their ticks."""

    def users(self, asked: Sequence[tuple[str, range]], most: int) -> Mapping[int, Circle]:
        """Maps each place in `asked` to any `most` numbers here that used the handset then."""

    def circles(self, probes: Probes, span: Span) -> Circles:
        """The probes' circles in the span, as `links.circles_of` makes them."""

    def candidates(self, circles: Circles, span: Span, depth: int) -> Candidates:
        """At least the best line of each probe's best `depth` owners here.

        Ties go to the smaller key, and a probe with no more than `depth` lines gets them all. A
        candidate is older than the span, was not cut before its lookback, shares `min_shared`
        contacts, and is neither a hub nor ignored. It has neither the probe's number nor its
        account, but with `own_past` it may be the probe's own line.
        """

    def degrees(self, span: Span) -> Degrees:
        """Read the size of every past circle here. Aliases play no part."""


class Shards(Protocol):
    """All of a graph's shards, whether in this process, on workers or on servers."""

    def __len__(self) -> int: ...

    def ask(self, questions: Sequence[tuple[int, Callable[[Shard], T]]]) -> list[T]:
        """Put each question to its shard, all at once. The answers come in the same order."""


class ShardedContacts:
    """Who was in contact with whom, on which ticks. No answer depends on the number of shards."""

    def __init__(self, shards: Shards) -> None:
        self._shards = shards

    def hubs(self, ticks: range, method: Method) -> frozenset[str]:
        """The numbers with more than `hub_limit` contacts on these ticks, ignored ones aside."""
        return frozenset().union(*self._ask_all(lambda shard: shard.hubs(ticks, method)))

    def days(self, numbers: Collection[str], ticks: range) -> Mapping[str, Circle]:
        """Each number's contacts on these ticks, with their ticks in order. It may have none."""
        found: dict[str, Circle] = {number: {} for number in numbers}
        asked = list(found)
        for part in self._ask_homes(asked, lambda shard, some: shard.days(some, ticks), asked):
            found.update(part)
        return found

    def circle(self, number: str, ticks: range) -> Circle:
        """One number's contacts on these ticks, each with its ticks."""
        return self.days([number], ticks)[number]

    def between(self, pairs: Sequence[Ends], ticks: range) -> Mapping[Ends, list[int]]:
        """The ticks, in order, of each pair of numbers that was in contact on these ticks."""
        parts = self._ask_homes(
            pairs, lambda shard, some: shard.between(some, ticks), [one for one, _ in pairs]
        )
        return {pair: days for part in parts for pair, days in part.items()}

    def handsets(self, numbers: Collection[str], ticks: range) -> Mapping[str, Circle]:
        """The handsets on these ticks of each number that has one, with their ticks in order."""
        asked = list(numbers)
        parts = self._ask_homes(asked, lambda shard, some: shard.handsets(some, ticks), asked)
        return {number: used for part in parts for number, used in part.items()}

    def users(self, asked: Sequence[tuple[str, range]], most: int) -> Mapping[int, Circle]:
        """Maps each place in `asked` to the handset's users then: all, or at least `most`."""
        first, *others = self._ask_all(lambda shard: shard.users(asked, most)) if asked else [{}]
        found = dict(first)
        for part in others:
            found |= {place: {**found.get(place, {}), **some} for place, some in part.items()}
        return found

    def candidates(self, probes: Probes, span: Span, depth: int) -> tuple[Ints, Candidates]:
        """Each probe's count of contacts, and every shard's `Shard.candidates`, in no order."""
        if len(self._shards) == 1:
            [circles] = self._shards.ask([(0, partial(_circles, probes, span))])
            return circles.contacts, self.candidates_of(circles, span, depth)
        groups = self._by_home(probes.number)
        read = self._shards.ask(
            [(home, partial(_circles, probes.take(rows), span)) for home, rows in groups.items()]
        )
        contacts = np.zeros(len(probes), np.int64)
        for rows, circles in zip(groups.values(), read, strict=True):
            contacts[rows] = circles.contacts
        answers = self._ask_all(lambda shard: [shard.candidates(one, span, depth) for one in read])
        parts = [
            replace(part, probe=rows[part.probe])
            for answer in answers
            for rows, part in zip(groups.values(), answer, strict=True)
        ]
        return contacts, Candidates.join(parts)

    def candidates_of(self, circles: Circles, span: Span, depth: int) -> Candidates:
        """Every shard's `Shard.candidates`, for circles that no shard has read."""
        return Candidates.join(self._ask_all(lambda shard: shard.candidates(circles, span, depth)))

    def degrees(self, span: Span) -> Degrees:
        """Every shard's `Shard.degrees`, as one. Its arrays are in no order."""
        parts = self._ask_all(lambda shard: shard.degrees(span))
        if len(parts) == 1:
            return parts[0]
        sizes, contacts, memberships, cuts = zip(*parts, strict=True)
        distinct, which = np.unique(np.concatenate(contacts), return_inverse=True)
        added = np.bincount(which, np.concatenate(memberships)).astype(np.int64)
        cut = {line: size for part in cuts for line, size in part.items()}
        return Degrees(np.concatenate(sizes), distinct, added, cut)

    def _ask_all(self, question: Callable[[Shard], T]) -> list[T]:
        return self._shards.ask([(at, question) for at in range(len(self._shards))])

    def _ask_homes(
        self, items: Sequence[_Item], ask: Callable[[Shard, list[_Item]], T], numbers: Sequence[str]
    ) -> list[T]:
        """Ask each shard about the items whose number, given for each, is at home there."""
        if len(self._shards) == 1 and items:
            return self._shards.ask([(0, partial(_with, ask, list(items)))])
        groups = defaultdict(list)
        for item, home in zip(items, homes(numbers, len(self._shards)).tolist(), strict=True):
            groups[home].append(item)
        return self._shards.ask(
            [(home, partial(_with, ask, some)) for home, some in groups.items()]
        )

    def _by_home(self, numbers: NDArray[np.object_]) -> dict[int, Ints]:
        """The rows at each home. With no row at all, the first shard is still asked."""
        if not len(numbers):
            return {0: np.arange(len(numbers))}
        home = homes(numbers, len(self._shards))
        return {at: np.flatnonzero(home == at) for at in np.unique(home).tolist()}


def _circles(probes: Probes, span: Span, shard: Shard) -> Circles:
    return shard.circles(probes, span)


def _with(ask: Callable[[Shard, list[_Item]], T], items: list[_Item], shard: Shard) -> T:
    return ask(shard, items)
