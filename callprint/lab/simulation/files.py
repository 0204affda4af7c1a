"""A simulated operator's records, as the files that `scan` and `send` read."""

import gzip
from collections.abc import Callable
from pathlib import Path

import polars as pl

from callprint.lab.simulation.operator import Operator
from detector.records.calls import NOBODY
from detector.records.lines import LineEvent

FILES = ("calls.csv.gz", "lines.csv", "truth.csv")
_WITHHELD = "anonymous"
_ISO = "%Y-%m-%dT%H:%M:%SZ"
_LINE_COLUMNS = ("number", "event", "time", "reason", "account", "name", "address", "device")


def write(operator: Operator, folder: Path, progress: Callable[[int], None] | None = None) -> int:
    """Write calls.csv.gz, lines.csv and truth.csv, and return the number of calls.

    `progress` is called once a day written, with that day's number of calls.
    """
    folder.mkdir(parents=True, exist_ok=True)
    _lines(operator.events()).write_csv(folder / "lines.csv", datetime_format=_ISO)
    truth = pl.DataFrame(operator.truth, schema=["new_number", "old_number"], orient="row")
    truth.write_csv(folder / "truth.csv")
    return _write_calls(operator, folder / "calls.csv.gz", progress)


def _lines(events: list[LineEvent]) -> pl.DataFrame:
    columns = {name: [getattr(event, name) for event in events] for name in _LINE_COLUMNS}
    frame = pl.DataFrame(columns, schema_overrides={"reason": pl.String})
    return frame.with_columns(pl.from_epoch("time"))


def _write_calls(operator: Operator, path: Path, progress: Callable[[int], None] | None) -> int:
    total = 0
    numbers: pl.Series | None = None
    # With no time in the gzip header, equal scenarios give equal bytes.
    with gzip.GzipFile(path, "wb", compresslevel=1, mtime=0) as file:
        for day, calls in enumerate(operator.days()):
            if numbers is None:
                numbers = pl.Series([*calls.numbers, _WITHHELD])
            caller = pl.Series(calls.caller).replace(NOBODY, len(numbers) - 1)
            frame = pl.DataFrame(
                {
                    "caller": numbers.gather(caller),
                    "callee": numbers.gather(calls.callee),
                    "start": calls.time,
                    "duration": operator.durations(day, len(calls)),
                }
            ).with_columns(pl.from_epoch("start"))
            file.write(frame.write_csv(include_header=day == 0, datetime_format=_ISO).encode())
            total += len(calls)
            if progress:
                progress(len(calls))
    return total
