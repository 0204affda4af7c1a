"""The tails against enumeration, exact arithmetic, and graphs drawn by networkx."""

from collections import Counter
from decimal import Decimal
from fractions import Fraction
from itertools import combinations, product
from math import comb, factorial

import networkx as nx
import numpy as np
import pytest
from pytest import approx

from callprint_detector.controls import random_graphs as model


def exactly(value, rel=1e-9):
    """pytest's own absolute tolerance would pass any tail under 1e-12."""
    return approx(value, rel=rel, abs=0)


def overlaps(graph):
    links = nx.to_scipy_sparse_array(graph, weight=None)
    return (links @ links).toarray()[np.triu_indices(len(graph), 1)]


def degrees(graph):
    return np.array([degree for _, degree in graph.degree])


def observed_tail(graphs, s):
    return np.mean([(overlaps(graph)[:, None] >= s).mean(axis=0) for graph in graphs], axis=0)


def test_erdos_renyi_equals_the_enumeration_of_five_nodes():
    p, edges, tail, fitted = 0.3, list(combinations(range(5), 2)), np.zeros(5), 0
    for kept in product((0, 1), repeat=10):
        chance = p ** sum(kept) * (1 - p) ** (10 - sum(kept))
        present = {edge for edge, keep in zip(edges, kept, strict=True) if keep}
        tail[: 1 + sum({(0, c), (1, c)} <= present for c in (2, 3, 4))] += chance
        ends = np.array([sum(node in edge for edge in present) for node in range(5)])
        fitted += chance * model.erdos_renyi_fit(ends)
    assert model.erdos_renyi_tail(np.arange(5), 5, p) == exactly(tail)
    assert fitted == approx(p)


def test_erdos_renyi_against_simulation():
    s, graphs = np.arange(6), [nx.gnp_random_graph(200, 0.1, seed) for seed in range(40)]
    assert observed_tail(graphs, s) == approx(model.erdos_renyi_tail(s, 200, 0.1), rel=0.08)


@pytest.mark.parametrize("s", [12, 30, 90])
def test_far_tails_keep_their_digits(s):
    n, p, mean = 10**7, Decimal("1e-8"), Decimal("0.1")
    binomial = sum(comb(n, j) * p**j * (1 - p) ** (n - j) for j in range(s, s + 30))
    poisson = sum(mean**j / factorial(j) for j in range(s, s + 30)) / mean.exp()
    assert max(binomial, poisson) < 1e-20
    assert model.binomial_tail(np.array(s), n, 1e-8) == exactly(float(binomial), 1e-7)
    assert model.chung_lu_tail(np.array(s), 4, 25, 1e-3) == exactly(float(poisson))


def test_watts_strogatz_reference_values():
    tail = model.watts_strogatz_tail(np.array([0, 1, 5, 8, 9, 5000]), 1000, 5, 0.1)
    assert tail == exactly([1, 3.798170e-2, 6.447445e-3, 3.762902e-4, 1.042381e-6, 0], 1e-5)


def ring_counts(n, k, distance):
    ring = nx.circulant_graph(n, range(1, k + 1))
    others = set(ring) - {0, distance}
    ties = Counter(ring.has_edge(0, c) + ring.has_edge(distance, c) for c in others)
    return ties[0], ties[2], ties[1]


@pytest.mark.parametrize(("n", "k"), [(9, 2), (10, 2), (21, 2), (24, 3)])
def test_watts_strogatz_equals_exact_arithmetic_on_odd_and_even_rings(n, k):
    p = Fraction(1, 100)
    u = 1 - (1 - p / n) ** (2 * k)
    v = 1 - p * (1 - Fraction(1, n)) * (1 - p / n) ** (2 * k - 1)
    mixture = np.zeros(n - 1, object)
    for counts, pairs in Counter(ring_counts(n, k, other) for other in range(1, n)).items():
        mass = np.array([Fraction(pairs, n - 1)])
        for count, chance in zip(counts, (u * u, v * v, u * v), strict=True):
            for _ in range(count):
                mass = np.convolve(mass, [1 - chance, chance])
        mixture += mass
    tail = [float(sum(mixture[s:])) for s in range(n)]
    assert n < 20 or tail[-2] < 1e-60
    assert model.watts_strogatz_tail(np.arange(n), n, k, 0.01) == exactly(tail)


@pytest.mark.parametrize("p", [0, 1])
def test_watts_strogatz_at_the_ends_of_p(p):
    s = np.arange(8)
    tail = model.watts_strogatz_tail(s, 50, 3, p)
    assert tail[0] == 1 and (np.diff(tail) <= 0).all()
    assert p or tail == approx(observed_tail([nx.watts_strogatz_graph(50, 6, 0)], s))


def test_watts_strogatz_refuses_what_it_cannot_describe():
    with pytest.raises(ValueError, match="over 4k nodes"):
        model.watts_strogatz_tail(np.array(1), 20, 5, 0.1)
    with pytest.raises(ValueError, match="no triangles"):
        model.rewiring_from_clustering(0.0, 1)


def test_watts_strogatz_against_simulation():
    s, graphs = np.array([1, 5, 8]), [nx.watts_strogatz_graph(1000, 10, 0.1, i) for i in range(15)]
    assert observed_tail(graphs, s) == approx(model.watts_strogatz_tail(s, 1000, 5, 0.1), rel=0.07)


@pytest.mark.parametrize(
    ("p", "by_variance", "by_clustering"),
    [
        (0.01, (0.0103, 0.0015), (0.0106, 0.0015)),
        (0.1, (0.100, 0.0064), (0.103, 0.0045)),
        (0.5, (0.497, 0.033), (0.494, 0.008)),
        (0.9, (0.885, 0.11), (0.757, 0.006)),
    ],
)
def test_the_moment_estimators(p, by_variance, by_clustering):
    graphs = [nx.watts_strogatz_graph(1000, 10, p, seed) for seed in range(4)]
    fits = [model.watts_strogatz_fit(d.mean(), d.var()) for d in map(degrees, graphs)]
    clustered = [model.rewiring_from_clustering(nx.transitivity(graph), 5) for graph in graphs]
    assert {k for k, _ in fits} == {5}
    for found, (mean, sd) in (([p for _, p in fits], by_variance), (clustered, by_clustering)):
        assert np.mean(found) == approx(mean, abs=4 * sd / np.sqrt(len(graphs)))


def test_bollobas_riordan_reference_values():
    i, j = np.array([1, 2, 2, 10**5]), np.array([3, 3, 5, 10**6])
    found = model.bollobas_riordan_overlap(i, j)
    assert found[:3] == exactly([2 / 15, 2 / 5, 344 / 945])
    assert found[3] == exactly(2.312843e-5, 1e-6)
    assert model.bollobas_riordan_tail(np.arange(3), 1000) == approx([1, 0.013351, 0], abs=1e-6)


def test_bollobas_riordan_equals_the_enumeration_of_all_histories():
    n, shared = 7, Counter()
    for targets in product(*(range(t + 1) for t in range(n))):
        ends, chance, near = [], 1.0, [set() for _ in range(n)]
        for node, target in enumerate(targets):
            ends.append(node)
            chance *= ends.count(target) / len(ends)
            ends.append(target)
            if target != node:
                near[node].add(target)
                near[target].add(node)
        for i, j in combinations(range(n), 2):
            shared[i + 1, j + 1] += chance * len(near[i] & near[j])
    chances = list(shared.values())
    assert model.bollobas_riordan_overlap(*np.array(list(shared)).T) == approx(chances)
    assert model.bollobas_riordan_tail(np.array(1), n) == approx(np.mean(chances))


def test_bollobas_riordan_against_simulation():
    random, n, shares = np.random.default_rng(0), 1000, []
    for _ in range(300):
        ends = []
        for node, draw in enumerate(random.random(n).tolist()):
            ends.append(node)
            ends.append(ends[int(draw * len(ends))])
        edges = np.reshape(ends, (n, 2))
        d = np.bincount(edges[edges[:, 0] != edges[:, 1]].ravel())
        shares.append(d @ (d - 1) / (n * (n - 1)))
    error = np.std(shares) / np.sqrt(len(shares))
    assert np.mean(shares) == approx(model.bollobas_riordan_tail(np.array(1), n), abs=4 * error)


def poisson_tails(graph, s):
    d, (i, j) = degrees(graph), np.triu_indices(len(graph), 1)
    return model.chung_lu_tail(s, d[i], d[j], model.chung_lu_fit(np.bincount(d)))


@pytest.mark.parametrize("m", [2, 5])
def test_the_poisson_form_is_conservative_under_preferential_attachment(m):
    graphs = [nx.barabasi_albert_graph(1000, m, seed) for seed in range(2)]
    p_values = np.concatenate([poisson_tails(graph, overlaps(graph)) for graph in graphs])
    assert 0 < (p_values <= 1e-3).mean() < 0.3e-3


def test_chung_lu_against_simulation():
    weights = 12 * (600 / np.arange(1, 601)) ** (1 / 4)
    graphs = [nx.expected_degree_graph(weights, seed, selfloops=False) for seed in range(3)]
    for s in (1, 2):
        expected = np.mean([poisson_tails(graph, s).mean() for graph in graphs])
        assert observed_tail(graphs, np.array([s])) == approx(expected, rel=0.05)
