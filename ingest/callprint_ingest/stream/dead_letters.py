"""Dead letters: a bad record's own bytes, with its origin and cause in headers.

A letter can have several copies: a crash repeats it, or it is replayed and refused again. The
topic `replayed` holds a receipt for each copy that has been sent back.
"""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from hashlib import blake2b
from typing import NamedTuple

from callprint_ingest.kafka import Cluster, Producer, Record, TooLarge, read_topic
from callprint_ingest.parsing.avro import SCHEMA_HEADER, header_frame
from callprint_ingest.parsing.batches import Refusal
from callprint_ingest.parsing.messages import Decoder
from callprint_ingest.stream.keys import record_key

_KINDS = ("calls", "lines")
# With its key and headers, a letter stays under the 1 MiB that a topic takes by default.
_MOST_BYTES, _FEWEST_BYTES = 1_000_000, 500
_REPLAY_OF = "callprint-replay-of"
_PLACE = re.compile(rb"(\d{1,10}):(\d{1,19}):(-?\d{1,19})")


class Place(NamedTuple):
    """A re-created topic uses its offsets again, so the timestamp is part of a record's place."""

    partition: int
    offset: int
    timestamp: int

    @classmethod
    def of(cls, record: Record) -> "Place":
        """Where this record lies."""
        return cls(record.partition, record.offset, record.timestamp)

    @classmethod
    def parse(cls, text: bytes) -> "Place | None":
        """Read what `to_bytes` wrote, or give None for anything else."""
        if not (found := _PLACE.fullmatch(text)):
            return None
        partition, offset, timestamp = map(int, found.groups())
        return cls(partition, offset, timestamp)

    def to_bytes(self) -> bytes:
        """The place as headers and receipts spell it."""
        return b"%d:%d:%d" % self


class Letter(NamedTuple):
    """A refused record. If `size` is more than its value's, it was cut, and cannot be replayed."""

    topic: str
    # Where the record first arrived, and where this copy lies among the dead letters.
    origin: Place
    copy: Place
    cause: str
    detail: str
    key: bytes | None
    value: bytes
    size: int
    # The name of its schema, if that came in a header.
    frame: bytes = b""

    @property
    def id(self) -> bytes:
        """A hash that is the same for every copy of this letter."""
        named = b"\n".join((self.topic.encode(), self.origin.to_bytes(), self.value))
        return blake2b(named, digest_size=16).digest()


# Says whether a letter must be neither shown nor sent again.
Hidden = Callable[[Letter], bool]


def text_of(key: bytes | None, value: bytes | None) -> str:
    """Give as much of a record as a letter keeps, as text in which to look for a number."""
    return b"\n".join((key or b"", (value or b"")[:_MOST_BYTES])).decode(errors="replace")


def send(producer: Producer, refused: Sequence[tuple[Record, Refusal]]) -> None:
    """Return once Kafka holds a letter for each record. One that is too large is cut to fit."""
    try:
        for record, refusal in refused:
            _queue(producer, record, refusal, _MOST_BYTES)
        producer.confirm()
    except TooLarge:
        # The topic's limit is lower than Kafka's default, and we may have no right to ask it.
        for record, refusal in refused:
            try:
                _queue(producer, record, refusal, _MOST_BYTES)
                producer.confirm()
            except TooLarge:
                _queue(producer, record, refusal, _FEWEST_BYTES)
                producer.confirm()


def _queue(producer: Producer, record: Record, refusal: Refusal, most: int) -> None:
    origin = Place.parse(dict(record.headers).get(_REPLAY_OF) or b"") or Place.of(record)
    value, key = record.value or b"", record.key and record.key[:_FEWEST_BYTES]
    ours = {
        "topic": record.topic,
        **origin._asdict(),
        "cause": refusal.cause,
        "detail": refusal.detail[:_FEWEST_BYTES],
        **({"size": len(value)} if len(value) > most else {}),
    }
    headers = [(name, str(text).encode(errors="replace")) for name, text in ours.items()]
    producer.send(
        "dead-letters", value[:most], key, headers + _naming(header_frame(record.headers))
    )


def _naming(frame: bytes) -> list[tuple[str, bytes]]:
    return [(SCHEMA_HEADER, frame)] if frame else []


def waiting(
    cluster: Cluster, cause: str | None = None, hidden: Hidden | None = None
) -> Iterator[Letter]:
    """Yield each letter that has not been sent back, once."""
    for letters, _ in _unreplayed(cluster, cause, hidden):
        yield from letters


def replay_waiting(
    cluster: Cluster,
    producer: Producer,
    decoder: Decoder,
    lateness: int,
    cause: str | None = None,
    hidden: Hidden | None = None,
) -> Iterator[tuple[Letter, bool]]:
    """Send back the waiting letters that are now valid.

    Yields each letter, and whether it went. One that did not has its present fault.
    """
    cluster.create_missing(["replayed"])
    kinds = {cluster.settings.topic(kind): kind for kind in _KINDS}
    sent: set[bytes] = set()
    for letters, repeats in _unreplayed(cluster, cause, hidden):
        whole = [one for one in letters if one.topic in kinds and one.size == len(one.value)]
        copies = {letter.copy for letter in whole}
        outcomes = [(letter, False) for letter in letters if letter.copy not in copies]
        for topic, kind in kinds.items():
            ours = [letter for letter in whole if letter.topic == topic]
            faults = _faults(ours, kind, decoder, lateness)
            for row, letter in enumerate(ours):
                if fault := faults.get(row):
                    letter = letter._replace(cause=fault.cause, detail=fault.detail)
                else:
                    # With its old timestamp, the topic's retention could drop it unread.
                    headers = [(_REPLAY_OF, letter.origin.to_bytes()), *_naming(letter.frame)]
                    key = record_key(letter.value) if kind == "lines" else letter.key
                    producer.send(kind, letter.value, key, headers)
                    sent.add(letter.id)
                outcomes.append((letter, not fault))
        # Records before receipts: a crash in between sends some twice, which does no harm.
        producer.confirm()
        for letter in (*letters, *repeats):
            if letter.id in sent:
                producer.send("replayed", letter.copy.to_bytes())
        producer.confirm()
        yield from outcomes


def _faults(
    letters: Sequence[Letter], kind: str, decoder: Decoder, lateness: int
) -> dict[int, Refusal]:
    values = [letter.frame + letter.value for letter in letters]
    if not values:
        return {}
    if kind == "lines":
        return {refusal.row: refusal for refusal in decoder.lines(values).refused}
    # Waiting does not make a wrong time right, so a call is held to its first timestamp. It must
    # also have begun by now, so that ingest takes it whatever its own lateness.
    now = int(time.time())
    stamps = (letter.origin.timestamp for letter in letters)
    latest = [now if stamp < 0 else min(now, stamp // 1000 + lateness) for stamp in stamps]
    return {refusal.row: refusal for refusal in decoder.calls(values, latest).refused}


def _unreplayed(
    cluster: Cluster, cause: str | None, hidden: Hidden | None
) -> Iterator[tuple[list[Letter], list[Letter]]]:
    """Yield the letters that have no receipt, in batches of (first copies, repeats)."""
    receipts = {record.value for batch in read_topic(cluster, "replayed") for record in batch}
    seen: set[bytes] = set()
    for batch in read_topic(cluster, "dead-letters"):
        firsts: list[Letter] = []
        repeats: list[Letter] = []
        for letter in map(_letter, batch):
            if letter.copy.to_bytes() in receipts or (hidden and hidden(letter)):
                continue
            if letter.id in seen:
                repeats.append(letter)
            elif cause in (None, letter.cause):
                firsts.append(letter)
            seen.add(letter.id)
        yield firsts, repeats


def _letter(record: Record) -> Letter:
    headers = {name: value or b"" for name, value in record.headers}
    copy, value = Place.of(record), record.value or b""
    origin = Place.parse(b":".join(headers.get(name, b"") for name in Place._fields))
    topic, cause, detail = (
        headers.get(name, b"").decode(errors="replace") for name in ("topic", "cause", "detail")
    )
    if not (origin and topic and cause):
        detail = "callprint did not write this message"
        return Letter(record.topic, copy, copy, "unknown", detail, record.key, value, len(value))
    size = int(text) if re.fullmatch(rb"\d{1,10}", text := headers.get("size", b"")) else len(value)
    frame = header_frame(record.headers)
    return Letter(topic, origin, copy, cause, detail, record.key, value, size, frame)
