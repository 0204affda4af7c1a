"""The backtest's headline beside the truth: python -m benchmarks.forecast FOLDER [SEED]

Each operator is simulated into FOLDER, as `benchmarks.operators` does it. The backtest knows
nothing of the operator's own returners, and the truth is what the alerts find of those.
"""

import logging
import sys
from pathlib import Path

from benchmarks.operators import scan, simulated
from benchmarks.scenarios import intake_of, read_truth
from callprint import Method, Plan
from callprint.lab.backtest import backtest
from callprint.lab.outcomes import judge


def main(root: Path, seed: int) -> None:
    logging.disable()
    print("| operator | too quiet | self-check | headline | truth |\n|---|---|---|---|---|")
    for name in ("ordinary", "no-clues", "thin", "thin-no-clues"):
        folder = simulated(root, name, seed)
        closings, _ = scan(folder, name)
        truth = judge((one for closing in closings for one in closing.alerts), read_truth(folder))
        health = max(closings, key=lambda closing: closing.report.family_size).report.health
        plan = Plan(seeds=1, keep=Plan().keep, every_null=False)
        headline = backtest(intake_of(folder), Method(), plan).at_q.recall.value
        figures = health.too_quiet, health.recall, headline, truth.recall
        print(f"| `{name}` |", " | ".join(f"{one:.2f}" for one in figures), "|", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 31)
