"""The score of `scoring.matches` on sparse arrays: the twin of `candidates.cypher`."""

from typing import NamedTuple

import numpy as np

from callprint_detector.memory.circles import count_ticks
from callprint_detector.memory.codes import MISSING, Ints32
from callprint_detector.memory.compiled import compiled, inner, prefetch
from callprint_detector.memory.pairs import Adjacency, fetch_ticks
from callprint_detector.records.calls import Bools, Floats, Ints
from callprint_detector.scoring.matches import PRECISION

# So many hits mean a crowd, whose other probes meet the same pairs. Their weights are then kept.
_CROWDED, _MEMO = 3000, 1 << 17


class Tenures(NamedTuple):
    """A shard's lines by row. A node's tenures are the rows from `oldest` to its `latest`."""

    # By node. The other columns are by row.
    latest: Ints32
    oldest: Ints32
    node: Ints32
    since: Ints
    cut: Ints
    owner: Ints


class Rules(NamedTuple):
    """What the score needs of a span."""

    since: int
    lookback: int
    history: int
    min_shared: int
    own_past: bool
    # A tick's weight, by its age.
    decay: Floats
    # Each row's `_total` for this `since`, or 0 until it is first needed.
    totals: Floats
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
    fetch_ticks(graph, node)
    for link in range(graph.first[node], graph.first[node + 1]):
        if not rules.ignored[graph.other[link]]:
            total += weigh(graph, graph.pair[link], begin, end, end, rules.decay)
    return total


@inner
def _shared(
    graph: Adjacency,
    lines: Tenures,
    rules: Rules,
    row: int,
    links: Ints,
    hits: Ints,
    hit: int,
    memo: Floats,
) -> tuple[int, float]:
    """k and Σ √(u·v) of one candidate, whose hits begin at `hit`.

    `memo` is empty, or has rows of (1 + a pair, a line's row, its v).
    """
    begin, end = _past(lines, rules, row)
    alias = _find(rules.aliases, lines.node[row])
    k, shared, v = 0, 0.0, 0.0
    while hit != MISSING:
        link, pair, hit = hits[hit, 0], hits[hit, 1], hits[hit, 2]
        u, person, lo, hi = links[link, 2], links[link, 3], links[link, 4], links[link, 5]
        if lo > begin or hi < end or not len(memo):
            v += weigh(graph, pair, max(begin, lo), min(end, hi), end, rules.decay)
        else:
            slot = pair % _MEMO
            if memo[slot, 0] != pair + 1 or memo[slot, 1] != row:
                memo[slot, 0], memo[slot, 1] = pair + 1, row
                memo[slot, 2] = weigh(graph, pair, begin, end, end, rules.decay)
            v += memo[slot, 2]
        if hit == MISSING or links[hits[hit, 0], 3] != person:
            # Nobody is their own contact.
            if v > 0 and (alias == MISSING or rules.persons[alias] != person):
                k, shared = k + 1, shared + np.sqrt(u * v)
            v = 0.0
    return k, shared


@inner
def _pair_of(graph: Adjacency, own: int, node: int) -> int:
    """The pair of two nodes, or `MISSING`."""
    if own != MISSING:
        for link in range(graph.first[own], graph.first[own + 1]):
            if graph.other[link] == node:
                return int(graph.pair[link])
    return MISSING


@inner
def _tally(graph: Adjacency, links: Ints, first: int, notes: Ints32) -> tuple[int, int]:
    """Count the ways from one probe's links to each node. Returns their sum, and the next link."""
    link, ways = first, 0
    while link < len(links) and links[link, 0] == links[first, 0]:
        node = links[link, 1]
        prefetch(graph.first, links[min(link + 16, len(links) - 1), 1])
        ahead = graph.first[links[min(link + 8, len(links) - 1), 1]]
        prefetch(graph.other, ahead)
        prefetch(graph.pair, ahead)
        if node != MISSING:
            for at in range(graph.first[node], graph.first[node + 1]):
                notes[graph.other[at]] += 1
            ways += graph.first[node + 1] - graph.first[node]
        link += 1
    return ways, link


@inner
def _gather(
    graph: Adjacency, links: Ints, first: int, stop: int, least: int, hits: Ints, notes: Ints32
) -> int:
    """List the ways to nodes that `_tally` reached `least` times, as most are reached just once.

    A hit is (link, pair, that node's hit before, the node). The node's note becomes -1 less its
    last hit, and every other note 0. Returns the count of hits.
    """
    count = 0
    for link in range(first, stop):
        node = links[link, 1]
        if node == MISSING:
            continue
        for at in range(graph.first[node], graph.first[node + 1]):
            other = graph.other[at]
            note, notes[other] = notes[other], 0
            if note < 0 or note >= least:
                hits[count, 0], hits[count, 1], hits[count, 3] = link, graph.pair[at], other
                hits[count, 2], notes[other] = -1 - note if note < 0 else MISSING, -1 - count
                prefetch(graph.bounds, graph.pair[at])
                count += 1
    return count


@inner
def _score_hits(
    graph: Adjacency,
    lines: Tenures,
    rules: Rules,
    probes: Ints,
    links: Ints,
    hits: Ints,
    notes: Ints32,
    memo: Floats,
    found: Ints,
) -> int:
    """Write a row for each candidate that one probe's hits lead to, and count them."""
    size = 0
    for hit in range(len(hits)):
        prefetch(graph.ticks, graph.bounds[hits[hit, 1]])
        prefetch(lines.latest, hits[hit, 3])
    for hit in range(len(hits)):
        probe, node = links[hits[hit, 0], 0], hits[hit, 3]
        own, stop = probes[probe, 0], probes[probe, 1]
        last, notes[node], latest = -1 - notes[node], 0, lines.latest[node]
        if last == MISSING or latest == MISSING or (node == own and not rules.own_past):
            continue
        if rules.ignored[node] or _find(rules.hubs, node) != MISSING:
            continue
        for row in range(lines.oldest[latest], latest + 1):
            if lines.since[row] >= rules.since or lines.cut[row] < rules.since - rules.lookback:
                continue
            if node == own and lines.since[row] != probes[probe, 4]:
                continue
            if node != own and lines.owner[row] == probes[probe, 3]:
                continue
            k, shared = _shared(graph, lines, rules, row, links, hits, last, memo)
            if k < rules.min_shared:
                continue
            if not rules.totals[row]:
                rules.totals[row] = _total(graph, lines, rules, row)
            ours, theirs, between = probes[probe, 2], rules.totals[row], _pair_of(graph, own, node)
            if between != MISSING:
                begin, end = _past(lines, rules, row)
                ours -= count_ticks(graph, between, rules.since, stop)
                if not rules.ignored[own]:
                    theirs -= weigh(graph, between, begin, end, end, rules.decay)
            value = shared / np.sqrt(ours * theirs) * k / (k + 2)
            found[size, 0], found[size, 1], found[size, 2] = probe, row, k
            found[size, 3] = int(value * PRECISION + 0.5)
            size += 1
    return size


@compiled
def score(
    graph: Adjacency,
    lines: Tenures,
    rules: Rules,
    probes: Ints,
    links: Ints,
    depth: int,
    notes: Ints32,
) -> Ints:
    """Rows of (probe, line's row, k, score): those of each probe's best `depth` owners.

    A row of `probes` is (node, stop, U, owner, since). One of `links` is as in `Links`, with the
    contact's node. `notes` is zeros by node, and is left so.
    """
    hits, memo = np.empty((0, 4), np.int64), np.zeros((0, 3))
    # A probe may find every line. Pages that are never written take no memory.
    found = np.empty((2 * len(lines.node), 4), np.int64)
    size = stop = np.int64(0).item()
    while stop < len(links):
        first = stop
        ways, stop = _tally(graph, links, first, notes)
        if ways > len(hits):
            hits = np.empty((2 * ways, 4), np.int64)
        if size + len(lines.node) > len(found):
            found = np.concatenate((found, np.empty_like(found)))
        count = _gather(graph, links, first, stop, rules.min_shared, hits, notes)
        if count > _CROWDED and not len(memo):
            memo = np.zeros((_MEMO, 3))
        count = _score_hits(
            graph, lines, rules, probes, links, hits[:count], notes, memo, found[size:]
        )
        if count > depth:
            count = _keep_best(found[size : size + count], lines.owner, depth)
        size += count
    return found[:size]


@compiled
def _keep_best(found: Ints, owner: Ints, depth: int) -> int:
    """Move the best rows of `depth` owners, and their ties, to the front. Returns their count."""
    rows = found[np.argsort(-found[:, 3])]
    # Each owner so far, with its best score.
    seen, owners, kept = np.empty((depth, 2), np.int64), 0, 0
    for row in rows:
        if owners == depth and row[3] < seen[-1, 1]:
            break
        at = 0
        while at < owners and seen[at, 0] != owner[row[1]]:
            at += 1
        if at == owners < depth:
            seen[at, 0], seen[at, 1], owners = owner[row[1]], row[3], owners + 1
        if at == depth or seen[at, 1] == row[3]:
            found[kept] = row
            kept += 1
    return kept
