"""Recall and false share on scenario folders: python -m benchmarks.scenarios FOLDER [NULL]

Each folder under FOLDER holds calls, lines.csv and truth.csv, as `benchmarks.plant` or `simulate`
writes them. Folders whose names differ only in a last `-SEED` are pooled. With the default null,
exits 1 if more than 5% of any row's alerts are false. A second table follows where people return
twice. A NULL of `signals` keeps the default null, and adds a table of signals.
A NULL of `textbook` sets the four textbook nulls side by side, each with one look and no rings.
"""

import csv
import logging
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress, groupby
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import numpy as np

from callprint import Method
from callprint.files.intake import Intake
from callprint.files.scanning import close_all, close_with_signals, read_graph
from callprint.lab.outcomes import Outcome, judge, right_pairs
from callprint_detector import fdr
from callprint_detector.cases.signals import Signal
from callprint_detector.controls.textbook import FITS
from callprint_detector.evidence.model import Model
from callprint_detector.graph import Closing
from callprint_ingest.files.sources import expand

# The VAST log ends three days after its switches.
ONE_LOOK, SHORT_LOGS = 14, {"vast": 3}
COLUMNS = (
    *("scenario", "returns", "alerts: recall", "by day 2", "false"),
    *("queue: recall", "within a week", "right", "mean chance"),
)


class Raised(NamedTuple):
    """A pair, as it was first raised in some tiers."""

    right: bool
    days: int
    chance: float


class Third(NamedTuple):
    """A third line, at the end."""

    tested: bool
    alert: bool


def read_truth(folder: Path) -> list[tuple[str, str]]:
    with (folder / "truth.csv").open(newline="") as file:
        return [(row["new_number"], row["old_number"]) for row in csv.DictReader(file)]


def intake_of(folder: Path) -> Intake:
    return Intake(expand([str(next(folder.glob("calls*")))]), [folder / "lines.csv"])


def close(folder: Path, method: Method, signals: list[Signal] | None = None) -> list[Closing]:
    """With a list for `signals`, those are replayed into it."""
    intake = intake_of(folder)
    graph, ticks = read_graph(intake, method)
    if signals is None:
        days = (([], closing) for closing in close_all(graph, method, ticks))
    else:
        signals.clear()
        days = close_with_signals(intake, graph, method, ticks)
    closings = []
    for early, closing in days:
        if signals is not None:
            signals += early
        closings.append(replace(closing, tested=(), findings=(), model=Model()))
    return closings


def signal_counts(
    signals: Sequence[Signal], closings: Sequence[Closing], truth: Sequence[tuple[str, str]]
) -> tuple[list[bool], list[float | None]]:
    """Whether each signal is right, and the hours gained on each return raised by day 3."""
    right = right_pairs(truth)
    first = [one for one in signals if one.revision == 1]
    at = {one.id: one.raised for one in first if (one.new_number, one.old_number) in right}
    gained: dict[str, float | None] = {}
    for one in (one for closing in closings for one in closing.revisions):
        if (one.new_number, one.old_number) in right and (one.raised - one.new_connected).days <= 3:
            # A day closes `lateness` hours after its end.
            hours = (one.raised - at[one.id]).total_seconds() / 3600 + 6 if one.id in at else None
            gained.setdefault(one.id, hours)
    return [one.id in at for one in first], list(gained.values())


def signal_row(name: str, right: Sequence[bool], gained: Sequence[float | None]) -> str:
    hours = [one for one in gained if one is not None]
    counts = f"{sum(right)} of {len(right)} | {len(hours)} of {len(gained)}"
    return f"| `{name}` | {counts} | {median(hours or [0]):.0f} |"


def first_raised(
    closings: Sequence[Closing], truth: Sequence[tuple[str, str]], tiers: Collection[str]
) -> list[Raised]:
    """Each pair once. A second right pair of one new line is no second return."""
    right, first = right_pairs(truth), {}
    for one in (one for closing in closings for one in closing.revisions if one.tier in tiers):
        is_right = (pair := (one.new_number, one.old_number)) in right
        raised = Raised(is_right, (one.raised - one.new_connected).days, one.chance or 0)
        first.setdefault(one.new_number if is_right else pair, raised)
    return list(first.values())


def third_lines(closings: Sequence[Closing], truth: Sequence[tuple[str, str]]) -> list[Third]:
    """The new lines of people whose previous line stands as an alert."""
    right = right_pairs(truth)
    last = {one.new_number: one for closing in closings for one in closing.revisions}
    alerted = {new for new, one in last.items() if one.tier == "alert"}
    found = {new for new in alerted if (new, last[new].old_number) in right}
    tested = {look.line.number for done in closings for look in done.looks if look.hypotheses}
    return [Third(new in tested, new in found) for new, old in truth if old in found]


def row(name: str, returns: int, alerts: Sequence[Raised], queue: Sequence[Raised]) -> str:
    def recall(raised: Sequence[Raised], days: float = np.inf) -> str:
        found = sum(one.right and one.days <= days for one in raised)
        return f"{found / returns:.2f}" if returns else ""

    false = f"{sum(not one.right for one in alerts)} of {len(alerts)}"
    right = f"{mean(one.right for one in queue):.2f}" if queue else "none raised"
    chance = f"{mean(one.chance for one in queue):.2f}" if queue else ""
    cells = recall(alerts), recall(alerts, 2), false, recall(queue), recall(queue, 7), right, chance
    return f"| `{name}` | {returns} | {' | '.join(cells)} |"


def passing_pairs(closings: list[Closing], q: float) -> set[tuple[str, str]]:
    """The pairs that pass in one family of all looks. An alert names only a line's strongest."""
    looks = [look for closing in closings for look in closing.looks]
    pairs = [(look.line, suspect) for look in looks for suspect in look.suspects]
    p_values = np.array([suspect.tail for _, suspect in pairs])
    passed = fdr.benjamini_yekutieli(p_values, sum(look.hypotheses for look in looks)) <= q
    return {(new.number, suspect.line.number) for new, suspect in compress(pairs, passed)}


def compare_textbook_nulls(folders: list[Path]) -> None:
    print("| scenario | counting |", " | ".join(f"`{null}`" for null in FITS), "|")
    print("|---" * (2 + len(FITS)) + "|")
    for folder in folders:
        truth, look = read_truth(folder), SHORT_LOGS.get(folder.name, ONE_LOOK)
        rows: dict[str, list[Outcome]] = {"pairs": [], "alerts": []}
        for null in FITS:
            method = Method(null=null, looks=(look,), min_contacts=3, rings=False)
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
    signals, early = (list[Signal]() if null == "signals" else None), []
    null = "controls" if null == "signals" else null
    method, failed = Method.model_validate({"null": null}), False
    thirds: dict[str, list[Third]] = defaultdict(list)
    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    for name, seeds in groupby(folders, lambda folder: re.sub(r"-\d+$", "", folder.name)):
        returns, alerts, queue = 0, list[Raised](), list[Raised]()
        right, gained = list[bool](), list[float | None]()
        for folder in seeds:
            truth, closings = read_truth(folder), close(folder, method, signals)
            more_right, more_gained = signal_counts(signals or (), closings, truth)
            right, gained = right + more_right, gained + more_gained
            returns += len(truth)
            alerts += first_raised(closings, truth, {"alert"})
            queue += first_raised(closings, truth, {"alert", "review", "lead"})
            thirds[name] += third_lines(closings, truth)
        print(row(name, returns, alerts, queue), flush=True)
        early.append(signal_row(name, right, gained))
        false = sum(not one.right for one in alerts)
        failed |= null == "controls" and false > method.q * len(alerts)
    if signals is not None:
        print(
            "\n| scenario | signals right | raised by day 3, and signalled first | hours gained |"
        )
        print("|---|---|---|---|", *early, sep="\n")
    if any(thirds.values()):
        print("\n| scenario | third lines | with enough contacts to test | stand as alerts |")
        print("|---|---|---|---|")
    for name, lines in thirds.items():
        if lines:
            tested, alerted = map(sum, zip(*lines, strict=True))
            print(f"| `{name}` | {len(lines)} | {tested} | {alerted} |")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *sys.argv[2:]))
