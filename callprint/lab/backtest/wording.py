"""A backtest's findings and assumptions, in words that name no number of a line."""

from collections.abc import Sequence

from callprint.cases.proportions import Proportion
from callprint.lab.backtest.plan import ENOUGH_RETURNS, Calendar, Plan, head_counts
from callprint.lab.backtest.queue import Queue
from callprint.lab.backtest.results import Kept, Level, SelfCheck
from callprint.reports.pages import percent
from callprint_detector.method import Method
from callprint_detector.ticks import day_of

_FEW_CONTROLS = 500
_NOTABLE_RATIO = 1.25
# New lines for each returner at an operator, and the fewest that still pass for that.
_REALISTIC, _NEARLY_REALISTIC = 70, 45
COMPLETE = (
    "The truth file is taken to list every return. An alert is true only if it names a returner "
    "and an earlier line of theirs. If some fraud is missing, the false share is too high."
)
JUDGED = (
    "An alert counts only if the truth file confirms or rejects its pair; the others are unknown. "
    "If the file lists every return, add --truth-complete. If the cases were found by their calls, "
    "recall is too high."
)
OWN = (
    "A case counts only if the truth file confirms or rejects its pair; the others are unknown. "
    "To measure recall, leave out --truth, or give returns that were found in other ways."
)
RENUMBERED = (
    "Nothing is planted. Your own changes of number serve as returns: each new line's account, "
    "name, address and identifiers are hidden, and its old line counts as cut for a watched "
    "reason. These customers hid nothing, so real returners may be harder to find."
)
NOT_COMPLETE = (
    "--truth-complete is ignored: an export of callprint's own cases cannot list the returns "
    "that it missed."
)
TIERS = {"alert": "Alerts", "review": "With reviews", "lead": "With leads"}


def with_interval(share: Proportion) -> str:
    """Write a share as "12% (8–17%)", or as a dash if there was nothing to count."""
    if share.value is None:
        return "–"
    return f"{percent(share.value)} ({percent(share.low)[:-1]}–{percent(share.high)})"


def summary(
    at_q: Level, check: SelfCheck | None, one_in: float | None, by_keep: Sequence[Kept] = ()
) -> str:
    """Write the headline: what to expect of the alerts, and how far that rests on a guess."""
    recall, false = at_q.recall, at_q.false_share
    if check and _too_small(check):
        return (
            f"This log is too small to say what to expect: callprint found {recall.count:,} of "
            f"{recall.total:,} returners in it, and {false.count:,} of {false.total:,} alerts "
            "were false."
        )
    if false.value is None:
        missed = f", and none of the {recall.total:,} returners was found" if recall.total else ""
        return f"On calls like these, expect next to no alerts: none could be counted{missed}."
    if recall.value is None:
        return f"With no returner to find, every alert is false, and there were {false.total:,}."
    when = at_q.median_days
    rate = f", where one new line in {one_in:,.0f} is a returner" if one_in else ""
    unit = "day" if when == 1 else "days"
    soon = f", typically {when:g} {unit} after they connect" if when else ""
    wrong = f"about {percent(false.value)} of alerts to be false"
    if not false.count:
        wrong = f"under {percent(false.high)} of alerts to be false (none was, of {false.total:,})"
    return (
        f"On calls like these{rate}, expect alerts to find about {percent(recall.value)} of "
        f"returners{soon}, and {wrong}.{_range(by_keep)}"
    )


def _range(by_keep: Sequence[Kept]) -> str:
    if len(by_keep) < 2:
        return ""
    least, usual, most = by_keep
    return (
        f" That is if a returner keeps {percent(usual.keep)} of their circle. With "
        f"{percent(least.keep)} it is {percent(least.alerts.value or 0)}, and with all of it, "
        f"{percent(most.alerts.value or 0)}."
    )


def of_verdicts(at_q: Level, own_labels: bool) -> str:
    """Write the headline for partly judged alerts, which predicts nothing about the rest."""
    recall, false = at_q.recall, at_q.false_share
    found = f"Alerts found {recall.count:,} of your {recall.total:,} confirmed returners."
    if own_labels:
        found = (
            "Every label is of a case that callprint raised, so they cannot show what it misses."
        )
    if not at_q.alerts:
        return f"{found} There was no alert."
    counts = (
        f"Of {at_q.alerts:,} alerts, you confirmed {at_q.alerts - at_q.unjudged - false.count:,} "
        f"and rejected {false.count:,}"
    )
    if not at_q.unjudged:
        return f"{found} {counts}."
    return f"{found} {counts}. Nobody has judged the other {at_q.unjudged:,}, which may be either."


def of_queue(queue: Queue) -> str:
    """Say what reviews and leads add, or nothing if they add no case."""
    alerts, whole = queue.depths[0], queue.depths[-1]
    if whole.cases == alerts.cases:
        return ""
    if whole.recall.value is None:
        judged = whole.false_share
        share = with_interval(Proportion.of(judged.total - judged.count, judged.total))
        words = f"With reviews and leads, {share} of the {judged.total:,} judged cases are right."
        return words if judged.total else ""
    week, false = whole.recall_by_days[7].value or 0, whole.false_share.value
    right = "" if false is None else f", and {percent(1 - false)} of its judged cases are right"
    return (
        f"With reviews and leads, which carry no guarantee, the queue finds "
        f"{percent(whole.recall.value)} of returners ({percent(week)} within a week){right}."
    )


def rate_warnings(one_in: float | None, raised: bool) -> list[str]:
    """Warn if returners are commoner here than at an operator.

    `raised` says that more were planted than asked for, because the log has too few lines.
    """
    if one_in is None or one_in >= _NEARLY_REALISTIC:
        return []
    cause = "This log is too small for a realistic rate of fraud. " if raised else ""
    return [
        f"{cause}One new line in {one_in:.0f} is a returner here, and about one in {_REALISTIC} at "
        "an operator. Expect lower recall there."
    ]


def warnings(at_q: Level, check: SelfCheck | None, is_partial: bool) -> list[str]:
    """List reasons to doubt the figures. `is_partial` says that only some alerts were judged."""
    found = []
    if check and _too_small(check):
        need = f"nothing alerts unless {check.lines_needed:,} lines match perfectly at once"
        effect = "no match, however good, can alert" if check.blind else need
        limit = effect if check.lines_needed > 1 or check.blind else "p-values are coarse"
        found.append(
            f"There are too few comparable lines: with {check.controls:,}, {limit}. Give the calls "
            "of a thousand subscribers or more."
        )
    if 0 < at_q.recall.total < ENOUGH_RETURNS:
        found.append(
            f"With only {at_q.recall.total} returns to find, the figures are rough: read the "
            "intervals."
        )
    # Analysts choose what to judge, so a part of the alerts cannot show a broken promise.
    if at_q.window_false_share.low > at_q.q and not (is_partial and at_q.unjudged):
        found.append(
            f"The promise is not kept here: {with_interval(at_q.window_false_share)} of a "
            f"day's alerts count as false, against a q of {percent(at_q.q)}."
        )
    return found


def planting(plan: Plan, method: Method, calendar: Calendar, pool: int, earlier: int) -> list[str]:
    """Describe what was planted, and which returns could not have been found."""
    returners, leavers, joiners = head_counts(plan, pool)
    cuts, gaps = calendar.cuts, calendar.gaps
    each = f"Each of {plan.seeds} seeds" if plan.seeds > 1 else "One seed"
    notes = [
        f"{each} took, from {pool:,} active lines, {returners:,} to return, {leavers:,} to leave "
        f"and {joiners:,} to join honestly. Cuts fall from {day_of(cuts[0])} to "
        f"{day_of(cuts[-1])}. A returner connects {gaps[0]} to {gaps[-1]} days after the cut, and "
        f"keeps {percent(plan.keep)} of the circle.",
        "The behaviour is real and the fraud is planted. For a test with nothing planted, try "
        "--truth renumbered.",
    ]
    days = len(calendar.earlier)
    if earlier:
        notes.append(f"{earlier:,} more lines leave in the {days} days before, at the same pace.")
    if days < method.lookback:
        notes.append(
            f"The log has room for {days} days of earlier cuts, and an operator has a lookback of "
            f"{method.lookback}. More lines are watched there, so expect lower recall."
        )
    if cuts[-1] + max(gaps[-1], 0) + method.looks[-1] > calendar.ticks.stop:
        notes.append("The calls end before the latest returners have been examined in full.")
    if gaps[-1] > method.lookback or gaps[0] <= -method.grace:
        notes.append("Some gaps are past --lookback or --grace. Those returns count as missed.")
    return notes


def unjudged(count: int) -> str:
    """Write the note on the `count` alerts between two real lines, which nobody can judge."""
    return (
        f"Alerts left out of every figure, as both lines are real and may be unlabelled fraud: "
        f"{count:,} in all. They still loosen the threshold for the others. An alert "
        "with a planted line on either side is always judged, so the false share errs high: a "
        "real new line's alert is judged only when it is wrong."
    )


def other_rate(ratio: float) -> list[str]:
    """Write a note if the log's own new lines have another rate of fraud than the planted ones."""
    if 1 / _NOTABLE_RATIO < ratio < _NOTABLE_RATIO:
        return []
    return [
        f"With your own new lines, returners seem {ratio:.2g} times as common as among the planted "
        "ones, which alone can be judged. The detector learns the overall rate, so chances are "
        "restated at the planted rate before they meet the truth. False shares and money are not "
        f"restated, and are likely to be {'better' if ratio > 1 else 'worse'} on your own lines."
    ]


def _too_small(check: SelfCheck) -> bool:
    return check.blind or check.controls < _FEW_CONTROLS
