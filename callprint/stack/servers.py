"""How each server is configured, prepared and started."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from callprint.stack.folders import write_private
from callprint.stack.ports import HOST
from callprint.stack.state import StackState

# Millions of calls arrive in batches, where throughput counts and pauses do not.
_JVM = ("-XX:+UseParallelGC", "-XX:+ExitOnOutOfMemoryError", "-Djava.awt.headless=true")

# 16 bytes in base64, with no leading dash to be mistaken for an option. Brokers that one program
# prepares share it, and so can form a cluster.
_CLUSTER_ID = f"{secrets.token_hex(11)[:21]}A"
KAFKA_USER = "callprint"
_KAFKA_LOGIN = """\
KafkaServer {{
  org.apache.kafka.common.security.plain.PlainLoginModule required
  username="{user}" password="{password}" user_{user}="{password}";
}};
"""
_KAFKA_LOGGING = """\
appender.out.type=Console
appender.out.name=out
appender.out.layout.type=PatternLayout
appender.out.layout.pattern=%d %p %m (%c{1})%n
rootLogger.level=WARN
rootLogger.appenderRef.out.ref=out
logger.server.name=kafka.server.KafkaRaftServer
logger.server.level=INFO
"""


class Server(ABC):
    """One Java server, in a folder of its own within the stack's."""

    product: ClassVar[str]
    """Whose jars it runs."""
    name: str
    title: str
    port_names: tuple[str, ...]
    """The first is the port that clients use."""
    started: ClassVar[str]
    """What the log says once clients are served."""

    def __init__(self, stack: Path, overrides: Mapping[str, str], heap: str) -> None:
        self.folder = stack / self.name
        self.log = self.folder / "server.log"
        self.draft_archive = self.folder / "classes.jsa"
        self._overrides = overrides
        self._jvm = [*_JVM, f"-Xmx{heap}"]

    @abstractmethod
    def configure(self, state: StackState) -> None:
        """Write the server's settings."""

    @abstractmethod
    def prepared(self) -> bool:
        """Say whether the step that comes before the first start has been done."""

    @abstractmethod
    def preparation(self, state: StackState) -> list[str]:
        """Return Java's arguments for the step that comes before the first start."""

    @abstractmethod
    def arguments(self) -> list[str]:
        """Return Java's arguments for the server itself."""

    def variables(self) -> dict[str, str]:
        """Return the variables that the server's process needs in its environment."""
        return {}

    def _write_settings(self, path: Path, defaults: Mapping[str, str], state: StackState) -> None:
        text = "".join(f"{key}={value}\n" for key, value in {**defaults, **self._overrides}.items())
        for name, port in state.ports.items():
            text = text.replace(f"{{{name}_port}}", str(port))
        write_private(path, text)


class Kafka(Server):
    """One broker, which is its own controller."""

    product = name = "kafka"
    title = "Kafka"
    port_names = ("kafka", "controller")
    started = "Kafka Server started"

    def configure(self, state: StackState) -> None:
        (self.folder / "log4j2.properties").write_text(_KAFKA_LOGGING, encoding="ascii")
        login = _KAFKA_LOGIN.format(user=KAFKA_USER, password=state.kafka_password)
        write_private(self.folder / "login.conf", login)
        defaults = {
            "process.roles": "broker,controller",
            "node.id": "1",
            "listeners": f"CLIENT://{HOST}:{{kafka_port}},CONTROLLER://{HOST}:{{controller_port}}",
            "listener.security.protocol.map": "CLIENT:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT",
            "inter.broker.listener.name": "CLIENT",
            "sasl.enabled.mechanisms": "PLAIN",
            "sasl.mechanism.inter.broker.protocol": "PLAIN",
            "sasl.mechanism.controller.protocol": "PLAIN",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{HOST}:{{controller_port}}",
            # Relative to the server's folder, because this file's format mangles many paths.
            "log.dirs": "data",
            # Kafka cannot tell what has been read, so the service deletes: see `trim_after`.
            "log.retention.ms": "-1",
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": "0",
            "offsets.topic.num.partitions": "1",
            "offsets.topic.replication.factor": "1",
            "transaction.state.log.num.partitions": "1",
            "transaction.state.log.replication.factor": "1",
            "transaction.state.log.min.isr": "1",
        }
        self._write_settings(self.folder / "server.properties", defaults, state)

    def prepared(self) -> bool:
        return (self.folder / "data" / "meta.properties").exists()

    def preparation(self, state: StackState) -> list[str]:
        return ["kafka.tools.StorageTool", "format", "-t", _CLUSTER_ID, "-c", "server.properties"]

    def arguments(self) -> list[str]:
        logging = "-Dlog4j2.configurationFile=log4j2.properties"
        login = "-Djava.security.auth.login.config=login.conf"
        return [*self._jvm, logging, login, "kafka.Kafka", "server.properties"]


class Neo4j(Server):
    """A Community server. Shards count from 1, and the first is plain "neo4j"."""

    product = "neo4j"
    started = "INFO  Started."

    def __init__(self, stack: Path, overrides: Mapping[str, str], heap: str, shard: int) -> None:
        suffix = f"-{shard}" if shard > 1 else ""
        self.name, self.title = f"neo4j{suffix}", f"Neo4j{suffix.replace('-', ' shard ')}"
        self.port_names = (f"bolt{suffix}",)
        own_port = f"{{bolt{suffix}_port}}"
        overrides = {key: text.replace("{bolt_port}", own_port) for key, text in overrides.items()}
        super().__init__(stack, overrides, heap)

    def configure(self, state: StackState) -> None:
        address = f"{HOST}:{state.ports[self.port_names[0]]}"
        defaults = {
            "server.default_listen_address": HOST,
            "server.bolt.enabled": "true",
            "server.bolt.listen_address": address,
            "server.bolt.advertised_address": address,
            "server.http.enabled": "false",
            "dbms.usage_report.enabled": "false",
            "db.tx_log.preallocate": "false",
            # By default Bolt idles for ten seconds at every stop.
            "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",
            # Recovery after a crash replays everything since the last checkpoint.
            "db.checkpoint.interval.time": "15s",
            # Older transaction logs serve only backups and clusters.
            "db.tx_log.rotation.retention_policy": "keep_none",
        }
        self._write_settings(self.folder / "neo4j.conf", defaults, state)

    def prepared(self) -> bool:
        return (self.folder / "data" / "dbms" / "auth.ini").exists()

    def preparation(self, state: StackState) -> list[str]:
        # Every user of a computer can read a command line, so the password goes by file.
        write_private(self.folder / "password", state.password)
        return ["org.neo4j.cli.AdminTool", "dbms", "set-initial-password", "@password"]

    def arguments(self) -> list[str]:
        packages = ("java.nio", "java.io", "sun.nio.ch")
        return [
            *self._jvm,
            *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in packages),
            "org.neo4j.server.CommunityEntryPoint",
            f"--home-dir={self.folder}",
            f"--config-dir={self.folder}",
            # Otherwise it closes its standard output, which is the log.
            "--console-mode",
        ]

    def variables(self) -> dict[str, str]:
        return {"NEO4J_HOME": str(self.folder), "NEO4J_CONF": str(self.folder)}
