"""`callprint_detector.graph.Decisions` in memory. Its methods are documented there."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from callprint_detector.cases.alerts import Alert, Case, case_id
from callprint_detector.controls.fits import Fit
from callprint_detector.evidence.model import Model
from callprint_detector.graph import Closing, Overtaken
from callprint_detector.memory.lines import MemoryLines
from callprint_detector.records.lines import LineKey
from callprint_detector.records.volumes import Sketch, Sketches
from callprint_detector.scoring.looks import Look
from callprint_detector.scoring.tables import LookTable


class MemoryDecisions:
    """Keeps what closings have decided.

    `closed` is the last closed tick, and `sketches` holds each source's volume on each tick.
    """

    def __init__(self, lines: MemoryLines, closed: int) -> None:
        self.closed = closed
        self.sketches: dict[tuple[str, int], Sketch] = {}
        self._lines = lines
        # By connection tick, and then by `case_id`.
        self._looks: dict[int, dict[str, Look]] = defaultdict(dict)
        self._table = LookTable.of([])
        self._fits: dict[tuple[int, int], Fit] = {}
        self._model = Model()
        self._alerts: dict[str, Alert] = {}
        self._cases: dict[str, Case] = {}

    def looks(self, ticks: range) -> LookTable:
        since = self._table.since
        return self._table.take((since >= ticks.start) & (since < ticks.stop))

    def looks_at(self, lines: Sequence[LineKey]) -> list[Look]:
        found = (self._looks[line.since].get(case_id(line)) for line in lines)
        return list(filter(None, found))

    def look(self, case_id: str) -> Look | None:
        return next((some[case_id] for some in self._looks.values() if case_id in some), None)

    def fits(self, ticks: range) -> list[Fit]:
        return [fit for fit in self._fits.values() if fit.since in ticks]

    def model(self) -> Model:
        return self._model

    def cases(self, ticks: range, touched: int) -> list[Case]:
        numbers = self._lines.touched
        return [
            case
            for case in self._cases.values()
            if case.new.since in ticks or case.new.number in numbers or case.old_number in numbers
        ]

    def alerts(self, case_ids: Sequence[str]) -> Mapping[str, Alert]:
        return {name: self._alerts[name] for name in case_ids if name in self._alerts}

    def volumes(self, ticks: range) -> Sketches:
        return {key: sketch for key, sketch in self.sketches.items() if key[1] in ticks}

    def close(self, closing: Closing) -> None:
        if closing.report.tick != self.closed + 1:
            raise Overtaken
        for look in closing.looks:
            self._looks[look.line.since][case_id(look.line)] = look
        self._table = self._table.with_later(closing.looks.table)
        self._fits.update(((fit.since, fit.look), fit) for fit in closing.fits)
        self._alerts.update((alert.id, alert) for alert in closing.revisions)
        self._cases.update((alert.id, alert.case) for alert in closing.revisions)
        self._model = closing.model
        self.closed += 1

    def prune(self, before: int) -> None:
        """Drop the volumes, looks and fits of earlier ticks."""
        self.sketches = {key: sketch for key, sketch in self.sketches.items() if key[1] >= before}
        self._looks = defaultdict(dict, {s: one for s, one in self._looks.items() if s >= before})
        self._table = self._table.take(self._table.since >= before)
        self._fits = {key: fit for key, fit in self._fits.items() if fit.since >= before}
