"""The one wrapper of kafka-python, which ships no types. A passing failure is an `Outage`."""

from callprint_ingest.kafka.client import Partition, Record, TooLarge
from callprint_ingest.kafka.cluster import Cluster, Extent
from callprint_ingest.kafka.consumers import GroupConsumer, read_topic
from callprint_ingest.kafka.producer import Producer
from callprint_ingest.kafka_settings import KafkaSettings

__all__ = [
    "Cluster",
    "Extent",
    "GroupConsumer",
    "KafkaSettings",
    "Partition",
    "Producer",
    "Record",
    "TooLarge",
    "read_topic",
]
