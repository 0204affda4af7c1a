"""A day's closing in Neo4j at a million lines, against the last release on a copy of one store."""

import gc
import json
import os
import shutil
import subprocess
import tracemalloc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.speed.bench import RELEASE, Bench, Row, cost_of, server_seconds
from callprint.lab import simulation
from callprint.settings import Settings
from callprint.stack import Stack
from callprint_cypher.connection import Connection
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_detector.closing import close_tick, read_family
from callprint_detector.method import Method
from callprint_detector.ticks import day_of, tick_of
from harness.commands import CALLPRINT

# Every look is due on the timed days.
SCENARIO = simulation.FullScenario(
    subscribers=1_000_000,
    history_days=28,
    churn_days=42,
    tail_days=0,
    calls_per_day=1.4,
    returner_share=0.0143,
)
# Controls are kept for up to ten days, so fewer would flatter them.
_WARM_UP, _TIMED_DAYS = 2, 11
_LAST = tick_of(SCENARIO.start) + SCENARIO.total_days - 1
_LIVE = _LAST - _WARM_UP - _TIMED_DAYS
_LOOKS = """
MATCH (t:CallprintTick) WHERE t.tick > $after
RETURN collect(t.body)
"""


class Day(NamedTuple):
    """The mean of the timed days: their looks, and CPU seconds."""

    looks: float
    detector: float
    server: float

    def __str__(self) -> str:
        return f"{1000 * self.detector / self.looks:.2f} ms ({1000 * self.server / self.looks:.2f})"


def measure(bench: Bench) -> Iterator[Row]:
    def load(folder: Path) -> None:
        files = bench.simulated("million", SCENARIO)
        with _servers(folder) as (_, variables):
            lines, live = ("--lines", files / "lines.csv"), ("--alert-from", day_of(_LIVE))
            cost_of(*bench.released, "load", files / "calls", *lines, *live, env=variables)
            cost_of(*bench.released, "run", "--through", day_of(_LIVE), env=variables)

    loaded = bench.made("loaded", load)
    with _copy_of(loaded) as (stack, variables):
        theirs = _timed_days(stack, variables, bench.released)
    with _copy_of(loaded) as (stack, variables):
        ours = _timed_days(stack, variables, CALLPRINT)
        what = f"The detector's CPU for a look at a million lines, against {RELEASE}"
        costs = f"{ours} and {theirs}, with Neo4j's in brackets; {ours.looks:,.0f} looks a day"
        yield Row(what, costs, ours.detector / theirs.detector, at_most=0.25)
        yield _memory(variables)


def _timed_days(stack: Stack, variables: dict[str, str], program: Sequence[str]) -> Day:
    """One process closes all the days, as a service does. Its start and warm-up are not counted."""
    command = [*program, "run", "--role", "detect", "--through", str(day_of(_LAST))]
    marks = []
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as service:
        for line in service.stderr:
            if any(f"closed {day_of(tick)}" in line for tick in (_LIVE + _WARM_UP, _LAST)):
                spent = psutil.Process(service.pid).cpu_times()
                marks.append((spent.user + spent.system, *server_seconds(stack)))
    if service.returncode:
        raise subprocess.CalledProcessError(service.returncode, command, stderr=line)
    with _connection(variables) as connection:
        [[reports]] = connection.run_text(_LOOKS, after=_LIVE + _WARM_UP)
    looks = sum(report["tested"] + report["untested"] for report in map(json.loads, reports))
    detector, server = ((end - start) / _TIMED_DAYS for start, end in zip(*marks, strict=True))
    return Day(looks / _TIMED_DAYS, detector, server)


def _memory(variables: dict[str, str]) -> Row:
    """What a detector keeps from one closing to the next, and the most that it holds during one."""
    method, start = Method(), tick_of(SCENARIO.start)
    with _connection(variables) as connection:
        family = read_family(Neo4jGraph(connection), method, start, _LAST)
        lines, cuts = len(family.lines), len(family.cuts.lines)
        tracemalloc.start()
        graph = Neo4jGraph(connection)
        close_tick(graph, method, start, _LAST + 1, tallied=True)
        gc.collect()
        held, peak = tracemalloc.get_traced_memory()
        # What is then left is the caches of spellings and hashes, which have a fixed size.
        del graph
        gc.collect()
        fixed, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    each = (held - fixed) / lines
    costs = (
        f"{each:.0f} bytes, with {cuts / lines:.1f} cuts for each of {lines:,} lines; "
        f"{(peak - fixed) / lines:,.0f} at a closing's peak"
    )
    return Row("Its memory for a line in the window, over 500 bytes", costs, each / 500, at_most=1)


def _connection(variables: dict[str, str]) -> Connection:
    return Connection(Settings.load(environment=variables).neo4j)


@contextmanager
def _copy_of(loaded: Path) -> Iterator[tuple[Stack, dict[str, str]]]:
    copy = shutil.copytree(loaded, loaded.with_name("copy"))
    try:
        with _servers(copy) as servers:
            yield servers
    finally:
        shutil.rmtree(copy)


@contextmanager
def _servers(folder: Path) -> Iterator[tuple[Stack, dict[str, str]]]:
    stack = Stack(folder, neo4j_heap="2g", neo4j_page_cache="6g")
    try:
        yield stack, os.environ | stack.up() | {"CALLPRINT_METRICS_PORT": "0"}
    finally:
        stack.down()
