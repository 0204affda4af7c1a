"""What the detector has found so far, whether in a store or in files."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache, partial
from typing import Self

from callprint_cypher.cases.casebook import Casebook
from callprint_cypher.cases.history import CaseHistory
from callprint_cypher.cases.summaries import CaseSummary, summarise
from callprint_cypher.connection import Connection
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.store.signals import waiting
from callprint_cypher.store.state import Store
from callprint_cypher.tombstones import stored_numbers
from callprint_detector.cases.signals import Signal
from callprint_detector.deciding.report import Report
from callprint_detector.graph import Closing, Graph
from callprint_detector.method import Method
from callprint_detector.records.lines import NEVER, Line, LineEvent
from callprint_detector.ticks import tick_of


@dataclass(frozen=True)
class Results:
    """A graph and its cases, behind one interface for a store and for a scan of files.

    A store's graph has all of its lines and calls, even those of days that are not closed yet.
    """

    graph: Graph
    # None until a day has been closed.
    method: Method | None
    start: int
    closed: int
    # The cases whose new or old line has one of these numbers, oldest first.
    cases_naming: Callable[[Sequence[str]], list[CaseHistory]]
    # The last closing's report.
    report: Callable[[], Report | None]
    # The hubs of the last `history` days. The first call reads every number.
    hubs: Callable[[], frozenset[str]]
    # Given some numbers, those that appear in any record.
    recorded: Callable[[Sequence[str]], Collection[str]]
    # The summaries of the cases that name these numbers or, with None, of all.
    summaries: Callable[[Collection[str] | None], list[CaseSummary]]
    # Some numbers' line events, each with those of its subscription's later numbers. Files give
    # none, as the cases' revisions have their debts.
    events: Callable[[Collection[str]], Mapping[str, list[LineEvent]]]
    # The signals that no closing has yet confirmed or cleared.
    signals: Callable[[], list[Signal]] = list
    # How many days past the last closed one a comparison may read. The limit keeps a call with a
    # wrong, later date from moving the days that are compared.
    open_days: int = 0

    @classmethod
    def of_store(cls, store: Store) -> Self:
        """Wrap a store. It notes the last closed day now, so make a new one for each question."""
        state, connection = store.state(), store.connection
        method = state.method if state.closed >= state.start else None
        graph, casebook = Neo4jGraph(connection, NEVER), Casebook(connection)
        hubs = partial(_stored_hubs, connection, method, state.closed)
        return cls(
            graph=graph,
            method=method,
            start=state.start,
            closed=state.closed,
            cases_naming=casebook.naming,
            report=store.last_report,
            hubs=hubs,
            recorded=partial(stored_numbers, connection),
            summaries=casebook.summaries,
            events=casebook.events,
            signals=partial(waiting, connection),
            open_days=4,
        )

    @classmethod
    def of_closings(
        cls, graph: Graph, method: Method, start: int, closings: Iterable[Closing]
    ) -> Self:
        """Collect the results of every closing of a graph, in order. The cases have no verdicts."""
        cases: dict[str, CaseHistory] = {}
        closed, report = start - 1, None
        for closing in closings:
            closed, report = closing.report.tick, closing.report
            for alert in closing.revisions:
                cases.setdefault(alert.id, CaseHistory()).revisions.append(alert)

        def naming(numbers: Sequence[str]) -> list[CaseHistory]:
            wanted = set(numbers)
            return [c for c in cases.values() if wanted & {c.alert.new_number, c.alert.old_number}]

        def recorded(numbers: Sequence[str]) -> list[str]:
            return [one for one in numbers if graph.contacts.circle(one, range(start, NEVER))]

        def summaries(numbers: Collection[str] | None) -> list[CaseSummary]:
            return list(map(summarise, cases.values() if numbers is None else naming([*numbers])))

        return cls(
            graph=graph,
            method=method if report else None,
            start=start,
            closed=closed,
            cases_naming=naming,
            report=lambda: report,
            hubs=cache(partial(_hubs, graph, method, closed)),
            recorded=recorded,
            summaries=summaries,
            events=lambda _: {},
        )

    def known(self, numbers: Sequence[str]) -> Collection[str]:
        """Return those of the numbers that have a line or, if none has, that are in any record."""
        return {line.number for line in self.lines(*numbers)} or self.recorded(numbers)

    def lines(self, *numbers: str) -> list[Line]:
        """Return every line that has had one of these numbers, oldest first."""
        return sorted(self.graph.lines.of(numbers).values(), key=lambda line: line.since)

    def line(self, number: str, on: date | None = None) -> Line | None:
        """Return the number's latest line, or the latest that was connected by the day `on`."""
        lines = [line for line in self.lines(number) if on is None or line.since <= tick_of(on)]
        return lines[-1] if lines else None


def _hubs(graph: Graph, method: Method | None, closed: int) -> frozenset[str]:
    if method is None:
        return frozenset()
    return graph.contacts.hubs(range(closed + 1 - method.history, closed + 1), method)


@lru_cache(maxsize=1)
def _stored_hubs(connection: Connection, method: Method | None, closed: int) -> frozenset[str]:
    return _hubs(Neo4jGraph(connection), method, closed)
