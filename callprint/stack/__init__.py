"""This package runs real Kafka and Neo4j servers on this computer, from their Maven artifacts."""

from callprint.stack.folders import home
from callprint.stack.lifecycle import Stack

__all__ = ["MOST_SHARDS", "TRIM_DAYS", "Stack", "find_running", "home", "local_key", "local_stacks"]

# Each is a JVM of about 1 GB, so a slip of the finger must not start dozens.
MOST_SHARDS = 8
# The default of `trim_after` for a local Kafka, which expires nothing by itself.
TRIM_DAYS = 30


def local_stacks() -> dict[str, Stack]:
    """Return the stack that `stack up` starts, and the one that `demo --keep` leaves."""
    return {name: Stack(home() / name) for name in ("stack", "demo")}


def find_running() -> dict[str, str] | None:
    """Return the variables of the first local stack whose servers are all up."""
    return next(filter(None, (stack.variables() for stack in local_stacks().values())), None)


def local_key(neo4j_uri: str | None) -> str | None:
    """Return the key for identifiers of the local stack at this address, if there is one."""
    for stack in local_stacks().values():
        if neo4j_uri and (stack.variables() or {}).get("CALLPRINT_NEO4J_URI") == neo4j_uri:
            return stack.identifier_key()
    return None
