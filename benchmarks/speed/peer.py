"""Neo4j's Graph Data Science library (GDS) on the same job, by filtered node similarity.

callprint closes each day in memory, with controls, and decides how many lines alert. GDS runs once,
at the end, is told that number, and has its settings chosen by the truth. Its time covers the
projection and the similarity, on circles that were cut from the calls and written beforehand.

GDS is GPL. It is fetched for this benchmark alone, and runs in a server of its own.
"""

import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, product
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import polars as pl
from jgo import build

from benchmarks.scenarios import intake_of, read_truth
from benchmarks.speed.bench import Bench, Row, seconds
from callprint.files.intake import Intake
from callprint.files.scanning import close_all, read_graph
from callprint.lab import simulation
from callprint.lab.outcomes import Outcome, judge, right_pairs
from callprint.stack import jars, ports
from callprint.stack.java import find_java
from callprint.stack.processes import Process
from callprint.stack.servers import Neo4j
from callprint.stack.state import StackState
from callprint_cypher.connection import Connection, Neo4jSettings
from callprint_detector.method import Method
from callprint_detector.records.lines import NEVER, Line, derive_lines
from callprint_detector.ticks import TICK
from harness.deployment import eventually

_VERSION = "2.13.9"
_GDS = [f"org.neo4j.gds:{name}:{_VERSION}" for name in ("proc", "opengds-extension")]
_SETTINGS = {"dbms.security.procedures.unrestricted": "gds.*", "client.allow_telemetry": "false"}
_METHOD = Method()
_METRICS = {
    "Jaccard": {"similarityMetric": "JACCARD"},
    "cosine of days": {"similarityMetric": "COSINE", "relationshipWeightProperty": "days"},
    "cosine of √days": {"similarityMetric": "COSINE", "relationshipWeightProperty": "root"},
}
_FEWEST_CONTACTS = (2, 5, 10)
_WRITE = """
UNWIND $circles AS circle
CREATE (line:$(circle.kind) {row: circle.row})
WITH line, circle UNWIND circle.links AS link
MERGE (contact:Contact {id: link.contact})
CREATE (line)-[:KNOWS {days: link.days, root: sqrt(link.days)}]->(contact)
"""
_PROJECT = """
CALL gds.graph.project('circles', ['New', 'Cut', 'Contact'],
  {KNOWS: {properties: ['days', 'root']}})
"""
# The filters cannot depend on the pair, so a few matches are taken, and the best allowed one kept.
_SIMILAR = """
CALL gds.nodeSimilarity.filtered.stream('circles', $options) YIELD node1, node2, similarity
RETURN gds.util.asNode(node1).row AS new, gds.util.asNode(node2).row AS old
ORDER BY similarity DESC, new, old
"""
_OPTIONS = {"sourceNodeFilter": "New", "targetNodeFilter": "Cut", "topK": 10}


def measure(bench: Bench) -> Iterator[Row]:
    small = simulation.Scenario(subscribers=3000, joiners=0.005, leavers=0.005)
    folder = bench.scenario or bench.simulated("peer", small, "csv")
    truth = read_truth(folder) if (folder / "truth.csv").exists() else []
    for _ in range(2):  # The first run loads the compiled loops.
        graph, ticks = read_graph(intake_of(folder), _METHOD)
        began = perf_counter()
        days = [(day.alerts, bool(day.looks)) for day in close_all(graph, _METHOD, ticks)]
        closing = perf_counter() - began
    ours = judge((alert for alerts, _ in days for alert in alerts), truth)
    busy = sum(has_looks for _, has_looks in days)
    lines, circles = _circles(intake_of(folder), ticks.start)

    with TemporaryDirectory(dir=bench.scratch) as folder, _server(Path(folder)) as neo4j:
        neo4j.run_text("CREATE CONSTRAINT FOR (c:Contact) REQUIRE c.id IS UNIQUE")
        for some in circles.iter_slices(500):
            neo4j.run_text(_WRITE, circles=some.to_dicts())

        def similar(metric: str, fewest: int) -> list[list[int]]:
            neo4j.run_text("CALL gds.graph.drop('circles', false) YIELD graphName RETURN 1")
            neo4j.run_text(_PROJECT)
            options = _OPTIONS | _METRICS[metric] | {"degreeCutoff": fewest}
            return neo4j.run_text(_SIMILAR, options=options)

        tried = {
            way: _judge(similar(*way), lines, truth, ours.alerts)
            for way in product(_METRICS, _FEWEST_CONTACTS)
        }
        best = max(tried, key=lambda way: tried[way].found)
        took = min(seconds(lambda: similar(*best)) for _ in range(5))

    if truth:
        theirs = tried[best]
        yield Row(
            f"Recall of {ours.planted} returns at {ours.alerts} alerts, against GDS",
            f"{ours.recall:.2f} and {theirs.recall:.2f}; {ours.false_share:.1%} and "
            f"{theirs.false_share:.1%} false; GDS with {best[0]}, from {best[1]} contacts",
        )
    yield Row(
        "A day's closing in memory, against one run of GDS",
        f"{closing / busy:.2f} and {took:.2f} s; {closing:.1f} s for all {busy} days with looks",
    )


def _circles(intake: Intake, start: int) -> tuple[list[Line], pl.DataFrame]:
    """New lines' contacts since connection, and watched lines' before the cut, without hubs."""
    events = sorted((e for batch in intake.events() for e in batch), key=lambda e: e.number)
    lines = [line for _, own in groupby(events, lambda e: e.number) for line in derive_lines(own)]
    spans = []
    for row, line in enumerate(lines):
        if line.since > start and _METHOD.tests(line):
            spans.append((row, "New", line.number, line.since, line.until))
        if line.cut != NEVER and _METHOD.is_owed(line):
            begin = max(line.since, line.cut - _METHOD.history)
            spans.append((row, "Cut", line.number, begin, line.cut))
    calls, tick = pl.concat(batch.frame for batch in intake.calls()), pl.col("start") // TICK
    ways = (("caller", "callee"), ("callee", "caller"))
    days = pl.concat(calls.select(number=a, contact=b, tick=tick) for a, b in ways).drop_nulls()
    return lines, (
        days.unique()
        .filter(pl.col("number").n_unique().over("contact") <= _METHOD.hub_limit)
        .join(pl.DataFrame(spans, ["row", "kind", "number", "lo", "hi"], orient="row"), "number")
        .filter(pl.col("tick").is_between("lo", "hi", closed="left"))
        .group_by("row", "kind", "contact")
        .len("days")
        .group_by("row", "kind")
        .agg(links=pl.struct("contact", "days"))
        .sort("row", "kind")
    )


def _judge(
    ranked: list[list[int]], lines: list[Line], truth: Sequence[tuple[str, str]], count: int
) -> Outcome:
    """The top `count` of the new lines' best matches, among the pairs that callprint allows."""
    best: dict[Line, Line] = {}
    for new, old in ((lines[a], lines[b]) for a, b in ranked):
        older = old.since < new.since and old.number != new.number
        if older and _METHOD.is_watched(old, new.since) and _METHOD.suspects(new, old):
            best.setdefault(new, old)
    raised = {(new.number, old.number) for new, old in list(best.items())[:count]}
    right = raised & right_pairs(truth)
    return Outcome(len(dict(truth)), len(dict(right)), len(raised), len(raised - right))


@contextmanager
def _server(folder: Path) -> Iterator[Connection]:
    """Not a `Stack`: Neo4j finds procedures in `plugins`, but extensions on its class path."""
    gds = {jar.name: jar for root in _GDS for jar in build(root).all_jars}
    paths = [*jars.fetch(jars.listed("neo4j"), lambda _: None), *gds.values()]
    server = Neo4j(folder, _SETTINGS, "2g", 1)
    state = StackState(ports={"bolt": ports.free_port(())})
    (plugins := server.folder / "plugins").mkdir(parents=True)
    for name in filter(lambda name: _VERSION in name, gds):
        (plugins / name).symlink_to(gds[name])
    server.configure(state)
    variables = {"CLASSPATH": os.pathsep.join(map(str, paths)), **server.variables()}
    java = find_java().program
    Process.spawn([java, *server.preparation(state)], variables, server.log).wait(300)
    process = Process.spawn([java, *server.arguments()], variables, server.log)
    try:
        eventually(lambda: server.started in server.log.read_text() or not process.alive(), 300)
        if not process.alive():
            raise RuntimeError(f"Neo4j with GDS did not start:\n{server.log.read_text()}")
        uri = f"bolt://{ports.HOST}:{state.ports['bolt']}"
        with Connection(Neo4jSettings(neo4j_uri=uri, neo4j_password=state.password)) as connection:
            yield connection
    finally:
        process.signal(signal.SIGKILL)
        process.wait(90)
