"""The business case: what the queue costs and saves, for a month of new lines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from callprint.lab.backtest.plan import Costs
from callprint.lab.backtest.queue import TIERS
from callprint.lab.backtest.replay import Revision, Run
from callprint.lab.backtest.trials import lines_of
from callprint.lab.planting import Pair
from callprint_detector.method import Method
from callprint_detector.records.lines import NEVER

_CHANCES = (0.99, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.0)


@dataclass(frozen=True)
class Stop:
    """A place to stop working the queue, at a tier or a `chance`, with a month's figures."""

    down_to: str | None
    chance: float | None
    # The cases that were counted. Every other figure is scaled to the month.
    counted: int
    cases: float
    returners: float
    wrong: float
    unknown: float
    # None if the lines state no debts.
    debt_found: float | None
    loss_avoided: float
    hours: float
    case_costs: float
    wrong_bar_costs: float
    net: float


@dataclass(frozen=True)
class Money:
    """The business case for each place to stop.

    `net` is that of the whole queue. `best` is None if no place to stop can be shown to pay.
    """

    net: float
    best: Stop | None
    # Whether any case could count as wrong. If none could, every case seems to pay.
    knows_wrong: bool
    by_tier: list[Stop]
    by_chance: list[Stop]
    assumptions: dict[str, float]
    # The assumptions that the user did not give.
    placeholders: list[str]
    # The new lines that the figures were scaled from.
    new_lines: int
    # The known returners among those.
    returners: int
    # What a planted returner is taken to owe: the mean of the log's own watched cuts.
    planted_debt: float | None


def measure(runs: Sequence[Run], costs: Costs, method: Method) -> Money:
    """Work out the business case for each tier and each level of chance.

    A level of chance is left out if it adds no case to the one above, and finds none sooner.
    """
    trial = runs[0].trial
    owing = (one for one in lines_of(trial.events) if one.cut != NEVER)
    debts = [float(one.debt) for one in owing if one.debt and method.watches(one.reasons)]
    planted_debt = fmean(debts) if debts and trial.is_planted else None
    new_lines = sum(run.counted_lines for run in runs)
    scale = costs.new_lines_a_month / max(new_lines, 1)

    def stop(down_to: str | None = None, chance: float | None = None) -> Stop:
        def is_worked(one: Revision) -> bool:
            if down_to:
                return one.tier in TIERS[: TIERS.index(down_to) + 1]
            return one.tier in TIERS and one.chance is not None and one.chance >= (chance or 0)

        counts = [_count(run, is_worked, costs.loss_days, planted_debt) for run in runs]
        totals = [sum(column) for column in zip(*counts, strict=True)]
        cases, returners, wrong, unknown, debt, days = (scale * one for one in totals)
        avoided, spent = days * costs.daily_loss, cases * costs.case_cost
        harm = wrong * costs.wrong_bar_cost
        return Stop(
            down_to=down_to,
            chance=chance,
            counted=int(totals[0]),
            cases=cases,
            returners=returners,
            wrong=wrong,
            unknown=unknown,
            debt_found=debt if debts else None,
            loss_avoided=avoided,
            hours=cases * costs.minutes_per_case / 60,
            case_costs=spent,
            wrong_bar_costs=harm,
            net=avoided + debt * costs.recovered_share - spent - harm,
        )

    by_tier, by_chance = list(map(stop, TIERS)), list[Stop]()
    above = 0, 0.0
    for level in (stop(chance=chance) for chance in _CHANCES):
        if (level.counted, level.loss_avoided) > above:
            by_chance.append(level)
            above = level.counted, level.loss_avoided
    best = max([*by_tier, *by_chance], key=lambda one: (one.net, -one.cases))
    return Money(
        net=by_tier[-1].net,
        best=best if best.net > 0 and trial.knows_wrong else None,
        knows_wrong=trial.knows_wrong,
        by_tier=by_tier,
        by_chance=by_chance,
        assumptions={name: getattr(costs, name) for name in Costs.model_fields},
        placeholders=[name for name in Costs.model_fields if name not in costs.model_fields_set],
        new_lines=new_lines,
        returners=sum(len(run.trial.returners) for run in runs),
        planted_debt=planted_debt,
    )


def _count(
    run: Run, is_worked: Callable[[Revision], bool], loss_days: int, planted_debt: float | None
) -> tuple[float, ...]:
    """Count cases worked, returners, wrong and unknown cases, debt, and days of loss avoided."""
    trial, pairs = run.trial, set[Pair]()
    ages, debts = dict[str, int](), dict[str, float]()
    for day in run.days:
        for one in filter(is_worked, day.revisions):
            if trial.is_planted and not trial.judges_fairly(one.pair):
                continue
            pairs.add(one.pair)
            if one.pair in trial.right:
                ages.setdefault(one.pair[0], day.tick + 1 - one.since)
                # Each line counts once, with what it owed when it was first named.
                debts = dict(one.debts or [(one.pair[1], planted_debt or 0)]) | debts
    unknown = sum(not trial.can_judge(pair) for pair in pairs)
    wrong = len(pairs - trial.right) - unknown
    days = sum(max(0, loss_days - age) for age in ages.values())
    return len(pairs), len(ages), wrong, unknown, sum(debts.values()), days
