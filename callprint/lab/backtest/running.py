"""A backtest from end to end."""

from collections.abc import Collection, Iterable

from callprint.files.intake import Intake
from callprint.lab.backtest import results, trials, wording
from callprint.lab.backtest.log import read_log
from callprint.lab.backtest.plan import Plan, fit_calendar
from callprint.lab.backtest.replay import Run, replay
from callprint.progress import Track, untracked
from callprint.service.health import broken_promise
from detector.method import Method
from detector.nulls import NULLS
from detector.ticks import day_of

_OVERLAP_DAYS = 14


def backtest(
    intake: Intake,
    method: Method,
    plan: Plan,
    truth: Collection[trials.Pair] | None = None,
    track: Track = untracked,
) -> results.Result:
    """Plants fraud, unless `truth` gives the confirmed (new, old) pairs."""
    log, assumed = read_log(intake, method, plan.min_called, track)
    made: Iterable[trials.Trial]
    if truth is None:
        calendar = fit_calendar(plan, method, log.span, log.tick)
        pool = trials.plantable(log, method, calendar)
        seeds = range(plan.seed, plan.seed + plan.seeds)
        made = (trials.plant(log, pool, plan, method, calendar, seed) for seed in seeds)
        ticks, count = calendar.ticks, plan.seeds
        notes, warnings = wording.planting(plan, method, calendar, len(pool)), list[str]()
    else:
        trial, warnings = trials.confirmed(log, method, truth)
        made, ticks, count, notes = [trial], trial.ticks, 1, [wording.CONFIRMED]

    if method.null != "controls":
        warnings.append(f"Real {broken_promise(method)}.")

    names = dict.fromkeys([method.null, *(NULLS if plan.every_null else ())])
    advances = {name: track(f"Null: {name}", count * len(ticks)) for name in names}
    fitting = (look for look in method.looks if look <= min(_OVERLAP_DAYS, len(ticks) // 2))
    look = max(fitting, default=method.looks[0])
    runs: dict[str, list[Run]] = {name: [] for name in names}
    for trial in made:
        for name in names:
            variant = Method(**method.model_dump() | {"null": name})
            overlap_look = look if name == method.null else None
            runs[name].append(replay(trial, variant, advances[name], overlap_look))

    q, chosen = method.q, runs[method.null]
    nulls = {name: results.null_result(each, q) for name, each in runs.items()}
    at_q, check = nulls[method.null].at_q, results.self_check(chosen, q)
    if at_q.unjudged:
        notes.append(wording.unjudged(at_q.unjudged))
    return results.Result(
        summary=wording.summary(at_q, check),
        warnings=warnings + wording.warnings(at_q, check),
        notes=[assumed, *notes] if assumed else notes,
        planted=truth is None,
        calls=intake.calls_by_tick.total(),
        first_day=str(day_of(log.span.start)),
        last_day=str(day_of(log.span.stop - 1)),
        first_closed=str(day_of(ticks.start)),
        q=q,
        null=method.null,
        nulls=nulls,
        by_seed=[results.level([run], q) for run in chosen],
        too_quiet=results.too_quiet(chosen),
        days_to_alert=dict(sorted(results.days_to_alert(chosen, q).items())),
        days=results.daily(chosen, q),
        baselines=results.baselines(chosen, method) if at_q.false_share.total else [],
        self_check=check,
        overlap_look=look,
        overlaps=results.overlaps(chosen),
    )
