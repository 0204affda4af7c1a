"""Running a backtest's trials: one after another, or side by side in other processes."""

import gc
import logging
import os
import signal
from collections.abc import Sequence
from dataclasses import replace
from multiprocessing import current_process
from threading import Thread
from typing import NamedTuple

import loky
import psutil

from callprint.files.holding import Held, graph_of, read_here
from callprint.lab.backtest import known
from callprint.lab.backtest.baselines import Tops, top_pairs
from callprint.lab.backtest.log import Log
from callprint.lab.backtest.replay import Run, replay
from callprint.lab.backtest.trials import Trial
from callprint.progress import Advance
from callprint_detector.method import Method

logger = logging.getLogger(__name__)
# Further processes take no more than this together, as a container's limit is not in sight.
_MOST_MEMORY = 4 << 30


class Job(NamedTuple):
    """A trial, the user's method, and the others that are run on it for comparison."""

    trial: Trial
    method: Method
    others: Sequence[Method] = ()
    # What else to measure of the user's method. `overlap_look` is as in `replay`.
    overlap_look: int = 0
    signals: bool = False
    baselines: bool = False

    @property
    def ticks(self) -> int:
        """How many closings it takes."""
        return (1 + len(self.others)) * len(self.trial.ticks)


class Done(NamedTuple):
    """The run of a job's method with what its graph showed, and the runs of its others."""

    run: Run
    tops: Tops
    missed: list[known.Missed]
    others: list[Run]


def run_job(log: Log, job: Job, held: Held, advance: Advance) -> Done:
    """Run each of a job's methods on its trial's calls, which are `held`."""
    trial, method, start = job.trial, job.method, log.span.start
    graph = graph_of(held, trial.events, start, trial.ticks.start)
    live = log.signals(trial.events, trial.change, method) if job.signals else None
    run = replay(graph, trial, method, start, advance, job.overlap_look, live)
    tops = top_pairs(graph, run, method, start) if job.baselines else {}
    missed = [] if trial.is_planted else known.missed(graph, run, method, start)
    others = []
    for other in job.others:
        graph = graph_of(held, trial.events, start, trial.ticks.start)
        others.append(replay(graph, trial, other, start, advance))
    return Done(run, tops, missed, others)


def processes_for(log: Log) -> int:
    """How many plantings may run at once. Ask while this process holds the log's calls."""
    # Dask's workers hold one copy of the calls, and a daemon may start no process.
    if log.reader is not read_here or current_process().daemon:
        return 1
    # Each holds the calls too, and then as much again for its lines and looks.
    each = 2 * psutil.Process().memory_info().rss
    room = min(_MOST_MEMORY, psutil.virtual_memory().available)
    return int(max(1, min(loky.cpu_count(), room // each)))


def run_plantings(log: Log, jobs: Sequence[Job], processes: int, advance: Advance) -> list[Done]:
    """Run jobs that each read the calls again. The results do not depend on `processes`."""
    processes = min(processes, len(jobs))
    done = _side_by_side(log, jobs, processes, advance) if processes > 1 else {}
    return [done.get(at) or _run_planting(log, job, advance) for at, job in enumerate(jobs)]


def _side_by_side(
    log: Log, jobs: Sequence[Job], processes: int, advance: Advance
) -> dict[int, Done]:
    """The results by their jobs' places. If a process is killed, just those that came before."""
    done = {}
    pool = loky.ProcessPoolExecutor(
        processes, initializer=_set_up, initargs=(os.getpid(), gc.get_threshold())
    )
    try:
        places = {pool.submit(_run_elsewhere, log, job): at for at, job in enumerate(jobs)}
        for future in loky.as_completed(places):
            at = places[future]
            done[at] = _with_trial(future.result(), jobs[at].trial)
            advance(jobs[at].ticks)
    except loky.BrokenProcessPool:
        logger.warning(
            "a planting's process ended early, perhaps for lack of memory. The rest run in turn"
        )
    finally:
        pool.shutdown(kill_workers=True)
    return done


def _run_planting(log: Log, job: Job, advance: Advance) -> Done:
    assert job.trial.change
    return run_job(log, job, log.read_again(job.trial.change), advance)


def _set_up(parent: int, thresholds: tuple[int, int, int]) -> None:
    # The parent ends its workers, and none should print a traceback for Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(*thresholds)
    Thread(target=_end_with, args=(psutil.Process(parent),), daemon=True).start()


def _end_with(parent: psutil.Process) -> None:
    """A parent that is killed cannot end its workers, and they would hold the calls for ever."""
    parent.wait()
    os._exit(1)


def _run_elsewhere(log: Log, job: Job) -> Done:
    """The events stay behind, or the parent would hold a copy of them for each job."""
    done = _run_planting(log, job, lambda count: None)
    return _with_trial(done, replace(job.trial, events=()))


def _with_trial(done: Done, trial: Trial) -> Done:
    for run in (done.run, *done.others):
        run.trial = trial
    return done
