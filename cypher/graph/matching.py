"""Asks the database for probes' candidates, and for the degrees of past circles."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import ceil
from typing import Any

from cypher.connection import Connection
from cypher.graph.writer import chunks
from detector.method import Method
from detector.records.lines import Line, LineKey
from detector.scoring.matches import PRECISION, Matches, Span
from detector.scoring.overlaps import Degrees, Overlap, Overlaps
from detector.scoring.rings import members

_PROBES_AT_ONCE = 250


def match(connection: Connection, probes: Sequence[Line], span: Span) -> Matches:
    matches = Matches.blank(len(probes))
    for row, contacts, best, overlap, second in _ask(connection, "contacts/match", probes, span):
        matches.contacts[row], matches.overlap[row] = contacts, overlap
        matches.score[row], matches.best[row] = _leader(*best)
        matches.runner_up[row], matches.second[row] = _leader(*second)
    return matches


def overlaps(connection: Connection, probes: Sequence[Line], span: Span) -> Overlaps:
    found = Overlaps([0] * len(probes), [])
    for row, contacts, pairs in _ask(connection, "contacts/overlaps", probes, span):
        found.contacts[row] = contacts
        found.pairs.extend(
            Overlap(row, LineKey(number, since), shared, score / PRECISION)
            for number, since, shared, score in pairs
        )
    found.pairs.sort()
    return found


def degrees(connection: Connection, span: Span) -> Degrees:
    [[circles, contacts, cut]] = connection.read("contacts/degrees", **_parameters(span))
    sizes = {LineKey(number, since): size for number, since, size in cut}
    return Degrees(dict(circles), dict(contacts), sizes)


def _parameters(span: Span) -> dict[str, Any]:
    method = span.method
    return {
        **ignoring(method),
        **method.model_dump(include={"min_contacts", "min_shared", "lookback", "grace", "history"}),
        "since": span.since,
        "own_past": span.own_past,
        "hubs": sorted(span.hubs),
        "aliases": dict(span.aliases),
        "members": {
            old: [number for number in numbers if number not in span.hubs]
            for old, numbers in members(span.aliases).items()
        },
        "decay": [2 ** (-age / method.half_life) for age in range(method.history + 1)],
        "precision": float(PRECISION),
    }


def _ask(connection: Connection, query: str, probes: Sequence[Line], span: Span) -> Iterator[Any]:
    """A query's row for each probe."""
    parameters, threads = _parameters(span), connection.settings.scoring_threads
    listed = (
        {
            "row": row,
            "number": probe.number,
            "since": probe.since,
            "stop": min(span.stop, probe.until),
            "account": probe.account,
        }
        for row, probe in enumerate(probes)
    )
    size = min(_PROBES_AT_ONCE, max(20, ceil(len(probes) / threads)))
    with ThreadPoolExecutor(threads) as pool:
        answers = pool.map(
            lambda some: connection.value(query, probes=some, **parameters), chunks(listed, size)
        )
        for answer in answers:
            yield from answer


def ignoring(method: Method) -> dict[str, Any]:
    return {
        "ignoring": bool(method.ignore),
        "ignored": sorted(method.ignored_numbers),
        "prefixes": method.ignored_prefixes,
    }


def _leader(
    negated: int, number: str | None = None, since: int = 0
) -> tuple[float, LineKey | None]:
    return (0.0, None) if number is None else (-negated / PRECISION, LineKey(number, since))
