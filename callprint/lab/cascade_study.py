"""Reproduces tables 1 and 2 of Rezaei, Gao and Sarwate, "Influencers and the Giant Component"."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from callprint.exposure import cascades
from callprint.exposure.network import Network
from callprint.exposure.sources import from_edges
from callprint.progress import Track, untracked
from callprint_detector.errors import InputError
from callprint_detector.records.calls import Floats

SPREAD, PERCOLATIONS, CORE = 0.3, 1000, 3
NODES, DEGREE = 2500, 5
LEVELS = (99, 95, 90, 75, 50)
# How far one run may stray by chance.
GIANT_TOLERANCE, SECOND_TOLERANCE = 8, 1.5
_REAL, _ERDOS_RENYI, _CHUNG_LU = 50, 150, 100


@dataclass(frozen=True)
class PublishedCascades:
    """A graph's row, as the paper prints it."""

    name: str
    # Nodes whose chance of lying in the giant is at least each of LEVELS.
    counts: tuple[int, ...]
    tolerance: int
    # Table 1, for the real graphs: nodes and edges, and the two largest components' mean sizes.
    size: tuple[int, int] | None = None
    giant: float = 0
    second: float = 0


REAL = (
    PublishedCascades("ca-GrQc", (211, 383, 532, 906, 1765), _REAL, (2422, 10921), 1577.3, 28.99),
    PublishedCascades(
        "ca-HepTh", (462, 966, 1371, 2414, 4054), _REAL, (4909, 19352), 3494.7, 19.73
    ),
)
ERDOS_RENYI = PublishedCascades("Erdős–Rényi", (1, 3, 10, 433, 1737), _ERDOS_RENYI)
# Each with its printed exponent b, and the one that gives its counts.
CHUNG_LU = (
    (PublishedCascades("Chung–Lu, b = 1.1", (668, 994, 1269, 2043, 2459), _CHUNG_LU), 1.1, 0.5),
    (PublishedCascades("Chung–Lu, b = 1.5", (952, 1534, 1902, 2354, 2481), _CHUNG_LU), 1.5, 1.0),
    (PublishedCascades("Chung–Lu, b = 2", (622, 1171, 1599, 2234, 2446), _CHUNG_LU), 2.0, 1.5),
)


@dataclass(frozen=True)
class CascadeRow:
    """A published row, and what one run gives for it."""

    published: PublishedCascades
    size: tuple[int, int]
    giant: float
    second: float
    counts: tuple[int, ...]
    # The exponent that was used, where it is not the printed one.
    refitted: float | None = None

    @property
    def sizes_reproduce(self) -> bool:
        """Whether Table 1's figures agree, within what one run may stray."""
        printed = self.published
        return (
            self.size == printed.size
            and abs(self.giant - printed.giant) <= GIANT_TOLERANCE
            and abs(self.second - printed.second) <= SECOND_TOLERANCE
        )

    @property
    def counts_reproduce(self) -> bool:
        """Whether all of Table 2's counts agree, within the row's tolerance."""
        gaps = np.subtract(self.counts, self.published.counts)
        return bool(np.abs(gaps).max() <= self.published.tolerance)


def real_rows(folder: Path, seed: int, track: Track = untracked) -> Iterator[CascadeRow]:
    """Yield the rows of the two SNAP graphs in `folder`, each cut to its 3-core."""
    paths = [find_graph(folder, published.name) for published in REAL]
    for published, path in zip(REAL, paths, strict=True):
        network = from_edges([path])[0].core(CORE)
        yield _row(published, network, np.random.default_rng(seed), track)


def generated_rows(seed: int, track: Track = untracked) -> Iterator[CascadeRow]:
    """Yield the table's rows for the Erdős–Rényi and Chung–Lu graphs.

    Each row draws one graph, and runs all its cascades on it. A new graph for each cascade would
    give other counts.
    """
    rng = np.random.default_rng(seed)
    yield _row(ERDOS_RENYI, erdos_renyi(NODES, DEGREE, rng), rng, track)
    for published, printed, fitted in CHUNG_LU:
        yield _row(published, chung_lu(NODES, DEGREE, printed, rng), rng, track)
        yield _row(published, chung_lu(NODES, DEGREE, fitted, rng), rng, track, fitted)


def find_graph(folder: Path, name: str) -> Path:
    """Find the file called `name`, in any case and with any extension, or raise `InputError`."""
    for path in sorted(folder.iterdir()):
        if path.name.casefold().partition(".")[0] == name.casefold():
            return path
    raise InputError(f"{folder} has no {name}.txt.gz: get it from https://snap.stanford.edu/data/")


def erdos_renyi(nodes: int, degree: float, rng: Generator) -> Network:
    """Draw a random graph with this mean degree, in which every pair is as likely to be joined."""
    return _with_weights(np.full(nodes, float(degree)), rng)


def chung_lu(nodes: int, least: float, exponent: float, rng: Generator) -> Network:
    """Draw a random graph whose expected degrees follow a power law that starts at `least`."""
    return _with_weights(least * (nodes / np.arange(1, nodes + 1)) ** (1 / exponent), rng)


def _with_weights(weights: Floats, rng: Generator) -> Network:
    """Draw a graph that joins i and j with probability wᵢwⱼ / Σw, or always if that is over 1."""
    chances = np.outer(weights, weights / weights.sum())
    a, b = np.nonzero(np.triu(rng.random(chances.shape) < chances, 1))
    return Network([str(node) for node in range(len(weights))], a, b)


def _row(
    published: PublishedCascades,
    network: Network,
    rng: Generator,
    track: Track,
    refitted: float | None = None,
) -> CascadeRow:
    ran = cascades.run(
        network, SPREAD, 1, PERCOLATIONS, rng, lambda _, total: track(published.name, total)
    )
    counts = tuple(int((ran.chance >= level / 100).sum()) for level in LEVELS)
    return CascadeRow(
        published=published,
        size=(network.nodes, network.edges),
        giant=float(ran.giant.mean()),
        second=float(ran.second.mean()),
        counts=counts,
        refitted=refitted,
    )
