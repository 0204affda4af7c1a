"""What the checks need to know of records, gathered as they stream by, in bounded memory."""

import re
import string
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

import numpy as np
import polars as pl
from numpy.typing import NDArray

from callprint_detector.method import NO_REASON
from callprint_detector.records.calls import Calls
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK
from callprint_ingest.files.layout import Layout, LeftOut
from callprint_ingest.parsing.batches import Emptied, Refusal, add_emptied

EXAMPLES_A_CAUSE = 5
# A national number has at least this many digits, and its spellings all end in them.
SHARED_DIGITS = 7
AFTER_DIGITS = string.ascii_letters + string.punctuation + " "
_MOST_SAMPLED, _MOST_PARTS = 50_000, 100
_LARGEST_KEY = (1 << 64) - 1
_MOST_CODES = 1000
_SAMPLED = pl.Schema({"number": pl.String, "account": pl.String, "day": pl.Int64, "key": pl.UInt64})


@dataclass
class NumberSample:
    """A sample of bounded size from a stream of numbers.

    It has those whose last digits hash below a bound, which halves whenever they are too many. So
    two spellings of a number are in it or out of it together, and it does not depend on the order
    in which numbers come, or on how they are batched.
    """

    _halvings: int = 0
    _parts: list[pl.DataFrame] = field(default_factory=lambda: [pl.DataFrame(schema=_SAMPLED)])

    @property
    def rows(self) -> pl.DataFrame:
        """The sampled rows, without repeats."""
        self._compact()
        return self._parts[0]

    @property
    def halvings(self) -> int:
        """How often the bound has been halved."""
        self._compact()
        return self._halvings

    def add(self, numbers: pl.Series, **columns: pl.Series) -> None:
        """Take numbers, each perhaps with its `account`, and the `day` of its connection."""
        keys = _keys(numbers)
        kept = np.flatnonzero(keys <= _LARGEST_KEY >> self._halvings)
        # As lists, since a few strings taken from a column keep all of its text in memory.
        given = {name: one.gather(kept).to_list() for name, one in columns.items()}
        none = dict.fromkeys(("account", "day"), [None] * len(kept))
        rows = {"number": numbers.gather(kept).to_list(), **none, **given}
        self._take(pl.DataFrame(rows | {"key": keys[kept]}, _SAMPLED))

    def merge(self, other: "NumberSample") -> None:
        """Add another reader's sample, so that this one is the sample of both streams."""
        self._halvings = max(self._halvings, other.halvings)
        self._take(other.rows)

    def thinned(self, halvings: int) -> pl.DataFrame:
        """Give the rows that would be left if the bound had been halved so many times."""
        return _thinned(self.rows, halvings)

    def _take(self, rows: pl.DataFrame) -> None:
        self._parts.append(rows)
        # Dropping repeats costs as much as the whole sample, so it waits for several batches.
        if sum(map(len, self._parts)) > 4 * _MOST_SAMPLED or len(self._parts) > _MOST_PARTS:
            self._compact()

    def _compact(self) -> None:
        if len(self._parts) > 1:
            rows = _thinned(pl.concat(self._parts), self._halvings)
            rows = rows.filter(rows.hash_rows().is_first_distinct())
            while len(rows) > _MOST_SAMPLED:
                self._halvings += 1
                rows = _thinned(rows, self._halvings)
            self._parts = [rows]


def _keys(numbers: pl.Series) -> NDArray[np.uint64]:
    """Hash each number's last digits, or the whole of an id that does not end in digits."""
    ends = numbers.str.tail(SHARED_DIGITS).cast(pl.UInt64, strict=False)
    if len(others := ends.is_null().arg_true()):
        rest = numbers.gather(others)
        digits = rest.str.strip_chars_end(AFTER_DIGITS).str.tail(SHARED_DIGITS)
        ends = ends.scatter(others, digits.cast(pl.UInt64, strict=False).fill_null(rest.hash(0)))
    return ends.hash(0).to_numpy()


def _thinned(rows: pl.DataFrame, halvings: int) -> pl.DataFrame:
    return rows.filter(pl.col("key") <= _LARGEST_KEY >> halvings) if halvings else rows


@dataclass
class Tally:
    """Counts and samples of what has been read. Those of separate readers can be merged."""

    calls_by_tick: Counter[int] = field(default_factory=Counter)
    called: NumberSample = field(default_factory=NumberSample)

    events_by_tick: Counter[int] = field(default_factory=Counter)
    kinds: Counter[str] = field(default_factory=Counter)
    cut_reasons: Counter[str] = field(default_factory=Counter)
    first_connection: int | None = None
    lines: NumberSample = field(default_factory=NumberSample)
    identifier_kinds: set[str] = field(default_factory=set)
    # The valid rows of files of lines: of any kind, and of those with a status.
    line_rows: int = 0
    snapshot_rows: int = 0
    refused_lines: int = 0
    lost_cuts: int = 0

    refused: Counter[str] = field(default_factory=Counter)
    # The first few of each cause.
    examples: list[Refusal] = field(default_factory=list)
    # Rows that a setting leaves out, and records of deletions.
    skipped: int = 0
    emptied: dict[str, Emptied] = field(default_factory=dict)
    # Sheets and members of archives, by name. One may be left out as calls, and read as lines.
    parts_read: set[str] = field(default_factory=set)
    parts_unread: dict[str, LeftOut] = field(default_factory=dict)
    # What looked wrong in files' layouts, and the first file in which each did.
    layouts: dict[str, str] = field(default_factory=dict)
    # Each `Layout.suggested`, by the setting that maps its file and a pattern for the file's name.
    suggested: dict[tuple[str, str], Mapping[str, str]] = field(default_factory=dict)

    @property
    def left_out(self) -> list[LeftOut]:
        """The sheets and members that were read as no kind of record."""
        return [part for name, part in self.parts_unread.items() if name not in self.parts_read]

    def add_layout(self, source: str, layout: Layout) -> None:
        """Take note of how a file is read."""
        self.layouts = dict.fromkeys(layout.warnings, source) | self.layouts
        if layout.columns and len(self.suggested) < _MOST_CODES:
            # Daily files differ only in their digits.
            pattern = re.sub(r"\d[\d_-]*\d|[\[\],=:]", "*", PurePath(source).name)
            key = _mapping_setting(layout), pattern
            self.suggested[key] = self.suggested.get(key) or layout.suggested
        self.parts_read.update(layout.sheets, [source] if layout.columns else [])
        self.parts_unread |= {part.name: part for part in layout.left_out}

    def add_calls(self, calls: Calls, numbers: pl.Series | None = None) -> None:
        """Count a batch of valid calls. It is quicker if their `numbers` are given as a column."""
        self.calls_by_tick.update(dict(pl.Series(calls.tick).value_counts().rows()))
        numbers = pl.Series(list(calls.numbers), dtype=pl.String) if numbers is None else numbers
        self.called.add(numbers)

    def add_events(self, events: Sequence[LineEvent]) -> None:
        """Count a batch of line events."""
        self.events_by_tick.update(event.time // TICK for event in events)
        self.kinds.update(event.event for event in events)
        cuts = (e for e in events if e.event in ("suspended", "disconnected"))
        self.cut_reasons.update(cut.reason or NO_REASON for cut in cuts if not cut.void)
        hashes = (word for event in events for word in (event.identifiers or "").split())
        if len(self.identifier_kinds) < _MOST_CODES:
            self.identifier_kinds.update(word.partition(":")[0] for word in hashes)
        self.cut_reasons = _commonest(self.cut_reasons)
        self._connected(min((e.time for e in events if e.event == "connected"), default=None))
        days = [e.time // TICK if e.event == "connected" else None for e in events]
        self.lines.add(
            pl.Series([event.number for event in events], dtype=pl.String),
            account=pl.Series([event.account for event in events], dtype=pl.String),
            day=pl.Series(days, dtype=pl.Int64),
        )

    def refuse(self, refusal: Refusal) -> bool:
        """Count a refusal, and say whether it is kept as an example."""
        self.refused[refusal.cause] += 1
        kept = self.refused[refusal.cause] <= EXAMPLES_A_CAUSE
        if kept:
            self.examples.append(refusal)
        return kept

    def merge(self, other: "Tally") -> list[Refusal]:
        """Add another reader's counts. Returns those of its examples that are kept."""
        self.calls_by_tick += other.calls_by_tick
        self.called.merge(other.called)
        self.events_by_tick += other.events_by_tick
        self.kinds += other.kinds
        self.cut_reasons = _commonest(self.cut_reasons + other.cut_reasons)
        self._connected(other.first_connection)
        self.lines.merge(other.lines)
        self.identifier_kinds |= other.identifier_kinds
        for count in ("line_rows", "snapshot_rows", "refused_lines", "lost_cuts", "skipped"):
            setattr(self, count, getattr(self, count) + getattr(other, count))
        self.emptied = add_emptied(self.emptied, other.emptied)
        self.parts_read |= other.parts_read
        self.parts_unread |= other.parts_unread
        self.layouts = other.layouts | self.layouts
        for key, suggested in other.suggested.items():
            self.suggested[key] = self.suggested.get(key) or suggested
        total = self.refused + other.refused
        kept = [example for example in other.examples if self.refuse(example)]
        self.refused = total
        return kept

    def _connected(self, time: int | None) -> None:
        if time is not None and (self.first_connection is None or time < self.first_connection):
            self.first_connection = time


def _mapping_setting(layout: Layout) -> str:
    if "start" in layout.columns:
        return "columns"
    return "line_columns" if "event" in layout.columns else "snapshot_columns"


def _commonest(counts: Counter[str]) -> Counter[str]:
    return counts if len(counts) <= _MOST_CODES else Counter(dict(counts.most_common(_MOST_CODES)))
