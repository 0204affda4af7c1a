"""Deriving lines: from events in hand, or for some numbers of a store."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from callprint_detector.records.lines.events import ABOUT_ANOTHER, LineEvent
from callprint_detector.records.lines.line import Line
from callprint_detector.records.lines.renumbering import follow_changes
from callprint_detector.records.lines.states import Number
from callprint_detector.records.lines.tenures import Tenure


@dataclass
class History:
    """What some numbers' events come to."""

    # Each number's lines, oldest first. A number may have none.
    lines: dict[str, list[Line]] = field(default_factory=dict)
    # The events that changed nothing, such as the restoration of a line that was in service.
    idle: list[LineEvent] = field(default_factory=list)
    # The events that lifted a bar or reopened a line, whatever their kind.
    restorations: list[LineEvent] = field(default_factory=list)


class EventStore(Protocol):
    """Stored events. Only those before the time `end` count."""

    def events_before(self, numbers: Collection[str], end: int) -> Iterable[LineEvent]:
        """The events of these numbers."""

    def linked(self, numbers: Collection[str], accounts: Collection[str], end: int) -> set[str]:
        """The numbers that a change of number may join to these numbers or accounts.

        They are those whose connection or disconnection has one of `numbers` in `other`, and the
        `first_numbers` of each account that has several, of which one has a disconnection.
        """


def derive(events: Iterable[LineEvent]) -> History:
    """The lines of any numbers. The events' order and repeats do not matter."""
    by_number: dict[str, list[LineEvent]] = defaultdict(list)
    for event in events:
        by_number[event.number].append(event)
    return _history(by_number, by_number)


def derive_lines(events: Iterable[LineEvent]) -> list[Line]:
    """The lines that `derive` gives, in order of number and then of age."""
    lines = derive(events).lines
    return [line for number in sorted(lines) for line in lines[number]]


def derive_from(store: EventStore, numbers: Collection[str], end: int) -> History:
    """The lines of these numbers before the time `end`, and of all that their events bear on."""
    reader = _Reader(store, end)
    wanted = reader.with_linked(numbers)
    reader.with_linked(wanted)
    return _history(reader.events, wanted)


def _history(events: Mapping[str, Sequence[LineEvent]], wanted: Collection[str]) -> History:
    history, tenures = History(), dict[str, list[Tenure]]()
    for number, own in events.items():
        # Most numbers have just this.
        if len(own) == 1 and own[0].event == "connected" and not own[0].void:
            tenures[number] = [Tenure.opened_by(own[0])]
            continue
        taken = Number(own)
        tenures[number] = taken.tenures
        if number in wanted:
            history.idle += taken.idle
            history.restorations += taken.restorations
    follow_changes(tenures, events)
    for number in wanted:
        # A line that ends on its first day owns no tick, and would share its key with the next.
        history.lines[number] = [t.line for t in tenures[number] if t.line.since < t.line.until]
    return history


class _Reader:
    """Reads each number's events, and asks about each account, just once."""

    def __init__(self, store: EventStore, end: int) -> None:
        self._store, self._end = store, end
        self.events: dict[str, list[LineEvent]] = {}
        self._accounts_asked: set[str] = set()
        self._widened: set[str] = set()

    def with_linked(self, numbers: Collection[str]) -> set[str]:
        """Read these numbers, their accounts' others, and all that `other` leads to from those."""
        fresh = self._read(numbers)
        first = set(numbers) - self._widened
        self._widened |= first
        accounts = {e.account for number in first for e in self.events[number] if e.account}
        accounts -= self._accounts_asked
        self._accounts_asked |= accounts
        while fresh or accounts:
            named = {
                event.other
                for number in fresh
                for event in self.events[number]
                if event.other and event.event not in ABOUT_ANOTHER
            }
            fresh = self._read(named | self._store.linked(fresh, accounts, self._end))
            accounts = set()
        return set(self.events)

    def _read(self, numbers: Collection[str]) -> list[str]:
        """Read the events of those numbers that have not been read, and return those numbers."""
        if fresh := [number for number in set(numbers) if number not in self.events]:
            self.events |= {number: [] for number in fresh}
            for event in self._store.events_before(fresh, self._end):
                self.events[event.number].append(event)
        return fresh
