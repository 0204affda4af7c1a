"""The store's own state: its start, its mark, its settings and its Kafka positions."""

from collections.abc import Sequence
from typing import NamedTuple

from cypher import rows
from cypher.connection import Connection
from cypher.store.schema import ensure_store
from detector.deciding.report import Report
from detector.deliveries import Position
from detector.errors import InputError
from detector.method import Method


class State(NamedTuple):
    start: int
    closed: int
    # Ticks before this one have been pruned.
    pruned: int
    # None until a detector has run.
    method: Method | None
    # A load has begun and not finished, so the history is incomplete.
    loading: bool
    erasures: int


class Counts(NamedTuple):
    numbers: int
    pairs: int
    lines: int
    events: int
    unsent: int
    cases: dict[str, int]


class Message(NamedTuple):
    """Something to publish, as the bytes that every attempt will send."""

    id: str
    kind: str
    key: str
    body: str


class Store:
    def __init__(self, connection: Connection, start: int | None = None) -> None:
        ensure_store(connection, start)
        self.connection = connection

    def state(self) -> State:
        node = self.connection.value("store/state")
        method = Method.model_validate_json(node["method"]) if "method" in node else None
        marks = node["start"], node["closed"], node["pruned"]
        return State(*marks, method, "loading" in node, node["erasures"])

    def use_method(self, method: Method, *, accept: bool = False) -> None:
        """Record the method on first use. Later it changes only if that is accepted."""
        with self.connection.write() as transaction:
            if "method" in transaction.state and not accept:
                require_same(Method.model_validate_json(transaction.state["method"]), method)
            transaction.run("store/set_state", state={"method": method.model_dump_json()})

    def skip_to(self, tick: int) -> None:
        """Make `tick` the next to close, unless that is past. Lines then get their latest look."""
        with self.connection.write() as transaction:
            if transaction.state["closed"] < tick - 1:
                transaction.run("store/set_state", state={"closed": tick - 1})

    def begin_load(self) -> None:
        with self.connection.write() as transaction:
            transaction.run("store/set_state", state={"loading": True})

    def loaded(self, load_id: str) -> int:
        """How many of a load's first calls are stored."""
        return self.connection.value("store/loaded", id=load_id) or 0

    def note_loaded(self, load_id: str, calls: int) -> None:
        with self.connection.write() as transaction:
            transaction.run("store/set_loaded", id=load_id, calls=calls)

    def end_load(self) -> None:
        with self.connection.write() as transaction:
            transaction.run("store/set_state", state={"loading": None})

    def positions(self) -> dict[tuple[str, int], Position]:
        return {
            (topic, partition): Position(topic, partition, topic_id, offset, tuple(recent))
            for topic, partition, topic_id, offset, recent in self.connection.read(
                "store/positions"
            )
        }

    def reset_positions(self, positions: Sequence[Position]) -> None:
        with self.connection.write() as transaction:
            transaction.run(
                "store/set_positions", positions=[p._asdict() for p in positions], reset=True
            )

    def unsent(self, count: int, kind: str | None = None) -> list[Message]:
        return [
            Message(*row) for row in self.connection.read("outbox/unsent", count=count, kind=kind)
        ]

    def mark_sent(self, ids: Sequence[str]) -> None:
        with self.connection.write() as transaction:
            transaction.run("outbox/mark_sent", ids=ids)

    def last_report(self) -> Report | None:
        body = self.connection.value("decisions/last_report")
        return rows.REPORT.validate_json(body) if body else None

    def has_number(self, number: str) -> bool:
        return bool(self.connection.value("contacts/has_number", number=number))

    def counts(self) -> Counts:
        numbers, pairs, lines, events, unsent, tiers = self.connection.read("store/counts")[0]
        return Counts(numbers, pairs, lines, events, unsent, dict(tiers))


def require_same(stored: Method, wanted: Method) -> None:
    before, after = stored.model_dump(mode="json"), wanted.model_dump(mode="json")
    changes = [
        f"{name} {before[name]} to {after[name]}" for name in after if before[name] != after[name]
    ]
    if changes:
        raise InputError(
            f"these settings change the store's method ({'; '.join(changes)}): "
            "add --accept-settings to apply them from the next tick"
        )
