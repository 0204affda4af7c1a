"""The question that a graph is asked, and its answer.

A probe's circle weighs each contact by u, its ticks in the span. A candidate's circle weighs
it by v, its ticks before `end` (the earlier of the span's start and the candidate's cut),
each decayed by its age. With k shared contacts,

    score = Σ √(u·v) / √(U·V) · k / (k + 2)

where U and V are the circles' total weights, each leaving out the other line's number.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from callprint_detector.method import Method
from callprint_detector.records.calls import Bools, Floats, Ints
from callprint_detector.records.lines import Line, LineKey, line_id, owner_id
from callprint_detector.records.names import Names
from callprint_detector.scoring.columns import Columns, Objects, objects
from callprint_detector.scoring.people import Alias, People

# Scores are ranked as whole multiples of 1 / PRECISION, so that the order of a sum decides nothing.
PRECISION = 10**9


@dataclass(frozen=True)
class Span:
    """The ticks [since, stop) of one look, and how circles are read for it."""

    since: int
    days: int
    method: Method
    hubs: frozenset[str] = frozenset()
    people: People = field(default_factory=People)
    # Lets a probe's own line be its candidate, which makes a control a known returner.
    own_past: bool = False

    @property
    def stop(self) -> int:
        """The first tick after the span."""
        return self.since + self.days

    @cached_property
    def hub_names(self) -> Names:
        """`hubs` as a column, in order."""
        return Names.of(sorted(self.hubs))

    @cached_property
    def alias_names(self) -> Names:
        """The keys of `aliases` as a column."""
        return Names.of(list(self.aliases))

    @cached_property
    def aliases(self) -> Mapping[str, list[Alias]]:
        """For each number with an alias, every alias of whoever has it in the span."""
        return self.people.during(range(self.since, self.stop))

    @cached_property
    def persons(self) -> dict[str, int]:
        """For each number that is an alias, the code of its person in `Links.person`."""
        codes: dict[LineKey, int] = {}
        return {
            number: codes.setdefault(aliases[0].person, -1 - len(codes))
            for number, aliases in self.aliases.items()
        }


@dataclass(frozen=True)
class Probes(Columns):
    """Lines whose circles are to be matched: new lines, or controls."""

    number: Objects
    segment: Objects
    account: Objects
    since: Ints
    until: Ints
    id: Ints
    owner: Ints

    @cached_property
    def names(self) -> Names:
        """`number` as one text."""
        return Names.of(self.number.tolist())

    @classmethod
    def of(cls, lines: Sequence[Line]) -> Self:
        """Make the table from lines, one a row."""
        return cls.from_columns(
            number=[line.number for line in lines],
            segment=[line.segment for line in lines],
            account=[line.account for line in lines],
            since=[line.since for line in lines],
            until=[line.until for line in lines],
        )

    @classmethod
    def from_columns(
        cls,
        number: Sequence[str],
        segment: Sequence[str | None],
        account: Sequence[str | None],
        since: Sequence[int],
        until: Sequence[int],
    ) -> Self:
        """Make the table from the columns that are fields of `Line`."""
        keys = list(zip(number, since, strict=True))
        return cls(
            number=objects(number),
            segment=objects(segment),
            account=objects(account),
            since=np.array(since, np.int64),
            until=np.array(until, np.int64),
            id=np.fromiter(map(line_id, keys), np.int64),
            owner=np.fromiter(map(owner_id, keys, account), np.int64),
        )


@dataclass(frozen=True)
class Candidates(Columns):
    """Pairs of a probe and an older line that shares contacts with it, one pair a row.

    `probe` is a row of the `Probes` that were asked about.
    """

    probe: Ints
    # A `LineKey`, with its `line_id` and `owner_id`.
    line: Objects
    id: Ints
    owner: Ints
    overlap: Ints
    # In units of 1 / PRECISION.
    score: Ints


@dataclass(frozen=True)
class Matches(Columns):
    """Each probe's best candidate and its runner-up, one probe a row.

    `best` and `second` hold a `LineKey`, or None with a score of 0.
    """

    contacts: Ints
    best: Objects
    best_id: Ints
    best_owner: Ints
    score: Floats
    overlap: Ints
    # The best candidate that is another person's than `best`.
    second: Objects
    runner_up: Floats
    # Many people match about as well as `best`, as the agents of a call centre match each other.
    in_crowd: Bools

    @classmethod
    def blank(cls, size: int) -> Self:
        """Rows with no contact and no candidate."""
        return cls(
            contacts=np.zeros(size, np.int64),
            best=np.full(size, None),
            best_id=np.zeros(size, np.int64),
            best_owner=np.zeros(size, np.int64),
            score=np.zeros(size),
            overlap=np.zeros(size, np.int64),
            second=np.full(size, None),
            runner_up=np.zeros(size),
            in_crowd=np.zeros(size, bool),
        )

    @property
    def statistic(self) -> Floats:
        """The best score plus its margin over the runner-up, or 0 for a line in a crowd.

        The margin counts because a relative resembles a whole household, and a returner one person.
        """
        with_margin = np.rint((2 * self.score - self.runner_up) * PRECISION) / PRECISION
        return np.where(self.in_crowd, 0.0, with_margin)
