"""`callprint_detector.scoring.shards.Shard` in memory. Its methods are documented there."""

import os
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numpy as np

from callprint_detector.memory import scoring
from callprint_detector.memory.circles import CircleReader
from callprint_detector.memory.codes import MISSING, encode
from callprint_detector.memory.degrees import PastCircles
from callprint_detector.memory.lines import MemoryLines
from callprint_detector.memory.share import Share
from callprint_detector.method import Method
from callprint_detector.records.calls import Floats, Ints, Ints32
from callprint_detector.records.contacts import HANDSET
from callprint_detector.scoring.links import Circles, circles_of
from callprint_detector.scoring.matches import Candidates, Probes, Span
from callprint_detector.scoring.shards import Circle, Degrees, Ends
from callprint_detector.scoring.tables import among

_Kept = TypeVar("_Kept")
_NAMES_AT_ONCE = 100_000
_MOST_CACHE_BYTES = 32 << 20
_CORES, _LINKS_A_CORE = min(8, os.cpu_count() or 1), 3000


@cache
def _threads(process: int) -> ThreadPoolExecutor:
    """The scoring threads of the process with this id.

    The id is the cache's key, since a forked process has none of its parent's threads.
    """
    return ThreadPoolExecutor(_CORES)


def _latest(by_day: dict[int, _Kept], span: Span, size: int) -> dict[int, _Kept]:
    """Trim a cache to the latest days that may be looked at again, if each takes `size` bytes."""
    room = min(max(span.method.looks), _MOST_CACHE_BYTES // max(1, size))
    return {day: by_day[day] for day in sorted(by_day, reverse=True)[:room]}


class MemoryShard:
    """The pairs and handsets of the numbers whose home this is, and those numbers' lines."""

    def __init__(self, share: Share, lines: MemoryLines) -> None:
        self._share, self.lines = share, lines
        self.pairs, self._uses = share.pairs, share.uses
        # Each is kept with what it was worked out from.
        self._reading: tuple[Method, CircleReader] | None = None
        # `Rules.decay`, and two caches by `since`, for as long as `_reading` holds.
        self._decay = np.zeros(0)
        self._totals: dict[int, Floats] = {}
        self._past: dict[int, PastCircles] = {}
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
        lines, method, reader = self.lines, span.method, self._reader(span.method)
        node = self.pairs.find(lines.code)
        wanted = lines.candidates(span) & ~among(lines.code, encode(span.hub_names))
        if method.ignore:
            wanted[wanted] = [not method.ignores(key.number) for key in lines.key[wanted]]
        end = np.minimum(span.since, lines.table.cut)
        past = self._past_circles(span, reader)
        past.count(wanted, node, np.maximum(lines.table.since, end - method.history), end)

        sizes, contacts = past.sizes.astype(np.int64), past.memberships.nonzero()
        cut = wanted & (lines.table.cut < span.since + method.grace)
        return Degrees(
            sizes=sizes[wanted & (sizes > 0)],
            contacts=self.pairs.codes[contacts],
            memberships=past.memberships[contacts].astype(np.int64),
            cut=dict(zip(lines.key[cut], sizes[cut].tolist(), strict=True)),
        )

    def _past_circles(self, span: Span, reader: CircleReader) -> PastCircles:
        """The cache of counts for spans that start when this one does, and have its hubs."""
        is_hub, hubs = np.zeros(len(self.pairs), bool), self._nodes(span.hub_names)
        is_hub[hubs[hubs != MISSING]] = True
        past = self._past.pop(span.since, None)
        if past is None or not np.array_equal(past.is_hub, is_hub):
            past = PastCircles(reader, is_hub)
        self._past = _latest(self._past, span, past.nbytes)
        self._past[span.since] = past
        return past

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
            self._totals, self._past, self._decay = {}, {}, np.array(method.decay)
        return kept[1]

    def _totals_at(self, span: Span) -> Floats:
        """The cache of candidates' total weights for spans that start when this one does.

        All looks at one day's new lines compare them with the same past, and a line's row never
        changes, so the totals can be reused.
        """
        totals = self._totals.pop(span.since, np.zeros(0))
        if missing := len(self.lines.present) - len(totals):
            totals = np.pad(totals, (0, missing))
        self._totals = _latest(self._totals, span, totals.nbytes)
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
