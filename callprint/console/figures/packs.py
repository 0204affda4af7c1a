"""A month's pack: tables that the printed page and the workbook both show as they are."""

from calendar import monthrange
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from statistics import median, quantiles

from callprint.cases.avoided import loss_avoided
from callprint.cases.debts import Debt, DebtLedger, Totals
from callprint.cases.sentences import JUDGEMENTS, MEASURES
from callprint.cases.zone import local_date
from callprint.console.backend import Backend
from callprint.console.figures.dealers import ranked
from callprint.console.figures.kept import Figure
from callprint.console.figures.turnover import Turnover, read_turnover
from callprint.health import detector_checks
from callprint_cypher.cases.summaries import CaseSummary
from callprint_detector.deciding.report import Report
from callprint_detector.ticks import day_of, moment, tick_of

Cell = str | int | float | Decimal | date | None
_TIERS = {"alert": "Alert", "review": "Review", "lead": "Lead", "by_hand": "Opened by hand"}


@dataclass(frozen=True)
class Table:
    """One section of the page, and one sheet. A `Decimal` is money."""

    title: str
    note: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]] = field(default_factory=list)


@dataclass(frozen=True)
class Pack:
    """The cases that were opened in one month, as they stand now."""

    # These tables name no line, so they can be handed on.
    tables: list[Table]
    # These two have a line's number first in each row.
    actions: Table
    ledger: Table


def read_pack(backend: Backend, month: date) -> Figure[Pack]:
    """Give the pack of the month that begins on this day."""
    return backend.kept.get(("pack", month), lambda: _pack(backend, month), money=True)


def _pack(backend: Backend, month: date) -> Pack:
    results, first = backend.results(), tick_of(month)
    ticks = range(first, first + monthrange(month.year, month.month)[1])
    ledger = backend.ledger().value
    cases = [case for case in ledger.cases.values() if case.opened in ticks]
    avoided = loss_avoided(results, ledger, cases)
    examined = range(max(ticks.start, results.start + 1), min(ticks.stop, results.closed + 1))
    tables = [
        _money(ledger, ticks),
        Table(
            "Loss avoided (an estimate)",
            avoided.method,
            ("Barred, and the match stands", "Estimate"),
            [(avoided.barred, avoided.estimate)],
        ),
        _verdicts(cases),
        _waits(cases),
        _actions(ledger, cases),
        Table(
            "Dealers",
            "Lines connected in the month. Low and high are a 95% interval, ordered by the "
            "low end. A dealer stands out only if chance does not explain its rate.",
            ("Dealer", "Activations", "Returners", "Per 100", "Low", "High", "Stands out"),
            [
                (d.dealer, d.activations, d.returners, d.rate, d.low, d.high, _yes(d.stands_out))
                for d in ranked(backend, examined)
            ],
        ),
        *_turnover(read_turnover(backend, f"{month:%Y-%m}"), f"{month:%Y-%m}"),
        _health([report for report in backend.store.reports(first) if report.tick in ticks]),
    ]
    return Pack(tables, _actions_by_line(ledger, cases), _lines(ledger, ticks))


def _turnover(turnover: Turnover, month: str) -> list[Table]:
    return [
        Table(
            "True gross adds and churn",
            "A rotation is an old customer with a new SIM, who owes nothing and has no case.",
            ("Gross adds", "Rotations", "True gross adds", "Churn", "True churn"),
            [
                (one.gross_adds, one.rotations, one.true_gross_adds, one.churn, one.true_churn)
                for one in turnover.months
                if one.month == month
            ],
        ),
        Table(
            "Rotations by dealer",
            "A dealer who stands out may be moving its own customers to new SIMs.",
            ("Dealer", "Gross adds", "Rotations", "Per 100", "Low", "High", "Stands out"),
            [
                (d.dealer, d.gross_adds, d.rotations, d.rate, d.low, d.high, _yes(d.stands_out))
                for d in turnover.dealers
            ],
        ),
    ]


def _yes(is_so: bool) -> str:
    return "yes" if is_so else ""


def _actions(ledger: DebtLedger, cases: Sequence[CaseSummary]) -> Table:
    rows: list[Sequence[Cell]] = []
    for action, words in MEASURES.items():
        if taken := [case for case in cases if case.action == action]:
            standing = sum(ledger.stands(case.id) for case in taken)
            different = sum(case.conclusion == "different_person" for case in taken)
            rows.append((words, len(taken), standing, len(taken) - standing, different))
    return Table(
        "Actions",
        "The latest action on each new line. Where the match no longer stands, the action may "
        "need undoing: callprint lifts no bar itself.",
        ("Action", "Lines", "Match stands", "No longer stands", "Of those, a different person"),
        rows,
    )


def _actions_by_line(ledger: DebtLedger, cases: Sequence[CaseSummary]) -> Table:
    acted = [case for case in cases if case.action not in (None, "none") or case.tickets]
    acted.sort(key=lambda one: (not _to_undo(ledger, one), one.conclusion != "different_person"))
    rows: list[Sequence[Cell]] = [
        (
            case.new.number,
            case.id,
            MEASURES[case.action] if case.action else "",
            local_date(moment(int(case.acted))) if case.acted else None,
            ", ".join(case.tickets),
            JUDGEMENTS[case.conclusion] if case.conclusion else "",
            _yes(_to_undo(ledger, case)),
        )
        for case in acted
    ]
    return Table(
        "Actions by line",
        "Every line with an action or a ticket. First come those to look at again, as the match "
        "behind the action no longer stands.",
        ("Line", "Case", "Action", "Since", "Tickets", "Verdict", "Look again"),
        rows,
    )


def _to_undo(ledger: DebtLedger, case: CaseSummary) -> bool:
    """Tell whether an action was taken on a match that no longer stands."""
    return case.action not in (None, "none") and not ledger.stands(case.id)


def _amounts(debts: Iterable[Debt]) -> tuple[Decimal, ...]:
    totals = Totals.of(debts)
    return totals.found, totals.confirmed, totals.recovered, totals.outstanding


def _money(ledger: DebtLedger, ticks: range) -> Table:
    spans = {"This month": ticks, "Up to this month's end": range(ticks.stop)}
    rows: list[Sequence[Cell]] = [
        (name, *_amounts(debt for debt in ledger.debts.values() if debt.tick in span))
        for name, span in spans.items()
    ]
    return Table(
        "Money",
        "Each earlier line counts once, with what it owed when a case first named it. Confirmed is "
        "the part judged fraud. Recovered is how far those debts have fallen up to now.",
        ("Lines first named", "Found", "Confirmed", "Recovered", "Outstanding"),
        rows,
    )


def _verdicts(cases: Sequence[CaseSummary]) -> Table:
    rows: list[Sequence[Cell]] = []
    for tier, name in _TIERS.items():
        own = [case for case in cases if case.tier == tier]
        verdicts = Counter(case.conclusion for case in own)
        cleared = sum(bool(case.pairings[-1].cleared) for case in own)
        rows.append(
            (name, len(own), *(verdicts[one] for one in JUDGEMENTS), verdicts[None], cleared)
        )
    return Table(
        "Cases and verdicts",
        "Only alerts carry the guarantee. A cleared case counts under the tier that it had, and "
        "one with several old lines under its gravest verdict.",
        ("Tier", "Cases", *JUDGEMENTS.values(), "No verdict", "Since cleared"),
        rows,
    )


def _waits(cases: Sequence[CaseSummary]) -> Table:
    rows: list[Sequence[Cell]] = []
    for tier, name in _TIERS.items():
        hours = [max(0, c.judged - c.raised) / 3600 for c in cases if c.tier == tier and c.judged]
        if hours:
            most = quantiles(hours, n=10, method="inclusive")[-1] if len(hours) > 1 else hours[0]
            rows.append((name, len(hours), float(median(hours)), float(most)))
    return Table(
        "Time to verdict",
        'From the end of the day that raised a case to its first verdict other than "unsure".',
        ("Tier", "Judged", "Median hours", "9 in 10 within"),
        rows,
    )


def _health(reports: Sequence[Report]) -> Table:
    rows: list[Sequence[Cell]] = []
    for report in sorted(reports, key=lambda report: report.tick):
        faults = [f"{c.name} ({c.grade})" for c in detector_checks(report) if c.grade != "good"]
        faults += [f"few calls from {source}" for source in report.degraded_sources]
        health = report.health
        figures = (health.controls, round(100 * health.recall)) if health else (None, None)
        state = ", ".join(faults) or ("good" if health else "nothing tested")
        rows.append((day_of(report.tick), report.tested, report.passing, *figures, state))
    return Table(
        "The detector's health",
        "A row for each closed day, graded as on the overview.",
        (
            "Day",
            "Lines tested",
            "Passing as alerts",
            "Comparable lines",
            "Recall, est. %",
            "Checks",
        ),
        rows,
    )


def _lines(ledger: DebtLedger, ticks: range) -> Table:
    debts = sorted((d for d in ledger.debts.values() if d.tick in ticks), key=lambda d: -d.found)
    rows: list[Sequence[Cell]] = [
        (
            debt.line.number,
            debt.case_id,
            day_of(debt.tick),
            *_amounts([debt]),
            "billing" if debt.billed else "an analyst" if debt.recovered else "",
        )
        for debt in debts
    ]
    return Table(
        "Ledger by line",
        "The lines behind this month's money, largest debt first.",
        ("Line", "Case", "Named", "Found", "Confirmed", "Recovered", "Outstanding", "According to"),
        rows,
    )
