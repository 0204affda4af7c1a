"""What the benchmarks share: servers, simulated files, clocks and the rows that they print."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from time import perf_counter, sleep
from typing import NamedTuple

import numpy as np
import polars as pl
import psutil

from callprint.files.sending import Sender
from callprint.lab import simulation
from callprint.service import running
from callprint.stack import Stack
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_detector.method import Method
from callprint_detector.scoring.matches import Probes, Span
from callprint_ingest.parsing.batches import call_messages
from harness.deployment import Deployment

# 4.2 million calls, with 60 days of churn.
STANDARD = simulation.Scenario(subscribers=20_000, calls_per_day=1.4)
LIVE_BATCH = 1000
RELEASE = "b56e28f"


@dataclass(frozen=True)
class Row:
    measure: str
    costs: str
    ratio: float | None = None
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self) -> str:
        if self.ratio is None:
            return f"| {self.measure} | | | {self.costs} |"
        target = f"≥ {self.at_least:g}" if self.at_least else f"≤ {self.at_most:g}"
        met = (self.at_least or 0) <= self.ratio <= (self.at_most or self.ratio)
        outcome = target if met else f"{target}: missed"
        return f"| {self.measure} | {self.ratio:.2f} | {outcome} | {self.costs} |"


@dataclass
class Bench:
    scratch: Path
    scenario: Path | None

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """A folder of the scratch one, which is made unless an earlier run has left it whole."""
        folder, mark = self.scratch / name, self.scratch / f"{name}.made"
        if not mark.exists():
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            mark.touch()
        return folder

    def simulated(self, name: str, scenario: simulation.Scenario, form: str = "parquet") -> Path:
        return self.made(
            name, lambda to: simulation.write(simulation.Operator(scenario), to, form=form)
        )

    @property
    def standard(self) -> Path:
        return self.simulated("standard", STANDARD, "csv")

    @property
    def released(self) -> tuple[str, ...]:
        """The command line of the last release, whose source comes from this repository."""

        def unpack(folder: Path) -> None:
            archive = folder.with_suffix(".tar")
            subprocess.run(["git", "archive", "--output", archive, RELEASE], check=True)
            shutil.unpack_archive(archive, folder)

        source = self.made("released", unpack)
        roots = [str(source / root) for root in ("", "cypher", "detector", "ingest")]
        program = f"import sys; sys.path[:0] = {roots!r}; import callprint.__main__"
        return sys.executable, "-c", program

    @contextmanager
    def servers(self) -> Iterator[Deployment]:
        """New ones, with a page cache that holds the largest graph here."""
        with TemporaryDirectory(dir=self.scratch) as folder:
            stack = Stack(Path(folder), neo4j_heap="2g", neo4j_page_cache="3g")
            try:
                with Deployment(stack.up(), Path(folder)) as deployment:
                    yield deployment
            finally:
                stack.down()


def seconds(work: Callable[[], object]) -> float:
    began = perf_counter()
    work()
    return perf_counter() - began


def peak_megabytes(process: subprocess.Popen[bytes]) -> float:
    """Wait for a process to succeed. A child's own record would start at its parent's size."""
    watched, peak = psutil.Process(process.pid), 0
    while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        peak = max(peak, watched.memory_info().rss)
        sleep(0.02)
    if process.wait():
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return peak / 1e6


class Cost(NamedTuple):
    seconds: float
    cpu: float
    # In megabytes.
    peak: float


def cost_of(*words: object, env: dict[str, str] | None = None) -> Cost:
    """Run a program to its end. What it prints is shown only if it fails."""
    with TemporaryFile() as log:
        began, before = perf_counter(), sum(os.times()[2:4])
        process = subprocess.Popen(list(map(str, words)), stdout=log, stderr=log, env=env)
        try:
            peak = peak_megabytes(process)
        except subprocess.CalledProcessError:
            log.seek(0)
            sys.exit(log.read().decode())
    return Cost(perf_counter() - began, sum(os.times()[2:4]) - before, peak)


def server_seconds(stack: Stack) -> list[float]:
    """Each Neo4j server's CPU time so far, outside its just-in-time compiler."""

    def spent(pid: int) -> float:
        server = psutil.Process(pid)
        compiling = sum(
            thread.user_time + thread.system_time
            for thread in server.threads()
            if "Compiler" in Path(f"/proc/{pid}/task/{thread.id}/comm").read_text()
        )
        return sum(server.cpu_times()[:2]) - compiling

    return [spent(pid) for name, pid in sorted(stack.pids().items()) if name.startswith("neo4j")]


def send(deployment: Deployment, calls: pl.DataFrame) -> None:
    sender = Sender(deployment.cluster, deployment.producer)
    for some in calls.iter_slices(20_000):
        sender.calls(call_messages(some))


def ingest_rate(deployment: Deployment, batch_size: int | None = None) -> float:
    """Calls a second from the topic to the graph. Small batches are timed once they flow."""
    changes = {"batch_size": batch_size} if batch_size else {}
    settings = deployment.settings
    settings = replace(settings, service=settings.service.model_copy(update=changes))
    steps = [(perf_counter(), 0)]

    def advance(count: int) -> None:
        steps.append((perf_counter(), count))

    running.run(settings, ["ingest"], date.min, track=lambda *_: advance)
    first, *rest = steps[1:] if batch_size else steps
    return sum(count for _, count in rest) / (rest[-1][0] - first[0])


def probes_of(graph: Neo4jGraph, stop: int, count: int) -> tuple[Probes, Span]:
    """Settled lines, and the 14-day look that ends on `stop`."""
    method = Method()
    span = Span(
        stop - 14, 14, method, graph.contacts.hubs(range(stop - method.history, stop), method)
    )
    lines = graph.lines.established(span.since, None, count)
    return lines.take(np.array([number not in span.hubs for number in lines.number])), span


def best_rate(count: int, work: Callable[[], object], runs: int = 5) -> float:
    """The Java machine compiles as it goes, so the first runs say little."""
    return count / min(seconds(work) for _ in range(runs))
