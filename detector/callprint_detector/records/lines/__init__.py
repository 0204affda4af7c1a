"""Lines, and how they follow from billing's events.

`states` says what each event does to a number's lines, `renumbering` joins the numbers of one
subscription, and `deriving` runs both. Closings, signals and screening all get their lines there.
"""

from callprint_detector.records.lines.deriving import (
    EventStore,
    History,
    derive,
    derive_from,
    derive_lines,
)
from callprint_detector.records.lines.events import (
    ABOUT_ANOTHER,
    ACTIVATION,
    DETAILS,
    NO_REASON,
    RECYCLED,
    RENUMBERED,
    Kind,
    LineEvent,
    reason_code,
)
from callprint_detector.records.lines.line import (
    ALWAYS,
    NEVER,
    Line,
    LineKey,
    by_number,
    line_id,
    owner_id,
    rank,
)

__all__ = [
    "ABOUT_ANOTHER",
    "ACTIVATION",
    "ALWAYS",
    "DETAILS",
    "NEVER",
    "NO_REASON",
    "RECYCLED",
    "RENUMBERED",
    "EventStore",
    "History",
    "Kind",
    "Line",
    "LineEvent",
    "LineKey",
    "by_number",
    "derive",
    "derive_from",
    "derive_lines",
    "line_id",
    "owner_id",
    "rank",
    "reason_code",
]
