"""Format 4 of the cases."""

from collections.abc import Callable

from callprint_cypher.connection import Connection

STEPS: tuple[Callable[[Connection], None], ...] = ()
