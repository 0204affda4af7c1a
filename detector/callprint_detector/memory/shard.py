"""`callprint_detector.scoring.shards.Shard` in memory. Its methods are documented there."""

import os
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from callprint_detector.memory import scoring
from callprint_detector.memory.circles import CircleReader
from callprint_detector.memory.codes import MISSING, encode
from callprint_detector.memory.lines import MemoryLines
from callprint_detector.memory.share import Share
from callprint_detector.method import Method
from callprint_detector.records.calls import Floats, Ints, Ints32
from callprint_detector.records.contacts import HANDSET
from callprint_detector.scoring.links import Circles, circles_of
from callprint_detector.scoring.matches import Candidates, Probes, Span
from callprint_detector.scoring.shards import Circle, Degrees, Ends
from callprint_detector.scoring.tables import among

_NAMES_AT_ONCE = 100_000
_BYTES_OF_TOTALS = 32 << 20
_CORES, _LINKS_A_CORE = min(8, os.cpu_count() or 1), 3000


@cache
def _threads(process: int) -> ThreadPoolExecutor:
    """The scoring threads of the process with this id.

    The id is the cache's key, since a forked process has none of its parent's threads.
    """
    return ThreadPoolExecutor(_CORES)


class MemoryShard:
    """The pairs and handsets of the numbers whose home this is, and those numbers' lines."""

    def __init__(self, share: Share, lines: MemoryLines) -> None:
        self._share, self.lines = share, lines
        self.pairs, self._uses = share.pairs, share.uses
        # Each is kept with what it was worked out from.
        self._reading: tuple[Method, CircleReader] | None = None
        # `Rules.decay`, and `Rules.totals` by `since`, for as long as `_reading` holds.
        self._decay = np.zeros(0)
        self._totals: dict[int, Floats] = {}
        self._tenures: tuple[tuple[int, ...], scoring.Tenures] | None = None
        self._scratch = np.zeros((_CORES, 0), np.int32)
        self._busy: tuple[object, Ints32] | None = None

    def __sizeof__(self) -> int:
        return self._share.size

    def hubs(self, ticks: range, method: Method) -> Collection[str]:
        key = self.pairs.pair_count, method.hub_limit
        if self._busy is None or self._busy[0] != key:
            degrees = np.diff(self.pairs.adjacency.first)
            self._busy = key, np.flatnonzero(degrees > method.hub_limit).astype(np.int32)
        busy = self._busy[1]
        return self.pairs.names(busy[self._reader(method).have_over(busy, ticks, method.hub_limit)])

    def days(self, numbers: Sequence[str], ticks: range) -> Mapping[str, Circle]:
        found = self.pairs.days(numbers, ticks.start, ticks.stop)
        return {numbers[place]: circle for place, circle in found.items()}

    def between(self, pairs: Sequence[Ends], ticks: range) -> Mapping[Ends, list[int]]:
        return self.pairs.between(pairs, ticks)

    def handsets(self, numbers: Sequence[str], ticks: range) -> Mapping[str, Circle]:
        return {
            numbers[place]: {one.removeprefix(HANDSET): days for one, days in used.items()}
            for place, used in self._uses.days(numbers, ticks.start, ticks.stop).items()
        }

    def users(self, asked: Sequence[tuple[str, range]], most: int) -> Mapping[int, Circle]:
        lo, hi = [ticks.start for _, ticks in asked], [ticks.stop for _, ticks in asked]
        return self._uses.days([HANDSET + handset for handset, _ in asked], lo, hi, most)

    def circles(self, probes: Probes, span: Span) -> Circles:
        nodes, ticks = self._nodes(probes.names), range(span.since, span.stop)
        reader, most = self._reader(span.method), span.method.looks[-1]
        probe, contact, weight = reader.read_often(nodes, ticks, probes.until, most)
        return circles_of(probes, probe, self.pairs.codes[contact], weight, span, encode)

    def candidates(self, circles: Circles, span: Span, depth: int) -> Candidates:
        probes, links, lines = circles.probes, circles.links, self.lines
        stop = np.minimum(probes.until, span.stop)
        nodes = self._nodes(probes.names)
        asked = np.column_stack([nodes, stop, circles.total, probes.owner, probes.since])
        contact = self.pairs.find(links.contact)
        table = np.column_stack(
            [links.probe, contact, links.weight, links.person, links.lo, links.hi]
        )
        graph, rules = self.pairs.adjacency, self._rules(span)
        tenures, cores = self._by_node(), min(_CORES, 1 + len(table) // _LINKS_A_CORE)
        if self._scratch.shape[1] != len(self.pairs):
            self._scratch = np.zeros((_CORES, len(self.pairs)), np.int32)
        # Each core takes whole probes. Two that work out one of `totals` write the same value.
        ends = links.probe[np.arange(1, cores) * len(table) // cores]
        parts = np.split(table, np.searchsorted(links.probe, ends))

        def share(some: Ints, scratch: Ints32) -> Ints:
            return scoring.score(graph, tenures, rules, asked, some, depth, scratch)

        others = _threads(os.getpid()).map(share, parts[1:], self._scratch[1:])
        found = [share(parts[0], self._scratch[0]), *others]
        probe, row, overlap, score = np.concatenate(found).T
        return Candidates(
            probe, lines.key[row], lines.table.id[row], lines.table.owner[row], overlap, score
        )

    def degrees(self, span: Span) -> Degrees:
        lines, method, hubs = self.lines, span.method, encode(span.hub_names)
        rows = np.flatnonzero(lines.candidates(span) & ~among(lines.code, hubs))
        if method.ignore:
            rows = rows[[not method.ignores(key.number) for key in lines.key[rows]]]
        end = np.minimum(span.since, lines.table.cut[rows])
        begin = np.maximum(lines.table.since[rows], end - method.history)
        is_hub, hub_nodes = np.zeros(len(self.pairs), bool), self.pairs.find(hubs)
        is_hub[hub_nodes[hub_nodes != MISSING]] = True
        nodes = self._by_node().node[rows]
        sizes, memberships = self._reader(method).count(nodes, begin, end, is_hub)
        cut, contacts = lines.table.cut[rows] < span.since + method.grace, memberships.nonzero()
        return Degrees(
            sizes=sizes[sizes > 0],
            contacts=self.pairs.codes[contacts],
            memberships=memberships[contacts].astype(np.int64),
            cut=dict(zip(lines.key[rows[cut]], sizes[cut].tolist(), strict=True)),
        )

    def _nodes(self, numbers: Sequence[str]) -> Ints32:
        return self.pairs.find(encode(numbers))

    def _rules(self, span: Span) -> scoring.Rules:
        method, persons = span.method, span.persons
        aliases = self._nodes(span.alias_names)
        order, reader = np.argsort(aliases), self._reader(method)
        return scoring.Rules(
            since=span.since,
            lookback=method.lookback,
            history=method.history,
            min_shared=method.min_shared,
            own_past=span.own_past,
            decay=self._decay,
            totals=self._totals_at(span),
            ignored=reader.ignored,
            hubs=np.sort(self._nodes(span.hub_names)),
            aliases=aliases[order],
            persons=np.fromiter(persons.values(), np.int64)[order],
        )

    def _reader(self, method: Method) -> CircleReader:
        graph, size, kept = self.pairs.adjacency, len(self.pairs), self._reading
        if kept is None or kept[0] != method or kept[1].graph is not graph:
            ignored = np.zeros(size, bool)
            for first in range(0, size if method.ignore else 0, _NAMES_AT_ONCE):
                nodes = np.arange(first, min(size, first + _NAMES_AT_ONCE))
                ignored[nodes] = list(map(method.ignores, self.pairs.names(nodes)))
            kept = self._reading = method, CircleReader(graph, ignored)
            self._totals, self._decay = {}, np.array(method.decay)
        return kept[1]

    def _totals_at(self, span: Span) -> Floats:
        """The cache of candidates' total weights for spans that start when this one does.

        All looks at one day's new lines compare them with the same past, and a line's row never
        changes, so the totals can be reused.
        """
        totals = self._totals.pop(span.since, np.zeros(0))
        if missing := len(self.lines.present) - len(totals):
            totals = np.pad(totals, (0, missing))
        room = min(max(span.method.looks), _BYTES_OF_TOTALS // max(1, totals.nbytes))
        self._totals = dict(sorted(self._totals.items(), reverse=True)[:room])
        self._totals[span.since] = totals
        return totals

    def _by_node(self) -> scoring.Tenures:
        lines = self.lines
        key = len(self.pairs), len(lines.present), int(np.count_nonzero(lines.present))
        if self._tenures is None or self._tenures[0] != key:
            # A row keeps its node, until more numbers have made calls.
            if self._tenures and self._tenures[0][0] == key[0]:
                known, latest = self._tenures[1].node, self._tenures[1].latest
            else:
                known, latest = np.zeros(0, np.int32), np.full(key[0], MISSING, np.int32)
            latest[known[(known != MISSING) & ~lines.present[: len(known)]]] = MISSING
            node = np.append(known, self.pairs.find(lines.code[len(known) :]))
            node[~lines.present] = MISSING
            # A number's tenures lie side by side, oldest first, and are retired together.
            rows = len(known) + np.flatnonzero(node[len(known) :] != MISSING)
            latest[node[rows]] = rows
            begins = np.diff(node, prepend=MISSING) != 0
            oldest = np.maximum.accumulate(np.arange(len(node), dtype=np.int32) * begins)
            self._tenures = (
                key,
                scoring.Tenures(
                    latest, oldest, node, lines.table.since, lines.table.cut, lines.table.owner
                ),
            )
        return self._tenures[1]
