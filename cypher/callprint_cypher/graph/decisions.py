"""`callprint_detector.graph.Decisions` on Neo4j's first shard. Its methods are documented there."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from callprint_cypher import rows
from callprint_cypher.cases.replaying import as_last_closed, overtaken
from callprint_cypher.cases.rows import add_alerts
from callprint_cypher.connection import Connection
from callprint_cypher.graph.turn import Turn
from callprint_cypher.graph.writer import chunks
from callprint_detector.cases.alerts import Alert, Case, case_id
from callprint_detector.cases.erasure import ERASED
from callprint_detector.controls.fits import Fit
from callprint_detector.evidence.model import Model
from callprint_detector.graph import Closing
from callprint_detector.records.lines import LineKey
from callprint_detector.records.volumes import Sketches
from callprint_detector.scoring.looks import Look
from callprint_detector.scoring.tables import LookTable

T = TypeVar("T")


class Neo4jDecisions:
    """Looks, fits and reports are stored as JSON, beside the few properties that are searched."""

    def __init__(self, connection: Connection, turn: Turn) -> None:
        self._connection, self._turn = connection, turn

    def looks(self, ticks: range) -> LookTable:
        return self._turn.window.looks.on(ticks, self._look_table)

    def looks_at(self, lines: Sequence[LineKey]) -> list[Look]:
        # A closing asks for the same lines again and again.
        known = self._turn.answers(self)
        for some in chunks(line for line in lines if line not in known):
            bodies = self._connection.value("decisions/looks_at", ids=list(map(case_id, some)))
            known.update((look.line, look) for look in map(rows.read_look, bodies))
        return [known[line] for line in lines if line in known]

    def look(self, case_id: str) -> Look | None:
        body = self._connection.value("decisions/look", id=case_id)
        return rows.read_look(body) if body else None

    def fits(self, ticks: range) -> list[Fit]:
        return self._turn.window.fits(
            ticks, partial(self._read, "decisions/fits", rows.FIT.validate_json)
        )

    def model(self) -> Model:
        body = self._connection.value("decisions/calibration")
        return rows.MODEL.validate_json(body) if body else Model()

    def cases(self, ticks: range, touched: int) -> list[Case]:
        cases, ahead = [], []
        limits = {"touched": touched, "erased": ERASED, **rows.bounds(ticks)}
        for row in self._connection.value("decisions/cases", **limits):
            name, is_ahead, number, since, old_number, old_cut, tier, revision = row
            if is_ahead:
                ahead.append(name)
            else:
                cases.append(Case(LineKey(number, since), old_number, old_cut, tier, revision))
        return cases + [one.case for one in as_last_closed(self._connection, ahead).values()]

    def alerts(self, case_ids: Sequence[str]) -> Mapping[str, Alert]:
        pages = (self._connection.read("decisions/alerts", ids=some) for some in chunks(case_ids))
        found, ahead = {}, []
        for name, is_ahead, body in (row for page in pages for row in page):
            if is_ahead:
                ahead.append(name)
            else:
                found[name] = Alert.model_validate_json(body)
        return found | as_last_closed(self._connection, ahead)

    def volumes(self, ticks: range) -> Sketches:
        found = self._connection.read("decisions/volumes", **rows.bounds(ticks))
        return {(source, tick): np.array(sketch, np.uint8) for source, tick, sketch in found}

    def close(self, closing: Closing) -> None:
        looks = [rows.look_row(look) for look in closing.looks]
        with self._turn.write(closing.report.tick) as transaction:
            for some in chunks(looks):
                transaction.run("decisions/add_looks", looks=some)
            told = overtaken(transaction, closing.report.tick, closing.revisions)
            add_alerts(
                transaction,
                [one for one in closing.alerts if one.id not in told],
                [one for one in closing.leads if one.id not in told],
            )
            transaction.run(
                "decisions/close",
                tick=closing.report.tick,
                report=rows.REPORT.dump_json(closing.report).decode(),
                fits=list(map(rows.fit_row, closing.fits)),
                calibration=rows.MODEL.dump_json(closing.model).decode(),
            )
            self._turn.window.note_closing(closing.looks, closing.fits)
        self._turn.end()

    def _look_table(self, ticks: range) -> LookTable:
        looks = self._read("decisions/looks", rows.read_look, ticks)
        return LookTable.join([LookTable.of([]), *map(LookTable.of, chunks(looks))])

    def _read(self, query: str, parse: Callable[[str], T], ticks: range) -> Iterator[T]:
        found = self._connection.stream(query, **rows.bounds(ticks))
        return (parse(body) for (body,) in found)
