"""The label-free self-check beside the truth: python -m benchmarks.self_check FOLDER

Both are taken on the last day that has the most tested lines.
"""

import csv
import logging
import sys
from pathlib import Path

from callprint import Method
from callprint.files.intake import Intake
from callprint.files.scanning import close_all, read_graph
from callprint.lab.outcomes import judge
from callprint_detector.controls.family import window_at


def main(root: Path) -> None:
    logging.disable()
    method = Method()
    print("| scenario | estimate, keeping 70% | keeping all | true recall | passed | expected |")
    print("|---|---|---|---|---|---|")
    for folder in sorted(path.parent for path in root.glob("*/truth.csv")):
        with (folder / "truth.csv").open(newline="") as file:
            truth = {row["new_number"]: row["old_number"] for row in csv.DictReader(file)}
        graph, ticks = read_graph(Intake([folder / "calls.csv.gz"], [folder / "lines.csv"]), method)
        closings = list(close_all(graph, method, ticks))
        report = max((c.report for c in closings), key=lambda r: (r.family_size, r.tick))
        window = window_at(method, graph.start, report.tick)
        due = graph.lines.connected(range(window.start, window.stop + 1 - method.looks[0]))
        returns = [(number, truth[number]) for number in due.number.tolist() if number in truth]
        alerts = [a for c in closings if c.report.tick <= report.tick for a in c.alerts]
        if returns and (health := report.health) and health.recall_range:
            print(
                f"| `{folder.name}` | {health.recall:.2f} | {health.recall_range[1]:.2f} "
                f"| {judge(alerts, returns).recall:.2f} "
                f"| {health.held_out_passed} | {health.held_out_expected:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
