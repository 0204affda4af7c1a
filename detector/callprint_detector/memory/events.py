"""Line events in memory, and the indexes by which they are searched."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from callprint_detector.memory.growing import Sorted
from callprint_detector.records.lines import ABOUT_ANOTHER, LineEvent
from callprint_detector.records.lines.renumbering import first_numbers
from callprint_detector.scoring.identifiers import event_keys


class MemoryEvents:
    """An `EventStore`. Its two large indexes are brought up to date only when they are asked."""

    def __init__(self) -> None:
        self.every: list[LineEvent] = []
        self._by_number: dict[str, tuple[LineEvent, ...]] = {}
        # Connections and disconnections, by the number in their `other`.
        self._by_other: dict[str, list[LineEvent]] = defaultdict(list)
        # Each number's first disconnection, and the accounts that those numbers' events name.
        self._disconnected: dict[str, int] = {}
        self._accounts_with_an_end: set[str | None] = set()
        # Places in `every`: by the hash of the account, and of the first `_keyed` by `event_keys`.
        self._by_account = Sorted()
        self._by_key, self._keyed = Sorted(), 0

    def add(self, event: LineEvent) -> None:
        """Keep one more event."""
        number = event.number
        self.every.append(event)
        own = self._by_number[number] = (*self._by_number.get(number, ()), event)
        if event.other and event.event not in ABOUT_ANOTHER:
            self._by_other[event.other].append(event)
        if event.event == "disconnected":
            self._disconnected[number] = min(event.time, self._disconnected.get(number, event.time))
        if number in self._disconnected:
            self._accounts_with_an_end.update(one.account for one in own)

    def events_before(self, numbers: Collection[str], end: int) -> list[LineEvent]:
        """See `EventStore`."""
        return [e for number in numbers for e in self._by_number.get(number, ()) if e.time < end]

    def linked(self, numbers: Collection[str], accounts: Collection[str], end: int) -> set[str]:
        """See `EventStore`."""
        named = self._by_other.keys() & numbers
        found = {e.number for number in named for e in self._by_other[number] if e.time < end}
        if not (asked := list(self._accounts_with_an_end.intersection(accounts))):
            return found
        if more := self.every[len(self._by_account) :]:
            self._by_account.add(np.fromiter((hash(event.account) for event in more), np.int64))
        for account, rows in zip(asked, self._by_account.find(list(map(hash, asked))), strict=True):
            events = map(self.every.__getitem__, rows)
            own = [event for event in events if event.account == account and event.time < end]
            held = {event.number for event in own}
            if len(held) > 1 and any(self._disconnected.get(number, end) < end for number in held):
                found.update(first_numbers(own))
        return found

    def numbers_with(self, keys: Sequence[int], end: int, most: int) -> Mapping[int, list[str]]:
        """For each of `event_keys`, any `most` numbers that gave it before the time `end`."""
        if more := self.every[self._keyed :]:
            rows = (
                (key, row) for row, one in enumerate(more, self._keyed) for key in event_keys(one)
            )
            self._by_key.add(*np.fromiter(rows, np.dtype((np.int64, 2))).T)
            self._keyed = len(self.every)
        found = {}
        for key, own in zip(keys, self._by_key.find(keys), strict=True):
            numbers = set()
            for event in map(self.every.__getitem__, own):
                if event.time < end:
                    numbers.add(event.number)
                    if len(numbers) == most:
                        break
            if numbers:
                found[key] = list(numbers)
        return found
