"""A detector's turn at closing one tick."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from callprint_cypher.connection import Connection, Transaction
from callprint_cypher.graph.recent import Window
from callprint_detector.graph import Overtaken

# Whoever else changes lines, looks or fits also changes one of these in the store's state.
_MARKS = ("detector", "epoch", "erasures", "prunings")


class Turn:
    """Lets a tick's work be written only if nothing has come between since it began."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._id = connection, uuid4().hex
        # How many erasures the store had seen at the first write.
        self._erasures: int | None = None
        # Slow answers that hold for the whole tick. None outside a turn, where nothing is kept.
        self._answers: dict[object, dict[Any, Any]] | None = None
        self._window, self._marks = Window(), list[object]()

    @property
    def window(self) -> Window:
        """The lines, looks and fits kept from the last closing, unless another has written."""
        return Window() if self._answers is None else self._window

    def answers(self, asker: object) -> dict[Any, Any]:
        """A place for one reader's answers. Outside a turn, it is a new one each time."""
        return {} if self._answers is None else self._answers.setdefault(asker, {})

    def begin(self) -> None:
        """Start on a tick afresh."""
        self._erasures, self._answers = None, {}

    def end(self) -> None:
        """End the turn. Until the next one, nothing is kept from one read to another."""
        self._answers = None

    @contextmanager
    def write(self, tick: int) -> Iterator[Transaction]:
        """A transaction in which `tick` is the next to close. Raises `Overtaken` if it is not."""
        # If it fails, the window may hold what the store does not.
        marks, self._marks = self._marks, []
        with self._connection.write() as transaction:
            state = transaction.state
            erased = self._erasures not in (None, state["erasures"])
            if state["closed"] != tick - 1 or erased or state.keys() & {"loading", "restoring"}:
                raise Overtaken
            self._erasures = state["erasures"]
            if list(map(state.get, _MARKS)) != marks:
                self._window, state["detector"] = Window(), self._id
                transaction.run("store/set_state", state={"detector": self._id})
            yield transaction
        self._marks = list(map(state.get, _MARKS))
