"""A month's pack: tables that the printed page and the workbook both show as they are."""

from calendar import monthrange
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from statistics import median, quantiles

from callprint.cases.avoided import loss_avoided
from callprint.cases.dealers import rank_dealers, returners
from callprint.cases.debts import DebtLedger, Totals, read_debts
from callprint.cases.sentences import JUDGEMENTS, MEASURES
from callprint.console.backend import Backend
from callprint.console.health import detector_checks
from callprint_cypher.cases.summaries import CaseSummary
from callprint_detector.deciding.report import Report
from callprint_detector.ticks import day_of, tick_of

Cell = str | int | float | Decimal | date | None
_TIERS = {"alert": "Alert", "review": "Review", "lead": "Lead", "by_hand": "Opened by hand"}


@dataclass(frozen=True)
class Table:
    """One section of the page, and one sheet. A `Decimal` is money."""

    title: str
    note: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]] = field(default_factory=list)


def read_pack(backend: Backend, month: date, *, with_lines: bool) -> list[Table]:
    """Of the cases opened in the month that begins on `month`, as they stand now.

    Only the table that `with_lines` adds holds phone numbers.
    """
    results, first = backend.results(), tick_of(month)
    ticks = range(first, first + monthrange(month.year, month.month)[1])
    ledger = read_debts(results)
    cases = [case for case in ledger.cases.values() if case.opened in ticks]
    avoided = loss_avoided(results, ledger, cases)
    examined = range(max(ticks.start, results.start + 1), min(ticks.stop, results.closed + 1))
    dealers = rank_dealers(backend.casebook.activations(examined), returners(ledger, examined))
    actions = Counter(case.action for case in cases)
    return [
        _money(ledger, ticks),
        Table(
            "Loss avoided (an estimate)",
            avoided.method,
            ("Lines barred", "Estimate"),
            [(avoided.barred, avoided.estimate)],
        ),
        _verdicts(cases),
        _waits(cases),
        Table(
            "Actions",
            "The latest that a verdict recorded on each case.",
            ("Action", "Cases"),
            [(words, actions[action]) for action, words in MEASURES.items() if actions[action]],
        ),
        Table(
            "Dealers",
            "Lines connected in the month. Low and high are a 95% interval, ordered by the "
            "low end. A dealer stands out only if chance does not explain its rate.",
            ("Dealer", "Activations", "Returners", "Per 100", "Low", "High", "Stands out"),
            [
                (d.dealer, d.activations, d.returners, d.rate, d.low, d.high, "yes" * d.stands_out)
                for d in dealers
            ],
        ),
        _health([report for report in backend.store.reports(first) if report.tick in ticks]),
        *[_lines(ledger, ticks)] * with_lines,
    ]


def _money(ledger: DebtLedger, ticks: range) -> Table:
    spans = {"This month": ticks, "Up to this month's end": range(ticks.stop)}
    rows: list[Sequence[Cell]] = [
        (name, *vars(Totals.of(d for d in ledger.debts.values() if d.tick in span)).values())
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
        pairs = [case.pairings[-1] for case in cases if case.tier == tier]
        verdicts = Counter(pair.verdict for pair in pairs)
        judged, cleared = (verdicts[one] for one in JUDGEMENTS), sum(bool(p.cleared) for p in pairs)
        rows.append((name, len(pairs), *judged, verdicts[None], cleared))
    return Table(
        "Cases and verdicts",
        "Only alerts carry the guarantee. A cleared case counts under the tier that it had.",
        ("Tier", "Cases", *JUDGEMENTS.values(), "No verdict", "Since cleared"),
        rows,
    )


def _waits(cases: Sequence[CaseSummary]) -> Table:
    rows: list[Sequence[Cell]] = []
    for tier, name in _TIERS.items():
        hours = [max(0, c.judged - c.raised) / 3600 for c in cases if c.tier == tier and c.judged]
        if hours:
            most = quantiles(hours, n=10, method="inclusive")[-1] if hours[1:] else hours[0]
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
            *vars(Totals.of([debt])).values(),
            ("billing" if debt.billed else "an analyst") * bool(debt.recovered),
        )
        for debt in debts
    ]
    return Table(
        "Ledger by line",
        "The lines behind this month's money, largest debt first.",
        ("Line", "Case", "Named", "Found", "Confirmed", "Recovered", "Outstanding", "According to"),
        rows,
    )
