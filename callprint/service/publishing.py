"""From the store's outbox to Kafka. A crash may repeat a message, byte for byte; none is lost."""

from callprint.service.metrics import Metrics
from cypher.store.state import Store
from ingest.kafka import Producer

_AT_ONCE = 500


def publish(store: Store, producer: Producer, metrics: Metrics) -> None:
    while store.unsent(1):
        metrics.unsent.set(store.counts().unsent)
        metrics.published.inc(send_unsent(store, producer))
    metrics.unsent.set(0)


def send_unsent(store: Store, producer: Producer, kind: str | None = None) -> int:
    """Send the oldest messages that wait, and return how many."""
    if messages := store.unsent(_AT_ONCE, kind):
        for message in messages:
            producer.send(message.kind, message.body.encode(), message.key.encode())
        producer.confirm()
        store.mark_sent([message.id for message in messages])
    return len(messages)
