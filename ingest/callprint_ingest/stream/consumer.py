"""Records from Kafka, validated and gathered into batches."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from time import monotonic, time

import numpy as np

from callprint_detector.errors import Outage
from callprint_detector.records.calls import Calls
from callprint_detector.records.lines import LineEvent
from callprint_ingest.kafka import Cluster, GroupConsumer, Partition, Record
from callprint_ingest.parsing.avro import header_frame
from callprint_ingest.parsing.batches import Emptied, Refusal
from callprint_ingest.parsing.limit import BadRecordLimit
from callprint_ingest.parsing.messages import Decoder
from callprint_ingest.stream.positions import Position, Positions, Survey, survey

_POLL_SECONDS = 0.2
# While a backlog drains, the next fetch is at most this far off.
_GATHER_SECONDS = 0.02
# Bounds a batch's memory when messages are large.
_MOST_BYTES = 32 << 20
# Far longer than a rebalance takes.
STUCK_SECONDS = 60.0


@dataclass
class Batch:
    """Records, and how far into the stream they reach. The positions are stored last."""

    calls: Calls | None = None
    events: list[LineEvent] = field(default_factory=list)
    positions: list[Position] = field(default_factory=list)
    dead: list[tuple[Record, Refusal]] = field(default_factory=list)
    # Null and empty values, by kind of topic: tombstones and heartbeats, which are not errors.
    empty: Counter[str] = field(default_factory=Counter)
    # Calls that a row filter leaves out.
    skipped: int = 0
    # When Kafka took its oldest record, in seconds since 1970, or else when it was read.
    arrived: float = field(default_factory=time)
    emptied: dict[str, Emptied] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """The records in it, good and bad."""
        unused = len(self.dead) + self.empty.total() + self.skipped
        return len(self.calls or ()) + len(self.events) + unused


class Consumer:
    """Reads on from the store's positions, whatever offsets the group has committed."""

    def __init__(
        self,
        group: GroupConsumer,
        cluster: Cluster,
        stored: Callable[[], Positions],
        decoder: Decoder,
        *,
        lateness: int,
        skip_bad: bool,
    ) -> None:
        self._group, self._cluster, self._stored = group, cluster, stored
        self._decoder, self._lateness = decoder, lateness
        self._kinds = {cluster.settings.topic(kind): kind for kind in ("calls", "lines")}
        self._limits = {k: BadRecordLimit(t, enabled=not skip_bad) for t, k in self._kinds.items()}
        self._rebalances = -1
        self._at: dict[Partition, Position] = {}
        self._delivered: dict[Partition, Position] = {}
        self._idle = False
        self._unread_since: dict[tuple[Partition, Position], float] = {}

    def read(self, most: int) -> Batch | None:
        """Read whatever has arrived, up to `most` records. Gives None if no position moved."""
        gathered: dict[Partition, list[Record]] = {}
        count = size = 0
        while count < most and size < _MOST_BYTES:
            polled = self._group.poll(_GATHER_SECONDS if count else _POLL_SECONDS, most - count)
            self._idle = not polled
            if self._rebalances != self._group.rebalances or not self._follows_on(polled):
                # Nothing gathered is kept: it is read again, here or by the partition's new owner.
                self._resume()
                return None
            if not polled:
                break
            for partition, records in polled.items():
                gathered.setdefault(partition, []).extend(records)
                count += len(records)
                size += sum(len(record.value or b"") for record in records)
        if self._at == self._delivered:
            return None
        return self._validate(gathered)

    def check(self) -> Survey:
        """Raise `Gap` if a topic has been replaced or has expired, and `Outage` if Kafka is down.

        A poll says nothing about either.
        """
        found = self._survey()
        if any(at.topic_id != found.resume[p].topic_id for p, at in self._at.items()):
            self._resume()
        return found

    def require_progress(self, found: Survey) -> None:
        """Raise `Outage` if polls keep coming back empty while a partition stands unread.

        A poll gives no sign of a producer's open transaction, or of a client that has gone astray.
        """
        ours, now = self._group.assigned() or found.lag, monotonic()
        unread = [(p, found.resume[p]) for p in ours if self._idle and found.lag.get(p)]
        self._unread_since = {key: self._unread_since.get(key, now) for key in unread}
        for (partition, _), since in self._unread_since.items():
            if now - since > STUCK_SECONDS:
                raise Outage(
                    f"{partition.topic} (partition {partition.partition}) has given none of its "
                    f"waiting records for {STUCK_SECONDS:g} s, so the worker joins its group "
                    "again. A producer's open transaction holds a partition up in this way"
                )

    def has_caught_up(self, lag: Mapping[Partition, int]) -> bool:
        """Whether it has joined the group, and none of its own partitions lags."""
        return self._group.rebalances > 0 and not any(lag.get(p) for p in self._group.assigned())

    def _survey(self) -> Survey:
        found = survey(self._cluster, self._stored())
        if found.gaps:
            # Another worker may have stored more, and trimmed it, since the positions were read.
            found = survey(self._cluster, self._stored())
        if found.gaps:
            raise found.gaps[0]
        return found

    def _resume(self) -> None:
        self._rebalances = self._group.rebalances
        resume = self._survey().resume
        self._at = {p: resume[p] for p in self._group.assigned() if p in resume}
        self._delivered = {}
        for partition, position in self._at.items():
            self._group.seek(partition, position.offset)

    def _follows_on(self, polled: Mapping[Partition, list[Record]]) -> bool:
        """Move the positions on, unless the library has quietly reset one."""
        if not polled.keys() <= self._at.keys():
            return False
        for partition, at in self._at.items():
            now = self._group.position(partition)
            if now is None:
                return False
            first = polled[partition][0].offset if partition in polled else now
            # Transaction markers and compaction leave holes too, so a jump is not yet a loss.
            jumped = first > at.offset
            if first < at.offset or (jumped and self._first_offset(partition) > at.offset):
                return False
            self._at[partition] = at._replace(offset=now)
        return True

    def _first_offset(self, partition: Partition) -> int:
        return self._cluster.first_offsets([partition])[partition]

    def _validate(self, gathered: Mapping[Partition, list[Record]]) -> Batch:
        batch = Batch()
        full: dict[str, list[Record]] = {"calls": [], "lines": []}
        for partition, records in gathered.items():
            kind = self._kinds[partition.topic]
            filled = [record for record in records if record.value]
            full[kind] += filled
            if records[0].timestamp > 0:
                batch.arrived = min(batch.arrived, records[0].timestamp / 1000)
            batch.empty[kind] += len(records) - len(filled)
        batch.calls = self._calls(full["calls"], batch) if full["calls"] else None
        batch.events = self._events(full["lines"], batch) if full["lines"] else []
        batch.positions = [at for p, at in self._at.items() if at != self._delivered.get(p)]
        self._delivered = dict(self._at)
        return batch

    def _calls(self, records: list[Record], batch: Batch) -> Calls:
        stamps = np.array([record.timestamp for record in records])
        # A producer may send no timestamp, which arrives as -1.
        not_after = np.where(stamps < 0, int(time()), stamps // 1000) + self._lateness
        decoded = self._decoder.calls(_framed(records), not_after.tolist())
        self._refuse("calls", records, decoded.refused, batch)
        batch.emptied |= decoded.emptied
        calls = decoded.calls()
        batch.skipped = len(records) - len(calls) - len(decoded.refused)
        return calls

    def _events(self, records: list[Record], batch: Batch) -> list[LineEvent]:
        decoded = self._decoder.lines(_framed(records))
        self._refuse("lines", records, decoded.refused, batch)
        batch.emptied |= decoded.emptied
        return decoded.events

    def _refuse(
        self, kind: str, records: list[Record], refused: list[Refusal], batch: Batch
    ) -> None:
        places = np.array([refusal.row for refusal in refused], np.int64)
        self._limits[kind].check(len(records), places, refused)
        batch.dead += [(records[refusal.row], refusal) for refusal in refused]


def _framed(records: list[Record]) -> list[bytes]:
    """The values, each after the name of its schema if a header has that."""
    return [(header_frame(r.headers) if r.headers else b"") + (r.value or b"") for r in records]
