"""The window's lines and looks as columns: just what a closing counts over all of them.

A large operator has millions, and few of those matter on any one day. The columns say which, and
only those are then read whole.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.dtypes import StringDType
from numpy.typing import NDArray

from callprint_detector.records.calls import Bools, Floats, Ints, Ints32
from callprint_detector.records.lines import Line, LineKey, line_id, owner_id
from callprint_detector.scoring.columns import Columns, Objects, objects
from callprint_detector.scoring.looks import Checked, Look, Suspect

_Value = TypeVar("_Value", bound=Hashable)


@lru_cache(maxsize=1 << 16)
def _one_copy(value: _Value) -> _Value:
    """One object for all equal values, so that a column of them holds little but pointers."""
    return value


@dataclass(frozen=True)
class LineTable(Columns):
    """Lines, one a row. A column that is named for a field of `Line` holds that field."""

    number: NDArray[Any]
    # The line's `line_id` and `owner_id`.
    id: Ints
    owner: Ints
    since: Ints32
    until: Ints32
    cut: Ints32
    reasons: Objects
    settled: Bools
    # Whether its `debt` is over 0.
    has_debt: Bools
    # These three are empty where the line has none.
    segment: Objects
    dealer: Objects
    region: Objects
    # These four say only whether the field names any number.
    unrelated: Bools
    related: Bools
    continues: Bools
    continued_by: Bools

    @classmethod
    def of(cls, lines: Sequence[Line]) -> Self:
        """Make the table from lines."""
        keys = [line.key for line in lines]
        return cls(
            number=np.array([line.number for line in lines], StringDType()),
            id=line_ids(keys),
            owner=np.fromiter(map(owner_id, keys, [line.account for line in lines]), np.int64),
            since=np.array([line.since for line in lines], np.int32),
            until=np.array([line.until for line in lines], np.int32),
            cut=np.array([line.cut for line in lines], np.int32),
            reasons=objects([_one_copy(line.reasons) for line in lines]),
            settled=np.array([line.settled for line in lines], bool),
            has_debt=np.array([float(line.debt or 0) > 0 for line in lines], bool),
            segment=objects([_one_copy(line.segment or "") for line in lines]),
            dealer=objects([_one_copy(line.dealer or "") for line in lines]),
            region=objects([_one_copy(line.region or "") for line in lines]),
            unrelated=np.array([bool(line.unrelated) for line in lines], bool),
            related=np.array([bool(line.related) for line in lines], bool),
            continues=np.array([bool(line.continues) for line in lines], bool),
            continued_by=np.array([bool(line.continued_by) for line in lines], bool),
        )

    def keys(self, rows: Ints | Bools | slice = slice(None)) -> list[LineKey]:
        """The keys of these rows' lines, or of all."""
        return list(map(LineKey, self.number[rows].tolist(), self.since[rows].tolist()))


class Shared(NamedTuple):
    """In brief, a suspect that shares a handset or an identifier with a look's new line."""

    # The suspect's `line_id`, and whether it is the best match by contacts too.
    id: int
    is_best: bool
    checked: Checked
    is_old: bool
    is_silent: bool

    @classmethod
    def of_look(cls, look: Look) -> tuple["Shared", ...]:
        """One for each such suspect of a look."""
        found: tuple[Shared, ...] = ()
        for one in look.suspects:
            if one.is_shared:
                found += (cls._of(one, is_best=True),)
        for one in look.others:
            found += (cls._of(one, is_best=False),)
        return found

    @classmethod
    def _of(cls, one: Suspect, *, is_best: bool) -> "Shared":
        return cls(line_id(one.line), is_best, _one_copy(one.checked), one.is_old, one.is_silent)


@dataclass(frozen=True)
class LookTable(Columns):
    """Looks, one a row. A column that is named for a field of `Look` holds that field."""

    # The new line's `line_id`, and its tick of connection.
    id: Ints
    since: Ints32
    days: Ints32
    contacts: Ints32
    hypotheses: Ints32
    controls: Ints32
    controls_as_high: Ints32
    has_handset: Bools
    kinds: Objects
    # The `line_id` of the first suspect, or 0 if there is none, and that suspect's `checked`.
    best: Ints
    checked: Objects
    # Its `LineKey` if it `is_silent`, or else None.
    silent: Objects
    # A tuple of `Shared`, which for most looks is empty.
    shared: Objects

    @classmethod
    def of(cls, looks: Sequence[Look]) -> Self:
        """Make the table from looks."""
        best = [look.suspects[0] if look.suspects else None for look in looks]
        return cls(
            id=np.array([line_id(look.line) for look in looks], np.int64),
            since=np.array([look.line.since for look in looks], np.int32),
            days=np.array([look.days for look in looks], np.int32),
            contacts=np.array([look.contacts for look in looks], np.int32),
            hypotheses=np.array([look.hypotheses for look in looks], np.int32),
            controls=np.array([look.controls for look in looks], np.int32),
            controls_as_high=np.array([look.controls_as_high for look in looks], np.int32),
            has_handset=np.array([look.has_handset for look in looks], bool),
            kinds=objects([_one_copy(look.kinds) for look in looks]),
            best=np.array([line_id(one.line) if one else 0 for one in best], np.int64),
            checked=objects([_one_copy(one.checked) if one else None for one in best]),
            silent=objects([one.line if one and one.is_silent else None for one in best]),
            shared=objects(map(Shared.of_look, looks)),
        )

    @cached_property
    def tail(self) -> Floats:
        """For each look, the share of controls that match as well, its line counted among them."""
        return (1 + self.controls_as_high) / (1 + self.controls)

    @property
    def is_silent(self) -> Bools:
        """Marks the looks whose first suspect has gone out of use."""
        return self.silent.astype(bool)

    def with_later(self, later: Self) -> Self:
        """These looks, with each of the `later` ones in place of its line's earlier one."""
        return self.join([self.take(~among(self.id, later.id)), later])


class Looks(tuple[Look, ...]):
    """Some looks, with their table, which is made only once."""

    @cached_property
    def table(self) -> LookTable:
        """The same looks as columns."""
        return LookTable.of(self)


def line_ids(keys: Iterable[LineKey]) -> Ints:
    """The `line_id` of each of these lines, as a column."""
    return np.fromiter(map(line_id, keys), np.int64)


def among(many: Ints, few: Ints) -> Bools:
    """Marks the values of `many` that are in `few`. `np.isin` would sort the many."""
    # Most values are ruled out by their last bits.
    mask = (64 << len(few).bit_length()) - 1
    is_possible = np.zeros(mask + 1, bool)
    is_possible[few & mask] = True
    marked: Bools = is_possible[many & mask]
    rows, few = marked.nonzero()[0], np.sort(few)
    marked[rows] = few[few[:-1].searchsorted(many[rows])] == many[rows]
    return marked
