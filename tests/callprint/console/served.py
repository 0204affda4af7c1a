"""A console on a real socket in this process, whose way to Neo4j can be cut."""

import socket
from contextlib import ExitStack, suppress
from dataclasses import replace
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Event, Thread
from urllib.parse import urlsplit

from waitress.server import create_server

from callprint.console.app import create_app
from callprint.console.backend import Backend
from callprint.console.entry.access import Access
from callprint.settings.console import ConsoleSettings
from callprint_cypher.connection import Connection
from callprint_cypher.store.state import Store


class Wire(ThreadingTCPServer):
    """Passes bytes between its own port and a server's, until it is cut."""

    daemon_threads = True

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), BaseRequestHandler)
        self.target, self.whole, self._open = target, True, []
        Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def finish_request(self, near, _):
        if self.whole:
            with socket.create_connection(self.target) as far:
                self._open += [near, far]
                Thread(target=_copy, args=(far, near), daemon=True).start()
                _copy(near, far)

    def cut(self):
        self.whole = False
        for end in self._open:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


def _copy(source, sink):
    with suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 16):
            sink.sendall(data)


class Served(ExitStack):
    """It publishes nothing, so what it would send stays in the outbox."""

    def __init__(self, settings, **console):
        super().__init__()
        neo4j = urlsplit(settings.neo4j.neo4j_uri)
        self.wire = self.enter_context(Wire((neo4j.hostname, neo4j.port)))
        self.callback(self.wire.shutdown)
        wired = {"neo4j_uri": f"bolt://127.0.0.1:{self.wire.server_address[1]}"}
        self.settings = replace(settings, console=ConsoleSettings(**console))
        connection = self.enter_context(Connection(settings.neo4j.model_copy(update=wired)))
        self.backend = Backend(self.settings, Store(connection))
        self.restart()
        server = create_server(
            lambda *asked: self.app(*asked),
            host="127.0.0.1",
            port=0,
            clear_untrusted_proxy_headers=False,
        )
        self.port, self.url = server.effective_port, f"http://127.0.0.1:{server.effective_port}"
        stop = Event()

        def serve():
            while not stop.is_set():
                server.asyncore.loop(0.05, map=server._map, count=1)
            server.task_dispatcher.shutdown()
            server.asyncore.close_all(server._map)

        (thread := Thread(target=serve, daemon=True)).start()
        self.callback(thread.join)
        self.callback(stop.set)

    def restart(self):
        """A new application on the same port, which has forgotten all that it held in memory."""
        self.app = create_app(self.backend, Access(self.settings.console))
