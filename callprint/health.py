"""The detector's state in an analyst's words, for the console, `status` and the log alike."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from callprint_detector.controls.returners import USUAL_KEEP
from callprint_detector.deciding.report import Health, Report
from callprint_detector.method import Method
from callprint_detector.ticks import day_of

log = logging.getLogger(__name__)
# When this share of recent contacts came after their day had closed, the user is told.
LARGE_LATE_SHARE = 0.05
Grade = Literal["good", "watch", "bad"]


@dataclass(frozen=True)
class HealthFigure:
    """One measure of health, with its grade and what it means for those who work the cases."""

    name: str
    figure: str
    grade: Grade
    meaning: str


def graded(name: str, figure: str, good: str, *faults: tuple[object, Grade, str]) -> HealthFigure:
    """Grade a figure by the first of `faults` that applies, or else as good.

    Each fault is a condition, its grade and its meaning. `good` is the meaning if none applies.
    """
    for applies, grade, meaning in faults:
        if applies:
            return HealthFigure(name, figure, grade, meaning)
    return HealthFigure(name, figure, "good", good)


def broken_promise(method: Method) -> str:
    """Say why a random-graph null's alerts cannot be trusted. The text follows the word "real"."""
    return (
        f"call graphs break the promise of --null {method.null}: relatives and colleagues share "
        f"more contacts than a random graph allows, so far more than {100 * method.q:g}% of its "
        "alerts may be false"
    )


def warn_of_textbook_null(method: Method) -> None:
    """Log a warning if matches are tested against a random graph, and not against real lines."""
    if method.null != "controls":
        log.warning("real %s", broken_promise(method))


def has_many_hubs(report: Report) -> bool:
    """Tell whether more of the day's new lines were hubs than call centres and the like explain."""
    return report.hubs > max(5, (report.tested + report.untested) / 10)


def detector_checks(report: Report) -> list[HealthFigure]:
    """Grade the detector's checks of itself, from a closing's report.

    The list is empty until a new line has been compared with established ones.
    """
    if not (health := report.health):
        return []
    return [
        graded(
            "Comparable lines",
            f"{health.controls:,} or more for each new line",
            "Enough for a strong match to alert.",
            (
                health.blind,
                "bad",
                "Too few: no match of contacts, however good, can raise an alert.",
            ),
        ),
        graded(
            "Returners needed",
            f"{health.lines_needed:,} at once for contacts alone to alert",
            "Enough are passing now." if health.lines_needed > 1 else "One alone can alert.",
            (
                health.crowded and not health.blind,
                "bad",
                "So many lines are new that hardly any can alert. If they are machines, such as a "
                "SIM box, --ignore their prefix or give them an ignored segment. Otherwise raise "
                "--max-controls.",
            ),
            (
                health.lines_needed > max(1, report.passing),
                "watch",
                "A lone returner needs a clue to alert, and may be only a lead.",
            ),
        ),
        graded(
            "Passing now",
            f"{report.passing:,} as alerts, {report.reviews:,} for review",
            "Nothing stands in the way of alerts.",
            (report.only_reviews, "bad", _why_only_reviews(health, report.reviews)),
        ),
        graded(
            "Too quiet to match",
            f"{health.too_quiet:.0%} of new lines",
            "Most new lines have enough contacts to compare.",
            (
                health.too_quiet > 0.5,
                "watch",
                "Only a handset or an identifier can find a returner among those.",
            ),
        ),
        graded(
            "Estimated recall",
            _recall(health),
            "Most of them would alert.",
            (health.recall < 0.2, "watch", "Few of them would alert. Work the leads."),
            (health.recall < 0.5, "watch", "Under half would alert. Work the leads too."),
        ),
        graded(
            "Recall by circle",
            by_circle(health.recall_by_circle),
            "A line's circle grows with its age, and a larger one is easier to recognise.",
        ),
        graded(
            "Honest test lines",
            f"{health.held_out_passed:,} passed, of about {health.held_out_expected:,.0f} expected",
            "No more than chance allows.",
            (health.miscalibrated, "bad", "Far too many: more alerts may be false than promised."),
        ),
        graded(
            "Look-alikes",
            f"{health.decoys_passed:,} new lines closely match a line in use, of "
            f"{health.decoys_expected:,.0f} expected",
            "Honest new lines match others about as well as established lines do.",
            (
                health.decoys_failed,
                "bad",
                "Far too many: honest new lines inherit circles, as second SIMs do. Alerts now "
                "need more evidence, and more of them may be false than promised.",
            ),
        ),
    ]


def funnel_rows(report: Report) -> list[tuple[str, int]]:
    """Count what became of the new lines that were examined on a day, step by step."""
    funnel = report.funnel
    return [
        ("New lines examined", funnel.new),
        ("Too quiet to match", funnel.too_quiet),
        ("Tested", funnel.tested),
        ("Matched a watched line", funnel.matched),
        ("Near misses", funnel.near_misses),
        ("Leads", funnel.leads),
        ("For review", funnel.reviews),
        ("Alerts", funnel.alerts),
    ]


def problems(report: Report) -> dict[str, str]:
    """Put each problem of a closed day into words, under a key that is the same on every day."""
    found = {
        f"source {volume.source}": (
            f"source {volume.source!r} is degraded: about {volume.pairs:,} pairs in contact, "
            f"against a usual {volume.usual:,}"
        )
        for volume in report.volumes
        if volume.degraded
    }
    for check in detector_checks(report):
        if check.grade == "bad":
            found[check.name] = f"{check.name}: {check.figure}. {check.meaning}".removesuffix(".")
    if has_many_hubs(report):
        found["hubs"] = (
            f"{report.hubs:,} new lines have so many contacts that they went untested, as hubs. If "
            "a SIM box calls them, --ignore its prefix. Otherwise raise --hub-limit"
        )
    return found


def by_circle(recalls: Mapping[str, float]) -> str:
    """Word the recall by size of circle, as in "20% with 0 to 3 contacts, 75% with 16 or more"."""
    return (
        ", ".join(f"{share:.0%} with {size}" for size, share in recalls.items()) or "not known yet"
    )


def _recall(health: Health) -> str:
    usual = f"{health.recall:.0%} of returners who keep {USUAL_KEEP:.0%} of their circle"
    if health.recall_range is None:
        return f"{health.recall:.0%} of returners who keep their circle"
    return "{}; {:.0%} if they keep 40%, and {:.0%} if all".format(usual, *health.recall_range)


def _why_only_reviews(health: Health, reviews: int) -> str:
    if health.lines_needed > reviews:
        return (
            f"None alerts, as that needs {health.lines_needed:,} returners at once. Raise "
            "--max-controls, or give the calls of more subscribers."
        )
    alike = "None alerts. The returners match no better than honest people's partners do"
    if health.with_clues < 0.5:
        return f"{alike}, and few have clues to weigh. Send handsets, names or identifiers."
    return f"{alike}, and their clues do not tell them apart. Work the reviews."


class Warnings:
    """Logs each problem once, on the day that it begins."""

    def __init__(self) -> None:
        self._known: set[str] = set()

    def about(self, report: Report) -> None:
        """Log the problems in this day's report that the previous day's did not have."""
        found = problems(report)
        for key in sorted(found.keys() - self._known):
            log.warning("%s: %s", day_of(report.tick), found[key])
        self._known = set(found)
