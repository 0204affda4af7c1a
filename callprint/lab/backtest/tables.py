"""The money, the trial of other settings and the signals, as tables and sentences."""

from collections.abc import Sequence

from callprint.lab.backtest.against import Against, ChangedCase
from callprint.lab.backtest.money import Money, Stop
from callprint.lab.backtest.results import Result
from callprint.lab.backtest.signals import Signals
from callprint.lab.backtest.wording import TIERS, with_interval
from callprint.reports.outline import Table
from callprint.reports.pages import percent
from callprint.settings.sources import flag_of

_FEW_CASES = 30


def amount(value: float | None) -> str:
    """Write an amount in whole units of the currency, or with one decimal if it is under 10."""
    if value is None:
        return "–"
    decimals = 1 if abs(value) < 10 else 0
    return f"{value:,.{decimals}f}".removesuffix(".0")


def place(stop: Stop) -> str:
    """Name a place to stop by how far down the queue it goes."""
    return TIERS[stop.down_to] if stop.down_to else f"Chance {percent(stop.chance or 0)} or more"


def of_money(money: Money) -> str:
    """Say where the best place to stop is, and what that rests on."""
    month = f"At {money.assumptions['new_lines_a_month']:,.0f} new lines a month"
    if not money.knows_wrong:
        return (
            "No place to stop is recommended, as no case can count as wrong, and every one would "
            "seem to pay. List some pairs as different_person, or add --truth-complete."
        )
    if not (best := money.best):
        return f"{month}, no part of the queue pays for itself under the assumptions below."
    whole, unknown = money.by_tier[-1], ""
    if whole.unknown:
        unknown = (
            " Cases that nobody has judged cost their time, and count as neither gain nor harm."
        )
    rough = f" It rests on only {best.counted} cases." if best.counted < _FEW_CASES else ""
    guessed = ""
    if any(name in money.placeholders for name in ("case_cost", "daily_loss", "wrong_bar_cost")):
        guessed = " Some costs are placeholders: give your own."
    return (
        f'{month}, the best place to stop, with hindsight, is "{place(best)}": a net of '
        f"{amount(best.net)} a month, from {amount(best.cases)} cases and {amount(best.hours)} "
        f"analysts' hours.{rough} The whole queue nets {amount(whole.net)}.{unknown}{guessed}"
    )


def stops(money: Money) -> Table:
    """Make the table of money, with a row for each tier and each level of chance."""
    headers = "Down to", "Cases", "Returners", "Wrong", "Debt found", "Loss avoided", "Hours"
    rows = [
        [
            place(one),
            *map(amount, (one.cases, one.returners, one.wrong, one.debt_found, one.loss_avoided)),
            *map(amount, (one.hours, one.case_costs, one.wrong_bar_costs, one.net)),
        ]
        for one in (*money.by_tier, *money.by_chance)
    ]
    return Table(
        "Money, a month",
        (*headers, "Case costs", "Wrong bars", "Net"),
        rows,
        place(money.best) if money.best else None,
    )


def assumptions(money: Money) -> list[tuple[str, str]]:
    """List the columns of `stops`, each with what it assumes."""

    def given(name: str) -> str:
        default = ", by default" if name in money.placeholders else ""
        return f"{money.assumptions[name]:,.10g} ({flag_of(name)}{default})"

    debt = "What the old lines owed, each once."
    if money.planted_debt is not None:
        debt = (
            f"A planted returner owes {amount(money.planted_debt)}, the mean of your watched cuts."
        )
    elif money.by_tier[0].debt_found is None:
        debt = "Unknown, as no watched cut states a debt."
    scaled = f"Scaled from {money.new_lines:,} new lines to {given('new_lines_a_month')}."
    return [
        ("Cases", scaled),
        ("Debt found", debt),
        (
            "Loss avoided",
            f"A returner loses you {given('daily_loss')} a day. That ends on the day of their "
            f"case, and would have gone on until their day {given('loss_days')}.",
        ),
        ("Hours", f"The minutes that a case takes are {given('minutes_per_case')}."),
        ("Case costs", f"A case costs {given('case_cost')}, the analyst's time included."),
        ("Wrong bars", f"Every wrong case ends in a bar, which costs {given('wrong_bar_cost')}."),
        (
            "Net",
            f"The loss avoided, less both costs, plus a share of {given('recovered_share')} of "
            "the debt found.",
        ),
    ]


def of_against(result: Result, against: Against) -> str:
    """Say what the other settings change, in counts of cases and in money."""

    def counted(cases: Sequence[ChangedCase]) -> str:
        right, wrong, unknown = ([one.right for one in cases].count(x) for x in (True, False, None))
        parts = f" ({right:,} right, {wrong:,} wrong, {unknown:,} unknown)" if cases else ""
        return f"{len(cases):,}{parts}"

    return (
        f"The other settings change {'; '.join(against.changes)}. Cases gained: "
        f"{counted(against.gained)}. Lost: {counted(against.lost)}. In another tier: "
        f"{counted(against.moved)}. The whole queue's net goes from {amount(result.money.net)} to "
        f"{amount(against.money.net)} a month."
    )


def side_by_side(result: Result, against: Against) -> Table:
    """Make the table of each tier under both sets of settings."""
    rows = []
    for at in range(len(TIERS)):
        for name, side in (("present", result), ("other", against)):
            depth, stop = side.queue.depths[at], side.money.by_tier[at]
            rows.append(
                [
                    f"{TIERS[depth.down_to]}, {name}",
                    f"{depth.cases:,}",
                    *map(with_interval, (depth.false_share, depth.recall)),
                    *map(amount, (stop.debt_found, stop.loss_avoided, stop.hours, stop.net)),
                ]
            )
    headers = "Settings", "Cases", "False", "Recall", "Debt found", "Loss avoided", "Hours", "Net"
    return Table("Against the other settings: cases as counted, money a month", headers, rows)


def signalled(signals: Signals) -> Table:
    """Make the table of signals, which has one row."""
    shares = map(with_interval, (signals.false_share, signals.recall, signals.first))
    row = [f"{signals.sent:,}", f"{signals.unjudged:,}", *shares]
    headers = "Sent", "Unknown", "False", "Recall", "Before the queue", "Median hours gained"
    return Table("Signals", headers, [[*row, amount(signals.median_hours_gained)]])
