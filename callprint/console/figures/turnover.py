"""Gross adds, churn and rotations, from the counts of new lines that each closed day keeps."""

from dataclasses import dataclass

from callprint.cases import turnover
from callprint.console.backend import Backend
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_detector.closing import read_family
from callprint_detector.deciding.tallies import Tally, so_far
from callprint_detector.evidence.rotations import find_rotations, still_possible
from callprint_detector.records.lines import NEVER
from callprint_detector.ticks import day_of

# Long enough to set a month beside the same one a year before.
_DAYS = 430


@dataclass(frozen=True)
class Turnover:
    """True gross adds and true churn. `dealers` are for one month, or else for all."""

    months: list[turnover.MonthTurnover]
    dealers: list[turnover.DealerTurnover]


def read_tallies(backend: Backend) -> list[Tally]:
    """Read the tallies of the last thirteen months or so. They change only when a day closes."""

    def read() -> list[Tally]:
        first = backend.store.state().closed - _DAYS
        reports = sorted(backend.store.reports(first), key=lambda report: report.tick)
        tallies = so_far([report.tallies for report in reports])
        # The oldest month is left out, as only part of it was read.
        return [one for one in tallies if one.month > f"{day_of(first):%Y-%m}"]

    return backend.kept.get("tallies", read).value


def read_turnover(backend: Backend, month: str | None = None) -> Turnover:
    """Add up every month's turnover, and the dealers' in one `month`, such as "2025-04", or all."""
    tallies = read_tallies(backend)
    chosen = [one for one in tallies if month in (None, one.month)]
    return Turnover(turnover.by_month(tallies), turnover.by_dealer(chosen))


def read_pairs(backend: Backend) -> list[turnover.Rotation]:
    """Find the rotations among the window's lines. The store keeps none, so this works them out."""
    results = backend.results()
    if results.method is None:
        return []
    graph, method = Neo4jGraph(backend.store.connection, NEVER), results.method
    graph.read_once()
    family = read_family(graph, method, results.start, results.closed)
    found = find_rotations(family, graph.decisions.model())
    return turnover.listed(graph, method, still_possible(family, found))
