"""Rings: friends who change numbers together share nothing until some of them are known."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from detector.graph import Graph
from detector.records.lines import Line
from detector.scoring.matches import Matches, Span


def aliases_of(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Map each alerted new number to the first number that its holder was known by."""
    earlier = dict(sorted(pairs))
    aliases = {}
    for new in earlier:
        chain = [new]
        # A recycled number can close a loop.
        while chain[-1] in earlier and earlier[chain[-1]] not in chain:
            chain.append(earlier[chain[-1]])
        if chain[-1] not in earlier:
            aliases[new] = chain[-1]
    return aliases


def members(aliases: Mapping[str, str]) -> dict[str, list[str]]:
    """All the numbers that are read as each old one, itself included."""
    groups: dict[str, list[str]] = {}
    for new, old in aliases.items():
        groups.setdefault(old, [old]).append(new)
    return groups


class Scorer:
    """Matches within one tick. Asked again with other aliases, it rescores only whom they touch."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._done: dict[tuple[object, ...], tuple[Sequence[Line], Span, Matches]] = {}

    def match(self, probes: Sequence[Line], span: Span) -> Matches:
        if not probes:
            return Matches.blank(0)
        key = (span.since, span.look, span.own_past, probes[0].key)
        if key not in self._done or self._done[key][0] != probes:
            self._done[key] = probes, span, self._graph.match(probes, span)
        _, before, matches = self._done[key]
        touched = self._touched(before.aliases, span)
        rows = (
            [row for row, probe in enumerate(probes) if probe.number in touched] if touched else []
        )
        if not rows:
            return matches
        again = self._graph.match([probes[row] for row in rows], span)
        order = np.arange(len(probes))
        order[rows] = len(probes) + np.arange(len(rows))
        return Matches.join([matches, again]).take(order)

    def _touched(self, before: Mapping[str, str], span: Span) -> set[str]:
        changed = {old for _, old in before.items() ^ span.aliases.items()}
        numbers = {
            number
            for aliases in (before, span.aliases)
            for new, old in aliases.items()
            if old in changed
            for number in (new, old)
        }
        if not numbers:
            return set()
        return self._graph.contacts_of(numbers - span.hubs, range(span.since, span.stop))
