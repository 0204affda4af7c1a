"""What is kept of a forgotten number: a salted hash, so that it can be turned away if it returns.

Each tombstone has its own salt beside it, since it may outlive the store that made it.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from hashlib import blake2b
from math import inf
from time import time

from pydantic import BaseModel

from callprint_cypher.connection import Connection, Row
from callprint_cypher.spellings import Spellings, possible_numbers
from callprint_detector.cases.alerts import Alert
from callprint_detector.cases.erasure import ERASED, from_alert, numbers_in
from callprint_detector.records.contacts import Pair
from callprint_detector.records.lines import ABOUT_ANOTHER, LineEvent
from callprint_detector.ticks import TICK, tick_of


class Tombstone(BaseModel, frozen=True):
    """Marks a number as erased up to the tick `through`. Later records may be a new owner's."""

    id: str
    salt: str
    through: int


def mark_of(number: str, salt: str) -> str:
    """Hash a number with a salt. The result is the id of its tombstone."""
    return blake2b(number.encode(), digest_size=16, key=salt.encode()).hexdigest()


def marks_of_lines(alerts: Iterable[Alert], salt: str) -> list[str]:
    """Hash every number that these alerts name, as a hold records them."""
    return sorted({mark_of(number, salt) for alert in alerts for number in numbers_in(alert)})


class Tombstones:
    """Tells which numbers are erased, given the rows of the query `erasure/forgotten`."""

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self._by_salt: dict[str, dict[str, int]] = {}
        for mark, salt, through in rows:
            self._by_salt.setdefault(salt, {})[mark] = through

    def __bool__(self) -> bool:
        return bool(self._by_salt)

    def through(self, number: str) -> float:
        """Give the last tick for which the number is erased, or minus infinity if it is not."""
        ticks = (marks.get(mark_of(number, salt), -inf) for salt, marks in self._by_salt.items())
        return max(ticks, default=-inf)

    def among(self, numbers: Iterable[str]) -> set[str]:
        """Give those of the numbers that have been erased."""
        return {number for number in numbers if self.through(number) > -inf} if self else set()

    def named_in(self, text: str) -> set[str]:
        """Give the erased numbers that free text names, however it spells them."""
        return {one for one in self.among(possible_numbers(text)) if Spellings(one).occur_in(text)}

    def names_erased(self, text: str, written: float) -> bool:
        """Tell whether text names a number erased since it was `written`, in seconds since 1970."""
        return bool(self) and any(self.through(n) >= written // TICK for n in self.named_in(text))

    def without_erased_lines(self, alert: Alert) -> Alert | None:
        """Take out of a published alert the numbers erased since. None if its new line was."""
        if not self:
            return alert
        if self.through(alert.new_number) >= tick_of(alert.new_connected):
            return None
        for number in sorted(numbers_in(alert) - {alert.new_number}):
            # What a later day raised can be only about the number's next subscriber.
            if self.through(number) >= tick_of(alert.raised) - 1:
                alert = from_alert(alert, number)
        return alert

    def pairs(self, pairs: Sequence[Pair]) -> Sequence[Pair]:
        """Give the pairs without the ticks for which either end is erased, and none left empty."""
        if not self:
            return pairs
        last = {one: self.through(one) for one in {n for a, b, _ in pairs for n in (a, b)}}
        kept = ((a, b, [t for t in ticks if t > max(last[a], last[b])]) for a, b, ticks in pairs)
        return [pair for pair in kept if pair[2]]

    def events(self, events: Sequence[LineEvent]) -> Sequence[LineEvent]:
        """Give the events less those of erased numbers. A change of number loses just its link."""
        if not self:
            return events
        kept = []
        for event in events:
            tick = event.time // TICK
            if tick <= self.through(event.number):
                continue
            if not event.other or tick > self.through(event.other):
                kept.append(event)
            elif event.event not in ABOUT_ANOTHER:
                kept.append(event._replace(other=None))
        return kept


def read_tombstones(connection: Connection) -> Tombstones:
    """Give the store's tombstones. They are cached until the next erasure or restore."""
    state = connection.value("store/state")
    return _read(connection, state["epoch"], state["erasures"])


@lru_cache(maxsize=1)
def _read(connection: Connection, _epoch: str, _erasures: int) -> Tombstones:
    return Tombstones(connection.read("erasure/forgotten"))


def stored_numbers(connection: Connection, numbers: Collection[str]) -> set[str]:
    """Give those of the numbers that have a contact, a line, an event or a case on any shard."""
    asked = list(numbers)
    return {one for shard in connection.shards for one in shard.value("store/known", numbers=asked)}


def without_erased(connection: Connection, text: str, written: float | None = None) -> str:
    """Take the erased numbers out of text that is to be stored. `written` defaults to now."""
    if not text:
        return text
    when = time() if written is None else written
    for number in erased_in(connection, text, when, read_tombstones(connection)):
        text = Spellings(number).replace(text, ERASED)
    return text


def erased_in(
    connection: Connection, text: str, written: float, tombstones: Tombstones
) -> list[str]:
    """Give the erased numbers that a text names.

    One does not count if it has a new subscriber, and the text is later than its erasure's day.
    """
    return [
        number
        for number in sorted(tombstones.named_in(text))
        if written // TICK <= tombstones.through(number) or not stored_numbers(connection, [number])
    ]
