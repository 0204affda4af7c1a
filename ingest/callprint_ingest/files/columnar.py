"""Reading tables whose columns have types: Parquet files, and tables in memory.

These have no lines, so a record's row is its position, counted from 1.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from callprint_detector.errors import InputError
from callprint_ingest.files.layout import SAMPLE, FoundColumns
from callprint_ingest.files.sources import File, Frame, size_of
from callprint_ingest.files.text import Progress, Stretch
from callprint_ingest.parsing.batches import CANONICAL_TIME, FIELD_LIMIT
from callprint_ingest.parsing.columns import Fields
from callprint_ingest.parsing.faults import Rows

_BATCH = 250_000
# A column that compresses this many times over probably repeats a long value.
_SQUEEZED = 15


class Parquet:
    """Reads the flat columns of a Parquet file. It is an `OpenTable`."""

    def __init__(self, file: File, fields: Fields) -> None:
        self._file = file
        with file.open("rb") as raw, pq.ParquetFile(raw) as parquet:
            self._metadata, schema = parquet.metadata, parquet.schema_arrow
            self._coded = _repetitive(self._metadata)
            # As a dictionary, a long value that stands in every row is stored once.
            coded = pq.ParquetFile(raw, metadata=self._metadata, read_dictionary=self._coded)
            first = next(coded.iter_batches(SAMPLE), None)
            # Spark and Hive write instants in UTC in this type, which has no room to say so.
            in_utc = {one.path for one in parquet.schema if one.physical_type == "INT96"}
        self._typed = _Typed(str(file), fields, schema.names, first, in_utc)
        self.layout = self._typed.columns.layout("Parquet")

    def rows(self, progress: Progress | None = None, span: Stretch | None = None) -> Iterator[Rows]:
        """Read the whole file, or the row groups of one of its `spans`."""
        whole = Stretch(0, self._metadata.num_row_groups, 1, size_of(self._file))
        span = span or whole
        groups = range(span.start, span.stop)
        count = sum(self._metadata.row_group(at).num_rows for at in groups)
        with (
            self._file.open("rb") as raw,
            pq.ParquetFile(
                raw, read_dictionary=self._coded, coerce_int96_timestamp_unit="us"
            ) as parquet,
        ):
            batches = parquet.iter_batches(_BATCH, groups, self._typed.names) if groups else ()
            yield from self._typed.rows(batches, span, count, progress)

    def spans(self, size: int) -> list[Stretch]:
        """Cut the file into runs of row groups, each of about `size` bytes."""
        total, rows = size_of(self._file), max(self._metadata.num_rows, 1)
        groups = self._metadata.num_row_groups
        spans: list[Stretch] = []
        # The next span's first row group, the rows before it, and the rows up to this group's end.
        start = before = done = 0
        for at in range(groups):
            done += self._metadata.row_group(at).num_rows
            share = total * done // rows - total * before // rows
            if share >= size or at + 1 == groups:
                spans.append(Stretch(start, at + 1, before + 1, share))
                start, before = at + 1, done
        return spans


class InMemory:
    """Reads the flat columns of an Arrow table. It is an `OpenTable`."""

    def __init__(self, frame: Frame, fields: Fields) -> None:
        self._frame, table = frame, frame.table
        first = next(iter(table[:SAMPLE].combine_chunks().to_batches()), None)
        self._typed = _Typed(frame.name, fields, table.column_names, first, ())
        self.layout = self._typed.columns.layout("table")

    def rows(self, progress: Progress | None = None, span: Stretch | None = None) -> Iterator[Rows]:
        """Read the whole table, in batches."""
        table = self._frame.table.select(self._typed.names)
        batches = (table[at : at + _BATCH] for at in range(0, len(table), _BATCH))
        return self._typed.rows(batches, Stretch(0, 0, 1, self._frame.size), len(table), progress)

    def spans(self, size: int) -> list[Stretch]:
        """Give no spans, as a table is always read whole."""
        return []


class _Typed:
    """Finds the fields among typed columns, and turns batches of them into `Rows`."""

    def __init__(
        self,
        origin: str,
        fields: Fields,
        header: list[str],
        first: pa.RecordBatch | None,
        in_utc: Collection[str],
    ) -> None:
        self._origin, self._header, self._in_utc = origin, header, in_utc
        sample = zip(*map(_shown, first.columns), strict=True) if first else ()
        self.columns = FoundColumns(fields, header, list(sample))
        self.names = [header[at] for at in self.columns.used]
        if twice := [name for name in self.names if header.count(name) > 1]:
            raise InputError(f"two columns are named {twice[0]!r}; rename one")
        self._field_at = {at: name for name, at in self.columns.index.items()}
        self._optional = fields.record.model_fields.keys() - {
            *fields.required,
            *fields.times,
            "reason",
        }
        self._times = () if "clock" in self.columns.index else fields.times

    def rows(
        self, batches: Iterable[pa.Table], span: Stretch, count: int, progress: Progress | None
    ) -> Iterator[Rows]:
        done = 0
        for batch in batches:
            before, done = done, done + len(batch)
            if progress:
                progress(span.size * done // count - span.size * before // count)
            columns = {at: self._column(at, batch[self._header[at]]) for at in self.columns.used}
            row = np.arange(before, done) + span.first_row
            yield self.columns.rows(self._origin, row, columns.__getitem__, [])

    def _column(self, at: int, array: pa.Array) -> pa.Array:
        """Convert a column to text, unless it has times or durations, which keep their type."""
        name, field = self._header[at], self._field_at.get(at, "a filter")
        if isinstance(array, pa.ChunkedArray):
            array = array.combine_chunks()
        if pa.types.is_dictionary(array.type):
            return self._column(at, array.dictionary).take(array.indices)
        if field in self._times and pa.types.is_date(array.type):
            return array.cast(pa.timestamp("s"))
        if field in self._times and pa.types.is_timestamp(array.type):
            return (
                array.cast(pa.timestamp(array.type.unit, "UTC")) if name in self._in_utc else array
            )
        if field == "duration" and pa.types.is_integer(array.type):
            return array
        is_text = pa.types.is_string(array.type) or pa.types.is_large_string(array.type)
        if is_text and (pc.max(pc.binary_length(array)).as_py() or 0) <= FIELD_LIMIT:
            return array.cast(pa.string())
        values = pl.Series(array)
        kind = values.dtype
        if field == "identifiers" and kind == pl.Struct:
            return values.struct.json_encode().to_arrow().cast(pa.string())
        if kind.is_nested() or (kind == pl.Float32 and field not in ("duration", "debt")):
            if field in self._optional:
                # It is left empty, and counted, as an object in JSON is.
                return pa.array(["{}"]).take(
                    pa.array(np.zeros(len(values), int), mask=values.is_null().to_numpy())
                )
            raise InputError(
                f"column {name!r} is {kind}, which cannot be read as {field}; use text"
            )
        if isinstance(kind, pl.Datetime) and kind.time_zone:
            values = values.dt.convert_time_zone("UTC").dt.to_string(CANONICAL_TIME)
        elif kind == pl.Duration:
            values = values.dt.total_seconds()
        elif kind == pl.Binary:
            texts = [v and v.decode(errors="callprint") for v in values.bin.head(4 * FIELD_LIMIT)]
            values = pl.Series([text or None for text in texts], dtype=pl.String)
        text = values.cast(pl.String)
        if field == "debt" and kind.is_numeric():
            # A fourth decimal keeps 1.200 from being read as twelve hundred.
            text = text.str.replace(r"(\.[0-9]{3})$", "${1}0")
        if (text.str.len_bytes() > FIELD_LIMIT).any():
            text = text.str.head(FIELD_LIMIT + 1)
        return text.to_arrow().cast(pa.string())


def _repetitive(metadata: pq.FileMetaData) -> list[str]:
    """Choose the text columns to read as dictionaries, so that a repeated value is stored once.

    They are those that take little room for their rows, or that may have a long value. Writers keep
    no statistics of a long value, and it usually compresses far better than numbers do.
    """
    sizes, suspect = Counter[str](), set[str]()
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for column in map(group.column, range(group.num_columns)):
            if column.physical_type != "BYTE_ARRAY":
                continue
            size = column.total_uncompressed_size
            sizes[column.path_in_schema] += size
            has_range = column.is_stats_set and column.statistics.has_min_max
            if size > _SQUEEZED * column.total_compressed_size or not has_range:
                suspect.add(column.path_in_schema)
    return [name for name, size in sizes.items() if size < 2 * metadata.num_rows or name in suspect]


def _shown(column: pa.Array) -> list[str]:
    """Give a column's values as short text, for the sample in which columns are found."""
    if pa.types.is_dictionary(column.type):
        texts = _shown(column.dictionary)
        return ["" if at is None else texts[at] for at in column.indices.to_pylist()]
    try:
        short = pc.utf8_slice_codeunits(column.cast(pa.string()), 0, FIELD_LIMIT)
    except pa.ArrowException:
        return [""] * len(column)
    return [text or "" for text in short.to_pylist()]
