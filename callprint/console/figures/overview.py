"""How the detector is doing, from its cases and the analysts' verdicts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from statistics import median

from scipy.stats import binomtest

from callprint.cases.avoided import Avoided, loss_avoided
from callprint.cases.debts import DebtLedger, Totals
from callprint.cases.turnover import GroupCases, cases_by
from callprint.console.backend import Backend
from callprint.console.figures.feed_health import feed_checks
from callprint.console.figures.turnover import read_tallies
from callprint.health import HealthFigure, detector_checks, funnel_rows
from callprint.service.status import Status
from callprint_cypher.cases.casebook import CaseCount, VerdictCount
from callprint_detector.deciding.report import Health
from callprint_detector.deciding.tallies import By
from callprint_detector.ticks import day_of, moment

WEEKS = 12
_GROUPS: tuple[By, ...] = ("segment", "region", "dealer", "circle")
# The ranges of chance that are set against the verdicts, in tenths.
_BANDS = (range(0, 5), range(5, 7), range(7, 9), range(9, 10))


@dataclass(frozen=True)
class Judged:
    """How many judged alerts were a different person, with an exact 95% interval for that share."""

    total: int
    different: int
    low: float
    high: float


@dataclass(frozen=True)
class JudgedBand:
    """Firmly judged pairs whose chance lay in one range, and how many were one person's."""

    lowest: float
    highest: float
    pairs: int
    mean_chance: float
    same: int
    # An exact 95% interval for the share that is one person's.
    low: float
    high: float


@dataclass(frozen=True)
class MonthMoney:
    """The money of the lines that cases first named in a month, such as "2025-04"."""

    month: str
    found: Decimal
    confirmed: Decimal
    recovered: Decimal
    outstanding: Decimal


@dataclass(frozen=True)
class Overview:
    """The overview's figures, as the API gives them."""

    q: float | None
    # Alerts and reviews. Leads, and cases opened by hand, are counted apart.
    open_cases: int
    open_leads: int
    open_by_hand: int
    # Cases that ever reached the alert tier, and those of them that have since been cleared.
    alerts: int
    alerts_cleared: int
    # The alerts of each recent week, under the date of its Monday.
    weeks: dict[str, int]
    judged: Judged
    chances: list[JudgedBand]
    money: list[MonthMoney]
    totals: Totals
    avoided: Avoided
    days_to_alert: dict[int, int]
    median_days: float | None
    health: Health | None
    # None if Kafka did not answer, and then `problems` says so.
    feed: Status | None
    detector_checks: list[HealthFigure]
    # What became of the new lines that were examined on the last closed day.
    funnel: list[tuple[str, int]]
    # By segment, region, dealer and size of circle, as far as the lines say which they are in.
    groups: dict[str, list[GroupCases]]
    feed_checks: list[HealthFigure]
    problems: list[str]
    # On a large store, when the figures of cases and money were worked out, if they are not of now.
    as_of: datetime | None = None


def read_overview(backend: Backend) -> Overview:
    """Gather the overview's figures. The feed's state is as it was last read in the background."""
    state, report, casebook = backend.store.state(), backend.store.last_report(), backend.casebook
    feed, tallies = backend.feed.status, read_tallies(backend)

    def read_cases() -> tuple[
        list[CaseCount], list[VerdictCount], list[MonthMoney], Totals, Avoided
    ]:
        ledger = backend.ledger().value
        avoided = loss_avoided(backend.results(), ledger, ledger.cases.values())
        counts = casebook.case_counts(), casebook.verdict_counts()
        return *counts, by_month(ledger), ledger.totals(), avoided

    kept = backend.kept.get("overview", read_cases, money=True)
    counts, verdicts, money, totals, avoided = kept.value
    weeks, days, waiting = Counter[date](), Counter[int](), Counter[str]()
    for count in counts:
        if count.alerted is not None and count.days_to_alert is not None:
            weeks[_monday(count.alerted)] += count.cases
            days[count.days_to_alert] += count.cases
        if count.verdict in (None, "unsure"):
            waiting[count.tier] += count.cases
    this_week = _monday(state.closed + 1)
    mondays = [this_week - timedelta(weeks=back) for back in reversed(range(WEEKS))]
    middle = median(days.elements()) if days else None
    return Overview(
        q=state.method.q if state.method else None,
        open_cases=waiting["alert"] + waiting["review"],
        open_leads=waiting["lead"],
        open_by_hand=waiting["by_hand"],
        alerts=days.total(),
        alerts_cleared=sum(c.cases for c in counts if c.tier == "cleared" and c.alerted),
        weeks={str(week): weeks[week] for week in mondays if week >= _monday(state.start)},
        judged=judged(verdicts),
        chances=chance_bands(verdicts),
        money=money,
        totals=totals,
        avoided=avoided,
        as_of=moment(int(kept.as_of)) if kept.as_of else None,
        days_to_alert=dict(sorted(days.items())),
        median_days=int(middle) if middle is not None and middle % 1 == 0 else middle,
        health=report.health if report else None,
        feed=feed,
        detector_checks=detector_checks(report) if report else [],
        funnel=funnel_rows(report) if report else [],
        groups={by: rows for by in _GROUPS if (rows := cases_by(tallies, by))},
        feed_checks=feed_checks(feed) if feed else [],
        problems=feed.problems if feed else ["the feed's state is unknown"],
    )


def judged(verdicts: Sequence[VerdictCount]) -> Judged:
    """Count the alerts with a firm verdict, and those of them that were a different person.

    The interval is Clopper and Pearson's. It assumes that the judged alerts are a fair sample.
    """
    firm = [one for one in verdicts if one.alerted and one.verdict != "unsure"]
    total = sum(one.pairs for one in firm)
    different = sum(one.pairs for one in firm if one.verdict == "different_person")
    low, high = binomtest(different, total).proportion_ci() if total else (0.0, 1.0)
    return Judged(total, different, float(low), float(high))


def chance_bands(verdicts: Sequence[VerdictCount]) -> list[JudgedBand]:
    """Set the chances against the verdicts, highest band first. A band with none is left out."""
    bands = []
    for tenths in reversed(_BANDS):
        firm = [one for one in verdicts if one.tenth in tenths and one.verdict != "unsure"]
        if pairs := sum(one.pairs for one in firm):
            same = sum(one.pairs for one in firm if one.verdict != "different_person")
            low, high = map(float, binomtest(same, pairs).proportion_ci())
            mean = sum(one.chances for one in firm) / pairs
            band = JudgedBand(
                lowest=tenths.start / 10,
                highest=tenths.stop / 10,
                pairs=pairs,
                mean_chance=mean,
                same=same,
                low=low,
                high=high,
            )
            bands.append(band)
    return bands


def by_month(ledger: DebtLedger) -> list[MonthMoney]:
    """List the ledger's money by month, oldest first."""
    return [MonthMoney(month, **vars(totals)) for month, totals in ledger.by_month().items()]


def _monday(tick: int) -> date:
    return day_of(tick) - timedelta(day_of(tick).weekday())
