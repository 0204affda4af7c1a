"""What scoring needs of a graph: contacts and lines.

Each has one implementation in memory and one on Neo4j. Any method may block, and may raise
`Outage`. Tick ranges are half-open.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from callprint_detector.records.lines import Line, LineEvent, LineKey
from callprint_detector.scoring.matches import Probes, Span
from callprint_detector.scoring.shards import ShardedContacts
from callprint_detector.scoring.tables import LineTable

Trait = Literal["name", "address", "device"]


class Spelt(NamedTuple):
    """Asks for the lines with a name, an address or a device that were not cut before a tick."""

    trait: Trait
    spelling: str
    cut_from: int


class Lines(Protocol):
    """Lines, as of the last tick that was derived."""

    def derive(self, tick: int) -> None:
        """Bring lines up to the events before the end of `tick`, the next one to close."""

    def of(self, numbers: Collection[str]) -> Mapping[LineKey, Line]:
        """Every line that has had one of these numbers."""

    def customers(self, numbers: Collection[str]) -> Iterable[tuple[str, int, str, str]]:
        """The number, `since`, name and address of each of these numbers' lines that has both."""

    def events(self, numbers: Collection[str]) -> list[LineEvent]:
        """Every stored event of these numbers, derived or not, in no order."""

    def numbers_with(self, keys: Sequence[int], stop: int, most: int) -> Mapping[int, list[str]]:
        """For each of `event_keys`, any `most` numbers that gave it before the tick `stop`.

        Like `events`, it knows an event from the moment that it is stored.
        """

    def unsettled(self, ticks: range) -> Mapping[tuple[str, ...], int]:
        """How many lines were cut on these ticks and are not settled, by their reasons."""

    def connected(self, ticks: range) -> LineTable:
        """The lines connected on these ticks, in no order."""

    def established(self, before: int, after: str | None, count: int) -> Probes:
        """Up to `count` lines that were connected before a tick and are not cut.

        They come in order of `rank`. To read on, pass the last one's number as `after`.
        """

    def cut_on(self, ticks: range) -> LineTable:
        """The lines whose cut is on these ticks, in no order."""

    def eligible(self, span: Span) -> int:
        """How many lines may be candidates for a span: older, and not cut before its lookback."""

    def spelt(self, asked: Sequence[Spelt], most: int) -> Mapping[int, list[LineKey]]:
        """Maps each place in `asked` to any `most` lines with that spelling, if it has some."""


def customers_of(lines: Iterable[Line]) -> list[tuple[str, int, str, str]]:
    """What `Lines.customers` gives for these lines."""
    return [
        (one.number, one.since, one.name, one.address) for one in lines if one.name and one.address
    ]


def whole_lines(lines: Lines, keys: Collection[LineKey]) -> list[Line]:
    """Read the lines with these keys, in order of key. One that no longer exists is left out."""
    found = lines.of({key.number for key in keys})
    return [found[key] for key in sorted(keys) if key in found]


class RecordGraph(Protocol):
    """The contacts and lines that the records have built. Only contacts are spread over shards."""

    @property
    def contacts(self) -> ShardedContacts: ...

    @property
    def lines(self) -> Lines: ...
