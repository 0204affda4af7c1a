"""The socket options with which the clients of Kafka and Neo4j notice a dead connection."""

import socket
from math import ceil

_PROBES = 3


def giving_up_after(seconds: float) -> list[tuple[int, int, int]]:
    """Return the arguments of `setsockopt` that end a connection after so long a silence.

    A firewall or a lost host drops packets without a word, and by default the system then waits
    for 15 minutes or for hours. A server that is only busy still acknowledges packets.
    """
    pause = min(ceil(seconds / (_PROBES + 1)), 3600)
    timers = {
        "TCP_KEEPIDLE": pause,
        # This is macOS's name for the one above.
        "TCP_KEEPALIVE": pause,
        "TCP_KEEPINTVL": pause,
        "TCP_KEEPCNT": _PROBES,
        # Only Linux has this. It covers the time in which sent data awaits its acknowledgement.
        "TCP_USER_TIMEOUT": 1000 * pause * (_PROBES + 1),
    }
    return [
        (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
        *(
            (socket.IPPROTO_TCP, getattr(socket, name), value)
            for name, value in timers.items()
            if hasattr(socket, name)
        ),
    ]
