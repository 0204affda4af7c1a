"""Taking stored messages out to publish them, so that no two senders take the same ones."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import NamedTuple
from uuid import uuid4

from callprint_cypher.connection import Connection

# How long a dead or frozen sender delays its messages. Neo4j's clock measures it.
LEASE_SECONDS = 10.0
_AT_ONCE = 500


class Message(NamedTuple):
    """A message is stored as the very text that every attempt will send."""

    id: str
    kind: str
    key: str
    body: str


class Claim(NamedTuple):
    """A claim gives messages to one sender, who adds to `sent` the id of each that arrives."""

    messages: list[Message]
    sent: list[str]
    # The ids of those whose last sender never said how it ended, so they may have arrived.
    lapsed: set[str]


@contextmanager
def claim(connection: Connection, kinds: Collection[str] = ()) -> Iterator[Claim]:
    """Claim the oldest unsent messages of these kinds, or of any, that nobody is sending.

    The lease is renewed for as long as the block runs. However it ends, those in `sent` are marked
    and the others are given back.
    """
    lease = {"sender": uuid4().hex, "milliseconds": round(LEASE_SECONDS * 1000)}
    found = connection.run_locking("outbox/claim", kinds=list(kinds), count=_AT_ONCE, **lease)
    claimed = Claim(messages=[], sent=[], lapsed=set())
    for message_id, kind, key, body, has_lapsed in found:
        claimed.messages.append(Message(id=message_id, kind=kind, key=key, body=body))
        if has_lapsed:
            claimed.lapsed.add(message_id)
    if not found:
        yield claimed
        return
    ids, done = [message.id for message in claimed.messages], Event()

    def renew() -> None:
        while not done.wait(LEASE_SECONDS / 5):
            # A lease that lapses risks a repeat and no more. The release meets the same fault.
            with suppress(Exception):
                connection.run("outbox/renew", ids=ids, **lease)

    Thread(target=renew, name="lease", daemon=True).start()
    try:
        yield claimed
    finally:
        done.set()
        connection.finish("outbox/release", ids=ids, sent=claimed.sent, **lease)
