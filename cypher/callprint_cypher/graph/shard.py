"""The detector's `Shard` on one Neo4j server. Its methods are documented there."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import ceil
from typing import Any, TypeVar

import numpy as np

from callprint_cypher.connection import Connection
from callprint_cypher.graph.turn import Turn
from callprint_cypher.graph.writer import SURELY_BUSY, chunks
from callprint_cypher.rows import bounds
from callprint_detector.method import Method
from callprint_detector.records.calls import Ints
from callprint_detector.records.lines import LineKey, line_id, owner_id
from callprint_detector.scoring.columns import objects
from callprint_detector.scoring.links import Circles, circles_of
from callprint_detector.scoring.matches import PRECISION, Candidates, Probes, Span
from callprint_detector.scoring.shards import Circle, Degrees, Ends, Shard

T = TypeVar("T")
# A candidate's whole circle is read once a query, so larger queries repeat less.
_PROBES_AT_ONCE = 2500


class Neo4jShards:
    """`Shards` on a connection's servers, each asked from a thread of its own."""

    def __init__(self, connection: Connection, turn: Turn) -> None:
        self._shards = [Neo4jShard(shard, turn) for shard in connection.shards]

    def __len__(self) -> int:
        return len(self._shards)

    def ask(self, questions: Sequence[tuple[int, Callable[[Shard], T]]]) -> list[T]:
        with ThreadPoolExecutor(len(self)) as pool:
            answers = [pool.submit(question, self._shards[at]) for at, question in questions]
            return [answer.result() for answer in answers]


class Neo4jShard:
    """One server's contacts."""

    def __init__(self, connection: Connection, turn: Turn) -> None:
        self._connection, self._turn = connection, turn

    def hubs(self, ticks: range, method: Method) -> Collection[str]:
        # A closing asks about many ranges of ticks. Under a low limit, this reads every number.
        kept = {} if self._turn.answers is None else self._turn.answers
        if (key := (self, method.hub_limit)) not in kept:
            limit = method.hub_limit
            kept[key] = self._connection.value(
                "contacts/busy", limit=limit, marked=limit >= SURELY_BUSY
            )
        limits = {"busy": kept[key], "limit": method.hub_limit, "ignored": method.ignore_pattern}
        return list(self._connection.value("contacts/hubs", **limits, **bounds(ticks)))

    def days(self, numbers: Sequence[str], ticks: range) -> Mapping[str, Circle]:
        return self._days("contacts/days", "numbers", numbers, **bounds(ticks))

    def between(self, pairs: Sequence[Ends], ticks: range) -> Mapping[Ends, list[int]]:
        found = {}
        for some in chunks(pairs):
            ends = {"ones": [one for one, _ in some], "others": [other for _, other in some]}
            for at, days in self._connection.value("contacts/between", **ends, **bounds(ticks)):
                found[some[at]] = sorted(days)
        return found

    def handsets(self, numbers: Sequence[str], ticks: range) -> Mapping[str, Circle]:
        return self._days("contacts/handsets", "numbers", numbers, **bounds(ticks))

    def users(self, handsets: Sequence[str], ticks: range, most: int) -> Mapping[str, Circle]:
        return self._days("contacts/users", "handsets", handsets, most=most, **bounds(ticks))

    def circles(self, probes: Probes, span: Span) -> Circles:
        stops = np.minimum(probes.until, span.stop).tolist()
        asked = list(map(list, zip(range(len(probes)), probes.number, stops, strict=True)))
        sizes, names, weights = [], [], []
        for _, contacts, ticks in sorted(self._ask("contacts/circles", asked, span)):
            sizes.append(len(contacts))
            names += contacts
            weights += ticks
        codes: dict[str, int] = {}

        def encode(numbers: Sequence[str]) -> Ints:
            return np.array([codes.setdefault(number, len(codes)) for number in numbers], np.int64)

        probe, weight = np.repeat(np.arange(len(probes)), sizes), np.array(weights, np.int64)
        circles = circles_of(probes, probe, encode(names), weight, span, encode)
        return circles._replace(names=list(codes))

    def candidates(self, circles: Circles, span: Span, depth: int) -> Candidates:
        rows = [
            (row, key := LineKey(number, since), line_id(key), owner_id(key, account), k, score)
            for row, best in self._ask("contacts/candidates", _probes(circles, span), span, depth)
            for number, since, account, k, score in best
        ]
        table = np.array([(row[0], *row[2:]) for row in rows], np.int64).reshape(-1, 5)
        probe, ids, owners, overlaps, scores = table.T
        return Candidates(
            probe=probe,
            line=objects(row[1] for row in rows),
            id=ids,
            owner=owners,
            overlap=overlaps,
            score=scores,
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

    def _days(
        self, query: str, kind: str, names: Sequence[str], **parameters: int
    ) -> dict[str, Circle]:
        return {
            name: {other: sorted(ticks) for other, ticks in paired}
            for some in chunks(names)
            for name, paired in self._connection.value(query, **{kind: some}, **parameters)
        }

    def _ask(
        self, query: str, probes: Sequence[object], span: Span, depth: int = 0
    ) -> Iterator[Any]:
        """Run a query on batches of probes, on `scoring_threads` threads, and yield its rows."""
        connection, parameters = self._connection, _parameters(span) | {"depth": depth}
        threads = connection.settings.scoring_threads
        size = min(_PROBES_AT_ONCE, max(50, ceil(len(probes) / threads)))
        with ThreadPoolExecutor(threads) as pool:
            for answer in pool.map(
                lambda some: connection.value(query, probes=some, **parameters),
                chunks(probes, size),
            ):
                yield from answer


def _probes(circles: Circles, span: Span) -> list[dict[str, object]]:
    probes, links = circles.probes, circles.links
    numbers = objects(circles.names)[links.contact]
    columns = (column.tolist() for column in (links.weight, links.person, links.lo, links.hi))
    listed = list(map(list, zip(numbers, *columns, strict=True)))
    first = np.searchsorted(links.probe, np.arange(len(probes) + 1)).tolist()
    stops, totals = np.minimum(probes.until, span.stop).tolist(), circles.total.tolist()
    return [
        {
            "row": row,
            "number": number,
            "account": probes.account[row],
            "since": int(probes.since[row]),
            "stop": stops[row],
            "total": totals[row],
            "ignored": span.method.ignores(number),
            "links": listed[first[row] : first[row + 1]],
        }
        for row, number in enumerate(probes.number)
        if first[row + 1] - first[row] >= span.method.min_shared
    ]


def _parameters(span: Span) -> dict[str, Any]:
    method = span.method
    return {
        **method.model_dump(include={"min_shared", "lookback", "history"}),
        "since": span.since,
        "own_past": span.own_past,
        "hubs": sorted(span.hubs),
        "ignored": method.ignore_pattern,
        "persons": span.persons,
        "decay": method.decay,
        "precision": float(PRECISION),
    }
