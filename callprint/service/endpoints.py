"""The service's HTTP port: /metrics, /healthz and /readyz."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from http.server import ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit

from prometheus_client import MetricsHandler

from callprint.service.metrics import Metrics
from callprint.service.role import Role
from callprint.settings.service import ServiceSettings
from callprint_detector.errors import InputError

log = logging.getLogger(__name__)
_OK = "ok"


def _liveness(role: Role) -> str:
    return "stalled" if role.stalled() else _OK


def _readiness(role: Role) -> str:
    # The whole reason stays in the log: it names servers, and this port asks for no login.
    if role.waiting:
        return "starting" if role.waiting == "starting" else "waiting for a server"
    # Neither a restart nor another pod would help, so this is said and is no failure.
    return f"{_OK}; days are held open by: {', '.join(role.held)}" if role.held else _OK


_PROBES = {"/healthz": _liveness, "/readyz": _readiness}


class _Server(ThreadingHTTPServer):
    def handle_error(self, request: object, client_address: object) -> None:
        """Log a failed request in the log's own format, unless the client merely hung up."""
        if not isinstance(sys.exception(), ConnectionError):
            log.exception("a request to the metrics port failed")


@contextmanager
def serving(settings: ServiceSettings, metrics: Metrics, roles: Sequence[Role]) -> Iterator[None]:
    """Answer on the metrics port while the block runs."""

    class Handler(MetricsHandler):
        registry = metrics.registry

        def do_GET(self) -> None:
            path = urlsplit(self.path).path
            if path == "/metrics":
                super().do_GET()
            elif path in _PROBES:
                states = {role.name: _PROBES[path](role) for role in roles}
                well = all(state.startswith(_OK) for state in states.values())
                self._answer(
                    HTTPStatus.OK if well else HTTPStatus.SERVICE_UNAVAILABLE,
                    "".join(f"{name}: {state}\n" for name, state in states.items()),
                )
            else:
                self._answer(HTTPStatus.NOT_FOUND, "try /metrics, /healthz or /readyz\n")

        def _answer(self, status: HTTPStatus, text: str) -> None:
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; charset=utf-8")
            self.end_headers()
            self.wfile.write(text.encode())

    host, port = settings.metrics_host, settings.metrics_port
    try:
        server = _Server((host, port), Handler)
    except OSError as error:
        if settings.model_fields_set & {"metrics_host", "metrics_port"}:
            raise InputError(f"cannot serve metrics on {host}:{port}: {error.strerror}") from None
        # A second worker on one machine should start without being told a port.
        log.warning("port %d is taken", port)
        server = _Server((host, 0), Handler)
    log.info("metrics are at http://%s:%d/metrics", host, server.server_port)
    Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
