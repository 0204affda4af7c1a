"""Sending messages, and knowing that each has arrived."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, Self

from kafka import KafkaProducer

from callprint_ingest.kafka.client import explained
from callprint_ingest.kafka.connecting import connect
from callprint_ingest.kafka_settings import KafkaSettings

_DELIVERY_SECONDS = 30
# The library's own buffer has no limit.
_MOST_IN_FLIGHT = 20_000
# The topic's own limit is the one that counts.
_LARGEST_REQUEST = 32 << 20


class Receipt(Protocol):
    """A receipt tells what has become of one message."""

    def succeeded(self) -> bool:
        """Say whether the brokers have acknowledged the message by now."""


class Producer:
    """A producer serves one thread at a time. A failure empties its queue, and it works on."""

    def __init__(self, settings: KafkaSettings) -> None:
        self.settings = settings
        self._futures: list[Any] = []
        self._client = self._connect()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def send(
        self,
        kind: str,
        value: bytes | None,
        key: bytes | None = None,
        headers: Sequence[tuple[str, bytes]] = (),
        timestamp: int | None = None,
    ) -> Receipt:
        """Queue one message for the topic of this kind. Only `confirm` says that it arrived."""
        with self._sending() as client:
            topic = self.settings.topic(kind)
            receipt: Receipt = client.send(topic, value, key, list(headers), timestamp_ms=timestamp)
        self._futures.append(receipt)
        if len(self._futures) >= _MOST_IN_FLIGHT:
            self.confirm()
        return receipt

    def send_all(self, kind: str, values: Sequence[bytes], partition: int) -> None:
        """Queue many messages for one partition, at half of what `send` costs a message."""
        with self._sending() as client:
            topic, send = self.settings.topic(kind), client.send
            self._futures += [send(topic, value, partition=partition) for value in values]
        if len(self._futures) >= _MOST_IN_FLIGHT:
            self.confirm()

    def confirm(self) -> None:
        """Return once the brokers hold every message sent so far. `flush` alone hides failures."""
        futures, self._futures = self._futures, []
        if futures:
            with self._sending() as client:
                client.flush(timeout=_DELIVERY_SECONDS + 5)
                for future in futures:
                    if not future.succeeded():
                        future.get(timeout=_DELIVERY_SECONDS)

    def reconnect(self) -> None:
        """Drop what is queued, and raise `Outage` unless a broker answers now."""
        self._close()
        self._client = self._connect()

    @contextmanager
    def _sending(self) -> Iterator[Any]:
        self._client = self._client or self._connect()
        try:
            with explained(self.settings):
                yield self._client
        except Exception:
            # What is still queued would go out later, unknown to a caller who sends it again.
            self._close()
            raise

    def _close(self) -> None:
        client, self._client, self._futures = self._client, None, []
        if client:
            client.close(timeout=1)

    def _connect(self) -> Any:
        compression = self.settings.kafka_compression
        return connect(
            KafkaProducer,
            self.settings,
            allow_auto_create_topics=False,
            batch_size=256 << 10,
            compression_type=None if compression == "none" else compression,
            delivery_timeout_ms=_DELIVERY_SECONDS * 1000,
            linger_ms=200,
            max_block_ms=15_000,
            max_request_size=_LARGEST_REQUEST,
            metrics_enabled=False,
            request_timeout_ms=15_000,
        )
