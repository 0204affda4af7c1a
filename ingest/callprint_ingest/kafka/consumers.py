"""Reading topics: as a member of a group, or from end to end."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from typing import Any, Self

from kafka import (
    ConsumerRebalanceListener,
    KafkaConsumer,
    OffsetAndMetadata,
    errors,
)

from callprint_ingest.kafka.client import Partition, Record, explained
from callprint_ingest.kafka.cluster import Cluster
from callprint_ingest.kafka.connecting import connect
from callprint_ingest.kafka_settings import KafkaSettings


def _consumer(settings: KafkaSettings, **options: object) -> Any:
    return connect(
        KafkaConsumer,
        settings,
        allow_auto_create_topics=False,
        auto_offset_reset="earliest",
        enable_auto_commit=False,
        isolation_level="read_committed",
        metadata_max_age_ms=10_000,
        metrics_enabled=False,
        **options,
    )


class _Listener(ConsumerRebalanceListener):  # type: ignore[misc]
    """This only counts rebalances, as it runs on the library's I/O thread and may not block."""

    def __init__(self, consumer: Any) -> None:
        self.rebalances, self._consumer = 0, consumer

    def on_partitions_revoked(self, revoked: object) -> None:
        self.rebalances += 1
        # If new metadata alone began this join, and a poll times out in the middle of it, the
        # library forgets to finish it, and delivers nothing more. It has no public way to ask.
        self._consumer._coordinator.request_rejoin()

    def on_partitions_assigned(self, assigned: object) -> None:
        self.rebalances += 1


class GroupConsumer:
    """A member of a consumer group, which shares the partitions out. It commits nothing unasked."""

    def __init__(
        self, settings: KafkaSettings, group: str, topics: Sequence[str], patience: float
    ) -> None:
        """Join the group, which moves on without us if `patience` seconds pass between polls."""
        self._settings = settings
        self._consumer = _consumer(
            settings,
            group_id=group,
            fetch_max_wait_ms=100,
            heartbeat_interval_ms=1000,
            session_timeout_ms=10_000,
            max_poll_interval_ms=int(patience * 1000),
        )
        self._listener = _Listener(self._consumer)
        self._consumer.subscribe(list(topics), listener=self._listener)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(errors.KafkaError):
            self._consumer.close(autocommit=False, timeout_ms=2000)

    @property
    def rebalances(self) -> int:
        """Count the group's rebalances. After each, every position must be set again."""
        return self._listener.rebalances

    def poll(self, seconds: float, most: int) -> Mapping[Partition, list[Record]]:
        """Return up to `most` records within `seconds`. A broker that is down raises nothing."""
        with explained(self._settings):
            polled = self._consumer.poll(timeout_ms=int(seconds * 1000), max_records=most)
        return {Partition.of(partition): records for partition, records in polled.items()}

    def assigned(self) -> list[Partition]:
        """Return the partitions that are ours for now."""
        return [Partition.of(partition) for partition in self._consumer.assignment()]

    def position(self, partition: Partition) -> int | None:
        """Return the next offset to read, which is past any transaction markers."""
        with explained(self._settings):
            position: int | None = self._consumer.position(partition.for_client(), 1000)
        return position

    def seek(self, partition: Partition, offset: int) -> None:
        """Make `offset` the next that a poll returns of this partition."""
        with explained(self._settings):
            self._consumer.seek(partition.for_client(), offset)

    def commit(self, offsets: Mapping[Partition, int]) -> None:
        """Commit offsets without waiting. Only lag tools read them, so a failure is ignored."""
        with suppress(errors.KafkaError):
            self._consumer.commit_async(
                {p.for_client(): OffsetAndMetadata(at, "", -1) for p, at in offsets.items()}
            )


def read_topic(cluster: Cluster, *kinds: str, follow: bool = False) -> Iterator[list[Record]]:
    """Yield batches, perhaps empty, from the topics' start to their present end, or for ever."""
    settings = cluster.settings
    partitions = cluster.partitions([settings.topic(kind) for kind in kinds])
    ends = {p.for_client(): end for p, end in cluster.end_offsets(partitions).items()}
    if not ends:
        return
    with closing(_consumer(settings)) as consumer, explained(settings):
        consumer.assign(list(ends))
        while follow or any((consumer.position(p, 1000) or 0) < end for p, end in ends.items()):
            polled = consumer.poll(500, max_records=5000).items()
            batch = [r for p, records in polled for r in records if follow or r.offset < ends[p]]
            if not batch and not follow:
                # A poll is silent about a lost broker, and this is not.
                cluster.end_offsets(partitions)
            yield batch
