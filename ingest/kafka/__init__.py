"""kafka-python, which ships no types, wrapped once. A failure that may pass is an `Outage`."""

from ingest.kafka.client import Partition, Record, TooLarge
from ingest.kafka.cluster import Cluster
from ingest.kafka.consumers import GroupConsumer, read_topic
from ingest.kafka.producer import Producer
from ingest.kafka.settings import KafkaSettings

__all__ = [
    "Cluster",
    "GroupConsumer",
    "KafkaSettings",
    "Partition",
    "Producer",
    "Record",
    "TooLarge",
    "read_topic",
]
