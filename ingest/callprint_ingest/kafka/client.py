"""What every Kafka client shares: record types, and the meaning of errors."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, Protocol, Self

from kafka import TopicPartition, errors

from callprint_detector.errors import CallprintError, InputError, Outage
from callprint_ingest.kafka.connecting import refusal
from callprint_ingest.kafka_settings import KafkaSettings

# The library logs every failed attempt that it then retries or raises.
logging.getLogger("kafka").setLevel(logging.CRITICAL)

_PERMANENT = (
    errors.InvalidConfigurationError,
    errors.InvalidPartitionsError,
    errors.InvalidReplicationFactorError,
    errors.InvalidRequestError,
    errors.InvalidRequiredAcksError,
    errors.InvalidTimestampError,
    errors.InvalidTopicError,
    errors.PolicyViolationError,
    errors.UnsupportedCodecError,
    errors.UnsupportedCompressionTypeError,
    errors.UnsupportedForMessageFormatError,
    errors.UnsupportedVersionError,
)


class Refused(CallprintError):
    """The brokers will never take this request, however often it is repeated."""


class TooLarge(InputError):
    """A message is over its topic's limit."""


class Partition(NamedTuple):
    """One partition of a topic."""

    topic: str
    partition: int

    @classmethod
    def of(cls, theirs: TopicPartition) -> Self:
        """Convert kafka-python's name for a partition to ours."""
        return cls(theirs.topic, theirs.partition)

    def for_client(self) -> TopicPartition:
        """Return this partition as kafka-python names it."""
        return TopicPartition(self.topic, self.partition)


class Record(Protocol):
    """A message as it was read."""

    topic: str
    partition: int
    offset: int
    # Milliseconds since 1970.
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: list[tuple[str, bytes]]


@contextmanager
def explained(settings: KafkaSettings) -> Iterator[None]:
    """Turn the library's errors into ours. Only one that may pass is an `Outage`."""
    where = f"Kafka at {settings.kafka_servers}"
    try:
        yield
    except errors.AuthorizationError as error:
        raise InputError(f"{where} does not allow this user that: {error}") from None
    except (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError):
        raise TooLarge(f"{where} refused a message: raise the topic's max.message.bytes") from None
    except errors.InvalidRecordError as error:
        raise Refused(
            f"{where} refused a message ({error}), as a compacted topic does if it has no key"
        ) from None
    except _PERMANENT as error:
        raise Refused(f"{where} refused a request: {error}{_remedy(error)}") from None
    except (errors.KafkaTimeoutError, errors.KafkaConnectionError) as error:
        raise refusal(settings, error) or Outage(f"cannot reach {where}: {error}") from error
    except errors.KafkaError as error:
        raise refusal(settings, error) or Outage(f"{where} could not finish: {error}") from error


def _remedy(error: BaseException) -> str:
    if isinstance(
        error, errors.UnsupportedCompressionTypeError | errors.UnsupportedForMessageFormatError
    ):
        return "; try --kafka-compression none"
    if isinstance(error, errors.InvalidTimestampError):
        return "; check this machine's clock"
    return "; check --replicas" if isinstance(error, errors.InvalidReplicationFactorError) else ""
