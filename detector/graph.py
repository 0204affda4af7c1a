"""What the detector needs of a graph. Tick ranges are half-open."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from detector.cases.alerts import Alert, Case, Trait
from detector.deciding.looks import Fit, Look
from detector.deciding.report import Closing
from detector.method import Method
from detector.records.calls import Calls
from detector.records.lines import Line, LineEvent, LineKey
from detector.records.volumes import Sketches
from detector.scoring.matches import Matches, Span
from detector.scoring.overlaps import Degrees, Overlaps


class Overtaken(Exception):
    """Nothing was written: another detector, a load or an erasure came between."""


class Census(NamedTuple):
    """The lines that may be candidates for a connection tick."""

    eligible: int
    # Those cut by the end of its grace, counted by their reasons.
    cuts: Mapping[tuple[str, ...], int]


class Graph(Protocol):
    """Contacts, lines and decisions. Any method may block, and may raise `Outage`."""

    def add(self, calls: Calls | None = None, events: Iterable[LineEvent] = ()) -> None:
        """A set union: doing it twice changes nothing. Calls before the start are left out."""

    def derive(self, tick: int) -> None:
        """Bring lines up to the events before the end of `tick`, the next one to close."""

    def lines(self, numbers: Collection[str]) -> Mapping[LineKey, Line]:
        """Every tenure of these numbers."""

    def connected(self, ticks: range) -> list[Line]:
        """The lines connected on these ticks, in no order."""

    def settled(self, before: int, after: Line | None, count: int) -> list[Line]:
        """The next uncut lines connected before a tick, in order of (`rank`, number)."""

    def census(self, span: Span) -> Census: ...

    def holders(self, trait: Trait, spelling: str, most: int) -> int:
        """How many lines carry a name, address or device, counting no further than `most`."""

    def hubs(self, ticks: range, method: Method) -> frozenset[str]:
        """The numbers with more than `hub_limit` contacts on these ticks, ignored ones aside."""

    def circle(self, number: str, ticks: range) -> dict[str, list[int]]:
        """A number's contacts on these ticks, each with its ticks in order."""

    def contacts_of(self, numbers: Collection[str], ticks: range) -> set[str]:
        """Everyone in contact with any of these numbers on these ticks."""

    def match(self, probes: Sequence[Line], span: Span) -> Matches:
        """Each probe's best candidates, as `detector.scoring.matches` defines them."""

    def overlaps(self, probes: Sequence[Line], span: Span) -> Overlaps:
        """As `match`, but every candidate that is cut, and never a probe's own past."""

    def degrees(self, span: Span) -> Degrees:
        """Reads every past circle. Aliases play no part."""

    def volumes(self, ticks: range) -> Sketches: ...

    def family(self, ticks: range) -> tuple[list[Look], list[Fit]]:
        """The latest look of each line connected on these ticks, and those ticks' fits."""

    def cases(self, ticks: range, touched: int) -> list[Case]:
        """The cases of lines connected on `ticks`, and those with an event derived on `touched`."""

    def alert(self, case_id: str) -> Alert | None:
        """A case's last revision."""

    def close(self, closing: Closing) -> None:
        """Store a tick's results and its mark at once, or raise `Overtaken`."""

    def prune(self, before: int) -> None:
        """Drop the contacts, volumes, looks and fits of earlier ticks."""
