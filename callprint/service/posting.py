"""One attempt at one webhook, signed as Standard Webhooks specifies."""

import hmac
import json
import socket
from base64 import b64encode
from contextlib import suppress
from hashlib import sha256
from threading import Timer
from time import time
from typing import Any, NamedTuple

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from callprint.settings.service import ServiceSettings
from callprint_cypher.cases.changes import Change

# From the start of an attempt to the end of the reply's headers.
TIMEOUT_SECONDS = 15.0


class Failure(NamedTuple):
    """A failure says why a webhook was not taken, without the address, which may be secret."""

    words: str
    # None if no answer came.
    status: int | None = None
    # The seconds that the endpoint asked us to wait.
    retry_after: float = 0


def post(settings: ServiceSettings, change: Change) -> Failure | None:
    """Send one change, and return None if the endpoint took it."""
    body = json.dumps(change.event, separators=(",", ":")).encode()
    name, now = f"msg_{sha256(change.id.encode()).hexdigest()[:32]}", str(int(time()))
    signed = f"{name}.{now}.".encode() + body
    signatures = (b64encode(hmac.digest(key, signed, "sha256")) for key in settings.webhook_keys)
    headers = {
        "content-type": "application/json",
        "webhook-id": name,
        "webhook-timestamp": now,
        "webhook-signature": " ".join(f"v1,{one.decode()}" for one in signatures),
    }
    adapter, url = _Deadline(TIMEOUT_SECONDS), str(settings.webhook_url)
    try:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, adapter)
            with session.post(
                url,
                body,
                headers=headers,
                timeout=TIMEOUT_SECONDS,
                allow_redirects=False,
                stream=True,
            ) as answer:
                status, wait = answer.status_code, answer.headers.get("retry-after", "0")
    except requests.RequestException as error:
        if not adapter.has_passed:
            return Failure(f"the endpoint did not answer ({type(error).__name__})")
    if adapter.has_passed:
        return Failure(f"the endpoint did not finish its answer within {TIMEOUT_SECONDS:g} s")
    if 200 <= status < 300:
        return None
    try:
        seconds = Retry().parse_retry_after(wait)
    except (InvalidHeader, OverflowError, ValueError):
        seconds = 0
    return Failure(f"the endpoint answered {status}", status, seconds)


class _Deadline(HTTPAdapter):
    """This cuts the connection when time is up, as the library's timeout restarts at each byte."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self.has_passed = False
        self._connections: list[Any] = []
        self._timer = Timer(seconds, self._cut)
        self._timer.daemon = True
        self._timer.start()

    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*arguments, **options)
        connect = pool.ConnectionCls

        def remembered(**given: object) -> Any:
            self._connections.append(connect(**given))
            return self._connections[-1]

        pool.ConnectionCls = remembered
        return pool

    def close(self) -> None:
        self._timer.cancel()
        super().close()

    def _cut(self) -> None:
        self.has_passed = True
        for connection in self._connections:
            with suppress(OSError):
                if connection.sock:
                    connection.sock.shutdown(socket.SHUT_RDWR)
