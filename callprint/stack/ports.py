"""Loopback ports for the servers."""

import random
import socket
from collections.abc import Collection

HOST = "127.0.0.1"

# Below the range that systems lend to outgoing connections, one of which could otherwise take a
# port while its server starts or is down.
_CANDIDATES = range(20_000, 32_000)


def is_free(port: int) -> bool:
    """Say whether a server could listen on this loopback port now."""
    with socket.socket() as probe:
        # As the servers do, so that a closed connection's TIME_WAIT does not count as use.
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError:
            return False
    return True


def free_port(taken: Collection[int]) -> int:
    """Find a free loopback port that is not among `taken`. Nothing reserves it."""
    # A caller's seed must not make two stacks choose alike.
    ports = random.SystemRandom().sample(_CANDIDATES, 200)
    return next(port for port in ports if port not in taken and is_free(port))


def accepts(port: int) -> bool:
    """Say whether something listens on this loopback port."""
    try:
        socket.create_connection((HOST, port), timeout=1).close()
    except OSError:
        return False
    return True
