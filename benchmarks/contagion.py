"""The detector when default spreads between contacts: python -m benchmarks.contagion [SEEDS]

Each run is `callprint simulate --spread P`, and `callprint backtest --truth` on its files.
"""

import json
import subprocess
import sys
from collections import Counter
from tempfile import TemporaryDirectory

_OPERATOR = "--subscribers 8000 --joiners 0.002 --leavers 0.002 --churn-days 45 --tail-days 14"
_FIGURES = ("recall", "window_false_share", "false_share")


def backtest(spread: float, seed: int) -> dict:
    """One simulated operator's backtest, as JSON."""

    def callprint(arguments: str) -> bytes:
        line = [sys.executable, "-m", "callprint", *arguments.split()]
        return subprocess.run(line, check=True, capture_output=True, cwd=folder).stdout

    with TemporaryDirectory() as folder:
        callprint(f"simulate . {_OPERATOR} --spread {spread} --seed {seed}")
        files = "calls.csv.gz --lines lines.csv --truth truth.csv --truth-complete"
        return json.loads(callprint(f"backtest {files} --no-every-null --format json"))


def main(seeds: int = 3) -> None:
    """Print a row for each spread, pooled over the seeds."""
    print("| spread | found | false, busiest day | false, cumulative |\n|---|---|---|---|")
    for spread in (0, 0.1, 0.3, 0.6):
        counts, totals = Counter(), Counter()
        for seed in range(seeds):
            level = backtest(spread, seed)["nulls"]["controls"]["at_q"]
            counts.update({name: level[name]["count"] for name in _FIGURES})
            totals.update({name: level[name]["total"] for name in _FIGURES})
        cells = (
            f"{counts[n]} of {totals[n]} ({counts[n] / max(1, totals[n]):.1%})" for n in _FIGURES
        )
        print(f"| {spread} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
