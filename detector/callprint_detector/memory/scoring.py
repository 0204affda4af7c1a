"""Computes the score of `scoring.matches` on sparse arrays, as `candidates.cypher` does in Neo4j.

For each probe, `score` walks from its contacts to their contacts, in four steps. `_tally` counts
the paths to each node. `_gather` lists the paths, or hits, to nodes that have enough of them.
`_follow` adds up each candidate's shared weight along those hits. `_score_met` turns the sums into
scores.

`notes` is scratch space with one cell a node, which the steps use in turn. U, V, v and k are as in
the formula of `scoring.matches`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from callprint_detector.memory.circles import count_ticks
from callprint_detector.memory.codes import MISSING
from callprint_detector.memory.compiled import compiled, inner, prefetch
from callprint_detector.memory.pairs import Adjacency, fetch_ticks
from callprint_detector.records.calls import Bools, Floats, Ints, Ints32
from callprint_detector.scoring.matches import PRECISION

# So many hits mean a crowd, whose other probes meet the same pairs. Their weights are then kept.
_CROWDED, _MEMO = 3000, 1 << 17
# A candidate of the probe in hand: its node, its row, its `Links.person`, and its circle's ticks.
# `k` and `shared` are its sums so far. They lack `v`, which is for the person of its last `link`.
_CANDIDATE = np.dtype(
    [(name, np.int64) for name in ("node", "row", "person", "begin", "end", "k", "link")]
    + [("shared", np.float64), ("v", np.float64)]
)
_Candidates = NDArray[Any]
_NOBODY = 2**62


class Tenures(NamedTuple):
    """A shard's lines, one a row.

    The lines that have had one number lie side by side: those of a node are the rows from
    `oldest[latest[node]]` to `latest[node]`.
    """

    # By node. The other columns are by row.
    latest: Ints32
    oldest: Ints32
    node: Ints32
    since: Ints32
    cut: Ints32
    owner: Ints


class Rules(NamedTuple):
    """A span's settings, as the numbers and arrays that compiled code can read."""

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
    """Sum a pair's ticks in [lo, hi), each weighed down by its age at `end`."""
    total = 0.0
    for at in range(graph.bounds[pair], graph.bounds[pair + 1]):
        if graph.ticks[at] >= hi:
            break
        if graph.ticks[at] >= lo:
            total += decay[end - graph.ticks[at]]
    return total


@inner
def _find(nodes: Ints32, node: int) -> int:
    """The position of a node in a sorted array of nodes, or `MISSING`."""
    lo, hi = 0, len(nodes)
    while lo < hi:
        middle = (lo + hi) // 2
        lo, hi = (middle + 1, hi) if nodes[middle] < node else (lo, middle)
    return lo if lo < len(nodes) and nodes[lo] == node else MISSING


@inner
def _total(graph: Adjacency, rules: Rules, node: int, begin: int, end: int) -> float:
    """The total weight of a candidate's circle, V, before the probe's number is taken out."""
    total = 0.0
    fetch_ticks(graph, node)
    for link in range(graph.first[node], graph.first[node + 1]):
        if not rules.ignored[graph.other[link]]:
            total += weigh(graph, graph.pair[link], begin, end, end, rules.decay)
    return total


@inner
def _tally(graph: Adjacency, links: Ints, first: int, notes: Ints32) -> tuple[int, int]:
    """Count in `notes` how many of one probe's contacts each node is in contact with.

    The probe's rows of `links` start at `first`. Returns the sum of the counts, and the row at
    which the next probe's start.
    """
    link, paths = first, 0
    while link < len(links) and links[link, 0] == links[first, 0]:
        node = links[link, 1]
        prefetch(graph.first, links[min(link + 16, len(links) - 1), 1])
        ahead = graph.first[links[min(link + 8, len(links) - 1), 1]]
        prefetch(graph.other, ahead)
        prefetch(graph.pair, ahead)
        if node != MISSING:
            for at in range(graph.first[node], graph.first[node + 1]):
                notes[graph.other[at]] += 1
            paths += graph.first[node + 1] - graph.first[node]
        link += 1
    return paths, link


@inner
def _gather(
    graph: Adjacency, links: Ints, first: int, stop: int, least: int, hits: Ints, notes: Ints32
) -> int:
    """Fill `hits` with the paths to nodes that share at least `least` contacts with the probe.

    Most nodes share just one, and their notes go back to 0. A hit is a row of `links`, for the step
    from the probe to a contact, and a link of the graph, for the step from there to the node.
    Returns the number of hits.
    """
    count = 0
    for link in range(stop - 1, first - 1, -1):
        node = links[link, 1]
        if node == MISSING:
            continue
        for at in range(graph.first[node], graph.first[node + 1]):
            is_hit = notes[graph.other[at]] >= least
            notes[graph.other[at]] *= is_hit
            hits[count, 0], hits[count, 1] = link, at
            count += is_hit
    return count


@inner
def _meet(lines: Tenures, rules: Rules, probe: Ints, node: int, met: _Candidates, size: int) -> int:
    """Append to `met` each of a node's lines that may be a candidate. Returns the new size."""
    own, latest = probe[0], lines.latest[node]
    if latest == MISSING or (node == own and not rules.own_past):
        return size
    if rules.ignored[node] or _find(rules.hubs, node) != MISSING:
        return size
    alias = _find(rules.aliases, node)
    for row in range(lines.oldest[latest], latest + 1):
        if lines.since[row] >= rules.since or lines.cut[row] < rules.since - rules.lookback:
            continue
        if lines.since[row] != probe[4] if node == own else lines.owner[row] == probe[3]:
            continue
        one, end, size = met[size], min(rules.since, lines.cut[row]), size + 1
        one["node"], one["row"] = node, row
        one["person"] = _NOBODY if alias == MISSING else rules.persons[alias]
        one["begin"], one["end"] = max(lines.since[row], end - rules.history), end
        one["k"], one["link"], one["shared"], one["v"] = 0, 0, 0.0, 0.0
    return size


@inner
def _add_contact(one: Any, links: Ints) -> None:
    """Add the weight `v` of the contact just followed to a candidate's sums, and reset it.

    A contact that is the candidate's own person does not count.
    """
    if one["v"] > 0 and links[one["link"], 3] != one["person"]:
        one["k"] += 1
        one["shared"] += np.sqrt(links[one["link"], 2] * one["v"])
    one["v"] = 0.0


@inner
def _follow(
    graph: Adjacency,
    lines: Tenures,
    rules: Rules,
    probe: Ints,
    links: Ints,
    hits: Ints,
    notes: Ints32,
    memo: Floats,
    met: _Candidates,
) -> int:
    """Fill `met` with one probe's candidates and their shared weights. Returns their count.

    When a node is first met, its note is set to -1 - i, where i is the place of its first line in
    `met`, so that later hits can find it. `memo` caches weights for crowds: it is empty, or has
    rows of (1 + a link of the graph, a line's row, its v).
    """
    size, fetched = 0, 0 if len(hits) > _CROWDED else len(hits)
    for hit in range(fetched):
        prefetch(graph.bounds, graph.pair[hits[hit, 1]])
        prefetch(lines.latest, graph.other[hits[hit, 1]])
    for hit in range(fetched):
        prefetch(graph.ticks, graph.bounds[graph.pair[hits[hit, 1]]])
    for hit in range(len(hits)):
        link, at = hits[hit, 0], hits[hit, 1]
        node, lo, hi, slot = graph.other[at], links[link, 4], links[link, 5], at & (_MEMO - 1)
        if notes[node] > 0:
            notes[node], size = -1 - size, _meet(lines, rules, probe, node, met, size)
        place = -1 - notes[node]
        while place < size and met[place]["node"] == node:
            one, place = met[place], place + 1
            begin, end = one["begin"], one["end"]
            if links[link, 3] != links[one["link"], 3]:
                _add_contact(one, links)
            if lo > begin or hi < end or not len(memo):
                v = weigh(graph, graph.pair[at], max(begin, lo), min(end, hi), end, rules.decay)
            elif memo[slot, 0] == at + 1 and memo[slot, 1] == one["row"]:
                v = memo[slot, 2]
            else:
                v = weigh(graph, graph.pair[at], begin, end, end, rules.decay)
                memo[slot, 0], memo[slot, 1], memo[slot, 2] = at + 1, one["row"], v
            one["link"], one["v"] = link, one["v"] + v
    return size


@inner
def _score_met(
    graph: Adjacency,
    rules: Rules,
    probe: Ints,
    links: Ints,
    met: _Candidates,
    notes: Ints32,
    found: Ints,
) -> int:
    """Score each candidate that shares enough contacts, and return how many did.

    Each gets a row of `found`, in which this fills all but the first column: the line's row, the
    number of shared contacts, and the score.
    """
    own, stop, size = probe[0], probe[1], 0
    near, far = (0, 0) if own == MISSING else (graph.first[own], graph.first[own + 1])
    # Each candidate is sought among the probe's own links, so with many those are first trimmed.
    while len(met) > 1 and near < far and not notes[graph.other[near]]:
        near += 1
    while len(met) > 1 and near < far and not notes[graph.other[far - 1]]:
        far -= 1
    for place in range(len(met)):
        one = met[place]
        _add_contact(one, links)
        node, row, k, shared = one["node"], one["row"], one["k"], one["shared"]
        begin, end = one["begin"], one["end"]
        if k < rules.min_shared:
            continue
        if not rules.totals[row]:
            rules.totals[row] = _total(graph, rules, node, begin, end)
        ours, theirs = probe[2], rules.totals[row]
        for link in range(near, far):
            if graph.other[link] == node:
                ours -= count_ticks(graph, graph.pair[link], rules.since, stop)
                if not rules.ignored[own]:
                    theirs -= weigh(graph, graph.pair[link], begin, end, end, rules.decay)
        value = shared / np.sqrt(ours * theirs) * k / (k + 2)
        found[size, 1], found[size, 2], found[size, 3] = row, k, int(value * PRECISION + 0.5)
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
    """Score every probe, and return the candidates of each one's best `depth` owners.

    A row of the result is (probe, line's row, k, score). A row of `probes` is (node, stop, U,
    owner, since). One of `links` is as in `Links`, with the contact's node. `notes` has a zero for
    each node, and is left so.
    """
    hits, memo = np.empty((0, 2), np.int64), np.zeros((0, 3))
    # A probe may find every line. Pages that are never written take no memory.
    found, met = np.empty((2 * len(lines.node), 4), np.int64), np.empty(len(lines.node), _CANDIDATE)
    size = stop = np.int64(0).item()
    while stop < len(links):
        first, probe = stop, probes[links[stop, 0]]
        paths, stop = _tally(graph, links, first, notes)
        if paths >= len(hits):
            hits = np.empty((2 * paths + 1, 2), np.int64)
        if size + len(lines.node) > len(found):
            found = np.concatenate((found, np.empty_like(found)))
        some = hits[: _gather(graph, links, first, stop, rules.min_shared, hits, notes)]
        if len(some) > _CROWDED and not len(memo):
            memo = np.zeros((_MEMO, 3))
        count = _follow(graph, lines, rules, probe, links, some, notes, memo, met)
        count = _score_met(graph, rules, probe, links, met[:count], notes, found[size:])
        found[size : size + count, 0] = links[first, 0]
        for hit in range(len(some)):
            notes[graph.other[some[hit, 1]]] = 0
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
