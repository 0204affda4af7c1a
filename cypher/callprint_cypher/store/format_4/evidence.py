"""Format 4 of the evidence."""

from collections.abc import Callable

from callprint_cypher.connection import Connection

STEPS: tuple[Callable[[Connection], None], ...] = ()
