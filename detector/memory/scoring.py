"""The score of `detector.scoring.matches` on sparse arrays: the twin of `candidates.cypher`."""

from typing import NamedTuple

import numpy as np

from detector.memory.codes import MISSING, Ints32
from detector.memory.compiled import compiled, inner
from detector.memory.pairs import Adjacency
from detector.records.calls import Bools, Floats, Ints
from detector.scoring.matches import PRECISION


class Tenures(NamedTuple):
    """A shard's lines by row. A node's tenures are the rows from `oldest` to its `latest`."""

    # By node. The other columns are by row.
    latest: Ints32
    oldest: Ints32
    node: Ints32
    since: Ints
    cut: Ints


class Rules(NamedTuple):
    """What the score needs of a span."""

    since: int
    lookback: int
    history: int
    min_shared: int
    own_past: bool
    # A tick's weight, by its age.
    decay: Floats
    # By node.
    ignored: Bools
    # Sorted nodes: the hubs, and the aliases with their `Links.person`.
    hubs: Ints32
    aliases: Ints32
    persons: Ints


@inner
def weigh(graph: Adjacency, pair: int, lo: int, hi: int, end: int, decay: Floats) -> float:
    """A pair's ticks in [lo, hi), each decayed by its age at `end`."""
    total = 0.0
    for at in range(graph.bounds[pair], graph.bounds[pair + 1]):
        if graph.ticks[at] >= hi:
            break
        if graph.ticks[at] >= lo:
            total += decay[end - graph.ticks[at]]
    return total


@inner
def count_ticks(graph: Adjacency, pair: int, lo: int, hi: int) -> int:
    """How many of a pair's ticks lie in [lo, hi)."""
    count = 0
    for at in range(graph.bounds[pair], graph.bounds[pair + 1]):
        count += lo <= graph.ticks[at] < hi
    return count


@compiled
def read_circles(
    graph: Adjacency, ignored: Bools, nodes: Ints32, lo: Ints, hi: Ints
) -> tuple[Ints, Ints32, Ints]:
    """A row for each of these nodes' contacts on its ticks [lo, hi): place, contact and ticks."""
    most = 0
    for node in nodes:
        if node != MISSING:
            most += graph.first[node + 1] - graph.first[node]
    place, contact = np.empty(most, np.int64), np.empty(most, np.int32)
    weight, size = np.empty(most, np.int64), 0
    for row, node in enumerate(nodes):
        if node == MISSING:
            continue
        for link in range(graph.first[node], graph.first[node + 1]):
            ticks = count_ticks(graph, graph.pair[link], lo[row], hi[row])
            if ticks and not ignored[graph.other[link]]:
                place[size], contact[size], weight[size] = row, graph.other[link], ticks
                size += 1
    return place[:size], contact[:size], weight[:size]


@inner
def _find(nodes: Ints32, node: int) -> int:
    """A node's place among sorted ones, or `MISSING`."""
    lo, hi = 0, len(nodes)
    while lo < hi:
        middle = (lo + hi) // 2
        lo, hi = (middle + 1, hi) if nodes[middle] < node else (lo, middle)
    return lo if lo < len(nodes) and nodes[lo] == node else MISSING


@inner
def _past(lines: Tenures, rules: Rules, row: int) -> tuple[int, int]:
    """The ticks [begin, end) of a candidate's circle."""
    end = min(rules.since, lines.cut[row])
    return max(lines.since[row], end - rules.history), end


@inner
def _total(graph: Adjacency, lines: Tenures, rules: Rules, row: int) -> float:
    """A candidate's V, with the probe's number still in it."""
    begin, end = _past(lines, rules, row)
    total, node = 0.0, lines.node[row]
    for link in range(graph.first[node], graph.first[node + 1]):
        if not rules.ignored[graph.other[link]]:
            total += weigh(graph, graph.pair[link], begin, end, end, rules.decay)
    return total


@inner
def _shared(
    graph: Adjacency, lines: Tenures, rules: Rules, row: int, links: Ints, hits: Ints, hit: int
) -> tuple[int, float]:
    """k and Σ √(u·v) of one candidate, whose hits begin at `hit`."""
    begin, end = _past(lines, rules, row)
    alias = _find(rules.aliases, lines.node[row])
    k, shared, v = 0, 0.0, 0.0
    while hit != MISSING:
        link, pair, hit = hits[hit, 0], hits[hit, 1], hits[hit, 2]
        u, person, lo, hi = links[link, 2], links[link, 3], links[link, 4], links[link, 5]
        v += weigh(graph, pair, max(begin, lo), min(end, hi), end, rules.decay)
        if hit == MISSING or links[hits[hit, 0], 3] != person:
            # Nobody is their own contact.
            if v > 0 and (alias == MISSING or rules.persons[alias] != person):
                k, shared = k + 1, shared + np.sqrt(u * v)
            v = 0.0
    return k, shared


@compiled
def _room(table: Ints, rows: int) -> Ints:
    """The table, or a copy of it that has room for so many rows."""
    if rows <= len(table):
        return table
    grown = np.empty((2 * rows, table.shape[1]), np.int64)
    for row in range(len(table)):
        for column in range(table.shape[1]):
            grown[row, column] = table[row, column]
    return grown


@compiled
def _gather(
    graph: Adjacency, lines: Tenures, links: Ints, link: int, skip: int, hits: Ints, notes: Ints32
) -> tuple[Ints, int, int]:
    """Follow one probe's links, from `link` on, to every subscriber but the node `skip`.

    A hit is (link, pair, that subscriber's hit before, its latest row). Returns the hits, their
    count, and the next probe's first link.
    """
    probe, count = links[link, 0], 0
    while link < len(links) and links[link, 0] == probe:
        node = links[link, 1]
        lo, hi = (0, 0) if node == MISSING else (graph.first[node], graph.first[node + 1])
        if count + hi - lo > len(hits):
            hits = _room(hits, count + hi - lo)
        for at in range(lo, hi):
            row = lines.latest[graph.other[at]]
            if row != MISSING and graph.other[at] != skip:
                hits[count, 0], hits[count, 1], hits[count, 3] = link, graph.pair[at], row
                hits[count, 2] = notes[row, 1] if notes[row, 0] else MISSING
                notes[row, 0], notes[row, 1], notes[row, 2] = notes[row, 0] + 1, count, MISSING
                count += 1
        link += 1
    return hits, count, link


@compiled
def score(
    graph: Adjacency, lines: Tenures, rules: Rules, probes: Ints, links: Ints, depth: int
) -> Ints:
    """Rows of (probe, line's row, k, score): each probe's best `depth`, and any that tie with them.

    A row of `probes` is (node, stop, U). One of `links` is as in `Links`, with the contact's node.
    """
    # By a subscriber's latest row: its count of hits, its last hit, and its pair with the probe.
    notes = np.zeros((len(lines.node), 3), np.int32)
    totals = np.zeros(len(lines.node))
    hits, found = np.empty((1024, 4), np.int64), np.empty((1024, 4), np.int64)
    size = link = np.int64(0).item()
    while link < len(links):
        probe, first = links[link, 0], size
        own, stop, total = probes[probe, 0], probes[probe, 1], probes[probe, 2]
        skip = MISSING if rules.own_past else own
        hits, count, link = _gather(graph, lines, links, link, skip, hits, notes)
        if own != MISSING:
            for at in range(graph.first[own], graph.first[own + 1]):
                if lines.latest[graph.other[at]] != MISSING:
                    notes[lines.latest[graph.other[at]], 2] = graph.pair[at]

        for hit in range(count):
            latest = hits[hit, 3]
            enough, node = notes[latest, 0] >= rules.min_shared, lines.node[latest]
            notes[latest, 0], last, between = 0, notes[latest, 1], notes[latest, 2]
            if not enough or rules.ignored[node] or _find(rules.hubs, node) != MISSING:
                continue
            for row in range(lines.oldest[latest], latest + 1):
                if lines.since[row] >= rules.since or lines.cut[row] < rules.since - rules.lookback:
                    continue
                k, shared = _shared(graph, lines, rules, row, links, hits, last)
                if k < rules.min_shared:
                    continue
                if not totals[row]:
                    totals[row] = _total(graph, lines, rules, row)
                ours, theirs = total, totals[row]
                if between != MISSING:
                    begin, end = _past(lines, rules, row)
                    ours -= count_ticks(graph, between, rules.since, stop)
                    if not rules.ignored[own]:
                        theirs -= weigh(graph, between, begin, end, end, rules.decay)
                if size == len(found):
                    found = _room(found, size + 1)
                value = shared / np.sqrt(ours * theirs) * k / (k + 2)
                found[size, 0], found[size, 1], found[size, 2] = probe, row, k
                found[size, 3] = int(value * PRECISION + 0.5)
                size += 1
        if size - first > depth:
            size = first + _keep_best(found[first:size], depth)
    return found[:size]


@compiled
def _keep_best(found: Ints, depth: int) -> int:
    """Move the best `depth` rows and their ties to the front, and count them."""
    kept = 0
    while kept < depth:
        best = 0
        for row in range(kept, len(found)):
            best = max(best, found[row, 3])
        for row in range(kept, len(found)):
            if found[row, 3] == best:
                for column in range(4):
                    found[kept, column], found[row, column] = (
                        found[row, column],
                        found[kept, column],
                    )
                kept += 1
    return kept
