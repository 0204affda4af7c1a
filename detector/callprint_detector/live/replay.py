"""Signals on files: young lines are judged after each record that tells something new of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from callprint_detector.cases.alerts import case_id
from callprint_detector.cases.signals import YOUNG_DAYS, Signal
from callprint_detector.graph import Decisions, Graph
from callprint_detector.live.signals import find_signals, young_since
from callprint_detector.memory.codes import encode
from callprint_detector.method import Method
from callprint_detector.records.calls import NOBODY, Calls, Ints
from callprint_detector.records.lines import LineEvent
from callprint_detector.scoring.graph import Lines
from callprint_detector.scoring.links import circles_of
from callprint_detector.scoring.matches import Candidates, Probes, Span
from callprint_detector.scoring.shards import Circle, Ends, ShardedContacts
from callprint_detector.ticks import TICK


class _Step(NamedTuple):
    """One record of a young line. A line event has neither a contact nor a handset."""

    time: int
    contact: str = ""
    handset: str = ""


class _SoFar(NamedTuple):
    """A `Graph` part of the way through a tick."""

    contacts: ShardedContacts
    lines: Lines
    decisions: Decisions


class Replay:
    """Finds the signals that the service would have raised on the same records.

    Give it every call, and then ask it for each tick's signals before that tick is closed.
    """

    def __init__(self, events: Iterable[LineEvent], method: Method, start: int) -> None:
        self._method, self._start = method, start
        events = list(events)
        connections = (e for e in events if e.event == "connected" and e.time // TICK > start)
        self._young = {
            (e.number, e.time // TICK + age) for e in connections for age in range(YOUNG_DAYS)
        }
        self._numbers = {number for number, _ in self._young}
        self._steps: dict[int, dict[str, list[_Step]]] = defaultdict(lambda: defaultdict(list))
        for event in events:
            self._note(event.number, _Step(event.time))
        self._open: dict[str, Signal] = {}

    def add(self, calls: Calls) -> None:
        """Take a batch of calls, and keep those that young lines made or received."""
        is_new = np.fromiter(map(self._numbers.__contains__, [*calls.numbers, ""]), bool)
        sides = (
            (calls.caller, calls.callee, calls.caller_device),
            (calls.callee, calls.caller, calls.callee_device),
        )
        for own, other, used in sides:
            rows = np.flatnonzero(is_new[own])
            devices = np.full(len(rows), NOBODY) if used is None else used[rows]
            columns = (one.tolist() for one in (own[rows], other[rows], devices, calls.time[rows]))
            for a, b, device, time in zip(*columns, strict=True):
                contact = "" if b in (NOBODY, a) else calls.numbers[b]
                handset = "" if device == NOBODY else calls.devices[device]
                if contact or handset:
                    self._note(calls.numbers[a], _Step(time, contact, handset))

    def signals(self, graph: Graph, tick: int) -> list[Signal]:
        """The signals that the last closing cleared, and those that this tick's records raise."""
        cases = graph.decisions.alerts(list(self._open))
        ended = [one for one in self._open.values() if one.last_tick < tick or one.id in cases]
        found = [self._open.pop(one.id).cleared() for one in ended]
        found = [one for one in found if one.id not in cases]
        if not (steps := self._steps.pop(tick, {})):
            return found
        method, model = self._method, graph.decisions.model()
        hubs = graph.contacts.hubs(range(tick - method.history, tick), method)
        known = _Known(graph.contacts, tick)
        # The tick's closing would begin with this.
        graph.lines.derive(tick)
        so_far = _SoFar(known, graph.lines, graph.decisions)
        young = young_since(self._start, tick - 1)
        lines = [line for line in graph.lines.of(steps).values() if line.since >= young]
        # A round takes each line's next piece of news, as lines do not bear on each other.
        for news in zip_longest(*(_news(steps[line.number]) for line in lines)):
            touched = {}
            for line, step in zip(lines, news, strict=True):
                if step and case_id(line.key) not in self._open:
                    known.learn(line.number, step)
                    touched[line] = step.time
            for signal in find_signals(so_far, model, method, hubs, touched):
                self._open[signal.id] = signal
                found.append(signal)
        return sorted(found, key=lambda signal: (signal.raised, signal.id))

    def _note(self, number: str, step: _Step) -> None:
        if (number, step.time // TICK) in self._young:
            self._steps[step.time // TICK][number].append(step)


def _news(steps: Iterable[_Step]) -> list[_Step]:
    """A line's steps in order, without the calls that repeat the day's contacts and handsets."""
    found, contacts, handsets = [], {""}, {""}
    for step in sorted(set(steps)):
        if step == _Step(step.time) or step.contact not in contacts or step.handset not in handsets:
            found.append(step)
        contacts.add(step.contact)
        handsets.add(step.handset)
    return found


class _Known(ShardedContacts):
    """Contacts in memory up to yesterday, and of today just what has been learnt so far."""

    def __init__(self, contacts: ShardedContacts, tick: int) -> None:
        self._all, self._tick = contacts, tick
        self._contacts: dict[str, set[str]] = defaultdict(set)
        self._handsets: dict[str, set[str]] = defaultdict(set)

    def learn(self, number: str, step: _Step) -> None:
        self._contacts[number] |= {step.contact} - {""}
        self._handsets[number] |= {step.handset} - {""}

    def days(self, numbers: Collection[str], ticks: range) -> Mapping[str, Circle]:
        return self._with(self._all.days(numbers, self._past(ticks)), numbers, self._contacts)

    def between(self, pairs: Sequence[Ends], ticks: range) -> Mapping[Ends, list[int]]:
        days = self.days({one for one, _ in pairs}, ticks)
        return {(one, other): days[one][other] for one, other in pairs if other in days[one]}

    def handsets(self, numbers: Collection[str], ticks: range) -> Mapping[str, Circle]:
        return self._with(self._all.handsets(numbers, self._past(ticks)), numbers, self._handsets)

    def users(self, asked: Sequence[tuple[str, range]], most: int) -> Mapping[int, Circle]:
        return self._all.users([(handset, self._past(ticks)) for handset, ticks in asked], most)

    def candidates(self, probes: Probes, span: Span, depth: int) -> tuple[Ints, Candidates]:
        days = self.days(probes.number.tolist(), range(span.since, span.stop))
        rows = [
            (row, contact, len(ticks))
            for row, number in enumerate(probes.number)
            for contact, ticks in days[number].items()
            if not span.method.ignores(contact)
        ]
        probe, weight = (np.array([row[at] for row in rows], np.int64) for at in (0, 2))
        contact = encode([row[1] for row in rows])
        circles = circles_of(probes, probe, contact, weight, span, encode)
        # A shard takes a probe's calls to a candidate out of U, and would take today's later ones.
        earlier = replace(probes, until=np.minimum(probes.until, self._tick))
        return circles.contacts, self._all.candidates_of(
            circles._replace(probes=earlier), span, depth
        )

    def _past(self, ticks: range) -> range:
        return range(ticks.start, min(ticks.stop, self._tick))

    def _with(
        self, past: Mapping[str, Circle], numbers: Collection[str], today: Mapping[str, set[str]]
    ) -> dict[str, Circle]:
        found = {number: dict(past.get(number, {})) for number in numbers}
        for number, circle in found.items():
            for other in today.get(number, ()):
                circle[other] = [*circle.get(other, ()), self._tick]
        return dict(found)
