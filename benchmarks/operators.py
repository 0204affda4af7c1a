"""Alerts at several kinds of operator: python -m benchmarks.operators FOLDER [NAME|SEED...]

It simulates each operator into FOLDER, unless it is there already, and pools the seeds. Where
people change number honestly, it also says how well `rotations` finds them. Exits 1 if more than
5% of any row's alerts are false.
"""

import logging
import sys
from dataclasses import replace
from pathlib import Path
from time import process_time

import polars as pl

from benchmarks.scenarios import COLUMNS, Raised, first_raised, intake_of, read_truth, row
from callprint import Method, Reading
from callprint.files.scanning import close_all, read_graph
from callprint.lab import simulation
from callprint.lab.simulation.customers import KINDS
from callprint_detector.deciding.tallies import LIKELY
from callprint_detector.graph import Closing

# It has been cutting lines for five months, and one new line in seventy is a returner.
MONTH = {"subscribers": 60_000, "history_days": 30, "churn_days": 150, "tail_days": 10}
MONTH |= {"calls_per_day": 1.4, "returner_share": 0.0143}
PLAIN = MONTH | {"changer_share": 0, "prepaid_share": 0, "identifiers": False}
OPERATORS = {
    "ordinary": PLAIN,
    "changers": PLAIN | {"changer_share": 0.2},
    "prepaid": PLAIN | {"changer_share": 0.2, "prepaid_share": 1},
    "scarce": PLAIN | {"subscribers": 150_000, "churn_days": 120, "returner_share": 0.002},
    "no-clues": PLAIN | {"handset_share": 0},
    "everything": MONTH,
    "thin": PLAIN | {"tie_share": 0.2},
    "thin-no-clues": PLAIN | {"tie_share": 0.2, "handset_share": 0},
}


def simulated(root: Path, name: str, seed: int) -> Path:
    folder = root / f"{name}-{seed}"
    if not (folder / "rotations.csv").exists():
        operator = simulation.Operator(simulation.FullScenario(**OPERATORS[name], seed=seed))
        simulation.write(operator, folder, form="parquet")
        if name.endswith("no-clues"):
            lines = pl.read_csv(folder / "lines.csv", infer_schema=False)
            lines.drop("name", "address", "device").write_csv(folder / "lines.csv")
        changes = pl.DataFrame(operator.rotations, ["new_number", "old_number"], orient="row")
        changes.write_csv(folder / "rotations.csv")
    return folder


def scan(folder: Path, name: str) -> tuple[list[Closing], set[tuple[str, str]]]:
    """The closings, and the likely rotations."""
    method, scenario = Method(), simulation.FullScenario(**OPERATORS[name])
    reading = Reading(identifiers=KINDS) if scenario.identifiers else Reading()
    graph, ticks = read_graph(replace(intake_of(folder), reading=reading), method)
    closings, rotations = [], {}
    for closing in close_all(graph, method, ticks, tallied=bool(scenario.changer_share)):
        rotations = {
            k: v for k, v in rotations.items() if k.since <= closing.report.tick - method.window
        }
        rotations |= {one.new: one for one in closing.rotations if one.chance >= LIKELY}
        closings.append(Closing(closing.report, alerts=closing.alerts, leads=closing.leads))
    return closings, {(one.new.number, one.old.number) for one in rotations.values()}


def main(root: Path, names: list[str], seeds: list[int]) -> int:
    logging.disable()
    columns = *COLUMNS, "changers found", "right", "days with a failed self-check", "CPU s"
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    failed = False
    for name in names:
        returns, alerts, queue = 0, list[Raised](), list[Raised]()
        changers = likely = right = failures = took = 0
        for folder in (simulated(root, name, seed) for seed in seeds):
            began = process_time()
            closings, rotations = scan(folder, name)
            took += process_time() - began
            truth = read_truth(folder)
            returns += len(truth)
            alerts += first_raised(closings, truth, {"alert"})
            queue += first_raised(closings, truth, {"alert", "review", "lead"})
            known = set(pl.read_csv(folder / "rotations.csv", infer_schema=False).iter_rows())
            changers, likely = changers + len(known), likely + len(rotations)
            right += len(known & rotations)
            checks = (closing.report.health for closing in closings)
            failures += sum(one.decoys_failed or one.miscalibrated for one in checks if one)
        found = f"{right / changers:.2f} | {right / max(1, likely):.2f}" if changers else " | "
        print(row(name, returns, alerts, queue), f"{found} | {failures} | {took:.0f} |", flush=True)
        failed |= sum(not one.right for one in alerts) > Method().q * len(alerts)
    return int(failed)


if __name__ == "__main__":
    folder, *words = sys.argv[1:]
    chosen = [word for word in words if not word.isdigit()] or list(OPERATORS)
    sys.exit(main(Path(folder), chosen, [int(w) for w in words if w.isdigit()] or [31, 32, 33]))
