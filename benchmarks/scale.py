"""A simulated operator at full size: python -m benchmarks.scale files|service|shards FOLDER

FOLDER is what `callprint simulate FOLDER --parquet` wrote. Each part runs the commands that a user
would, and prints their time and memory.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from operator import sub
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import click

from benchmarks.scenarios import read_truth
from benchmarks.speed.bench import peak_megabytes, probes_of, server_seconds
from callprint.lab.outcomes import judge
from callprint.stack import Stack
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.store.shards import sizes
from callprint_detector.cases.alerts import Alert
from callprint_detector.scoring.ranking import match
from harness.commands import CALLPRINT
from harness.deployment import Deployment

FOLDER = click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))


@click.group()
def main() -> None:
    """Times and memory at an operator's size."""


@main.command(context_settings={"ignore_unknown_options": True})
@FOLDER
@click.argument("flags", nargs=-1)
def files(folder: Path, flags: tuple[str, ...]) -> None:
    """`scan` with these FLAGS."""
    line = [*CALLPRINT, "scan", folder / "calls", "--lines", folder / "lines.csv", *flags]
    with TemporaryDirectory() as scratch, (out := Path(scratch) / "out").open("wb") as file:
        began = perf_counter()
        peak = peak_megabytes(
            subprocess.Popen([*line, "--format", "jsonl", "--leads"], stdout=file)
        )
        print(f"scan: {perf_counter() - began:.0f} s, {peak:,.0f} MB")
        _judge([Alert.model_validate_json(row) for row in out.read_bytes().splitlines()], folder)


@main.command()
@FOLDER
@click.option("--days", default=3, help="The last so many days are closed.")
def service(folder: Path, days: int) -> None:
    """`load` every day into one server, then close the last few."""
    dates = [date.fromisoformat(path.stem) for path in _days(folder)]
    with _servers(1, "3g", "6g") as (deployment, _):
        began, lines = perf_counter(), folder / "lines.csv"
        load = deployment.spawn(
            "load", folder / "calls", "--lines", lines, "--alert-from", dates[-days]
        )
        peak, counts = peak_megabytes(load), deployment.store.counts()
        print(f"load: {perf_counter() - began:.0f} s, {peak:,.0f} MB, {counts}", flush=True)
        for day in dates[-days:]:
            began = perf_counter()
            peak = peak_megabytes(deployment.spawn("run", "--through", day))
            report, took = deployment.store.last_report(), perf_counter() - began
            print(f"{day}: {took:.0f} s, {peak:,.0f} MB, {report.tested:,} tested", flush=True)
        stored = (deployment.folder / "neo4j/data/databases/neo4j").rglob("*")
        print(f"store: {sum(file.stat().st_size for file in stored) / 1e6:,.0f} MB")
        _judge(deployment.alerts(), folder)


@main.command()
@FOLDER
@click.option("--counts", default="1,3", help="The numbers of shards to compare.")
def shards(folder: Path, counts: str) -> None:
    """Each shard's pairs, and its CPU seconds for ingesting and closing the last two days.

    Last comes the detector's own CPU for scoring a probe on so many shards.
    """
    *history, first, second, third, fourth = _days(folder)
    print("| shards | shard | pairs | ingest, CPU s | closing, CPU s |\n|---|---|---|---|---|")
    costs = {}
    for count in map(int, counts.split(",")):
        with _servers(count, "1g", "1g") as (deployment, stack):
            lines = folder / "lines.csv"
            _run(deployment, "load", *history, "--lines", lines, "--alert-from", first.stem)
            # The first two days warm each Java machine, and take in every line.
            for days in ((first, second), (third, fourth)):
                deployment.cli("send", *days)
                flags = "--through", days[-1].stem, "--batch-size", 20_000
                ingest = _cpu_seconds(stack, deployment, "run", "--role", "ingest", *flags)
                closing = _cpu_seconds(stack, deployment, "run", "--role", "detect", *flags)
            rows = zip(sizes(deployment.connection), ingest, closing, strict=True)
            for at, ((_, pairs), writing, scoring) in enumerate(rows, 1):
                print(f"| {count} | {at} | {pairs:,} | {writing:.1f} | {scoring:.1f} |", flush=True)
            costs[count] = _probe_seconds(deployment)
    for count, cost in costs.items():
        print(f"A probe on {count}: {1e6 * cost:.0f} µs of the detector's CPU")


def _probe_seconds(deployment: Deployment) -> float:
    graph = Neo4jGraph(deployment.connection)
    probes, span = probes_of(graph, deployment.store.state().closed + 1, 5000)

    def spent() -> float:
        began = process_time()
        match(graph.contacts, probes, span)
        return process_time() - began

    return min(spent() for _ in range(5)) / len(probes)


def _days(folder: Path) -> list[Path]:
    return sorted((folder / "calls").glob("*.parquet"))


@contextmanager
def _servers(count: int, heap: str, cache: str) -> Iterator[tuple[Deployment, Stack]]:
    with TemporaryDirectory(prefix="callprint-") as scratch:
        stack = Stack(Path(scratch), neo4j_heap=heap, neo4j_page_cache=cache)
        try:
            with Deployment(stack.up(shards=count), Path(scratch)) as deployment:
                yield deployment, stack
        finally:
            stack.down()


def _run(deployment: Deployment, *arguments: object) -> None:
    """Unlike `Deployment.cli`, this has no time limit."""
    if deployment.spawn(*arguments).wait():
        sys.exit(f"callprint {arguments} failed")


def _cpu_seconds(stack: Stack, deployment: Deployment, *arguments: object) -> list[float]:
    """What each Neo4j server spends on a command."""
    before = server_seconds(stack)
    _run(deployment, *arguments)
    return list(map(sub, server_seconds(stack), before))


def _judge(revisions: list[Alert], folder: Path) -> None:
    for name, tiers in (("alerts", ("alert",)), ("queue", ("alert", "review", "lead"))):
        found = judge(revisions, read_truth(folder), tiers)
        print(
            f"{name}: {found.found} of {found.planted} found, {found.false} of {found.alerts} false"
        )


if __name__ == "__main__":
    main()
