"""A line, and the keys and hashes that stand for one."""

from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from msgspec import Struct

# Ticks that stand for an open end, so that tenures compare as plain integers.
ALWAYS = -1_000_000
NEVER = 10_000_000


class LineKey(NamedTuple):
    """Names a line: its number, and the tick on which it was connected."""

    number: str
    since: int


class Line(Struct, frozen=True, gc=False):
    """One customer's time with one number. The number's calls on the ticks [since, until) are its.

    `cut` is the tick of its suspension or disconnection, or `NEVER` while it is in service.
    """

    number: str
    since: int = ALWAYS
    until: int = NEVER
    cut: int = NEVER
    connected_time: int | None = None
    cut_time: int | None = None
    # Those of the bars in force, then the disconnection's. Any may be the watched one.
    reasons: tuple[str, ...] = ()
    account: str | None = None
    segment: str | None = None
    name: str | None = None
    address: str | None = None
    device: str | None = None
    # The latest that any of its events gave.
    debt: str | None = None
    # Its debt has been paid since it was cut, so it is not watched.
    settled: bool = False
    # Numbers that were declared to be other people's.
    unrelated: tuple[str, ...] = ()
    # Every `KIND:HASH` that its events gave, in order.
    identifiers: tuple[str, ...] = ()
    dealer: str | None = None
    region: str | None = None
    # Numbers that were declared to be the same person's.
    related: tuple[str, ...] = ()
    # The time of its latest settlement. Unlike `settled`, it outlasts a restoration.
    settled_time: int | None = None
    # Its subscription's earlier and later numbers, by known changes of number.
    continues: tuple[str, ...] = ()
    continued_by: tuple[str, ...] = ()

    @property
    def key(self) -> LineKey:
        """What names this line. It is unique, as a number has one line at a time."""
        # As `LineKey(…)`, in a third of the time.
        return tuple.__new__(LineKey, (self.number, self.since))

    def shares_account(self, other: "Line") -> bool:
        """Whether they name one account, or are one subscription under two numbers."""
        if self.account is not None and self.account == other.account:
            return True
        return other.number in self.continued_by or self.number in other.continued_by

    def is_unrelated_to(self, other: "Line") -> bool:
        """Whether either line has an `unrelated` event that names the other's number."""
        return other.number in self.unrelated or self.number in other.unrelated


def by_number(lines: Iterable[Line]) -> dict[str, list[Line]]:
    """Each number's lines, oldest first."""
    tenures: dict[str, list[Line]] = {}
    for line in sorted(lines, key=lambda line: line.since):
        tenures.setdefault(line.number, []).append(line)
    return tenures


def rank(number: str) -> int:
    """A number's place in the fixed random order in which controls are taken."""
    return int.from_bytes(blake2b(number.encode(), digest_size=7, salt=b"controls").digest())


def line_id(key: tuple[str, int]) -> int:
    """A hash that stands for a line in columns of integers. Stored fits hold it."""
    number, since = key
    return _hashed(f"{number}\n{since}")


def owner_id(key: tuple[str, int], account: str | None) -> int:
    """A hash that is the same for the lines of one account. A line without one is its own owner."""
    return line_id(key) if account is None else _hashed(f"\n{account}")


@lru_cache(maxsize=1 << 16)
def _hashed(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)
