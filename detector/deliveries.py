"""What ingest hands to a store: records, and how far into the stream they reach."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from detector.records.calls import Calls
from detector.records.lines import LineEvent


class Position(NamedTuple):
    """Everything in a partition before `offset` is in the store, or among the dead letters."""

    topic: str
    partition: int
    topic_id: str
    offset: int
    # The times of the partition's latest calls, whose median moves event time on.
    recent: tuple[int, ...] = ()


@dataclass(frozen=True)
class Delivery:
    """Stored all together, or not at all."""

    calls: Calls | None = None
    events: Sequence[LineEvent] = ()
    positions: Sequence[Position] = ()
