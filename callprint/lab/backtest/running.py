"""A backtest from end to end."""

from collections.abc import Mapping
from typing import Final, Literal

from callprint.files.holding import Reader, graph_of, read_here
from callprint.files.intake import Intake
from callprint.health import broken_promise
from callprint.lab.backtest import groups, known, money, queue, results, signals, trials, wording
from callprint.lab.backtest.against import Against, changed_cases, changes
from callprint.lab.backtest.jobs import Job, processes_for, run_job, run_plantings
from callprint.lab.backtest.log import read_log
from callprint.lab.backtest.plan import Plan, fit_calendar, fit_rate
from callprint.lab.backtest.renumbered import renumbered
from callprint.lab.backtest.replay import Run
from callprint.lab.planting import Pair
from callprint.progress import Track, untracked
from callprint_detector.errors import InputError
from callprint_detector.method import Method
from callprint_detector.nulls import NULLS
from callprint_detector.ticks import day_of
from callprint_ingest.files.truth import Verdicts

RENUMBERED: Final = "renumbered"
_CIRCLE: Final = "circle"
_OVERLAP_DAYS = 14
_OTHER_KEEPS = (0.4, 1.0)


def backtest(
    intake: Intake,
    method: Method,
    plan: Plan,
    verdicts: Mapping[Pair, bool] | Literal["renumbered"] | None = None,
    track: Track = untracked,
    reader: Reader | None = None,
    against: Method | None = None,
) -> results.Result:
    """Measure the detector on the intake's calls, against planted fraud or known returns.

    Fraud is planted unless `verdicts` says which (new, old) pairs are one person and which are not.
    With `RENUMBERED` in their place, the operator's own changes of number are the returns.

    `reader` reads and keeps the calls, in this process by default, and reads them again for each
    planting. `against` is a second method, which is run on the same trials for comparison.
    """
    if plan.signals and method.null != "controls":
        raise InputError("signals need a chance, which only --null controls gives")
    if against and not changes(method, against):
        raise InputError("the settings to try against change nothing in the method")
    is_export = isinstance(verdicts, Verdicts) and verdicts.are_own
    is_partial = isinstance(verdicts, Mapping) and (is_export or not plan.truth_complete)
    log, held = read_log(intake, reader or read_here, plan.min_called, track)
    start, warnings = log.span.start, list[str]()
    # Further plantings, by the share of the circle that a returner keeps.
    other_keeps: dict[float, list[trials.Trial]] = {}
    # First make the trials: a planting for each seed, or the log as it is.
    if verdicts is None:
        calendar = fit_calendar(plan, method, log.span, intake.calls_by_tick)
        pool = trials.plantable(log, graph_of(held, (), start, start), method, calendar)
        asked, plan = plan, fit_rate(plan, len(pool.lines))

        def planted(keep: float) -> list[trials.Trial]:
            seeds = range(plan.seed, plan.seed + plan.seeds)
            return [trials.plant(log, pool, plan, method, calendar, seed, keep) for seed in seeds]

        made, ticks = planted(plan.keep), calendar.ticks
        if "keep" not in asked.model_fields_set:
            other_keeps = {keep: planted(keep) for keep in _OTHER_KEEPS}
        earlier = trials.earlier_leavers(pool, plan, calendar)
        notes = wording.planting(plan, method, calendar, len(pool.lines), earlier)
    else:
        if isinstance(verdicts, Mapping):
            trial, warnings = trials.judged(log, method, verdicts, not is_partial)
            notes = [wording.JUDGED if is_partial else wording.COMPLETE]
        else:
            trial, notes = renumbered(log, method), [wording.RENUMBERED]
        if is_export and plan.truth_complete:
            warnings.append(wording.NOT_COMPLETE)
        made, ticks = [trial], trial.ticks

    if method.null != "controls":
        warnings.append(f"Real {broken_promise(method)}.")

    # Then run each trial under every null, and under the other settings.
    rivals = [name for name in NULLS if plan.every_null and name != method.null]
    compared = [method.model_copy(update={"null": name}) for name in rivals]
    compared += [against] if against else []
    fitting = (look for look in method.looks if look <= min(_OVERLAP_DAYS, len(ticks) // 2))
    look = max(fitting, default=method.looks[0])
    jobs = [Job(trial, method, compared, look, plan.signals, baselines=True) for trial in made]
    jobs += [Job(trial, method) for plantings in other_keeps.values() for trial in plantings]
    advance = track("ticks", sum(job.ticks for job in jobs))
    if verdicts is None:
        processes = processes_for(log)
        # Each planting reads its own copy of the calls.
        del held
        done = run_plantings(log, jobs, processes, advance)
    else:
        done = [run_job(log, jobs[0], held, advance)]

    main, further = done[: len(made)], iter(done[len(made) :])
    runs: dict[str, list[Run]] = {method.null: [one.run for one in main]}
    runs |= {name: [one.others[at] for one in main] for at, name in enumerate(rivals)}
    others = [one.others[-1] for one in main] if against else []
    tops, missed = [one.tops for one in main], main[0].missed
    by_keep = [results.kept(plan.keep, runs[method.null])] if verdicts is None else []
    for keep, plantings in other_keeps.items():
        by_keep.append(results.kept(keep, [next(further).run for _ in plantings]))
    by_keep.sort(key=lambda row: row.keep)

    # Last, pool the runs into figures.
    own_labels = is_export or (is_partial and _raised_all(runs[method.null][0]))
    if own_labels:
        runs = {name: [run.without_recall() for run in each] for name, each in runs.items()}
        others, notes = [run.without_recall() for run in others], [wording.OWN]

    q, chosen = method.q, runs[method.null]
    nulls = {name: results.null_result(each, q) for name, each in runs.items()}
    at_q, check = nulls[method.null].at_q, results.self_check(chosen, q)
    one_in, worked = results.one_in(chosen), queue.measure(chosen)
    if verdicts == RENUMBERED:
        warnings += wording.rate_warnings(one_in, raised=False)
    if verdicts is None:
        warnings += wording.rate_warnings(one_in, raised=plan.returners > asked.returners)
        if at_q.unjudged:
            notes.append(wording.unjudged(at_q.unjudged))
        notes += wording.other_rate(worked.rate_ratio)
    tried = None
    if against:
        gained, lost, moved = changed_cases(chosen, others)
        tried = Against(
            changes=changes(method, against),
            queue=queue.measure(others),
            money=money.measure(others, plan, against),
            gained=gained,
            lost=lost,
            moved=moved,
        )
    if is_partial:
        summary = wording.of_verdicts(at_q, own_labels)
    else:
        summary = wording.summary(at_q, check, one_in, by_keep)
    return results.Result(
        summary=summary,
        warnings=warnings + wording.warnings(at_q, check, is_partial),
        notes=[log.assumed, *notes] if log.assumed else notes,
        planted=verdicts is None,
        calls=intake.calls_by_tick.total(),
        first_day=str(day_of(log.span.start)),
        last_day=str(day_of(log.span.stop - 1)),
        first_closed=str(day_of(ticks.start)),
        q=q,
        null=method.null,
        nulls=nulls,
        by_seed=[results.level([run], q) for run in chosen],
        queue=worked,
        money=money.measure(chosen, plan, method),
        signals=signals.measure(chosen) if plan.signals else None,
        against=tried,
        own_labels=own_labels,
        one_in=one_in,
        too_quiet=results.too_quiet(chosen),
        quiet_lines=results.quiet_lines(chosen),
        by_keep=by_keep,
        groups={by: groups.measure(chosen, by) for by in dict.fromkeys((*plan.by, _CIRCLE))},
        missed=missed,
        not_in_truth=[] if verdicts is None else known.not_in_truth(chosen[0]),
        days_to_alert=dict(sorted(results.days_to_alert(chosen, q).items())),
        days=results.daily(chosen, q),
        baselines=results.baselines(chosen, tops, method) if at_q.alerts and not own_labels else [],
        self_check=check,
        overlap_look=look,
        overlaps=results.overlaps(chosen),
    )


def _raised_all(run: Run) -> bool:
    """Tell whether every label is of one of the run's cases, as in an export cut to its pairs."""
    raised = {one.pair for day in run.days for one in day.revisions}
    return bool(run.trial.truth) and run.trial.truth | run.trial.wrong <= raised
