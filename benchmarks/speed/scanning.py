"""`scan` as a whole process: against pandas, against the last release, and beside a crowd."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.crowds import BASE, CROWDS
from benchmarks.operators import MONTH, simulated
from benchmarks.speed.bench import RELEASE, Bench, Cost, Row, cost_of
from callprint.lab.simulation import FullScenario
from harness.commands import CALLPRINT

# The days of the operator of three million lines in docs/figures.md.
_SHORT = MONTH | {"history_days": 28, "churn_days": 10, "tail_days": 7}
_SIZES = 200_000, 600_000


def measure(bench: Bench) -> Iterator[Row]:
    read = "import pandas, sys; pandas.read_csv(sys.argv[1])"
    usual = min(cost_of(sys.executable, "-c", read, bench.standard / "calls.csv.gz") for _ in "abc")
    ours = _scan(bench.standard, runs=3)
    yield _row("`scan` of 20,000 lines, against `pandas.read_csv`", ours, usual, 5)

    plain = bench.simulated("no-crowd", FullScenario(**BASE))
    usual = _scan(plain, runs=2)
    for at, name in enumerate(("A fleet of 900", "A call centre of 200")):
        ours = _scan(bench.simulated(f"crowd-{at}", FullScenario(**BASE | CROWDS[name])), runs=2)
        yield _row(f"{name} in 4,000 lines, against none", ours, usual, 2)

    # This compiles the release's kernels.
    _scan(plain, bench.released)
    month = simulated(bench.scratch, "ordinary", seed=31)
    ours, usual = _scan(month), _scan(month, bench.released)
    yield _row(f"`scan` of an ordinary month, against {RELEASE}", ours, usual, 0.6)

    small, large = (
        _scan(bench.simulated(f"lines-{n}", FullScenario(**_SHORT | {"subscribers": n}))).peak
        for n in _SIZES
    )
    each = 1000 * (large - small) / (_SIZES[1] - _SIZES[0])
    costs = (
        f"{each:.1f} KB: {small:,.0f} MB for {_SIZES[0]:,} lines, {large:,.0f} for {_SIZES[1]:,}"
    )
    yield Row("Its memory for each further line, over 2.5 KB", costs, each / 2.5, at_most=1)


def _scan(folder: Path, program: Sequence[str] = CALLPRINT, runs: int = 1) -> Cost:
    """The quickest of so many runs. A program's first one compiles its kernels."""
    [calls] = folder.glob("calls*")
    return min(
        cost_of(*program, "scan", calls, "--lines", folder / "lines.csv") for _ in range(runs)
    )


def _row(measure: str, ours: Cost, usual: Cost, most: float) -> Row:
    costs = f"{ours.seconds:.1f} and {usual.seconds:.1f} s"
    return Row(measure, costs, ours.seconds / usual.seconds, at_most=most)
