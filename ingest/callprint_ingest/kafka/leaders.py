"""Asking several brokers at once who leads each partition, and how far the partition reaches.

A broker that is cut off from the others goes on answering clients as if it still led its
partitions, with offsets that are out of date. On its word a day could close before all its records
are stored. So two brokers are asked, and the one that knows of later elections is believed.

kafka-python's admin client asks any one broker, and then one leader after another, so this module
sends the requests itself.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from queue import SimpleQueue
from time import monotonic, sleep
from typing import Any

from kafka import errors
from kafka.protocol.metadata import MetadataRequest

from callprint_ingest.kafka.client import Partition

# With three asked and two needed, one silent broker costs no time.
_ASKED, _NEEDED = 3, 2
_ELECTION_SECONDS, _ELECTION_PAUSE = 15, 0.2
_OF_AN_ELECTION = (
    errors.LeaderNotAvailableError,
    errors.NotLeaderForPartitionError,
    errors.OffsetNotAvailableError,
)


class Leaders:
    """Sends requests over an admin client's connections, and raises the library's own errors."""

    def __init__(self, admin: Any) -> None:
        self._admin, self._manager = admin, admin._manager

    def describe(self, topics: Collection[str]) -> list[Any]:
        """Describe those of these topics that exist, in the form that the admin client gives."""
        views = defaultdict(list)
        for answer in self._metadata(topics):
            for topic in answer["topics"]:
                failure = errors.for_code(topic["error_code"])
                if failure is errors.NoError:
                    views[topic["name"]].append(topic)
                elif failure is not errors.UnknownTopicOrPartitionError:
                    raise failure(topic["name"])
        return [max(some, key=_elections) for some in views.values()]

    def offsets(self, described: Sequence[Any], *marks: object) -> list[dict[Partition, int]]:
        """Find each mark's offset in every partition of the described topics.

        A mark is an `OffsetSpec`, or a time in milliseconds. An election is waited out.
        """
        deadline = monotonic() + _ELECTION_SECONDS
        while True:
            try:
                return self._ask_the_leaders(described, marks)
            except _OF_AN_ELECTION:
                if monotonic() > deadline:
                    raise
            sleep(_ELECTION_PAUSE)
            names = [topic["name"] for topic in described]
            if len(described := self.describe(names)) < len(names):
                raise errors.UnknownTopicOrPartitionError(", ".join(names))

    def _ask_the_leaders(
        self, described: Sequence[Any], marks: Sequence[object]
    ) -> list[dict[Partition, int]]:
        led = defaultdict(list)
        for topic in described:
            for one in topic["partitions"]:
                if one["leader_id"] < 0:
                    raise errors.LeaderNotAvailableError(topic["name"])
                partition = Partition(topic["name"], one["partition_index"])
                led[one["leader_id"]].append(partition.for_client())

        def ask_for(mark: object) -> Iterator[Any]:
            request = self._admin._list_partition_offsets_request
            return self._send_all(
                (leader, request(dict.fromkeys(partitions, mark), isolation_level_int=0))
                for leader, partitions in led.items()
            )

        return [self._read_offsets(answers) for answers in list(map(ask_for, marks))]

    def _read_offsets(self, answers: Iterable[Any]) -> dict[Partition, int]:
        offsets: dict[Partition, int] = {}
        for answer in answers:
            if isinstance(answer, BaseException):
                raise answer
            found = self._admin._list_partition_offsets_process_response(answer)
            offsets |= {Partition.of(partition): at.offset for partition, at in found.items()}
        return offsets

    def _metadata(self, topics: Collection[str]) -> list[Any]:
        """Return the answers of two brokers, or of one if it says that there is no other."""
        cluster = self._manager.cluster
        known = [broker.node_id for broker in cluster.brokers()]
        wanted = [MetadataRequest.MetadataRequestTopic(name=topic) for topic in topics]
        answers, failure = [], errors.KafkaConnectionError("only one of its brokers answers")
        for answer in self._send_all(
            (broker, MetadataRequest(topics=wanted, allow_auto_topic_creation=False))
            for broker in known[:_ASKED]
        ):
            if isinstance(answer, BaseException):
                failure = answer
                continue
            if any(broker.node_id not in known for broker in answer.brokers):
                # A broker has joined or come back, and the client must learn its address.
                self._manager.run(cluster.update_metadata, answer)
                return self._metadata(topics)
            answers.append(answer.to_dict())
            if len(answers) >= min(_NEEDED, len(answer.brokers)):
                return answers
        raise failure

    def _send_all(self, requests: Iterable[tuple[int, Any]]) -> Iterator[Any]:
        """Send each request to its broker now, and then yield answers and errors as they come."""
        arrivals: SimpleQueue[Any] = SimpleQueue()
        sent = [
            self._manager.call_soon(self._manager.send, request, broker).add_both(arrivals.put)
            for broker, request in requests
        ]
        return (arrivals.get() for _ in sent)


def _elections(topic: Any) -> int:
    """Count the elections of a topic's leaders that a broker knows of."""
    return sum(partition.get("leader_epoch", 0) for partition in topic["partitions"])
