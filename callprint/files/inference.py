"""Line events guessed from calls, where billing has none, as for prepaid lines."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from callprint.settings.inference import Inference
from callprint_detector.records.calls import NOBODY, Calls
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK

_UNSEEN, _LIVE, _CUT = range(3)
_NO_CALL_YET = -1


class Billed:
    """The numbers that billing's own events tell of."""

    def __init__(self) -> None:
        self._connected: set[str] = set()
        self._first_event: dict[str, int] = {}

    def add(self, events: Iterable[LineEvent]) -> None:
        """Take note of real events."""
        for event in events:
            first = self._first_event.get(event.number, event.time)
            self._first_event[event.number] = min(first, event.time)
            if event.event == "connected":
                self._connected.add(event.number)

    def gaps_among(self, guessed: Iterable[LineEvent]) -> list[LineEvent]:
        """The guessed connections that billing lacks.

        Cuts are billing's alone, as silence is no debt, and no guess may lift one.
        """
        return [
            event
            for event in guessed
            if event.event == "connected" and event.number not in self._connected
            if event.time < self._first_event.get(event.number, event.time + 1)
        ]


class SubscribersSeen:
    """The subscribers seen on each tick, whatever the order of the calls."""

    def __init__(self, on_net: Sequence[str]) -> None:
        self._prefixes = frozenset(on_net)
        self._lengths = {len(prefix) for prefix in on_net}
        self._index: dict[str, int] = {}
        # Twice a subscriber's index, plus one if it placed the call.
        self._marks: dict[int, NDArray[np.uint32]] = {}

    def add(self, calls: Calls) -> None:
        """Note who was seen, and who placed a call, on each tick."""
        # The extra entry is the one that NOBODY indexes.
        ours = np.array([*map(self._subscriber, calls.numbers), NOBODY], np.int64)
        marks = np.concatenate([2 * ours[calls.caller] + 1, 2 * ours[calls.callee]])
        keys = np.sort((np.tile(calls.tick, 2) << 32 | marks)[marks >= 0])
        ticks, firsts = np.unique(keys >> 32, return_index=True)
        for tick, part in zip(ticks.tolist(), np.split(keys, firsts)[1:], strict=True):
            fresh = part.astype(np.uint32)
            self._marks[tick] = np.union1d(self._marks.get(tick, fresh[:0]), fresh)

    def events(self, ticks: Sequence[int], start: int, rule: Inference) -> Iterator[LineEvent]:
        """Guess line events from the calls that have been added.

        Each is dated on the tick that first shows it, so later calls change none. A cut is a
        suspension, so that a line that calls again clears its case.

        `ticks` are those with any call: a day missing from the export is nobody's silence.
        """
        numbers = np.array(list(self._index), object)
        state = np.full(len(numbers), _UNSEEN)
        last_placed = np.full(len(numbers), _NO_CALL_YET)
        for day, tick in enumerate(ticks):
            marks = self._marks.get(tick, np.zeros(0, np.uint32))
            seen, placed = np.unique(marks >> 1), marks[marks & 1 == 1] >> 1
            new, back = seen[state[seen] == _UNSEEN], placed[state[placed] == _CUT]
            state[new] = state[back] = _LIVE
            # Calls to a cut number are still recorded, so only its own show that it lives.
            last_placed[placed] = day
            silent = (last_placed != _NO_CALL_YET) & (last_placed == day - rule.silence)
            state[silent] = _CUT
            connected = (start if day < rule.warm_up else tick) * TICK
            yield from (LineEvent(n, "connected", connected) for n in sorted(numbers[new]))
            yield from (LineEvent(n, "restored", tick * TICK) for n in sorted(numbers[back]))
            day_end = (tick + 1) * TICK - 1
            yield from (LineEvent(n, "suspended", day_end) for n in sorted(numbers[silent]))

    def _subscriber(self, number: str) -> int:
        for length in self._lengths:
            if number[:length] in self._prefixes:
                return self._index.setdefault(number, len(self._index))
        return NOBODY
