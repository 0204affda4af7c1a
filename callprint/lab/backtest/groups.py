"""Results by group of new lines: who is found, and who bears the false cases."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from callprint.cases.proportions import Proportion
from callprint.cases.turnover import in_order
from callprint.lab.backtest.queue import TIERS
from callprint.lab.backtest.replay import Run
from callprint_detector.deciding.tallies import By


@dataclass(frozen=True)
class Group:
    """The results for the new lines of one segment, region, dealer or size of circle.

    `name` is empty for the lines that do not say which they are in.
    """

    name: str
    # Of all its new lines, those with a case in any tier.
    cases: Proportion
    # Of its honest new lines, those with a false case, and those with a false alert.
    false_cases: Proportion
    false_alerts: Proportion
    # Of its returners, those that an alert found.
    recall: Proportion


def measure(runs: Sequence[Run], by: By) -> list[Group]:
    """Give each group's results. Under a partial truth, all but known returners count as honest."""
    marks: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        trial = run.trial
        raised = {(one.pair, one.tier) for day in run.days for one in day.revisions}
        cases = {pair[0] for pair, tier in raised if tier in TIERS}
        found = trial.found(pair for pair, tier in raised if tier == "alert")
        wrong = {(p[0], tier) for p, tier in raised if p not in trial.right and trial.can_judge(p)}
        for number, groups in run.groups.items():
            if trial.is_planted and number not in trial.covered:
                continue
            own = marks[groups[by]]
            own["cases"].append(number in cases)
            if number in trial.returners:
                own["recall"].append(number in found)
            elif trial.knows_wrong:
                own["false_cases"].append(any((number, tier) in wrong for tier in TIERS))
                own["false_alerts"].append((number, "alert") in wrong)
    return [
        Group(
            name=name,
            cases=_share(marks[name]["cases"]),
            false_cases=_share(marks[name]["false_cases"]),
            false_alerts=_share(marks[name]["false_alerts"]),
            recall=_share(marks[name]["recall"]),
        )
        for name in in_order(marks)
    ]


def _share(marks: Sequence[bool]) -> Proportion:
    return Proportion.of(sum(marks), len(marks))
