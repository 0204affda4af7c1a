"""Every command and Python function, each as a process, on a small and a large input.

The cost of the small input is mostly a process's start. A command whose large one is far above
`scan`'s or `load`'s does work that it need not.
"""

import csv
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import psutil

from benchmarks.speed.bench import Bench, Cost, Row, cost_of
from callprint.lab.simulation import FullScenario
from callprint_detector.ticks import day_of, tick_of
from harness.commands import CALLPRINT
from harness.deployment import Deployment, eventually

_DAYS = {"history_days": 28, "churn_days": 30, "tail_days": 7, "calls_per_day": 1.4}
_SIZES = 1_500, 30_000
# No other benchmark has this seed.
_SEED = 77
_FUNCTIONS = {
    "check": "check(calls, lines)",
    "scan": "scan(calls, lines)",
    "scores": "scores(calls, lines, every_look=True)",
    "explain": "explain(number, calls, lines)",
    "similar": "similar(number, calls, lines)",
    "rotations": "rotations(calls, lines)",
    "screen": "screen(lines, device='490154203237518')",
    "backtest": "backtest(calls, lines)",
    "graph_of": "graph_of(callprint.scan(calls, lines))",
}


def on_files(bench: Bench) -> Iterator[Row]:
    yield from _rows([dict(_file_costs(bench, size)) for size in _SIZES])


def on_servers(bench: Bench) -> Iterator[Row]:
    yield from _rows([dict(_server_costs(bench, size)) for size in _SIZES])


def _rows(by_size: list[Mapping[str, Cost]]) -> Iterator[Row]:
    for name in by_size[0]:
        costs = (f"{one[name].seconds:.1f} s ({one[name].cpu:.1f} of CPU)" for one in by_size)
        yield Row(f"`{name}`, at {_SIZES[0]:,} and {_SIZES[1]:,} lines", " and ".join(costs))


def _operator(bench: Bench, size: int) -> tuple[FullScenario, Path, Path, str]:
    """The scenario, its calls and lines, and a returner's new number."""
    scenario = FullScenario(subscribers=size, seed=_SEED, **_DAYS)
    folder = bench.simulated(f"commands-{size}", scenario, "csv")
    with (folder / "truth.csv").open(newline="") as file:
        number = next(csv.DictReader(file))["new_number"]
    return scenario, folder / "calls.csv.gz", folder / "lines.csv", number


def _file_costs(bench: Bench, size: int) -> Iterator[tuple[str, Cost]]:
    _, calls, lines, number = _operator(bench, size)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in _DAYS.items()]
    with TemporaryDirectory(dir=bench.scratch) as folder:
        yield "simulate", cost_of(*CALLPRINT, "simulate", folder, "--subscribers", size, *flags)
        yield "console-user", cost_of(*CALLPRINT, "console-user", f"{folder}/users", "a", "--token")
    for name in ("check", "scan", "rotations", "backtest", "exposure"):
        yield name, cost_of(*CALLPRINT, name, calls, "--lines", lines)
    yield "scan --signals", cost_of(*CALLPRINT, "scan", calls, "--lines", lines, "--signals")
    yield "scan --workers 2", cost_of(*CALLPRINT, "scan", calls, "--lines", lines, "--workers", 2)
    for name in ("explain", "similar"):
        yield name, cost_of(*CALLPRINT, name, number, "--calls", calls, "--lines", lines)
    yield "screen", cost_of(*CALLPRINT, "screen", "--lines", lines, "--device", 490154203237518)
    for name, call in _FUNCTIONS.items():
        program = f"import callprint, sys; calls, lines, number = sys.argv[1:]; callprint.{call}"
        yield f"callprint.{name}", cost_of(sys.executable, "-c", program, calls, lines, number)


def _server_costs(bench: Bench, size: int) -> Iterator[tuple[str, Cost]]:
    scenario, calls, lines, number = _operator(bench, size)
    last = tick_of(scenario.start) + scenario.total_days - 1
    backup = bench.scratch / "store.backup.gz"
    backup.unlink(missing_ok=True)
    commands = {
        "load": ("load", calls, "--lines", lines, "--alert-from", day_of(last - 2)),
        "run, for three days": ("run", "--through", day_of(last)),
        "status": ("status",),
        "alerts": ("alerts",),
        "explain": ("explain", number),
        "similar": ("similar", number),
        "screen": ("screen", "--device", 490154203237518),
        "exposure": ("exposure",),
        "settings": ("settings",),
        "dead-letters": ("dead-letters",),
        "hold": ("hold",),
        "export": ("export", number),
        "expire": ("expire", "--retain-cases", 730, "--retain-lines", 730),
        "backup": ("backup", backup),
        "forget": ("forget", number),
        "restore": ("restore", backup, "--replace"),
        "send": ("send", calls, "--lines", lines),
    }
    with bench.servers() as deployment:
        for name, arguments in commands.items():
            yield name, cost_of(*CALLPRINT, *arguments, env=os.environ | deployment.variables)
        yield "console, until it serves", _console_start(deployment)
    with TemporaryDirectory(dir=bench.scratch) as home:
        variables = os.environ | {"CALLPRINT_HOME": home}
        try:
            yield "stack up", cost_of(*CALLPRINT, "stack", "up", env=variables)
        finally:
            stopping = cost_of(*CALLPRINT, "stack", "down", env=variables)
        yield "stack down", stopping
    yield "demo", cost_of(*CALLPRINT, "demo", calls, "--lines", lines)


def _console_start(deployment: Deployment) -> Cost:
    began, console = perf_counter(), deployment.spawn("console", "--port", 0)
    eventually(lambda: "http://" in console.log.read_text())
    process = psutil.Process(console.pid)
    cpu, megabytes = sum(process.cpu_times()[:2]), process.memory_info().rss / 1e6
    return Cost(perf_counter() - began, cpu, megabytes)
