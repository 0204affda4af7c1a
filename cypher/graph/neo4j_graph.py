"""`detector.graph.Graph` on Neo4j. Its methods are documented there."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager

import numpy as np

from cypher import rows
from cypher.cases.rows import add_alerts
from cypher.connection import Connection, Transaction
from cypher.graph import matching
from cypher.graph.writer import ROWS_AT_ONCE, Writer, chunks
from detector.cases.alerts import Alert, Case, Trait
from detector.deciding.looks import Fit, Look
from detector.deciding.report import Closing
from detector.graph import Census, Overtaken
from detector.method import Method
from detector.records.calls import Calls
from detector.records.lines import NEVER, Line, LineEvent, LineKey, derive_lines, rank
from detector.records.volumes import Sketches
from detector.scoring.matches import Matches, Span
from detector.scoring.overlaps import Degrees, Overlaps
from detector.ticks import TICK

_NUMBERS_AT_ONCE = 2000


class Neo4jGraph:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._value = connection.value
        # How many erasures the store had seen when the present tick's work began.
        self._erasures: int | None = None

    def add(self, calls: Calls | None = None, events: Iterable[LineEvent] = ()) -> None:
        Writer(self._connection).write(calls, list(events))

    def derive(self, tick: int) -> None:
        self._erasures = None
        self._derive(tick, lambda: self._closing(tick))

    def rebuild_lines(self) -> None:
        """For a store that has its events and no lines: derive them as of the last closed tick."""
        self._derive(self._value("store/state")["closed"], self._connection.write)

    def _derive(self, tick: int, write: Callable[[], AbstractContextManager[Transaction]]) -> None:
        taken = _NUMBERS_AT_ONCE
        while taken == _NUMBERS_AT_ONCE:
            # Reading and writing share the lock, or a slow standby could write older lines back.
            with write() as transaction:
                self._erasures = transaction.state["erasures"]
                [[numbers]] = transaction.run(
                    "lines/take_events",
                    tick=tick,
                    end=(tick + 1) * TICK,
                    count=_NUMBERS_AT_ONCE,
                    fields=LineEvent._fields,
                )
                derived = [
                    {
                        "number": number,
                        "lines": list(
                            map(rows.line_row, derive_lines(map(LineEvent._make, events)))
                        ),
                    }
                    for number, events in numbers
                ]
                transaction.run(
                    "lines/set_lines", numbers=derived, tick=transaction.state["closed"] + 1
                )
            taken = len(numbers)

    def lines(self, numbers: Collection[str]) -> Mapping[LineKey, Line]:
        found = (
            row for some in chunks(numbers) for row in self._value("lines/lines", numbers=some)
        )
        return {line.key: line for line in map(rows.line_of, found)}

    def connected(self, ticks: range) -> list[Line]:
        return list(map(rows.line_of, self._value("lines/connected", **_bounds(ticks))))

    def settled(self, before: int, after: Line | None, count: int) -> list[Line]:
        place = {"rank": rank(after.number), "number": after.number} if after else _FIRST
        found = self._value("lines/settled", before=before, count=count, never=NEVER, **place)
        return list(map(rows.line_of, found))

    def census(self, span: Span) -> Census:
        ticks = range(span.since - span.method.lookback, span.since + span.method.grace)
        [[eligible, cuts]] = self._connection.read(
            "lines/census", since=span.since, **_bounds(ticks)
        )
        return Census(eligible, {tuple(reasons): count for reasons, count in cuts})

    def holders(self, trait: Trait, spelling: str, most: int) -> int:
        return int(self._value("lines/holders", key=rows.trait_key(trait, spelling), most=most))

    def hubs(self, ticks: range, method: Method) -> frozenset[str]:
        ignoring = matching.ignoring(method)
        return frozenset(
            self._value("contacts/hubs", limit=method.hub_limit, **_bounds(ticks), **ignoring)
        )

    def circle(self, number: str, ticks: range) -> dict[str, list[int]]:
        found = self._value("contacts/circle", number=number, **_bounds(ticks))
        return {contact: sorted(days) for contact, days in found}

    def contacts_of(self, numbers: Collection[str], ticks: range) -> set[str]:
        return set(self._value("contacts/contacts_of", numbers=list(numbers), **_bounds(ticks)))

    def match(self, probes: Sequence[Line], span: Span) -> Matches:
        return matching.match(self._connection, probes, span)

    def overlaps(self, probes: Sequence[Line], span: Span) -> Overlaps:
        return matching.overlaps(self._connection, probes, span)

    def degrees(self, span: Span) -> Degrees:
        return matching.degrees(self._connection, span)

    def volumes(self, ticks: range) -> Sketches:
        found = self._connection.read("decisions/volumes", **_bounds(ticks))
        return {(source, tick): np.array(sketch, np.uint8) for source, tick, sketch in found}

    def family(self, ticks: range) -> tuple[list[Look], list[Fit]]:
        looks, fits = (
            self._value(name, **_bounds(ticks)) for name in ("decisions/looks", "decisions/fits")
        )
        return list(map(rows.LOOK.validate_json, looks)), list(map(rows.FIT.validate_json, fits))

    def cases(self, ticks: range, touched: int) -> list[Case]:
        found = self._value("decisions/cases", touched=touched, **_bounds(ticks))
        return [Case(LineKey(number, since), *rest) for number, since, *rest in found]

    def alert(self, case_id: str) -> Alert | None:
        body = self._value("decisions/alert", id=case_id)
        return Alert.model_validate_json(body) if body else None

    def close(self, closing: Closing) -> None:
        looks = [rows.look_row(look) for look in closing.looks]
        with self._closing(closing.report.tick) as transaction:
            for some in chunks(looks):
                transaction.run("decisions/add_looks", looks=some)
            add_alerts(transaction, closing.alerts)
            transaction.run(
                "decisions/close",
                tick=closing.report.tick,
                report=rows.REPORT.dump_json(closing.report).decode(),
                fits=list(map(rows.fit_row, closing.fits)),
            )

    def prune(self, before: int) -> None:
        with self._connection.write() as transaction:
            # Tells a backup under way that contacts which it needs may go.
            transaction.run(
                "store/set_state", state={"prunings": transaction.state["prunings"] + 1}
            )
        # The long search runs outside the lock, so that ingest waits only for short writes.
        stale = (
            edge for (edge,) in self._connection.stream("contacts/stale_contacts", before=before)
        )
        for edges in chunks(stale):
            with self._connection.write() as transaction:
                transaction.run("contacts/prune_contacts", ids=edges, before=before)
        dropped = ROWS_AT_ONCE
        while dropped == ROWS_AT_ONCE:
            with self._connection.write() as transaction:
                [[dropped]] = transaction.run(
                    "decisions/prune_records", before=before, count=ROWS_AT_ONCE
                )
        with self._connection.write() as transaction:
            transaction.run(
                "store/set_state", state={"pruned": max(before, transaction.state["pruned"])}
            )

    @contextmanager
    def _closing(self, tick: int) -> Iterator[Transaction]:
        with self._connection.write() as transaction:
            state = transaction.state
            erased = self._erasures not in (None, state["erasures"])
            if state["closed"] != tick - 1 or erased or state.keys() & {"loading", "restoring"}:
                raise Overtaken
            yield transaction


_FIRST = {"rank": -1, "number": ""}


def _bounds(ticks: range) -> dict[str, int]:
    return {"lo": ticks.start, "hi": ticks.stop}
