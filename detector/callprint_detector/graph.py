"""What a closing needs of a graph: its records, and what earlier closings left.

It has one implementation in memory and one on Neo4j. Any method may block, and may raise `Outage`.
Tick ranges are half-open.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from callprint_detector.cases.alerts import Alert
from callprint_detector.cases.graph import CaseGraph, StoredCases
from callprint_detector.controls.fits import Fit
from callprint_detector.deciding.findings import Finding
from callprint_detector.deciding.report import Report
from callprint_detector.evidence.model import Model
from callprint_detector.evidence.rotations import Rotation
from callprint_detector.records.lines import LineKey
from callprint_detector.records.volumes import Sketches
from callprint_detector.scoring.looks import Look
from callprint_detector.scoring.tables import Looks, LookTable


@dataclass(frozen=True)
class Closing:
    """All that closing one tick produces. It is stored all together, or not at all."""

    report: Report
    looks: Looks = field(default_factory=Looks)
    fits: Sequence[Fit] = ()
    alerts: Sequence[Alert] = ()
    # Revisions for the topic of leads. A case's revisions are numbered across both.
    leads: Sequence[Alert] = ()
    model: Model = field(default_factory=Model)
    # As in the day's `Decision`, for whoever studies a run. They are not stored.
    tested: Sequence[Finding] = ()
    findings: Sequence[Finding] = ()
    # The window's, if the closing was asked to tally them. Only their counts are stored.
    rotations: Sequence[Rotation] = ()

    @property
    def revisions(self) -> list[Alert]:
        """Alerts and leads together, in the order in which they are printed."""
        return sorted([*self.alerts, *self.leads], key=lambda alert: (alert.id, alert.revision))


class Overtaken(Exception):
    """Nothing was written: another detector, a load or an erasure came between."""


class Decisions(StoredCases, Protocol):
    """What closed ticks have left, and the sources' volumes that a closing reports."""

    def looks(self, ticks: range) -> LookTable:
        """The latest look of each line connected on these ticks, in no order."""

    def looks_at(self, lines: Sequence[LineKey]) -> list[Look]:
        """The whole of the latest look of each of these lines that has one, in no order."""

    def look(self, case_id: str) -> Look | None:
        """One line's latest look, by its `case_id`."""

    def fits(self, ticks: range) -> list[Fit]:
        """The fits of these connection ticks."""

    def model(self) -> Model:
        """The model that the last closing learnt, or one that has learnt nothing."""

    def volumes(self, ticks: range) -> Sketches:
        """Each source's sketch on these ticks."""

    def close(self, closing: Closing) -> None:
        """Store a tick's results and its mark at once, or raise `Overtaken`."""


class Graph(CaseGraph, Protocol):
    """Contacts, lines and decisions together."""

    @property
    def decisions(self) -> Decisions: ...
