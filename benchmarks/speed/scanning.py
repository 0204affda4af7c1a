"""`scan` against pandas merely reading the same file, each as a whole process."""

import subprocess
import sys
from collections.abc import Iterator
from time import perf_counter

from benchmarks.speed.bench import Bench, Row, peak_megabytes


def measure(bench: Bench) -> Iterator[Row]:
    calls, lines = str(bench.standard / "calls.csv.gz"), str(bench.standard / "lines.csv")
    usual, _ = _run("-c", "import pandas, sys; pandas.read_csv(sys.argv[1])", calls)
    ours, peak = _run("-m", "callprint", "scan", calls, "--lines", lines)
    costs = f"{ours:.1f} and {usual:.1f} s"
    yield Row("`scan` of 20,000 lines, against `pandas.read_csv`", costs, ours / usual, at_most=5)
    yield Row("Its memory, over 2 GB", f"{peak:,.0f} MB", peak / 2000, at_most=1)


def _run(*arguments: str) -> tuple[float, float]:
    """The better of two runs' seconds, and its megabytes."""
    runs = []
    for _ in range(2):
        began, quiet = perf_counter(), subprocess.DEVNULL
        process = subprocess.Popen([sys.executable, *arguments], stdout=quiet, stderr=quiet)
        peak = peak_megabytes(process)
        runs.append((perf_counter() - began, peak))
    return min(runs)
