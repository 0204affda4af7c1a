"""`detector.scoring.shards.Shard` in memory. Its methods are documented there."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from detector.memory import scoring
from detector.memory.codes import MISSING, Ints32, encode
from detector.memory.lines import MemoryLines
from detector.memory.share import Share
from detector.method import Method
from detector.records.calls import Bools, Ints
from detector.records.contacts import HANDSET
from detector.scoring.links import Circles, circles_of, person_codes
from detector.scoring.matches import Candidates, Probes, Span
from detector.scoring.shards import Circle, Degrees

_NAMES_AT_ONCE = 100_000


class MemoryShard:
    """The pairs and handsets of the numbers whose home this is, and those numbers' lines."""

    def __init__(self, share: Share, lines: MemoryLines) -> None:
        self._share, self.lines = share, lines
        self.pairs, self._uses = share.pairs, share.uses
        # Each is kept with what it was worked out from.
        self._ignored: tuple[object, Bools] | None = None
        self._tenures: tuple[object, scoring.Tenures] | None = None
        self._busy: tuple[object, Ints32] | None = None

    def __sizeof__(self) -> int:
        return self._share.size

    def hubs(self, ticks: range, method: Method) -> Collection[str]:
        key = self.pairs.pair_count, method.hub_limit
        if self._busy is None or self._busy[0] != key:
            degrees = np.diff(self.pairs.adjacency.first)
            self._busy = key, np.flatnonzero(degrees > method.hub_limit).astype(np.int32)
        busy = self._busy[1]
        place, *_ = self._read(busy, ticks.start, ticks.stop, method)
        return self.pairs.names(busy[np.bincount(place, minlength=len(busy)) > method.hub_limit])

    def days(self, numbers: Sequence[str], ticks: range) -> Mapping[str, Circle]:
        return self.pairs.days(numbers, ticks)

    def handsets(self, numbers: Sequence[str], ticks: range) -> Mapping[str, Circle]:
        found = self._uses.days(numbers, ticks).items()
        return {
            n: {one.removeprefix(HANDSET): days for one, days in used.items()} for n, used in found
        }

    def users(self, handsets: Sequence[str], ticks: range, most: int) -> Mapping[str, Circle]:
        found = self._uses.days([HANDSET + handset for handset in handsets], ticks, most)
        return {handset.removeprefix(HANDSET): numbers for handset, numbers in found.items()}

    def circles(self, probes: Probes, span: Span) -> Circles:
        nodes, stop = self._nodes(probes.number.tolist()), np.minimum(probes.until, span.stop)
        probe, contact, weight = self._read(nodes, span.since, stop, span.method)
        return circles_of(probes, probe, self.pairs.codes[contact], weight, span, encode)

    def candidates(self, circles: Circles, span: Span, depth: int) -> Candidates:
        probes, links, lines = circles.probes, circles.links, self.lines
        stop = np.minimum(probes.until, span.stop)
        asked = np.column_stack([self._nodes(probes.number.tolist()), stop, circles.total])
        contact = self.pairs.find(links.contact)
        table = np.column_stack(
            [links.probe, contact, links.weight, links.person, links.lo, links.hi]
        )
        graph, rules = self.pairs.adjacency, self._rules(span)
        found = scoring.score(graph, self._by_node(), rules, asked, table, depth)
        probe, row, overlap, score = found.T
        return Candidates(probe, lines.key[row], lines.id[row], lines.owner[row], overlap, score)

    def degrees(self, span: Span) -> Degrees:
        lines, method, hubs = self.lines, span.method, encode(list(span.hubs))
        rows = np.flatnonzero(lines.candidates(span) & ~np.isin(lines.code, hubs))
        if method.ignore:
            rows = rows[[not method.ignores(key.number) for key in lines.key[rows]]]
        end = np.minimum(span.since, lines.cut[rows])
        begin = np.maximum(lines.since[rows], end - method.history)
        place, contact, _ = self._read(self.pairs.find(lines.code[rows]), begin, end, method)
        codes = self.pairs.codes[contact]
        plain = ~np.isin(codes, hubs)
        sizes = np.bincount(place[plain], minlength=len(rows))
        cut = lines.cut[rows] < span.since + method.grace
        by_line = dict(zip(lines.key[rows[cut]], sizes[cut].tolist(), strict=True))
        return Degrees(sizes[sizes > 0], *np.unique(codes[plain], return_counts=True), by_line)

    def _nodes(self, numbers: Sequence[str]) -> Ints32:
        return self.pairs.find(encode(numbers))

    def _read(
        self, nodes: Ints32, lo: Ints | int, hi: Ints | int, method: Method
    ) -> tuple[Ints, Ints32, Ints]:
        bounds = (np.full(len(nodes), bound, np.int64) for bound in (lo, hi))
        return scoring.read_circles(self.pairs.adjacency, self._is_ignored(method), nodes, *bounds)

    def _rules(self, span: Span) -> scoring.Rules:
        method, persons = span.method, person_codes(span)
        aliases = self._nodes(list(persons))
        order = np.argsort(aliases)
        return scoring.Rules(
            since=span.since,
            lookback=method.lookback,
            history=method.history,
            min_shared=method.min_shared,
            own_past=span.own_past,
            decay=np.array(method.decay),
            ignored=self._is_ignored(method),
            hubs=np.sort(self._nodes(list(span.hubs))),
            aliases=aliases[order],
            persons=np.fromiter(persons.values(), np.int64)[order],
        )

    def _is_ignored(self, method: Method) -> Bools:
        size = len(self.pairs)
        if self._ignored is None or self._ignored[0] != (size, method.ignore):
            ignored = np.zeros(size, bool)
            for first in range(0, size if method.ignore else 0, _NAMES_AT_ONCE):
                nodes = np.arange(first, min(size, first + _NAMES_AT_ONCE))
                ignored[nodes] = list(map(method.ignores, self.pairs.names(nodes)))
            self._ignored = (size, method.ignore), ignored
        return self._ignored[1]

    def _by_node(self) -> scoring.Tenures:
        lines = self.lines
        key = len(self.pairs), len(lines.present), np.count_nonzero(lines.present)
        if self._tenures is None or self._tenures[0] != key:
            node = np.where(lines.present, self.pairs.find(lines.code), np.int32(MISSING))
            rows = np.flatnonzero(node != MISSING).astype(np.int32)
            # A number's tenures lie side by side, oldest first.
            latest = np.full(len(self.pairs), MISSING, np.int32)
            np.maximum.at(latest, node[rows], rows)
            begins = np.diff(node, prepend=MISSING) != 0
            oldest = np.maximum.accumulate(np.arange(len(node), dtype=np.int32) * begins)
            self._tenures = key, scoring.Tenures(latest, oldest, node, lines.since, lines.cut)
        return self._tenures[1]
