"""The detector's `Shard` on one Neo4j server. Its methods are documented there."""

import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from itertools import count
from math import ceil
from typing import Any, TypeVar

import numpy as np

from callprint_cypher.connection import Connection
from callprint_cypher.graph.turn import Turn
from callprint_cypher.graph.writer import SURELY_BUSY, chunks
from callprint_cypher.rows import bounds
from callprint_detector.method import Method
from callprint_detector.records.calls import Ints
from callprint_detector.records.lines import LineKey, owner_id
from callprint_detector.scoring.columns import objects
from callprint_detector.scoring.links import Circles, circles_of
from callprint_detector.scoring.matches import PRECISION, Candidates, Probes, Span
from callprint_detector.scoring.shards import Circle, Degrees, Ends, Shard
from callprint_detector.scoring.tables import line_ids

T = TypeVar("T")
# A candidate's whole circle is read once a query, so larger queries repeat less.
_PROBES_AT_ONCE = 2500


class Neo4jShards:
    """`Shards` on a connection's servers, each asked from a thread of its own."""

    def __init__(self, connection: Connection, turn: Turn) -> None:
        self._shards = [Neo4jShard(shard, turn) for shard in connection.shards]
        self._threads = ThreadPoolExecutor(len(self._shards))

    def __len__(self) -> int:
        return len(self._shards)

    def ask(self, questions: Sequence[tuple[int, Callable[[Shard], T]]]) -> list[T]:
        calls = [partial(question, self._shards[at]) for at, question in questions]
        return _side_by_side(calls, self._threads)


class Neo4jShard:
    """One server's contacts."""

    def __init__(self, connection: Connection, turn: Turn) -> None:
        self._connection, self._turn = connection, turn
        self._threads = ThreadPoolExecutor(connection.settings.scoring_threads)

    def hubs(self, ticks: range, method: Method) -> Collection[str]:
        # A closing asks about many ranges of ticks. Under a low limit, this reads every number.
        busy, limit = self._turn.answers(self), method.hub_limit
        if limit not in busy:
            busy[limit] = self._connection.value(
                "contacts/busy", limit=limit, marked=limit >= SURELY_BUSY
            )
        limits = {"busy": busy[limit], "limit": limit, "ignored": method.ignore_pattern}
        return list(self._connection.value("contacts/hubs", **limits, **bounds(ticks)))

    def days(self, numbers: Sequence[str], ticks: range) -> Mapping[str, Circle]:
        return self._days("contacts/days", numbers, ticks)

    def between(self, pairs: Sequence[Ends], ticks: range) -> Mapping[Ends, list[int]]:
        found = {}
        for some in chunks(pairs):
            ends = {"ones": [one for one, _ in some], "others": [other for _, other in some]}
            for at, days in self._connection.value("contacts/between", **ends, **bounds(ticks)):
                found[some[at]] = sorted(days)
        return found

    def handsets(self, numbers: Sequence[str], ticks: range) -> Mapping[str, Circle]:
        return self._days("contacts/handsets", numbers, ticks)

    def users(self, asked: Sequence[tuple[str, range]], most: int) -> Mapping[int, Circle]:
        found: dict[int, dict[str, list[int]]] = defaultdict(dict)
        for some in chunks(range(len(asked))):
            handsets, ticks = zip(*asked[some[0] : some[-1] + 1], strict=True)
            limits = {"los": [one.start for one in ticks], "his": [one.stop for one in ticks]}
            [columns] = self._connection.read(
                "contacts/users", handsets=handsets, most=most, **limits
            )
            for at, number, days in zip(*columns, strict=True):
                days.sort()
                found[some[at]][number] = days
        return dict(found)

    def circles(self, probes: Probes, span: Span) -> Circles:
        numbers, stops = probes.number.tolist(), np.minimum(probes.until, span.stop).tolist()

        def asked(rows: slice) -> dict[str, object]:
            return {"numbers": numbers[rows], "stops": stops[rows]}

        # Each contact's number gets the next free code.
        codes: dict[str, int] = defaultdict(count().__next__)

        def encode(names: Sequence[str]) -> Ints:
            return np.fromiter(map(codes.__getitem__, names), np.int64)

        probe, names, weights = self._ask("contacts/circles", len(probes), asked, span, 3)
        order = np.argsort(probe, kind="stable")
        circles = circles_of(
            probes=probes,
            probe=np.array(probe, np.int64)[order],
            contact=encode(names)[order],
            weight=np.array(weights, np.int64)[order],
            span=span,
            encode=encode,
        )
        return circles._replace(names=list(codes))

    def candidates(self, circles: Circles, span: Span, depth: int) -> Candidates:
        def asked(rows: slice) -> dict[str, object]:
            return _columns(circles, rows, span) | {"depth": depth}

        found = self._ask("contacts/candidates", len(circles.probes), asked, span, 6)
        probe, numbers, since, accounts, overlaps, scores = found
        keys = list(map(LineKey, numbers, since))
        return Candidates(
            probe=np.array(probe, np.int64),
            line=objects(keys),
            id=line_ids(keys),
            owner=np.fromiter(map(owner_id, keys, accounts), np.int64),
            overlap=np.array(overlaps, np.int64),
            score=np.array(scores, np.int64),
        )

    def degrees(self, span: Span) -> Degrees:
        sizes, memberships, cut_sizes = [], Counter[str](), {}
        found = self._connection.stream("contacts/degrees", **_parameters(span))
        for number, since, cut, circle in found:
            if circle:
                sizes.append(len(circle))
            memberships.update(circle)
            if cut < span.since + span.method.grace:
                cut_sizes[LineKey(number, since)] = len(circle)
        counts = np.fromiter(memberships.values(), np.int64)
        return Degrees(np.array(sizes, np.int64), objects(memberships), counts, cut_sizes)

    def _days(self, query: str, numbers: Sequence[str], ticks: range) -> dict[str, Circle]:
        found: dict[str, dict[str, list[int]]] = defaultdict(dict)
        for some in chunks(numbers):
            [columns] = self._connection.read(query, numbers=some, **bounds(ticks))
            for at, other, days in zip(*columns, strict=True):
                days.sort()
                found[some[at]][other] = days
        return dict(found)

    def _ask(
        self,
        query: str,
        probes: int,
        asked: Callable[[slice], Mapping[str, object]],
        span: Span,
        width: int,
    ) -> list[list[Any]]:
        """Run a query on batches of probes, on `scoring_threads` threads.

        `asked` gives the parameters for some of the probes. The query is told the `first` one's
        row, and returns `width` columns as lists, which are joined here.
        """
        threads, parameters = self._connection.settings.scoring_threads, _parameters(span)
        size = min(_PROBES_AT_ONCE, max(50, ceil(probes / threads)))

        def run(first: int) -> list[list[Any]]:
            given = asked(slice(first, min(first + size, probes)))
            [columns] = self._connection.read(query, first=first, **given, **parameters)
            return columns

        joined: list[list[Any]] = [[] for _ in range(width)]
        calls = [partial(run, first) for first in range(0, probes, size)]
        for columns in _side_by_side(calls, self._threads):
            for whole, part in zip(joined, columns, strict=True):
                whole += part
        return joined


def _side_by_side(calls: Sequence[Callable[[], T]], threads: Executor) -> list[T]:
    """Make calls on these threads, and give their results in order. One alone needs no thread.

    The first failure is raised at once. Every call only reads, so the others may run on unheeded.
    """
    if len(calls) <= 1:
        return [call() for call in calls]
    return list(threads.map(operator.call, calls))


def _columns(circles: Circles, rows: slice, span: Span) -> dict[str, object]:
    """Some of the probes and their links, as the parameters of `candidates.cypher`."""
    probes, links = circles.probes, circles.links
    starts = np.searchsorted(links.probe, np.arange(rows.start, rows.stop + 1))
    own, numbers = slice(starts[0], starts[-1]), probes.number[rows].tolist()
    return {
        "numbers": numbers,
        "accounts": probes.account[rows].tolist(),
        "sinces": probes.since[rows].tolist(),
        "stops": np.minimum(probes.until[rows], span.stop).tolist(),
        "totals": circles.total[rows].tolist(),
        "starts": (starts - starts[0]).tolist(),
        "contacts": list(map(circles.names.__getitem__, links.contact[own].tolist())),
        "weights": links.weight[own].tolist(),
        "link_persons": links.person[own].tolist(),
        "los": links.lo[own].tolist(),
        "his": links.hi[own].tolist(),
    }


def _parameters(span: Span) -> dict[str, Any]:
    method = span.method
    return {
        **method.model_dump(include={"min_shared", "lookback", "history"}),
        "since": span.since,
        "own_past": span.own_past,
        "hubs": list(span.hub_names),
        "ignored": method.ignore_pattern,
        "persons": span.persons,
        "decay": method.decay,
        "precision": float(PRECISION),
    }
