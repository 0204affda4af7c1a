"""Starting and stopping one Kafka and one or more Neo4j servers that share a folder."""

import os
import secrets
import signal
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from callprint.stack import archives, ports
from callprint.stack.folders import write_private
from callprint.stack.java import find_java
from callprint.stack.processes import Process
from callprint.stack.servers import KAFKA_USER, Kafka, Neo4j, Server
from callprint.stack.state import StackState
from callprint_detector.errors import CallprintError

_START_SECONDS = 300
_STOP_SECONDS = 90
_QUICK_COMPILER = "-XX:TieredStopAtLevel=1"


def _silent(message: str) -> None:
    pass


class Stack:
    """A stack is Kafka and Neo4j on loopback ports. They run until any program calls `down`.

    Settings override the defaults from a server's next start. In their values, `{kafka_port}`,
    `{controller_port}` and `{bolt_port}` stand for the ports that the stack chose.

    The servers' names are "kafka", "neo4j", and for further shards "neo4j-2", "neo4j-3" and so on.
    """

    def __init__(
        self,
        folder: Path,
        *,
        kafka_settings: Mapping[str, str] | None = None,
        neo4j_settings: Mapping[str, str] | None = None,
        neo4j_heap: str | None = None,
        neo4j_page_cache: str | None = None,
    ) -> None:
        """Give each shard this heap and page cache: by default 1g and 512m.

        With several shards, the defaults are 768m and 256m.
        """
        self.folder = folder.absolute()
        self._state_file = self.folder / "stack.json"
        self._kafka = Kafka(self.folder, kafka_settings or {}, "512m")
        self._neo4j_settings = neo4j_settings or {}
        self._heap, self._page_cache = neo4j_heap, neo4j_page_cache

    def up(
        self,
        report: Callable[[str], None] = _silent,
        *,
        shards: int | None = None,
        brief: bool = False,
    ) -> dict[str, str]:
        """Start whichever servers are down, and return the variables that reach them.

        `shards` is the number of Neo4j servers: by default as many as last time, and at first one.
        Shards beyond it are stopped, and their data stays. Blocks until all serve clients. If it
        fails or is interrupted, it stops what it started. `brief` servers do without Java's
        optimising compiler, whose work a few minutes of use never repay.
        """
        with self._locked() as state:
            if shards is not None and shards != state.shards:
                self._stop(list(self._servers(state).values())[shards + 1 :], state, orderly=True)
                state.shards = shards
                state.save(self._state_file)
            if down := [s for s in self._servers(state).values() if not state.serving(s.name)]:
                self._stop(down, state, orderly=False)
                for name in (name for server in down for name in server.port_names):
                    if name not in state.ports or not ports.is_free(state.ports[name]):
                        state.ports[name] = ports.free_port(state.ports.values())
                self._start(down, state, report, [_QUICK_COMPILER] if brief else [])
            return _variables(self._addresses(state), state)

    def down(self) -> None:
        """Stop every server and wait until they are gone. Their data stays."""
        if self._state_file.exists():
            with self._locked() as state:
                servers = self._servers(state)
                for name in state.processes.keys() - servers.keys():
                    state.processes[name].signal(signal.SIGKILL)
                    state.processes.pop(name).wait(_STOP_SECONDS)
                self._stop(list(servers.values()), state, orderly=True)

    def attach(self, name: str, command: Sequence[str], variables: Mapping[str, str]) -> Process:
        """Start a program that holds no state of its own, and that `down` is to end."""
        with self._locked() as state:
            state.processes[name] = Process.spawn(command, variables, self.folder / f"{name}.log")
            state.save(self._state_file)
            return state.processes[name]

    def variables(self) -> dict[str, str] | None:
        """Return the variables that `up` returned, or None unless every server is running."""
        state = StackState.load(self._state_file)
        if not all(map(state.serving, self._servers(state))):
            return None
        return _variables(self._addresses(state), state)

    def identifier_key(self) -> str:
        """Return the key for its store's identifiers, which is made on first use."""
        file = self.folder / "identifier.key"
        if not file.exists():
            with self._locked():
                if not file.exists():
                    write_private(file, secrets.token_hex(32))
        return file.read_text("utf-8").strip()

    def addresses(self) -> dict[str, str]:
        """Return the address of each server that has ever been started, by its name."""
        return self._addresses(StackState.load(self._state_file))

    def running(self) -> dict[str, bool]:
        """Say of each server, by its name, whether its process exists."""
        state = StackState.load(self._state_file)
        return {name: state.alive(name) for name in self._servers(state)}

    def pids(self) -> dict[str, int]:
        """Return the process id of each server that is running, by its name."""
        state = StackState.load(self._state_file)
        return {n: state.processes[n].pid for n in self._servers(state) if state.alive(n)}

    def kill(self, name: str) -> None:
        """End one server as a crash would."""
        with self._locked() as state:
            self._stop([self._servers(state)[name]], state, orderly=False)

    def start(self, name: str) -> None:
        """Bring one server back with the same ports and data, and wait until it serves."""
        with self._locked() as state:
            server = self._servers(state)[name]
            if not state.ports:
                raise CallprintError(f"The stack in {self.folder} has never been up.")
            if not state.serving(name):
                self._stop([server], state, orderly=False)
                self._start([server], state, _silent, [])

    def _servers(self, state: StackState) -> dict[str, Server]:
        heap, page_cache = ("1g", "512m") if state.shards == 1 else ("768m", "256m")
        settings = {
            "server.memory.pagecache.size": self._page_cache or page_cache,
            **self._neo4j_settings,
        }
        shards = [
            Neo4j(self.folder, settings, self._heap or heap, shard)
            for shard in range(1, state.shards + 1)
        ]
        return {server.name: server for server in (self._kafka, *shards)}

    def _addresses(self, state: StackState) -> dict[str, str]:
        return {
            name: f"{ports.HOST}:{port}" if name == "kafka" else f"bolt://{ports.HOST}:{port}"
            for name, server in self._servers(state).items()
            if (port := state.ports.get(server.port_names[0]))
        }

    @contextmanager
    def _locked(self) -> Iterator[StackState]:
        # Imported late, like the jars below: every command looks for a stack, and few start one.
        from filelock import FileLock

        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.folder / "stack.lock"):
            yield StackState.load(self._state_file)

    def _start(
        self,
        servers: Sequence[Server],
        state: StackState,
        report: Callable[[str], None],
        options: Sequence[str],
    ) -> None:
        from callprint.stack import jars

        java = find_java()
        products = sorted({server.product for server in servers})
        paths = {product: jars.fetch(jars.listed(product), report) for product in products}

        def spawn(server: Server, arguments: Sequence[str]) -> None:
            # The last run's log may explain a crash, but must not announce this run's start.
            if server.log.exists():
                server.log.replace(server.log.with_suffix(".previous.log"))
            variables = {
                "CLASSPATH": os.pathsep.join(map(str, paths[server.product])),
                **server.variables(),
            }
            process = Process.spawn([java.program, *options, *arguments], variables, server.log)
            state.processes[server.name] = process
            state.save(self._state_file)

        report(f"Starting {', '.join(server.title for server in servers)}")
        try:
            for server in servers:
                server.folder.mkdir(mode=0o700, exist_ok=True)
                server.configure(state)
                if not server.prepared():
                    spawn(server, [_QUICK_COMPILER, *server.preparation(state)])
            for server in servers:
                if preparation := state.processes.get(server.name):
                    preparation.wait(_START_SECONDS)
                if state.alive(server.name) or not server.prepared():
                    raise _failure(server, "could not be set up", state)
                archive = archives.cached_path(server.product, java, paths[server.product])
                if not java.shares_classes:
                    spawn(server, server.arguments())
                elif archive.exists():
                    spawn(server, [*archives.reading(archive), *server.arguments()])
                else:
                    state.archives[server.name] = str(archive)
                    spawn(server, [*archives.writing(server.draft_archive), *server.arguments()])
            _wait_until_serving(servers, state, report)
            state.ready += [server.name for server in servers]
            state.save(self._state_file)
        except BaseException:
            self._stop(servers, state, orderly=False)
            raise

    def _stop(self, servers: Sequence[Server], state: StackState, *, orderly: bool) -> None:
        live = {s: state.processes[s.name] for s in servers if state.alive(s.name)}
        for process in live.values():
            process.signal(signal.SIGTERM if orderly else signal.SIGKILL)
        for server, process in live.items():
            if not process.wait(_STOP_SECONDS):
                process.signal(signal.SIGKILL)
                if not process.wait(_STOP_SECONDS):
                    raise CallprintError(f"{server.title} (process {process.pid}) will not stop.")
            elif orderly and server.name in state.archives and server.name in state.ready:
                archives.keep(server.draft_archive, Path(state.archives[server.name]))
        for server in servers:
            state.forget(server.name)
        state.save(self._state_file)


def _wait_until_serving(
    servers: Sequence[Server], state: StackState, report: Callable[[str], None]
) -> None:
    deadline = time.monotonic() + _START_SECONDS
    waiting = list(servers)
    while waiting:
        time.sleep(0.1)
        for server in servers:
            if not state.alive(server.name):
                raise _failure(server, "stopped while starting", state)
        for server in list(waiting):
            port = state.ports[server.port_names[0]]
            # An open port is not enough: Kafka binds its own well before it can serve.
            if server.started.encode() in server.log.read_bytes() and ports.accepts(port):
                report(f"{server.title} is up on {ports.HOST}:{port}")
                waiting.remove(server)
            elif time.monotonic() > deadline:
                raise _failure(server, f"did not answer within {_START_SECONDS} s", state)


def _failure(server: Server, what: str, state: StackState) -> CallprintError:
    log = server.log.read_text("utf-8", "replace")
    log = log.replace(state.password, "***").replace(state.kafka_password, "***")
    # Stack frames would crowd out the messages that say what went wrong.
    lines = [line for line in log.splitlines() if not line.startswith(("\tat ", "\t... "))]
    tail = "".join(f"\n  {line}" for line in lines[-12:])
    return CallprintError(f"{server.title} {what}. Its log, {server.log}, ends:{tail}")


def _variables(addresses: Mapping[str, str], state: StackState) -> dict[str, str]:
    kafka, *shards = addresses.values()
    return client_variables(kafka, shards, state)


def client_variables(kafka: str, shards: Sequence[str], state: StackState) -> dict[str, str]:
    """Return the variables with which callprint reaches these servers and logs in to them."""
    first, *further = shards
    return {
        "CALLPRINT_KAFKA_SERVERS": kafka,
        "CALLPRINT_KAFKA_PROTOCOL": "SASL_PLAINTEXT",
        "CALLPRINT_KAFKA_MECHANISM": "PLAIN",
        "CALLPRINT_KAFKA_USER": KAFKA_USER,
        "CALLPRINT_KAFKA_PASSWORD": state.kafka_password,
        "CALLPRINT_NEO4J_URI": first,
        **({"CALLPRINT_NEO4J_SHARDS": ",".join(further)} if further else {}),
        "CALLPRINT_NEO4J_USER": "neo4j",
        "CALLPRINT_NEO4J_PASSWORD": state.password,
    }
