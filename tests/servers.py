"""Kafka and Neo4j in containers, for where a Docker engine answers."""

import os
import secrets
from contextlib import ExitStack, closing, contextmanager

import docker
from testcontainers.community.kafka import KafkaContainer
from testcontainers.community.neo4j import Neo4jContainer

KAFKA_IMAGE = "confluentinc/cp-kafka:7.6.0"
NEO4J_IMAGE = "neo4j:5.26.30-community"


# The first start of an image on a small machine takes minutes.
_START_SECONDS = 300


def use_containers():
    """Whether Docker answers, unless TEST_CONTAINERS=0 or TEST_STACK asks for the local stack."""
    if os.environ.get("TEST_CONTAINERS") == "0" or os.environ.get("TEST_STACK"):
        return False
    try:
        with closing(docker.from_env(timeout=30)) as client:
            # An engine that cannot pull is of no more use than none.
            for image in (KAFKA_IMAGE, NEO4J_IMAGE):
                if not client.images.list(image):
                    client.images.pull(image)
            return True
    except (docker.errors.DockerException, OSError):
        return False


@contextmanager
def containers():
    """Yield the CALLPRINT_* variables that reach two fresh servers, and stop them afterwards."""
    password = secrets.token_hex(16)
    login = (
        "org.apache.kafka.common.security.plain.PlainLoginModule required "
        f'user_callprint="{password}";'
    )
    kafka = (
        KafkaContainer(KAFKA_IMAGE, listener_name="OUTSIDE", security_protocol="SASL_PLAINTEXT")
        .with_kraft()
        .with_env("KAFKA_LISTENER_NAME_OUTSIDE_SASL_ENABLED_MECHANISMS", "PLAIN")
        .with_env("KAFKA_LISTENER_NAME_OUTSIDE_PLAIN_SASL_JAAS_CONFIG", login)
        .with_env("KAFKA_AUTO_CREATE_TOPICS_ENABLE", "false")
        .with_env("KAFKA_LOG_RETENTION_MS", "-1")
        .with_env("KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR", "1")
        .with_env("KAFKA_TRANSACTION_STATE_LOG_MIN_ISR", "1")
    )
    neo4j = Neo4jContainer(NEO4J_IMAGE, username="neo4j", password=password).with_env(
        "NEO4J_dbms_usage__report_enabled", "false"
    )
    with ExitStack() as running:
        running.callback(kafka.stop)
        kafka.start(timeout=_START_SECONDS)
        running.enter_context(neo4j)
        yield {
            "CALLPRINT_KAFKA_SERVERS": kafka.get_bootstrap_server(),
            "CALLPRINT_KAFKA_PROTOCOL": "SASL_PLAINTEXT",
            "CALLPRINT_KAFKA_USER": "callprint",
            "CALLPRINT_KAFKA_PASSWORD": password,
            "CALLPRINT_NEO4J_URI": neo4j.get_connection_url(),
            "CALLPRINT_NEO4J_USER": "neo4j",
            "CALLPRINT_NEO4J_PASSWORD": password,
        }
