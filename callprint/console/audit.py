"""Recording what a user did. No data is given out unless its entry has been stored."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address
from time import time

from flask import g, request

from callprint.console.backend import backend
from callprint_cypher.console.audit import Action, AuditEntry

log = logging.getLogger("callprint.audit")


def record(
    action: Action,
    *,
    cases: Iterable[str] = (),
    numbers: Iterable[str] = (),
    detail: str | None = None,
    user: str | None = None,
) -> None:
    """Store an entry for the visitor, or for `user`.

    The process's log gets it without `numbers` and `detail`, since nothing can erase them there.
    """
    user = g.visitor.name if g.get("visitor") and action != "failed to log in" else user
    entry = AuditEntry(time(), user, action, address(), [*cases], [*numbers], detail)
    backend().audit_log.add(entry)
    # The name is quoted, so that none can forge a line.
    log.info("user %r %s", user, " ".join((action, *entry.cases)))


def address() -> str:
    """Return the visitor's IP address.

    X-Forwarded-For is read from its end, and each step is believed only if a trusted proxy wrote
    it.
    """
    settings, found = backend().settings.console, ip_address(request.remote_addr or "::")
    hops = request.headers.get("X-Forwarded-For", "").split(",")
    with suppress(ValueError):
        while hops and settings.is_proxy(found):
            found = ip_address(hops.pop().strip())
    return str(found)
