"""The privacy log: a copy in Kafka of every erasure, hold and accepted setting.

These must outlive the store, so they are kept in the compacted topic `callprint.ledger` too. The
store and the topic are each given what they lack, so either can be lost, restored or upgraded.
Published cases and signals are not in the log: a new or restored store reads them back from their
own topics.
"""

import logging

from pydantic import TypeAdapter, ValidationError

from callprint.cases.published import read_matches
from callprint_cypher.cases.kinds import FOR_PROGRAMS
from callprint_cypher.connection import Connection
from callprint_cypher.privacy.erasing import finish_erasures
from callprint_cypher.privacy.log import LogEntry, stored_entries, take_in
from callprint_cypher.privacy.recalling import has_to_recall, recall
from callprint_cypher.tombstones import Tombstone, Tombstones
from callprint_detector.errors import CallprintError
from callprint_ingest.kafka import Cluster, KafkaSettings, Producer, read_topic

log = logging.getLogger(__name__)
_ENTRY: TypeAdapter[LogEntry] = TypeAdapter(LogEntry)


def read(cluster: Cluster) -> list[LogEntry]:
    """Read the log's entries, oldest first. There are none if its topic does not exist."""
    entries = []
    for batch in read_topic(cluster, "ledger"):
        for record in batch:
            try:
                entries.append(_ENTRY.validate_json(record.value or b""))
            except ValidationError:
                log.warning("%s has no valid entry at offset %d", record.topic, record.offset)
    return entries


def erasures(cluster: Cluster) -> Tombstones:
    """Read the erased numbers' hashes from the topic, for a command that has no store."""
    found = (one for one in read(cluster) if isinstance(one, Tombstone))
    rows = sorted([one.id, one.salt, one.through] for one in found)
    return Tombstones(rows)


def exchange(connection: Connection, cluster: Cluster) -> None:
    """Copy entries both ways, and return once the store and the topic both have them all."""
    cluster.create_missing(["ledger"])
    take_in(connection, published := read(cluster))
    # Compaction keeps a key's last record, even if two senders have crossed.
    last = {entry.id: entry for entry in published}
    if missing := [entry for entry in stored_entries(connection) if last.get(entry.id) != entry]:
        with Producer(cluster.settings) as producer:
            for entry in missing:
                body = entry.model_dump_json(exclude_none=True)
                producer.send("ledger", body.encode(), entry.id.encode())
            producer.confirm()


def recall_published(connection: Connection, cluster: Cluster) -> None:
    """Give a new or restored store the revisions and signals that went out before it."""
    if has_to_recall(connection) and (
        count := recall(connection, read_matches(cluster, FOR_PROGRAMS))
    ):
        log.info("took back %d messages that had been published, and that the store lacked", count)


def catch_up(connection: Connection, cluster: Cluster) -> None:
    """Bring the store up to all that Kafka knows, and erase what it has of any erased number."""
    exchange(connection, cluster)
    recall_published(connection, cluster)
    if count := finish_erasures(connection):
        log.info("erased %d numbers again", count)


def try_to_catch_up(connection: Connection, kafka: KafkaSettings) -> None:
    """Catch up if Kafka is set and answers, and otherwise only warn.

    This is for commands that can work without Kafka. The service cannot, and uses `catch_up`.
    """
    if not kafka.kafka_servers:
        return
    try:
        with Cluster(kafka) as cluster:
            catch_up(connection, cluster)
    except CallprintError as error:
        log.warning("the privacy log of erasures and holds was not read: %s", error)
