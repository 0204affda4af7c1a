"""Files to Kafka: the line events, then all calls in tick order."""

from collections.abc import Iterable
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from callprint.progress import Track, untracked
from detector.records.lines import LineEvent
from detector.ticks import TICK
from ingest.kafka import Cluster, Producer
from ingest.parsing.batches import CallBatch, call_messages, line_message

_RUN = 500


class Sender:
    def __init__(self, cluster: Cluster, producer: Producer) -> None:
        cluster.create_missing()
        calls = cluster.partitions([cluster.settings.topic("calls")])
        self._partitions = cycle(sorted(partition for _, partition in calls))
        self._producer = producer

    def events(self, events: Iterable[LineEvent]) -> None:
        for event in events:
            self._producer.send("lines", line_message(event), event.number.encode())
        self._producer.confirm()

    def calls(self, messages: list[bytes]) -> None:
        """Returns once all have arrived, so that no partition runs a tick ahead of another."""
        for at in range(0, len(messages), _RUN):
            self._producer.send_all("calls", messages[at : at + _RUN], next(self._partitions))
        self._producer.confirm()


class Spool(TemporaryDirectory[str]):
    """Calls on disk by tick. All input is read before any is sent, so a bad file sends nothing."""

    def __init__(self, batches: Iterable[CallBatch]) -> None:
        super().__init__(prefix="callprint-")
        self.count = 0
        self._parts: list[tuple[int, int, Path]] = []
        for batch in batches:
            self.count += len(batch)
            for (tick,), frame in batch.frame.group_by(pl.col("start") // TICK):
                path = Path(self.name) / f"{len(self._parts)}.arrow"
                frame.write_ipc(path, compression="lz4")
                self._parts.append((tick, len(self._parts), path))

    def send(self, sender: Sender, track: Track = untracked) -> None:
        advance = track("calls", self.count)
        for *_, path in sorted(self._parts):
            messages = call_messages(pl.read_ipc(path).sort("start", maintain_order=True))
            sender.calls(messages)
            advance(len(messages))
