"""A simulated operator's records, as the files that `scan` and `send` read."""

import gzip
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import Literal

import polars as pl

from callprint.lab.simulation.operator import Operator

CallFormat = Literal["csv", "parquet"]
FILES = ("calls.csv.gz", "calls", "lines.csv", "truth.csv")
_WITHHELD = "anonymous"
_ISO = "%Y-%m-%dT%H:%M:%SZ"


def write(
    operator: Operator,
    folder: Path,
    progress: Callable[[int], None] | None = None,
    form: CallFormat = "csv",
) -> int:
    """Write the calls, lines.csv and truth.csv, and return the number of calls.

    The calls go to calls.csv.gz, or as Parquet to calls/DATE.parquet, and replace an earlier
    simulation's in either form. `progress` is called once a day, with that day's number of calls.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for stale in (folder / "calls.csv.gz", *folder.glob("calls/????-??-??.parquet")):
        stale.unlink(missing_ok=True)
    events = operator.event_table().with_columns(pl.from_epoch("time"))
    events.write_csv(folder / "lines.csv", datetime_format=_ISO)
    del events
    truth = pl.DataFrame(operator.truth, schema=["new_number", "old_number"], orient="row")
    truth.write_csv(folder / "truth.csv")
    total = 0
    for count in (_write_csv if form == "csv" else _write_parquet)(operator, folder):
        total += count
        if progress:
            progress(count)
    return total


def _write_csv(operator: Operator, folder: Path) -> Iterator[int]:
    # With no time in the gzip header, equal scenarios give equal bytes.
    with gzip.GzipFile(folder / "calls.csv.gz", "wb", compresslevel=1, mtime=0) as file:
        for day in range(operator.scenario.total_days):
            calls = _calls(operator, day)
            file.write(calls.write_csv(include_header=day == 0, datetime_format=_ISO).encode())
            yield len(calls)


def _write_parquet(operator: Operator, folder: Path) -> Iterator[int]:
    (folder / "calls").mkdir(exist_ok=True)
    for day in range(operator.scenario.total_days):
        calls = _calls(operator, day)
        calls.write_parquet(folder / f"calls/{operator.scenario.start + timedelta(day)}.parquet")
        yield len(calls)


def _calls(operator: Operator, day: int) -> pl.DataFrame:
    return operator.call_table(day).with_columns(
        pl.col("caller").fill_null(_WITHHELD), pl.from_epoch("start").dt.replace_time_zone("UTC")
    )
