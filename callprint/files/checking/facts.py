"""What a survey finds. These are the fields of `check --format json`."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from callprint_ingest.files.layout import Layout, LeftOut
from callprint_ingest.parsing.reading import RecordKind


@dataclass
class File:
    """One input, and how many of its rows were read, refused and skipped."""

    path: str
    kind: RecordKind
    layout: Layout | None = None
    read: int = 0
    refused: int = 0
    # Left out by --where, as a status or event to ignore, or as the record of a deletion.
    skipped: int = 0
    # Why it could not be read to its end.
    error: str | None = None


@dataclass
class RefusedRows:
    """The rows refused for one cause."""

    count: int = 0
    examples: list[dict[str, object]] = field(default_factory=list)


@dataclass(frozen=True)
class ThinDays:
    """Days with no calls, or thin ones with far fewer than the median day."""

    kind: Literal["empty", "thin"]
    first: date
    last: date
    calls: int


@dataclass(frozen=True)
class Busy:
    """One of the numbers with most calls."""

    number: str
    calls: int
    # Over the span's last `history` days, which is how a hub is told.
    contacts: int
    hub: bool
    ignored: bool


@dataclass(frozen=True)
class CallFacts:
    """A summary of the valid calls of all the files. Days are in UTC."""

    count: int
    first: date
    last: date
    days: int
    median_a_day: int
    outside_span: int
    without_contact: int
    numbers: int
    hubs: int
    gaps: list[ThinDays]
    sources: dict[str, int]
    busiest: list[Busy]


@dataclass(frozen=True)
class LineFacts:
    """A summary of the distinct line events, and of the lines that they give."""

    events: int
    inferred: bool
    first: date
    last: date
    states: dict[str, int]
    watched: int
    changes_of_number: int
    # The events that changed no line, by kind, and the first few in words.
    changed_nothing: dict[str, int]
    changed_nothing_examples: list[str]
    unknown_reasons: dict[str, int]
    numbers: int
    example: str
    # The rest need calls.
    in_calls: int | None = None
    established: int | None = None
    new: int | None = None


@dataclass(frozen=True)
class Controls:
    """The detector's check of itself against comparable lines, from closing one day."""

    day: date
    tested: int
    controls: int
    lines_needed: int
    enough: bool
    # As the self-check of that day gives them.
    too_quiet: float
    recall: float
    recall_by_circle: dict[str, float]


@dataclass
class Survey:
    """Everything that was found. A part is None if the files have nothing for it."""

    files: list[File] = field(default_factory=list)
    refused: dict[str, RefusedRows] = field(default_factory=dict)
    # The values of optional fields that could not be used, by field.
    emptied: dict[str, int] = field(default_factory=dict)
    left_out: list[LeftOut] = field(default_factory=list)
    calls: CallFacts | None = None
    lines: LineFacts | None = None
    controls: Controls | None = None
    # Settings that do not fit these files, and the serious warnings of the checks.
    errors: list[str] = field(default_factory=list)
    # Findings that may be harmless, but that hide matches if they are not.
    doubts: list[str] = field(default_factory=list)
