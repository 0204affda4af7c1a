"""Topics and their offsets."""

from collections.abc import Collection
from typing import Self

from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.admin import ConfigResource, OffsetSpec

from detector.errors import InputError, Outage
from ingest.kafka.client import LARGEST_MESSAGE, Partition, explained
from ingest.kafka.connecting import connect
from ingest.kafka.settings import KafkaSettings

TOPICS = ("calls", "lines", "alerts", "leads", "dead-letters", "verdicts")


class Cluster:
    def __init__(self, settings: KafkaSettings) -> None:
        self.settings = settings
        self._admin = connect(KafkaAdminClient, settings, request_timeout_ms=15_000)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._admin.close()

    def create_missing(self, kinds: Collection[str] = TOPICS) -> None:
        for kind in kinds:
            name = self.settings.topic(kind)
            if self.partitions([name]):
                continue
            options = {
                "num_partitions": self.settings.partitions if kind == "calls" else 1,
                "configs": {"max.message.bytes": str(LARGEST_MESSAGE)}
                if kind == "dead-letters"
                else {},
            }
            with explained(self.settings):
                try:
                    self._admin.create_topics({name: options})
                except errors.TopicAlreadyExistsError:
                    pass
                except errors.PolicyViolationError as error:
                    raise InputError(f"create the topic {name} yourself: {error}") from None
                self._admin.wait_for_topics([name])

    def partitions(self, topics: Collection[str]) -> dict[Partition, str]:
        """Each partition of the topics that exist, with its topic's id."""
        with explained(self.settings):
            described = self._admin.describe_topics(list(topics))
            for topic in described:
                failure = errors.for_code(topic["error_code"])
                if failure not in (errors.NoError, errors.UnknownTopicOrPartitionError):
                    raise failure(topic["name"])
        return {
            Partition(topic["name"], partition["partition_index"]): str(topic.get("topic_id"))
            for topic in described
            for partition in topic["partitions"]
        }

    def require(self, kinds: Collection[str]) -> dict[Partition, str]:
        """As `partitions`, for our topics of these kinds. Raises `Outage` if one is missing."""
        topics = {self.settings.topic(kind) for kind in kinds}
        found = self.partitions(topics)
        if missing := topics - {partition.topic for partition in found}:
            raise Outage(
                f"Kafka has no topic {min(missing)}: check topic_prefix; "
                "`callprint run` creates missing topics as it starts"
            )
        return found

    def input_partitions(self) -> dict[Partition, str]:
        """The partitions of calls and lines. A tick must not close on a view that lacks either."""
        return self.require(("calls", "lines"))

    def retention_days(self) -> dict[str, float | None]:
        """How long each of our topics keeps a message. None is for ever."""
        topics = {topic for topic, _ in self.partitions(list(map(self.settings.topic, TOPICS)))}
        asked = [ConfigResource("topic", topic) for topic in topics]
        with explained(self.settings):
            found = self._admin.describe_configs(asked, config_filter="all") if asked else {}
        days: dict[str, float | None] = {}
        for topic, config in sorted(found.get("topic", {}).items()):
            kept = int(config["retention.ms"]["value"])
            expires = kept >= 0 and "delete" in config["cleanup.policy"]["value"]
            days[topic] = kept / 86_400_000 if expires else None
        return days

    def first_offsets(self, partitions: Collection[Partition]) -> dict[Partition, int]:
        return self._offsets(partitions, OffsetSpec.EARLIEST)

    def end_offsets(self, partitions: Collection[Partition]) -> dict[Partition, int]:
        return self._offsets(partitions, OffsetSpec.LATEST)

    def _offsets(self, partitions: Collection[Partition], which: object) -> dict[Partition, int]:
        if not partitions:
            return {}
        with explained(self.settings):
            asked = {TopicPartition(*partition): which for partition in partitions}
            found = self._admin.list_partition_offsets(asked)
        return {Partition(*partition): at.offset for partition, at in found.items()}
