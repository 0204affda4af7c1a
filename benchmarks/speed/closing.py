"""A day's closing in Neo4j at a million lines, against the last release on a copy of one store."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmarks.speed.bench import RELEASE, Bench, Cost, Row, cost_of, server_seconds
from callprint.lab import simulation
from callprint.stack import Stack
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
Run = Callable[..., Cost]


def measure(bench: Bench) -> Iterator[Row]:
    def load(folder: Path) -> None:
        files = bench.simulated("million", SCENARIO)
        with _servers(folder, bench.released) as (_, run):
            lines = "--lines", files / "lines.csv"
            run("load", files / "calls", *lines, "--alert-from", day_of(_LIVE))
            run("run", "--through", day_of(_LIVE))

    loaded = bench.made("loaded", load)
    theirs, ours = (_a_day(loaded, program) for program in (bench.released, CALLPRINT))
    costs = "{:.1f} + {:.1f} and {:.1f} + {:.1f} s".format(*ours, *theirs)
    what = f"A closing at a million lines, against {RELEASE}: Neo4j's CPU + the service's"
    yield Row(what, costs, sum(ours) / sum(theirs), at_most=0.25)


def _a_day(loaded: Path, program: Sequence[str]) -> tuple[float, float]:
    copy = shutil.copytree(loaded, loaded.with_name("copy"))
    try:
        with _servers(copy, program) as (stack, run):
            run("run", "--role", "detect", "--through", day_of(_LIVE + _WARM_UP))
            [before] = server_seconds(stack)
            service = run("run", "--role", "detect", "--through", day_of(_LAST)).cpu
            [after] = server_seconds(stack)
    finally:
        shutil.rmtree(copy)
    return (after - before) / _TIMED_DAYS, service / _TIMED_DAYS


@contextmanager
def _servers(folder: Path, program: Sequence[str]) -> Iterator[tuple[Stack, Run]]:
    stack = Stack(folder, neo4j_heap="2g", neo4j_page_cache="6g")
    try:
        variables = os.environ | stack.up() | {"CALLPRINT_METRICS_PORT": "0"}
        yield stack, lambda *arguments: cost_of(*program, *arguments, env=variables)
    finally:
        stack.down()
