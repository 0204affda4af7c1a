"""The brokers and the shards, set up as the local stack's are, but each on its own host."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from benchmarks.hosts.network import Network
from callprint.stack import archives, jars
from callprint.stack.java import find_java
from callprint.stack.lifecycle import client_variables
from callprint.stack.servers import Kafka, Neo4j, Server
from callprint.stack.state import StackState
from harness.deployment import eventually

BROKERS = ("kafka1", "kafka2", "kafka3")
SHARDS = ("neo4j1", "neo4j2", "neo4j3")
PORTS = {"kafka": 9092, "controller": 9093, "bolt": 7687}
# Six Java machines share one computer's cores.
_FRUGAL = "-XX:TieredStopAtLevel=1 -XX:-UseParallelGC -XX:+UseSerialGC -Xms64m"
_START_SECONDS = 600


class Servers:
    """Kafka keeps its own defaults for time-outs, elections and replicas in sync."""

    def __init__(self, network: Network, folder: Path, neo4j_settings: Mapping[str, str]) -> None:
        self._network, self._java, self._neo4j_settings = network, find_java(), neo4j_settings
        self._state = StackState(ports=PORTS)
        self._servers: dict[str, Server] = {
            **{host: self._broker(host, folder / host) for host in BROKERS},
            **{host: self._shard(host, folder / host) for host in SHARDS},
        }
        self._jars = {name: jars.fetch(jars.listed(name), print) for name in ("kafka", "neo4j")}
        self._processes: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for host in self._processes:
            self.kill(host)

    def up(self) -> dict[str, str]:
        """Start them all, and return the variables that reach them."""
        for host, server in self._servers.items():
            server.folder.mkdir(parents=True)
            server.configure(self._state)
            self._spawn(host, server.preparation(self._state))
        for host, server in self._servers.items():
            assert not self._processes[host].wait(_START_SECONDS), server.log.read_text()
            self.start(host)
        self.await_serving()
        addresses = self._network.addresses
        brokers = ",".join(f"{addresses[host]}:{PORTS['kafka']}" for host in BROKERS)
        shards = [f"bolt://{addresses[host]}:{PORTS['bolt']}" for host in SHARDS]
        return client_variables(brokers, shards, self._state)

    def kill(self, host: str) -> None:
        """End a server as a crash would."""
        self._processes[host].kill()
        self._processes[host].wait()

    def start(self, host: str) -> None:
        """Start a server on its data, without waiting for it."""
        server = self._servers[host]
        archive = archives.cached_path(server.product, self._java, self._jars[server.product])
        self._spawn(host, [*archives.reading(archive), *server.arguments()])

    def await_serving(self) -> None:
        """Wait for every server. A broker that could not join the others in time is restarted."""

        def all_serve() -> bool:
            for host, process in self._processes.items():
                if process.poll() is not None:
                    self.start(host)
            return all(one.started in one.log.read_text() for one in self._servers.values())

        eventually(all_serve, _START_SECONDS)

    def _spawn(self, host: str, arguments: list[str]) -> None:
        server = self._servers[host]
        variables = {
            "CLASSPATH": os.pathsep.join(map(str, self._jars[server.product])),
            "_JAVA_OPTIONS": _FRUGAL,
            **server.variables(),
        }
        with server.log.open("wb") as log:
            self._processes[host] = subprocess.Popen(
                [*self._network.on(host), self._java.program, *arguments],
                env=os.environ | variables,
                cwd=server.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def _broker(self, host: str, folder: Path) -> Kafka:
        addresses = self._network.addresses
        own = addresses[host]
        voters = [f"{n}@{addresses[one]}:{{controller_port}}" for n, one in enumerate(BROKERS, 1)]
        settings = {
            "node.id": str(BROKERS.index(host) + 1),
            "listeners": f"CLIENT://{own}:{{kafka_port}},CONTROLLER://{own}:{{controller_port}}",
            "controller.quorum.voters": ",".join(voters),
            "offsets.topic.replication.factor": "3",
            "log.cleaner.dedupe.buffer.size": str(8 << 20),
        }
        return Kafka(folder, settings, "320m")

    def _shard(self, host: str, folder: Path) -> Neo4j:
        address = f"{self._network.addresses[host]}:{{bolt_port}}"
        settings = {
            "server.bolt.listen_address": address,
            "server.bolt.advertised_address": address,
            "server.memory.pagecache.size": "128m",
            **self._neo4j_settings,
        }
        return Neo4j(folder, settings, "512m", shard=1)
