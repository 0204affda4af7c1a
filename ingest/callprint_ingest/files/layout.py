"""How a file is laid out, and what a reader of one format offers."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np
import pyarrow as pa

from callprint_detector.records.calls import Ints
from callprint_ingest.files.text import Progress, Stretch
from callprint_ingest.files.unread import looks_like_handsets, suggest_mapping
from callprint_ingest.parsing.batches import HANDSETS, Refusal
from callprint_ingest.parsing.columns import (
    JOINED,
    Fields,
    Sample,
    clock_columns,
    has_dates,
    values_of,
)
from callprint_ingest.parsing.faults import Rows, joined

Format = Literal["Avro", "CSV", "JSON", "JSON Lines", "Parquet", "empty", "table", "workbook"]
# How many of a file's first records are looked at to find its columns.
SAMPLE = 200
_TYPE_NAME = re.compile("typ|kind|service|categ|usage|record|event|class|bearer|^[0-9]+$")
_NOT_A_CALL = re.compile(
    r"(?:.*[\W_])?(?:data|gprs|internet|pdp|[sg]gsn|[sp]gw|top.?up|recharge)(?:[\W_].*)?"
)
_FRAMING = re.compile("h|hd|hdr|head|header|t|tr|trl|tlr|trailer|footer|total")


@dataclass(frozen=True)
class LeftOut:
    """A sheet, or a member of an archive, that is not read because it lacks the columns."""

    name: str
    # Its count of rows, which is not known for a member.
    rows: int | None
    # Whether it seems to have records all the same. A note or a summary does not.
    holds_records: bool


def looks_like_records(lines: Sequence[str]) -> bool:
    """Tell whether most of these lines have something like a phone number."""
    numbered = sum(bool(re.search(r"(?<![\w.])\d{7,}(?!\w)", line)) for line in lines)
    return 2 * numbered >= len(lines) > 1


@dataclass(frozen=True)
class Layout:
    """How a file is read. `columns` gives each field's column name, JSON path or position."""

    format: Format
    columns: Mapping[str, str]
    delimiter: str | None = None
    header_line: int | None = None
    time_format: str | None = None
    # A header's other columns.
    unread: tuple[str, ...] = ()
    # Signs, in the first rows, that this is not the right way to read them. Each names a remedy.
    warnings: tuple[str, ...] = ()
    # A workbook's sheets that are read, named as those `left_out` are.
    sheets: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    # Fields that are not read, each with the `unread` columns that seem to have it.
    suggested: Mapping[str, str] = field(default_factory=dict)


def as_written(columns: Mapping[str, str]) -> dict[str, str]:
    """Give each field's columns as a user would map them, with a joined field's parts as A+B."""
    found: dict[str, list[str]] = {}
    for name, column in columns.items():
        found.setdefault(name.partition(JOINED)[0], []).append(column)
    return {name: JOINED.join(parts) for name, parts in found.items()}


class OpenTable(Protocol):
    """An input whose columns have been found. A fault of the whole input raises `InputError`."""

    layout: Layout

    def rows(self, progress: Progress | None = None, span: Stretch | None = None) -> Iterator[Rows]:
        """Read it all, or one of its `spans`. Each record comes once, as a row or a refusal."""

    def spans(self, size: int) -> list[Stretch]:
        """Cut it into stretches of about `size` bytes to read apart. Some formats give none."""


class FoundColumns:
    """Which of a table's columns have which fields. With no header, they are named by position."""

    def __init__(self, fields: Fields, header: Sequence[str] | None, sample: Sample) -> None:
        self._has_header, self._fields = header is not None, fields
        if header is None:
            mapped = (int(at) for at in fields.parts().values() if at.isdecimal())
            header = [str(at + 1) for at in range(max([*mapped, *map(len, sample)]))]
        self._header = [name.strip() for name in header]
        self.filters = fields.find_filters(header)
        self._sample = [row for row in sample if self.keeps(row)]
        self.index = fields.find(header, self._sample[:SAMPLE])
        self.names = {name: self._header[at] for name, at in self.index.items()}
        self.used = sorted({*self.index.values(), *(at for at, _ in self.filters)})

    def keeps(self, record: Sequence[str]) -> bool:
        """Tell whether the filters let a row through."""
        return all(one.keeps(record[at] if at < len(record) else "") for at, one in self.filters)

    def rows(
        self, origin: str, row: Ints, column: Callable[[int], pa.Array], refused: list[Refusal]
    ) -> Rows:
        """Gather the rows that the filters let through. `column` gives the values at an index."""
        fields = joined({name: column(at) for name, at in self.index.items()})
        rows = Rows(origin, row, fields, refused, self.names)
        keep = np.ones(len(row), np.bool_)
        for at, one in self.filters:
            coded = column(at).cast(pa.string()).dictionary_encode(null_encoding="encode")
            kept = np.array([one.keeps(text) for text in coded.dictionary.to_pylist()], np.bool_)
            keep &= kept[coded.indices.to_numpy()]
        return rows if keep.all() else rows.where(keep)

    def layout(
        self, form: Format, delimiter: str | None = None, header_line: int | None = None
    ) -> Layout:
        """Describe these columns as `check` shows them, with any signs that they are misread."""
        others = (name for at, name in enumerate(self._header) if name and at not in self.used)
        unread = tuple(others) if self._has_header else ()
        warnings = (*self._unread_clock(), *self._other_records())
        sample = self._sample[:SAMPLE]
        spare = {name: values_of(sample, self._header.index(name)) for name in unread[:SAMPLE]}
        suggested = suggest_mapping(
            self.index, self._header, sample, [n for n in spare if spare[n]]
        )
        return Layout(
            format=form,
            columns=as_written(self.names),
            delimiter=delimiter,
            header_line=header_line,
            unread=unread,
            warnings=(*warnings, *self._unread_handsets(spare, suggested)),
            suggested=suggested,
        )

    def _unread_handsets(
        self, spare: Mapping[str, Sequence[str]], suggested: Mapping[str, str]
    ) -> Iterator[str]:
        """Warn of a column that looks like handsets, if none is read and its owner is unclear."""
        if "start" not in self.index or suggested or not self.index.keys().isdisjoint(HANDSETS):
            return
        if name := next((one for one in spare if spare[one] and looks_like_handsets(one)), None):
            yield (
                f"column {name!r} looks like handsets, and is not read. Say whose they are "
                f"with --columns caller_device={name} or callee_device={name}. If files "
                "differ, --files gives each its own"
            )

    def _unread_clock(self) -> Iterator[str]:
        """Warn if the times are only dates, while a column that is not read has times of day."""
        time, *others = self._fields.times
        sample = self._sample[:SAMPLE]
        if others or "clock" in self.index or not has_dates(sample, self.index[time]):
            return
        if clocks := [at for at in clock_columns(self._header, sample) if at not in self.used]:
            name = self._header[clocks[0]]
            yield (
                f"column {self.names[time]!r} has no times of day, so records may fall on the "
                f"wrong day. If column {name!r} has them, add clock={name} to {self._fields.flag}"
            )

    def _other_records(self) -> Iterator[str]:
        """Warn if a column of types shows rows that are no calls, such as data or top-ups."""
        if self._fields.noun != "calls":
            return
        filtered = {at for at, _ in self.filters}
        for at, name in enumerate(self._header[:SAMPLE]):
            if at in filtered or not _TYPE_NAME.search(name.lower()):
                continue
            if at in self.used and at != self.index.get("direction"):
                continue
            kinds = Counter(values_of(self._sample, at))
            odd = [kind for kind in kinds if _NOT_A_CALL.fullmatch(kind.lower())]
            odd += self._framing(kinds) if at == 0 else []
            # A switch's contexts and trunks have names of every sort.
            if odd and len(odd) < len(kinds) <= 12 and not self._fields.is_preset:
                yield (
                    f"rows with {' or '.join(map(repr, odd))} in column {name!r} do not look like "
                    f"calls. Leave them out with --where '{name}!={'|'.join(odd)}'"
                )

    def _framing(self, kinds: Counter[str]) -> list[str]:
        """Find the values in the first column that mark a header record or a trailer record."""
        rows = [row for row in self._sample if any(row)]
        if len(rows) < 3 or max(kinds.values(), default=0) < 2:
            return []
        width = len(rows[len(rows) // 2])
        marks = []
        for row in (rows[0], rows[-1]):
            mark = row[0].strip()
            is_odd = len(row) != width or _FRAMING.fullmatch(mark.lower()) or mark.isdecimal()
            if kinds[mark] == 1 and is_odd:
                marks.append(mark)
        return marks
