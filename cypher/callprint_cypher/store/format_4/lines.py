"""Format 4 of the lines."""

from collections.abc import Callable

from callprint_cypher.connection import Connection

STEPS: tuple[Callable[[Connection], None], ...] = ()
