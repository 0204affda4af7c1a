"""Parquet. A record's row is its place in the file, counted from 1."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from detector.errors import InputError
from ingest.files.layout import Layout
from ingest.files.text import Progress
from ingest.parsing.batches import CANONICAL_TIME, HANDSETS
from ingest.parsing.columns import Wanted
from ingest.parsing.rules import Rows

_BATCH = 250_000


class Parquet:
    def __init__(self, path: Path, wanted: Wanted) -> None:
        self._path = path
        header = pq.read_schema(path).names
        columns = {name: header[at] for name, at in wanted.find(header).items()}
        unread = tuple(name for name in header if name not in columns.values())
        self.layout = Layout("Parquet", columns, unread=unread)

    def rows(self, progress: Progress | None = None) -> Iterator[Rows]:
        columns, size = self.layout.columns, self._path.stat().st_size
        with pq.ParquetFile(self._path) as file:
            done, total = 0, max(file.metadata.num_rows, 1)
            for batch in file.iter_batches(_BATCH, columns=list(set(columns.values()))):
                fields = {
                    name: _texts(name, pl.Series(column, batch[column]), "clock" in columns)
                    for name, column in columns.items()
                }
                before, done = done, done + len(batch)
                if progress:
                    progress(size * done // total - size * before // total)
                yield Rows(str(self._path), np.arange(before + 1, done + 1), fields, [])


def _texts(field: str, values: pl.Series, has_clock: bool) -> pa.Array:
    kind = values.dtype
    if isinstance(kind, pl.Datetime) and kind.time_zone:
        values = values.dt.convert_time_zone("UTC").dt.to_string(CANONICAL_TIME)
    elif kind in (pl.Datetime, pl.Date):
        pattern = "%Y-%m-%d" if has_clock else "%Y-%m-%dT%H:%M:%S"
        values = values.cast(pl.Datetime).dt.to_string(pattern)
    elif kind == pl.Duration:
        values = values.dt.total_seconds()
    elif field in HANDSETS and (kind.is_nested() or kind in (pl.Float32, pl.Binary)):
        return pa.nulls(len(values), pa.string())
    elif kind.is_nested() or (kind == pl.Float32 and field not in ("duration", "debt")):
        raise InputError(f"column {values.name!r} is {kind}, which cannot hold {field}; use text")
    return values.cast(pl.String).to_arrow().cast(pa.string())
