"""How the detector is doing, from its cases and the analysts' verdicts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate

from scipy.stats import binomtest

from callprint.console.desk import Desk
from callprint.service.status import Status, read_status
from cypher.cases.casebook import Tally
from detector.deciding.report import Health
from detector.errors import InputError, Outage
from detector.ticks import day_of

WEEKS = 12


@dataclass(frozen=True)
class Judged:
    """Cases that reached the alert tier and have a firm verdict, with an exact 95% interval."""

    total: int
    different: int
    low: float
    high: float


@dataclass(frozen=True)
class Overview:
    q: float | None
    open_cases: int
    alerts: int
    # By the Monday of each of the last weeks.
    weeks: dict[str, int]
    judged: Judged
    days_to_alert: dict[int, int]
    median_days: int | None
    health: Health | None
    # None if Kafka did not answer, and then `problems` says why.
    feed: Status | None
    problems: list[str]


def is_open(tally: Tally) -> bool:
    return tally.tier != "cleared" and tally.verdict in (None, "unsure")


def read_overview(desk: Desk) -> Overview:
    state, report, tallies = desk.store.state(), desk.store.last_report(), desk.casebook.tallies()
    try:
        feed = read_status(desk.settings)
        problems = feed.problems
    except (InputError, Outage) as error:
        feed, problems = None, [f"the feed's state is unknown: {error}"]
    weeks, days = Counter[date](), Counter[int]()
    for tally in tallies:
        if tally.alerted is not None and tally.days_to_alert is not None:
            weeks[_monday(tally.alerted)] += tally.cases
            days[tally.days_to_alert] += tally.cases
    mondays = [_monday(state.closed + 1) - timedelta(weeks=back) for back in range(WEEKS)][::-1]
    ages = sorted(days)
    so_far = zip(ages, accumulate(days[age] for age in ages), strict=True)
    return Overview(
        q=state.method.q if state.method else None,
        open_cases=sum(tally.cases for tally in tallies if is_open(tally)),
        alerts=days.total(),
        weeks={str(week): weeks[week] for week in mondays if week >= _monday(state.start)},
        judged=judged(tallies),
        days_to_alert={age: days[age] for age in ages},
        median_days=next((age for age, count in so_far if 2 * count >= days.total()), None),
        health=report.health if report else None,
        feed=feed,
        problems=problems,
    )


def judged(tallies: Sequence[Tally]) -> Judged:
    firm = [t for t in tallies if t.alerted is not None and t.verdict not in (None, "unsure")]
    total = sum(tally.cases for tally in firm)
    different = sum(tally.cases for tally in firm if tally.verdict == "different_person")
    low, high = binomtest(different, total).proportion_ci() if total else (0.0, 1.0)
    return Judged(total, different, float(low), float(high))


def _monday(tick: int) -> date:
    return day_of(tick) - timedelta(day_of(tick).weekday())
