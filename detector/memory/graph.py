"""`detector.graph.Graph` in memory. Its methods are documented there."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from detector.cases.alerts import Alert, Case, Trait
from detector.cases.likeness import TRAITS, spelling
from detector.deciding.looks import Fit, Look
from detector.deciding.report import Closing
from detector.graph import Census, Overtaken
from detector.memory.adjacency import Adjacency
from detector.memory.roster import Roster
from detector.memory.scoring import Candidates, Past
from detector.method import Method
from detector.records import volumes
from detector.records.calls import Bools, Calls
from detector.records.contacts import Contacts, in_history
from detector.records.lines import Line, LineEvent, LineKey, derive_lines
from detector.scoring.matches import Matches, Span
from detector.scoring.overlaps import Degrees, Overlaps
from detector.ticks import TICK

# Past circles are kept from one look to the next, at 12 bytes a contact.
_PAST_CONTACTS_KEPT = 50_000_000


class MemoryGraph:
    def __init__(self, start: int = 0) -> None:
        self.start, self.closed = start, start - 1
        self._contacts = Contacts()
        self._sketches: dict[tuple[str, int], volumes.Sketch] = {}
        self._events: dict[str, set[LineEvent]] = defaultdict(set)
        self._pending: dict[int, set[str]] = defaultdict(set)
        self._touched: set[str] = set()
        self._lines: dict[str, list[Line]] = {}
        self._roster = Roster()
        self._holders: Counter[tuple[Trait, str]] = Counter()
        self._looks: dict[LineKey, Look] = {}
        self._fits: dict[tuple[int, int], Fit] = {}
        self._alerts: dict[str, Alert] = {}
        self._cases: dict[str, Case] = {}
        self._ignored: dict[tuple[str, ...], Bools] = {}
        self._candidates: dict[tuple[int, str], Candidates] = {}
        self._pasts: dict[tuple[int, str], Past] = {}

    def begin(self, start: int, first_tick: int) -> None:
        """Fix the start once the calls are in, as it is not known before they are all read."""
        self.prune(start)
        self.start, self.closed = start, first_tick - 1

    @property
    def numbers(self) -> Sequence[str]:
        return self._contacts.numbers

    def knows(self, number: str) -> bool:
        return number in self._contacts.index

    def add(self, calls: Calls | None = None, events: Iterable[LineEvent] = ()) -> None:
        if calls is not None:
            calls = in_history(calls, self.start)
            self._contacts.add(calls)
            volumes.unite(self._sketches, volumes.sketch(calls))
        for event in events:
            self._contacts.intern(event.number)
            self._events[event.number].add(event)
            self._pending[event.time // TICK].add(event.number)
        self._contacts_changed()

    def derive(self, tick: int) -> None:
        self._expect(tick)
        numbers = {n for t in list(self._pending) if t <= tick for n in self._pending.pop(t)}
        gone = [line for number in numbers for line in self._lines.get(number, ())]
        for number in numbers:
            known = (event for event in self._events[number] if event.time // TICK <= tick)
            self._lines[number] = derive_lines(known)
        lines = [line for number in sorted(numbers) for line in self._lines[number]]
        self._roster.replace(gone, lines, self._contacts.index)
        self._holders.subtract(_traits(gone))
        self._holders.update(_traits(lines))
        self._touched |= numbers
        self._candidates.clear()

    def lines(self, numbers: Collection[str]) -> Mapping[LineKey, Line]:
        return {line.key: line for number in numbers for line in self._lines.get(number, ())}

    def connected(self, ticks: range) -> list[Line]:
        roster = self._roster
        inside = roster.present & (roster.since >= ticks.start) & (roster.since < ticks.stop)
        return list(roster.lines[inside])

    def settled(self, before: int, after: Line | None, count: int) -> list[Line]:
        return self._roster.settled(before, after, count)

    def census(self, span: Span) -> Census:
        eligible = self._roster.eligible(span)
        cut = self._roster.lines[eligible & (self._roster.cut < span.since + span.method.grace)]
        return Census(int(eligible.sum()), Counter(line.reasons for line in cut))

    def holders(self, trait: Trait, spelling: str, most: int) -> int:
        return min(most, self._holders[trait, spelling])

    def hubs(self, ticks: range, method: Method) -> frozenset[str]:
        hubs = self._adjacency.hubs(ticks, method.hub_limit, self._is_ignored(method))
        return frozenset(self._contacts.numbers[at] for at in hubs)

    def circle(self, number: str, ticks: range) -> dict[str, list[int]]:
        if number not in self._contacts.index:
            return {}
        circle = self._adjacency.circle(self._contacts.index[number], ticks)
        return {self._contacts.numbers[contact]: days for contact, days in circle.items()}

    def contacts_of(self, numbers: Collection[str], ticks: range) -> set[str]:
        return {contact for number in numbers for contact in self.circle(number, ticks)}

    def match(self, probes: Sequence[Line], span: Span) -> Matches:
        return self._candidates_for(span).match(probes, span, self._contacts.index)

    def overlaps(self, probes: Sequence[Line], span: Span) -> Overlaps:
        return self._candidates_for(span).overlaps(probes, span, self._contacts.index)

    def degrees(self, span: Span) -> Degrees:
        return self._candidates_for(span).degrees(span, self._contacts.index)

    def volumes(self, ticks: range) -> volumes.Sketches:
        return {key: sketch for key, sketch in self._sketches.items() if key[1] in ticks}

    def family(self, ticks: range) -> tuple[list[Look], list[Fit]]:
        looks = [look for key, look in self._looks.items() if key.since in ticks]
        return looks, [fit for fit in self._fits.values() if fit.since in ticks]

    def cases(self, ticks: range, touched: int) -> list[Case]:
        return [
            case
            for case in self._cases.values()
            if case.new.since in ticks or {case.new.number, case.old_number} & self._touched
        ]

    def alert(self, case_id: str) -> Alert | None:
        return self._alerts.get(case_id)

    def close(self, closing: Closing) -> None:
        self._expect(closing.report.tick)
        self._looks.update((look.line, look) for look in closing.looks)
        self._fits.update(((fit.since, fit.look), fit) for fit in closing.fits)
        self._alerts.update((alert.id, alert) for alert in closing.alerts)
        self._cases.update((alert.id, alert.case) for alert in closing.alerts)
        self._touched.clear()
        self.closed += 1

    def prune(self, before: int) -> None:
        self._contacts.drop_before(before)
        self._sketches = {key: sketch for key, sketch in self._sketches.items() if key[1] >= before}
        self._looks = {key: look for key, look in self._looks.items() if key.since >= before}
        self._fits = {key: fit for key, fit in self._fits.items() if fit.since >= before}
        self._contacts_changed()

    def _expect(self, tick: int) -> None:
        if tick != self.closed + 1:
            raise Overtaken

    @cached_property
    def _adjacency(self) -> Adjacency:
        return Adjacency(self._contacts)

    def _contacts_changed(self) -> None:
        vars(self).pop("_adjacency", None)
        self._ignored.clear()
        self._pasts.clear()
        self._candidates.clear()

    def _is_ignored(self, method: Method) -> Bools:
        if method.ignore not in self._ignored:
            numbers = self._contacts.numbers
            self._ignored[method.ignore] = np.fromiter(map(method.ignores, numbers), bool)
        return self._ignored[method.ignore]

    def _candidates_for(self, span: Span) -> Candidates:
        key = span.since, span.method.id
        if key not in self._candidates:
            if len(self._candidates) >= len(span.method.looks):
                del self._candidates[next(iter(self._candidates))]
            ignored = self._is_ignored(span.method)
            self._candidates[key] = Candidates(
                self._adjacency, self._roster, span, ignored, self._pasts.pop(key, None)
            )
            if span.look < span.method.looks[-1]:
                self._pasts[key] = self._candidates[key].past
            while sum(past.circles.nnz for past in self._pasts.values()) > _PAST_CONTACTS_KEPT:
                del self._pasts[min(self._pasts)]
        return self._candidates[key]


def _traits(lines: Iterable[Line]) -> Iterable[tuple[Trait, str]]:
    for line in lines:
        for trait in TRAITS:
            if value := getattr(line, trait):
                yield trait, spelling(trait, value)
