"""Cascades against networkx, and memory at a million edges: python -m benchmarks.exposure GRAPHS"""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import networkx as nx
import numpy as np

from callprint.exposure import cascades
from callprint.exposure.sources import from_edges
from callprint.lab.cascade_study import SPREAD, find_graph

CASCADES, LEAST_SPEEDUP = 1000, 10
NODES, EDGES, MOST_BYTES = 200_000, 1_000_000, 2e9


def plain_loop(graph: nx.Graph) -> float:
    """The same tallies, by the same method. Gives the largest component's mean size."""
    coins, nodes, edges = random.Random(0), list(graph), list(graph.edges)
    in_giant, active = Counter(), Counter()
    for _ in range(CASCADES):
        kept = nx.Graph()
        kept.add_nodes_from(nodes)
        kept.add_edges_from(edge for edge in edges if coins.random() < SPREAD)
        parts, seed = list(nx.connected_components(kept)), coins.choice(nodes)
        in_giant.update(max(parts, key=len))
        active.update(next(part for part in parts if seed in part))
    return in_giant.total() / CASCADES


def is_fast(folder: Path) -> bool:
    """Whether the cascades beat a networkx loop tenfold, and agree with it."""
    network, _ = from_edges([find_graph(folder, "ca-HepTh")])
    graph = nx.empty_graph(network.nodes)
    graph.add_edges_from(zip(network.a.tolist(), network.b.tolist(), strict=True))
    start = time.process_time()
    giant = cascades.run(network, SPREAD, 1, CASCADES, np.random.default_rng(0)).giant.mean()
    ours = time.process_time() - start
    plain_giant = plain_loop(graph)
    plain = time.process_time() - start - ours
    print(
        f"{CASCADES:,} cascades on ca-HepTh: {ours:.2f} s of CPU against {plain:.1f} s, "
        f"{plain / ours:.1f}×. Mean giants {giant:.0f} and {plain_giant:.0f}.",
        flush=True,
    )
    return plain / ours >= LEAST_SPEEDUP and abs(giant / plain_giant - 1) < 0.01


def is_small() -> bool:
    """Whether an audit of a million edges stays under its memory limit."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "edges.txt"
        # Some rows will be loops or repeats.
        ends = np.random.default_rng(0).integers(NODES, size=(EDGES + 100, 2))
        np.savetxt(file, 447_900_000_000 + ends, "%d")
        command = [sys.executable, "-m", "callprint", "exposure", "--edges", file, "--format=json"]
        start = time.monotonic()
        audit = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    print(
        f"The whole audit of {audit['nodes']:,} people and {audit['edges']:,} edges: "
        f"{time.monotonic() - start:.0f} s, and {peak / 1e9:.2f} GB at its peak."
    )
    return peak < MOST_BYTES


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(int(not all([is_fast(Path(sys.argv[1])), is_small()])))
