"""The detector's state, in words."""

import logging

from detector.deciding.report import Report
from detector.method import Method
from detector.ticks import day_of

log = logging.getLogger(__name__)


def broken_promise(method: Method) -> str:
    """Why a textbook null's alerts cannot be trusted, to follow the word "real"."""
    return (
        f"call graphs break the promise of --null {method.null}: relatives and colleagues share "
        f"more contacts than a random graph allows, so far more than {100 * method.q:g}% of its "
        "alerts may be false"
    )


def warn_of_textbook_null(method: Method) -> None:
    """Log a warning unless the null is `controls`."""
    if method.null != "controls":
        log.warning("real %s", broken_promise(method))


def problems(report: Report) -> dict[str, str]:
    """What a user must be told about a closed tick, by a key that names the problem."""
    found = {
        f"source {volume.source}": (
            f"source {volume.source!r} is degraded: about {volume.pairs:,} pairs in contact, "
            f"against a usual {volume.usual:,}"
        )
        for volume in report.volumes
        if volume.degraded
    }
    if report.health and report.health.blind:
        found["blind"] = (
            f"TOO FEW CONTROLS: with {report.health.controls:,} settled lines to compare with, "
            "no match, however good, can raise an alert"
        )
    return found


class Warnings:
    """Logs each problem on the tick on which it begins."""

    def __init__(self) -> None:
        self._known: set[str] = set()

    def about(self, report: Report) -> None:
        """Take the next closed tick's report."""
        found = problems(report)
        for key in sorted(found.keys() - self._known):
            log.warning("%s: %s", day_of(report.tick), found[key])
        self._known = set(found)
