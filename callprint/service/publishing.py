"""This module sends the messages of the store's outbox to Kafka.

None is lost, and each goes once however many senders there are. Only a crash, or an
acknowledgement that is lost on its way, repeats a message, and then byte for byte. A verdict
is not repeated even after a crash or an outage of the store, as its short topic can be searched.
"""

from contextlib import suppress

from callprint_cypher.cases.kinds import Kind
from callprint_cypher.store import outbox
from callprint_cypher.store.state import Store
from callprint_detector.errors import InputError
from callprint_ingest.kafka import Cluster, Producer, read_topic
from callprint_ingest.stream.keys import record_key


def send_unsent(store: Store, producer: Producer, *kinds: str, reconnect: bool = True) -> int:
    """Send the oldest messages of these kinds, or of any, and return how many.

    Returns 0 when none waits, or when another sender has them. Raises `Outage` if a server is down.

    A frozen broker would take messages from its socket after we had given up on it, and so repeat
    them. `reconnect` first makes sure that a broker answers, which takes a dozen round trips. Leave
    it out where one has just answered, or where a repeat does no harm.
    """
    if reconnect:
        if not store.unsent(1, *kinds):
            return 0
        producer.reconnect()
    with outbox.claim(store.connection, kinds) as claim:
        receipts = {}
        claim.sent.extend(arrived := _arrived_verdicts(claim, producer))
        try:
            for message in (one for one in claim.messages if one.id not in arrived):
                body = message.body.encode()
                key = record_key(body) if message.kind == Kind.LINES else message.key.encode()
                receipts[message.id] = producer.send(message.kind, body, key)
            producer.confirm()
        finally:
            claim.sent.extend(id for id, receipt in receipts.items() if receipt.succeeded())
    return len(claim.sent)


def _arrived_verdicts(claim: outbox.Claim, producer: Producer) -> set[str]:
    """Find the claimed verdicts that an earlier sender got to the topic, but never marked."""
    doubtful = (
        one for one in claim.messages if one.kind == Kind.VERDICTS and one.id in claim.lapsed
    )
    if ids := {one.body.encode(): one.id for one in doubtful}:
        # A sender that may not read the topic sends them again: a repeat is better than a loss.
        with suppress(InputError), Cluster(producer.settings) as cluster:
            values = (
                record.value for batch in read_topic(cluster, Kind.VERDICTS) for record in batch
            )
            return {ids[value] for value in values if value in ids}
    return set()
