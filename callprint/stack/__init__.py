"""Real Kafka and Neo4j on this computer, from their Maven artifacts, with no Docker."""

from callprint.stack.folders import home
from callprint.stack.lifecycle import Stack

__all__ = ["MOST_SHARDS", "Stack", "find_running", "home", "local_stacks"]

# Each is a JVM of about 1 GB, so a slip of the finger must not start dozens.
MOST_SHARDS = 8


def local_stacks() -> dict[str, Stack]:
    """The one that `stack up` starts, and the one that `demo --keep` leaves."""
    return {name: Stack(home() / name) for name in ("stack", "demo")}


def find_running() -> dict[str, str] | None:
    """The variables of the first local stack whose servers are all up."""
    return next(filter(None, (stack.variables() for stack in local_stacks().values())), None)
