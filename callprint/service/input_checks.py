"""The stream's records get the same checks here that `check` makes of files."""

import logging
from copy import deepcopy
from time import monotonic

import polars as pl

from callprint.files.checking.tally import Tally
from callprint.files.checking.warnings import warnings_of
from callprint.service.metrics import Metrics
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.store.state import State, Store
from callprint_detector.method import Method
from callprint_detector.records.lines import NEVER
from callprint_detector.scoring.matches import Probes
from callprint_ingest.parsing.batches import add_emptied
from callprint_ingest.parsing.reading import Reading
from callprint_ingest.stream.consumer import Batch

log = logging.getLogger(__name__)
_SAMPLED_LINES, _LINES_TO_FIND = 5000, 1000
_REVIEW_SECONDS = 600
# A warning ends this long after its cause has.
_MEMORY_SECONDS = 86_400
_RECENT_DAYS, _FEWEST_DAYS = 30, 7


def _sample(store: Store, count: int) -> Probes:
    return Neo4jGraph(store.connection).lines.established(NEVER, None, count)


def share_in_calls(store: Store, state: State) -> float | None:
    """Return the share of a sample of active lines that had a call in 30 closed days.

    None before a week has closed, when many honest lines have not called yet.
    """
    recent = range(max(state.start, state.closed + 1 - _RECENT_DAYS), state.closed + 1)
    numbers = set(_sample(store, _LINES_TO_FIND).number)
    if len(recent) < _FEWEST_DAYS or not numbers:
        return None
    circles = Neo4jGraph(store.connection).contacts.days(numbers, recent)
    return sum(map(bool, circles.values())) / len(numbers)


class InputChecks:
    """This tallies the records that one worker reads. Only one thread may use it at a time."""

    def __init__(self, reading: Reading, metrics: Metrics) -> None:
        self._reading, self._metrics = reading, metrics
        self._tally, self._begun = Tally(), monotonic()
        self._has_news, self._next_review, self._pause = False, 0.0, 1.0
        self._told: set[str] = set()

    def add(self, batch: Batch) -> None:
        """Take note of a batch, in bounded memory."""
        if batch.calls:
            self._tally.add_calls(batch.calls)
        if batch.events:
            self._tally.add_events(batch.events)
        self._tally.emptied = add_emptied(self._tally.emptied, batch.emptied)
        self._has_news |= bool(batch.calls or batch.events)

    def review(self, store: Store, method: Method, *, now: bool = False) -> None:
        """Set the metrics, and log each new warning: often at first, and then every ten minutes."""
        if not self._has_news or not (now or monotonic() >= self._next_review):
            return
        tally = deepcopy(self._tally)
        tenures = Neo4jGraph(store.connection).lines.of(set(_sample(store, _SAMPLED_LINES).number))
        if lines := [line for line in tenures.values() if line.cut == NEVER]:
            numbers = pl.Series([line.number for line in lines], dtype=pl.String)
            tally.lines.add(
                numbers, account=pl.Series([line.account for line in lines], dtype=pl.String)
            )
        # A worker sees some partitions for some hours, so `share_in_calls` answers "unseen".
        found = [w for w in warnings_of(tally, self._reading, method) if w.check != "unseen"]
        for warning in found:
            if warning.check not in self._told:
                log.warning("%s", warning.message)
        self._told = {warning.check for warning in found}
        self._metrics.show_input(self._told)
        self._pause = min(4 * self._pause, _REVIEW_SECONDS)
        self._has_news, self._next_review = False, monotonic() + self._pause
        if monotonic() - self._begun > _MEMORY_SECONDS:
            self._tally, self._begun = Tally(), monotonic()
