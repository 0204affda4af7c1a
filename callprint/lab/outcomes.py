"""Counting alerts against the truth."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from callprint_detector.cases.alerts import Alert, Tier


class Outcome(NamedTuple):
    """The counts of returns `planted` and `found`, and of `alerts` raised and `false`."""

    planted: int
    found: int
    alerts: int
    false: int

    @property
    def recall(self) -> float:
        """The share of returns that were found, or 0 if there were none."""
        return self.found / self.planted if self.planted else 0.0

    @property
    def false_share(self) -> float:
        """The share of raised pairs that were wrong, or 0 if none was raised."""
        return self.false / self.alerts if self.alerts else 0.0


def right_pairs(truth: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
    """Pair each new number of these (new, old) returns with every earlier number of its person."""
    before: dict[str, set[str]] = defaultdict(set)
    for new, old in truth:
        before[new].add(old)
    pairs = set()
    for new in before:
        waiting = list(before[new])
        while waiting:
            old = waiting.pop()
            if old != new and (new, old) not in pairs:
                pairs.add((new, old))
                waiting += before.get(old, ())
    return pairs


def judge(
    alerts: Iterable[Alert],
    truth: Collection[tuple[str, str]],
    tiers: tuple[Tier, ...] = ("alert",),
) -> Outcome:
    """Count the pairs that were ever raised in `tiers` against the truth, each pair once.

    A pair is right if its old number is any earlier line of the same person.
    """
    raised = {(alert.new_number, alert.old_number) for alert in alerts if alert.tier in tiers}
    right = raised & right_pairs(truth)
    planted, found = {new for new, _ in truth}, {new for new, _ in right}
    return Outcome(len(planted), len(found), len(raised), len(raised - right))
