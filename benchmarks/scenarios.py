"""Recall and false share on scenario folders: python -m benchmarks.scenarios FOLDER [NULL]

Each folder under FOLDER holds calls.csv.gz, lines.csv and truth.csv. With the default null,
exits 1 if more than 5% of any scenario's alerts are false. A NULL of `textbook` sets the four
textbook nulls side by side, each with one look and no rings.
"""

import csv
import logging
import sys
from itertools import compress
from pathlib import Path
from statistics import median

import numpy as np

from callprint import Method
from callprint.files.intake import Intake
from callprint.files.scanning import close_all, read_graph
from callprint.lab.outcomes import Outcome, judge
from detector.deciding import fdr
from detector.deciding.report import Closing
from detector.nulls.textbook import FITS

# The VAST log ends three days after its switches.
ONE_LOOK, SHORT_LOGS = 14, {"vast": 3}


def read_truth(folder: Path) -> list[tuple[str, str]]:
    with (folder / "truth.csv").open(newline="") as file:
        return [(row["new_number"], row["old_number"]) for row in csv.DictReader(file)]


def close(folder: Path, method: Method) -> list[Closing]:
    graph, ticks = read_graph(Intake([folder / "calls.csv.gz"], [folder / "lines.csv"]), method)
    return list(close_all(graph, method, ticks))


def passing_pairs(closings: list[Closing], q: float) -> set[tuple[str, str]]:
    """The pairs that pass in one family of all looks. An alert names only a line's strongest."""
    looks = [look for closing in closings for look in closing.looks]
    pairs = [(look.line, suspect) for look in looks for suspect in look.suspects]
    p_values = np.array([suspect.p_value for _, suspect in pairs])
    passed = fdr.benjamini_yekutieli(p_values, sum(look.hypotheses for look in looks)) <= q
    return {(new.number, suspect.line.number) for new, suspect in compress(pairs, passed)}


def compare_textbook_nulls(folders: list[Path]) -> None:
    print("| scenario | counting |", " | ".join(f"`{null}`" for null in FITS), "|")
    print("|---" * (2 + len(FITS)) + "|")
    for folder in folders:
        truth, look = read_truth(folder), SHORT_LOGS.get(folder.name, ONE_LOOK)
        rows: dict[str, list[Outcome]] = {"pairs": [], "alerts": []}
        for null in FITS:
            method = Method(null=null, looks=(look,), rings=False)
            closings = close(folder, method)
            pairs = passing_pairs(closings, method.q)
            found = len(pairs & set(truth))
            rows["pairs"].append(Outcome(len(truth), found, len(pairs), len(pairs) - found))
            rows["alerts"].append(judge((a for done in closings for a in done.alerts), truth))
        for counting, outcomes in rows.items():
            cells = (
                f"{o.false_share:.2f} / {o.recall:.2f}" if truth else f"{o.false} false"
                for o in outcomes
            )
            print(f"| `{folder.name}` | {counting} |", " | ".join(cells), "|", flush=True)


def main(root: Path, null: str = "controls") -> int:
    logging.disable()
    folders = sorted(path.parent for path in root.glob("*/truth.csv"))
    if not folders:
        sys.exit(f"no scenario under {root}")
    if null == "textbook":
        compare_textbook_nulls(folders)
        return 0
    method = Method.model_validate({"null": null})
    print("| scenario | planted | alerts | false share | recall | with review | median days |")
    print("|---|---|---|---|---|---|---|")
    failed = 0
    for folder in folders:
        truth, closings = read_truth(folder), close(folder, method)
        alerts = [alert for closing in closings for alert in closing.alerts]
        strict, both = judge(alerts, truth), judge(alerts, truth, ("alert", "review"))
        days = [(a.raised - a.new_connected).days for a in alerts if a.tier == "alert"]
        print(
            f"| `{folder.name}` | {strict.planted} | {strict.alerts} | {strict.false_share:.2f} "
            f"| {strict.recall:.2f} | {both.false_share:.2f} / {both.recall:.2f} "
            f"| {f'{median(days):g}' if days else ''} |",
            flush=True,
        )
        failed += null == "controls" and strict.false_share > method.q
    return min(failed, 1)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *sys.argv[2:]))
