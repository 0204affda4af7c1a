"""How a file is laid out, and what a reader of one format offers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

from ingest.files.text import Progress
from ingest.parsing.rules import Rows


@dataclass(frozen=True)
class Layout:
    """`columns` gives each field's column name, JSON path, or position counted from 1."""

    format: Literal["CSV", "JSON", "JSON Lines", "Parquet", "empty"]
    columns: Mapping[str, str]
    delimiter: str | None = None
    header_line: int | None = None
    time_format: str | None = None
    # A header's other columns.
    unread: tuple[str, ...] = ()


class Table(Protocol):
    """An input file whose columns have been found. Its faults as a whole are InputErrors."""

    layout: Layout

    def rows(self, progress: Progress | None = None) -> Iterator[Rows]:
        """Read from the start. Each record comes once, as a row or as a refusal."""
