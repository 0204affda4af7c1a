"""Creating our topics, asking how far they reach, and trimming them."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from time import time
from typing import Any, NamedTuple, Self

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource, OffsetSpec

from callprint_detector.errors import InputError, Outage
from callprint_ingest.kafka.client import Partition, Refused, explained
from callprint_ingest.kafka.connecting import connect
from callprint_ingest.kafka.leaders import Leaders
from callprint_ingest.kafka_settings import KafkaSettings

ESSENTIAL = ("calls", "lines", "alerts", "leads", "dead-letters", "verdicts", "ledger")
# Nothing waits for the topic of signals, so only whoever sends them creates it.
TOPICS = (*ESSENTIAL, "signals")
# Kafka keeps each key's last record for ever, and drops its earlier ones within about a day.
_COMPACTED = {"cleanup.policy": "compact", "max.compaction.lag.ms": "86400000"}
# A topic's id, as a broker that gives none leaves it.
NO_ID = "None"
# All but the privacy log, which names nobody and must last.
_TRIMMED = ("calls", "lines", "alerts", "leads", "signals", "verdicts", "dead-letters", "replayed")
_MOST_REPLICAS = 3
# Kafka's own default lets a leader acknowledge a message that no other broker has.
_TWO_IN_SYNC = {"min.insync.replicas": "2"}
_INPUT = ("calls", "lines")


class Extent(NamedTuple):
    """How far a partition reaches: its oldest offset, and the one that its next record will get."""

    topic_id: str
    first: int
    end: int


class Cluster:
    """Answers questions about topics. A broker that is silent for 15 s raises `Outage`."""

    def __init__(self, settings: KafkaSettings) -> None:
        self.settings = settings
        self._admin = connect(KafkaAdminClient, settings, request_timeout_ms=15_000)
        self._leaders = Leaders(self._admin)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._admin.close()

    def create_missing(self, kinds: Collection[str] = ESSENTIAL) -> None:
        """Create those of our topics that do not exist. Only calls get several partitions."""
        present = {topic for topic, _ in self.partitions(self._names(kinds))}
        for kind in kinds:
            if (name := self.settings.topic(kind)) in present:
                continue
            replicas = self.settings.replicas or self._usual_replicas()
            configs = dict(_COMPACTED) if kind == "ledger" else {}
            if replicas >= _MOST_REPLICAS:
                configs |= _TWO_IN_SYNC
            options = {
                "num_partitions": self.settings.partitions if kind == "calls" else 1,
                "replication_factor": replicas,
                "configs": configs,
            }
            with explained(self.settings):
                try:
                    self._admin.create_topics({name: options})
                except errors.TopicAlreadyExistsError:
                    pass
                except (errors.PolicyViolationError, errors.AuthorizationError) as error:
                    raise InputError(f"create the topic {name} yourself: {error}") from None
                self._admin.wait_for_topics([name])

    def partitions(self, topics: Collection[str]) -> dict[Partition, str]:
        """Return each partition of those topics that exist, with its topic's id."""
        return _topic_ids(self._describe(topics))

    def require(self, kinds: Collection[str]) -> dict[Partition, str]:
        """Return the partitions of our topics of these kinds. A missing one raises `Outage`."""
        return _topic_ids(self._describe_all(kinds))

    def input_partitions(self) -> dict[Partition, str]:
        """Return the partitions of calls and lines. Either being missing raises `Outage`."""
        return self.require(_INPUT)

    def input_extents(self) -> dict[Partition, Extent]:
        """Return how far each partition of calls and lines reaches, in two round trips."""
        described = self._describe_all(_INPUT)
        with explained(self.settings):
            firsts, ends = self._leaders.offsets(described, OffsetSpec.EARLIEST, OffsetSpec.LATEST)
        return {
            partition: Extent(topic_id, firsts[partition], ends[partition])
            for partition, topic_id in _topic_ids(described).items()
        }

    def retention_days(self) -> dict[str, float | None]:
        """Return the days for which each of our topics keeps a message. None is for ever.

        A topic whose settings this user may not read is left out.
        """
        days: dict[str, float | None] = {}
        for topic, config in self._configs(TOPICS).items():
            kept = int(config.get("retention.ms") or -1)
            expires = kept >= 0 and "delete" in config["cleanup.policy"]
            days[topic] = kept / 86_400_000 if expires else None
        if trim := self.settings.trim_after:
            untrimmed = self._compacted(_TRIMMED) if self._can_trim() else days.keys()
            for topic in (days.keys() - untrimmed) & set(self._names(_TRIMMED)):
                days[topic] = min(days[topic] or trim, trim)
        return days

    def trim(self, days: int, stored: Mapping[Partition, int]) -> None:
        """Delete the records of this age that the store holds, and that every group has read.

        `stored` is how far the store reaches into the input partitions. It deletes nothing unless
        it can see every group's position. If a topic refuses, the others are trimmed all the same.
        """
        read = self._readers_offsets()
        partitions = self.partitions(self._names(_TRIMMED))
        # Ends first: a partition with no younger record gives -1, and may get one meanwhile.
        limits = self.end_offsets(partitions)
        young = self._offsets(partitions, round((time() - days * 86_400) * 1000))
        read += [(p, at) for p, at in young.items() if at >= 0]
        read += [(p, stored.get(p, 0)) for p in self.input_partitions()]
        for partition, offset in read:
            if partition in limits:
                limits[partition] = min(limits[partition], offset)
        firsts, refusals = self.first_offsets(partitions), []
        due = {p: offset for p, offset in limits.items() if offset > firsts[p]}
        for topic in sorted({partition.topic for partition in due}):
            try:
                with explained(self.settings):
                    self._admin.delete_records(
                        {p.for_client(): at for p, at in due.items() if p.topic == topic}
                    )
            except (InputError, Refused):
                refusals.append(topic)
        if refusals:
            raise Refused(
                f"Kafka would not delete from {', '.join(refusals)}: trimming needs the right "
                "Delete, and a topic whose cleanup.policy has delete"
            )

    def _readers_offsets(self) -> list[tuple[Partition, int]]:
        """Return every other group's positions. Raises `InputError` if any may be hidden."""
        offsets = []
        with explained(self.settings):
            for group in self._readers():
                committed = self._admin.list_group_offsets(group)[group]
                offsets += [(Partition.of(p), max(0, at.offset)) for p, at in committed.items()]
        return offsets

    def _readers(self) -> list[str]:
        """Name every consumer group but ingest's. Raises `InputError` if any may be hidden."""
        with explained(self.settings):
            # Without this right, Kafka lists just the groups that we may describe, and no error.
            if "DESCRIBE" not in (
                self._admin.describe_cluster().get("authorized_operations") or ()
            ):
                raise InputError(
                    "trimming needs the right Describe on the cluster. Without it Kafka may leave "
                    "a reader's group out of its list, and what that has not read would be lost"
                )
            listed = {group["group_id"] for group in self._admin.list_groups()}
            groups = sorted(listed - {self.settings.topic("ingest")})
            try:
                # Kafka names a group's coordinator only to those who may describe the group.
                self._admin._manager.run(self._admin._find_coordinator_ids, groups)
            except errors.AuthorizationError:
                raise InputError(
                    "trimming needs the right Describe on the groups of all readers, to see how "
                    "far each has read"
                ) from None
        return groups

    def _can_trim(self) -> bool:
        try:
            self._readers()
        except InputError:
            return False
        return True

    def _compacted(self, kinds: Collection[str]) -> set[str]:
        """Give the topics of these kinds from which nothing can be deleted by age."""
        configs = self._configs(kinds).items()
        return {topic for topic, config in configs if "delete" not in config["cleanup.policy"]}

    def risks(self) -> list[str]:
        """Describe each way in which our topics, as they are set up, could lose records."""
        configs = self._configs(TOPICS)
        found = [
            f"{topic} is compacted, so Kafka keeps only the last record of each key. Keyed by "
            "number, earlier records are lost in silence: set cleanup.policy=delete, or give each "
            "record a key of its own, as `callprint send` does for line events"
            for topic, config in configs.items()
            if topic in self._names(_INPUT) and "compact" in config["cleanup.policy"]
        ]
        copies = {
            topic["name"]: min(len(partition["replica_nodes"]) for partition in topic["partitions"])
            for topic in self._describe(self._names(TOPICS))
        }
        single = sorted(topic for topic, count in copies.items() if count == 1)
        if single and (brokers := self._brokers()) > 1:
            found.append(
                f"Kafka has {brokers} brokers and keeps one copy of {', '.join(single)}, so one "
                "lost disk loses records: add replicas"
            )
        if unconfirmed := [
            topic
            for topic, config in configs.items()
            if copies.get(topic, 0) >= _MOST_REPLICAS and config.get("min.insync.replicas") == "1"
        ]:
            found.append(
                f"Kafka may acknowledge a record of {', '.join(unconfirmed)} that only one broker "
                "has, so one lost disk can lose records: set min.insync.replicas=2"
            )
        return found

    def first_offsets(self, partitions: Collection[Partition]) -> dict[Partition, int]:
        """Return the oldest offset that each partition still holds."""
        return self._offsets(partitions, OffsetSpec.EARLIEST)

    def end_offsets(self, partitions: Collection[Partition]) -> dict[Partition, int]:
        """Return the offset that each partition's next record will get."""
        return self._offsets(partitions, OffsetSpec.LATEST)

    def _brokers(self) -> int:
        with explained(self.settings):
            return len(self._admin.describe_cluster()["brokers"])

    def _usual_replicas(self) -> int:
        """Choose a copy on each broker, up to three.

        A hosted service may show one broker for many, and then its own default, -1, is right.
        """
        brokers = self._brokers()
        return min(brokers, _MOST_REPLICAS) if brokers > 1 else -1

    def _names(self, kinds: Collection[str]) -> list[str]:
        return [self.settings.topic(kind) for kind in kinds]

    def _describe(self, topics: Collection[str]) -> list[Any]:
        with explained(self.settings):
            return self._leaders.describe(topics)

    def _describe_all(self, kinds: Collection[str]) -> list[Any]:
        described = self._describe(topics := self._names(kinds))
        if missing := set(topics) - {topic["name"] for topic in described}:
            raise Outage(
                f"Kafka has no topic {min(missing)}: check topic_prefix; "
                "`callprint run` creates missing topics as it starts"
            )
        return described

    def _configs(self, kinds: Collection[str]) -> dict[str, dict[str, str]]:
        topics = {topic for topic, _ in self.partitions(self._names(kinds))}
        asked = [ConfigResource("topic", topic) for topic in topics]
        found: dict[str, Any] = {}
        # Nothing depends on the answer, and not every user or service gives one.
        with suppress(InputError, Refused), explained(self.settings):
            found = self._admin.describe_configs(asked, config_filter="all") if asked else {}
        return {
            topic: {name: entry["value"] for name, entry in config.items()}
            for topic, config in sorted(found.get("topic", {}).items())
            if "cleanup.policy" in config
        }

    def _offsets(self, partitions: Collection[Partition], mark: object) -> dict[Partition, int]:
        if not partitions:
            return {}
        described = self._describe({partition.topic for partition in partitions})
        with explained(self.settings):
            [found] = self._leaders.offsets(described, mark)
        if gone := set(partitions) - found.keys():
            raise Outage(f"Kafka no longer has the topic {min(gone).topic}")
        return {partition: found[partition] for partition in partitions}


def _topic_ids(described: Collection[Any]) -> dict[Partition, str]:
    return {
        Partition(topic["name"], partition["partition_index"]): str(topic.get("topic_id") or NO_ID)
        for topic in described
        for partition in topic["partitions"]
    }
