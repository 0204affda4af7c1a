"""The overview, the dealers, and the export of the money."""

from datetime import date

from flask import Blueprint, Response, render_template

from callprint.console import audit
from callprint.console.backend import backend
from callprint.console.figures.dealers import read_dealers
from callprint.console.figures.downloads import csv_download
from callprint.console.figures.overview import read_overview
from callprint.console.roles import needs
from callprint.reports.charts import Axis, bars

pages = Blueprint("overview", __name__)
_AGES = ((1, "1"), (2, "2"), (3, "3"), (7, "4–7"), (14, "8–14"), (28, "15–28"), (10**6, "29+"))


@pages.get("/overview")
@needs("viewer")
def overview() -> str:
    """Show the overview. It never waits for Kafka."""
    found = read_overview(backend())
    # Every other week is named, or the names would touch.
    weeks = [
        ("" if (len(found.weeks) - at) % 2 == 0 else f"{date.fromisoformat(week):%d %b}", count)
        for at, (week, count) in enumerate(found.weeks.items())
    ]
    ages = dict.fromkeys((name for _, name in _AGES), 0)
    for days, count in found.days_to_alert.items():
        ages[next(name for most, name in _AGES if days <= most)] += count

    def counted(title: str, label: str, values: list[tuple[str, int]]) -> str:
        most = max([1, *(count for _, count in values)])
        return bars(title, label, Axis("Alerts", 0, 1.1 * most, whole=True), values)

    return render_template(
        "overview.html",
        overview=found,
        by_week=counted("Alerts by week", "Week from Monday", weeks),
        by_age=counted("Days to alert", "Days from connection", list(ages.items())),
    )


@pages.get("/dealers")
@needs("viewer")
def dealers() -> str:
    """Show the dealers' ranking. Each dealer links to the returners that were counted."""
    days, (ranked, as_of) = read_dealers()
    return render_template("dealers.html", days=days, dealers=ranked, as_of=as_of)


@pages.get("/money.csv")
@needs("admin")
def export() -> Response:
    """Send the money as CSV, with a row for each month."""
    audit.record("exported money")
    months = read_overview(backend()).money
    return csv_download(
        "money.csv", ("month", "found", "confirmed", "recovered", "outstanding"), map(vars, months)
    )
