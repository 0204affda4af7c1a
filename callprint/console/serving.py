"""Running the console: in this process, or left behind by the demo."""

import logging
import secrets
import sys
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address
from threading import Event, Thread
from time import sleep

from waitress.server import create_server

from callprint.console.app import create_app
from callprint.console.backend import Backend
from callprint.console.entry.access import Access
from callprint.console.figures.overview import read_overview
from callprint.console.topics.relay import follow_verdicts, keep_trying, publish_verdicts
from callprint.service import housekeeping, privacy_log
from callprint.settings import Settings
from callprint.stack import Stack, ports
from callprint_cypher.connection import Connection
from callprint_cypher.store.state import Store
from callprint_detector.errors import CallprintError, InputError

log = logging.getLogger(__name__)


def serve(settings: Settings, announce: Callable[[str], None]) -> None:
    """Run the console until interrupted.

    `announce` is given its address, which may contain a token and so must not be logged.
    """
    console, stop = settings.console, Event()
    access, host = Access(console), console.console_host
    with Connection(settings.neo4j) as connection:
        backend = Backend(settings, Store(connection))
        privacy_log.try_to_catch_up(connection, settings.kafka)
        try:
            server = create_server(
                create_app(backend, access),
                host="127.0.0.1" if host == "localhost" else host,
                port=console.console_port,
                ident="callprint",
                threads=8,
                # `audit.address` believes X-Forwarded-For only from a trusted proxy.
                clear_untrusted_proxy_headers=False,
                max_request_body_size=1 << 20,
            )
        except (OSError, ValueError) as error:
            raise InputError(f"cannot serve on {host}:{console.console_port}: {error}") from None
        host, port = server.effective_host, server.effective_port  # type: ignore[union-attr]
        if not ip_address(host).is_loopback and not console.console_https:
            log.warning("the console speaks plain HTTP: let only a TLS proxy reach %s", host)
        for work in (publish_verdicts, follow_verdicts):
            Thread(target=keep_trying, args=(work, backend, stop), daemon=True).start()
        Thread(target=backend.feed.keep_fresh, args=(stop,), daemon=True).start()
        Thread(target=backend.logins.keep_up, args=(stop,), daemon=True).start()
        Thread(target=_warm_up, args=(backend,), daemon=True).start()
        backend.feed.tried.wait(3)
        announce(_address(host, port, access.made_token))
        chores = [housekeeping.CopyPrivacyLog(settings), housekeeping.FinishErasures(settings)]
        try:
            with housekeeping.doing(chores):
                server.run()
        finally:
            stop.set()


def _warm_up(backend: Backend) -> None:
    """Work out the figures that read every case, so that no visitor is the first to ask."""
    with suppress(CallprintError):
        read_overview(backend)


def leave_running(stack: Stack, topic_prefix: str) -> str:
    """Start a console that lasts until the stack goes down, and return its address."""
    port, token = ports.free_port(()), secrets.token_urlsafe(24)
    variables = (stack.variables() or {}) | {
        "CALLPRINT_CONSOLE_TOKEN": token,
        "CALLPRINT_TOPIC_PREFIX": topic_prefix,
    }
    command = [sys.executable, "-m", "callprint", "console", "--port", str(port)]
    process = stack.attach("console", command, variables)
    while not ports.accepts(port):
        if not process.alive():
            raise CallprintError(f"the console did not start: see {stack.folder / 'console.log'}")
        sleep(0.1)
    return _address(ports.HOST, port, token)


def _address(host: str, port: int | str, token: str | None) -> str:
    name = f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/{f'login?token={token}' if token else ''}"
