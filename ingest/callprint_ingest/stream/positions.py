"""Stored positions against what Kafka holds: where to resume, and when a tick may close."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from callprint_detector.errors import CallprintError
from callprint_ingest.kafka import Cluster, Partition
from callprint_ingest.kafka.cluster import NO_ID


class Position(NamedTuple):
    """Everything in a partition before `offset` is in the store, or among the dead letters."""

    topic: str
    partition: int
    topic_id: str
    offset: int

    def is_of(self, topic_id: str) -> bool:
        """Whether it can be in the topic with this id. Brokers begin to give ids when upgraded."""
        return topic_id == self.topic_id or NO_ID in (topic_id, self.topic_id)


Positions = Mapping[tuple[str, int], Position]


def by_partition(stored: Iterable[Mapping[str, Any]]) -> Positions:
    """Read positions from their stored fields, by topic and partition."""
    return {(one["topic"], one["partition"]): Position(**one) for one in stored}


class Gap(CallprintError):
    """Records that the store has not seen are gone from Kafka."""

    def __init__(self, partition: Partition, what: str) -> None:
        super().__init__(
            f"{partition.topic} (partition {partition.partition}) {what}. Put what is missing into "
            "the store with `callprint load`, then start once with `callprint run --accept-gap`"
        )


class Survey(NamedTuple):
    """How the store stands against the input topics."""

    # Where reading goes on in each partition, and the gaps that doing so would skip.
    resume: dict[Partition, Position]
    gaps: list[Gap]
    # The records in each partition that are not yet stored.
    lag: dict[Partition, int]


def survey(cluster: Cluster, stored: Positions) -> Survey:
    """Hold the stored positions against what Kafka has now."""
    extents, resume, gaps = cluster.input_extents(), {}, []
    for partition, (topic_id, first, end) in extents.items():
        resume[partition] = Position(
            topic=partition.topic,
            partition=partition.partition,
            topic_id=topic_id,
            offset=first,
        )
        if (position := stored.get(partition)) is None:
            continue
        if not position.is_of(topic_id):
            gaps.append(Gap(partition, "was deleted and created again"))
        elif position.offset < first:
            lost = f"offsets {position.offset} to {first - 1}"
            gaps.append(Gap(partition, f"has expired {lost} before they were read"))
        elif position.offset > end:
            gaps.append(Gap(partition, f"ends before offset {position.offset}, which was read"))
        else:
            known = position.topic_id if topic_id == NO_ID else topic_id
            resume[partition] = position._replace(topic_id=known)
    return Survey(resume, gaps, {p: max(0, extents[p].end - at.offset) for p, at in resume.items()})


def trim(cluster: Cluster, stored: Positions, days: int) -> None:
    """Delete from Kafka what is this old and has been read. Nothing goes while there is a gap."""
    resume, gaps, _ = survey(cluster, stored)
    if not gaps:
        cluster.trim(days, {partition: at.offset for partition, at in resume.items()})


class Barrier:
    """The topics' ends at the moment when ticks up to `through` became due.

    Everything that belongs to those ticks lies before these offsets, in whichever partition.
    """

    def __init__(self, cluster: Cluster, through: int) -> None:
        self.through = through
        self._extents = cluster.input_extents()

    def remaining(self, stored: Positions) -> int:
        """The records still to be stored before the ticks may close."""
        left = 0
        for partition, (topic_id, first, end) in self._extents.items():
            position = stored.get(partition)
            if position and not position.is_of(topic_id):
                raise Gap(partition, "was deleted and created again")
            left += max(0, end - (position.offset if position else first))
        return left
