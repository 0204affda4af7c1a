"""What a network can do to the clients. `benchmarks.hosts` does it for real, across hosts."""

import socket
from time import monotonic

import pytest
from kafka.protocol.metadata import MetadataResponse

from callprint_detector.errors import Outage
from callprint_detector.sockets import giving_up_after
from callprint_ingest.kafka import Cluster, GroupConsumer, Producer
from callprint_ingest.kafka.connecting import _failed_at
from callprint_ingest.kafka.leaders import Leaders
from tests.faults.test_stuck import send_calls


def test_a_silent_bootstrap_server_keeps_no_client_from_the_others(deployment, monkeypatch):
    kafka = deployment.settings.kafka
    host, port = kafka.kafka_servers.rsplit(":", 1)
    # So the silent one is tried first.
    monkeypatch.setitem(_failed_at, (host, int(port)), monotonic())
    with socket.create_server(("127.0.0.1", 0)) as silent:
        servers = f"127.0.0.1:{silent.getsockname()[1]},{kafka.kafka_servers}"
        kafka = kafka.model_copy(update={"kafka_servers": servers})
        for client in (Cluster, Producer, Cluster, Producer):
            deployment.enter_context(client(kafka))
        silent.setblocking(False)
        silent.accept()[0].close()
        # Later clients remember it.
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_the_system_is_told_to_end_every_connection_that_falls_silent(deployment):
    deployment.cluster.create_missing()
    kafka, neo4j = deployment.settings.kafka, deployment.settings.neo4j
    group = deployment.enter_context(GroupConsumer(kafka, "g", [kafka.topic("calls")], 60))
    while not (to_kafka := group._consumer._client._manager.least_used_connections()):
        group.poll(0.1, 1)
    [to_neo4j] = deployment.connection._driver._pool.connections.values()
    for opened, seconds in (
        (to_kafka[0].transport._sock, 15),
        (to_neo4j[0].socket._socket, neo4j.neo4j_timeout),
    ):
        _, *timers = giving_up_after(seconds)
        assert opened.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert [opened.getsockopt(*timer[:2]) for timer in timers] == [t[2] for t in timers]


def test_a_broker_that_missed_an_election_is_not_believed(deployment, monkeypatch):
    send_calls(deployment, 5)
    cluster, send_all = deployment.cluster, Leaders._send_all
    extents = cluster.input_extents()
    assert sum(extent.end for extent in extents.values()) == 5

    def answer_as(*brokers):
        """The one real broker plays each part. The stale one names a leader that is gone."""

        def send(leaders, requests):
            requests = list(requests)
            for part in brokers:
                [answer, *others] = send_all(leaders, requests)
                if not isinstance(answer, MetadataResponse):
                    return iter([answer, *others])
                answer.brokers *= 3
                for partition in (p for topic in answer.topics for p in topic.partitions):
                    if part == "stale":
                        partition.leader_id, partition.leader_epoch = 99, partition.leader_epoch - 1
                answers.append(answer)
            return (answers.pop(0) for _ in brokers)

        answers = []
        monkeypatch.setattr(Leaders, "_send_all", send)

    for order in (("stale", "current"), ("current", "stale")):
        answer_as(*order)
        assert cluster.input_extents() == extents
    answer_as("stale")
    with pytest.raises(Outage, match="only one of its brokers answers"):
        cluster.input_extents()


def test_a_topic_with_three_copies_needs_two_for_an_acknowledgement(deployment, monkeypatch):
    cluster, create = deployment.cluster, deployment.cluster._admin.create_topics
    cluster.create_missing(["calls"])

    def create_one_copy(topics):
        return create({name: one | {"replication_factor": 1} for name, one in topics.items()})

    monkeypatch.setattr(cluster, "_brokers", lambda: 3)
    monkeypatch.setattr(cluster._admin, "create_topics", create_one_copy)
    cluster.create_missing(["alerts"])
    described = cluster._describe(cluster._names(["calls", "alerts"]))
    for partition in (p for topic in described for p in topic["partitions"]):
        partition["replica_nodes"] *= 3
    monkeypatch.setattr(cluster, "_describe", lambda _: described)
    [risk] = cluster.risks()
    assert ".calls that only one broker has" in risk and ".alerts" not in risk
