"""The store's own state: its start, its mark, its settings and its Kafka positions."""

from collections.abc import Sequence
from random import random
from time import sleep, time
from typing import NamedTuple

import numpy as np

from callprint_cypher import rows
from callprint_cypher.connection import Connection
from callprint_cypher.failures import Clash
from callprint_cypher.rows import Properties
from callprint_cypher.store import accepted, shards
from callprint_cypher.store.outbox import Message
from callprint_cypher.store.schema import ensure_store
from callprint_detector.deciding.report import Report
from callprint_detector.errors import InputError
from callprint_detector.method import Method
from callprint_detector.records import traffic
from callprint_detector.records.traffic import Activity, Traffic
from callprint_detector.ticks import TICK

_CREATION_ATTEMPTS = 20


class State(NamedTuple):
    """The store node. `start` is the first tick of the history, and `closed` the last closed."""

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
    """What a store holds. `cases` is by tier.

    On several shards, `pairs` is an estimate and `numbers` a lower bound, since each shard also
    has its own numbers' contacts. `shards` has each one's exact numbers and pairs.
    """

    numbers: int
    pairs: int
    lines: int
    events: int
    unsent: int
    cases: dict[str, int]
    shards: list[tuple[int, int]]


class Store:
    """Opening a store checks it, and migrates an older one. `start` creates a missing one."""

    def __init__(self, connection: Connection, start: int | None = None) -> None:
        self.connection = connection
        # Services that start together on an empty database all create the same indexes.
        for attempts_left in reversed(range(_CREATION_ATTEMPTS)):
            try:
                ensure_store(connection, start)
                return
            except Clash:
                if not attempts_left:
                    raise
                sleep(random())

    def state(self) -> State:
        """Read the store node. It takes no lock, so the answer may be stale at once."""
        node = self.connection.value("store/state")
        method = Method.model_validate_json(node["method"]) if "method" in node else None
        return State(
            start=node["start"],
            closed=node["closed"],
            pruned=node["pruned"],
            method=method,
            loading="loading" in node,
            erasures=node["erasures"],
        )

    def use_method(self, method: Method, *, accept: bool = False) -> Method:
        """Return the method to close with: this one if first or accepted, else the stored one."""
        with self.connection.write() as transaction:
            if "method" in transaction.state and not accept:
                method = same_method(
                    Method.model_validate_json(transaction.state["method"]), method
                )
            accepted.accept(transaction, method)
        return method

    def activity(self, first: int) -> dict[tuple[str, int], Activity]:
        """Read each source's activity on each tick from `first` on."""
        found = self.connection.stream("store/volumes", first=first)
        return traffic.activity({(s, tick): np.array(k, np.uint8) for s, tick, k in found})

    def reached(self) -> int:
        """Return the last day that has traffic or is closed, but none after today."""
        # A reader can see a commit's positions before its volumes. The lock waits for the rest.
        with self.connection.write():
            pass
        state = self.state()
        seen = self.activity(state.pruned)
        found = Traffic(seen, state.pruned, state.closed)
        reached = found.reached
        if seen and not found.days:
            # A short log, long after the store's start.
            reached = traffic.span_of_activity(seen)[-1]
        return max(state.closed, min(reached, int(time()) // TICK))

    def skip_to(self, tick: int, *, accept_jump: bool = False) -> None:
        """Make `tick` the next to close, unless that is past. Lines then get their latest look.

        Raises `InputError`, and changes nothing, if the stored calls do not come near `tick`.
        """
        if self.state().closed >= tick - 1:
            return
        if not accept_jump:
            traffic.require_reached("--alert-from", tick, self.reached())
        with self.connection.write() as transaction:
            if transaction.state["closed"] < tick - 1:
                transaction.run("store/set_state", state={"closed": tick - 1})

    def positions(self) -> list[Properties]:
        """Read how far into each Kafka partition the store reaches."""
        return [row[0] for row in self.connection.read("store/positions")]

    def reset_positions(self, positions: Sequence[Properties]) -> None:
        """Replace these partitions' positions, even by earlier ones."""
        with self.connection.write() as transaction:
            transaction.run("store/set_positions", positions=positions, reset=True)

    def unsent(self, count: int, *kinds: str) -> list[Message]:
        """Read the oldest messages that wait, claimed or not. `outbox.claim` is for sending."""
        found = self.connection.read("outbox/unsent", count=count, kinds=kinds)
        return [Message(id=id, kind=kind, key=key, body=body) for id, kind, key, body in found]

    def count_unsent(self) -> int:
        """Count the messages that wait to be published."""
        return int(self.connection.value("outbox/count_unsent"))

    def reports(self, first: int) -> list[Report]:
        """Read the report of each closed tick from `first` on, in no order."""
        found = self.connection.read("store/reports", first=first)
        return [rows.REPORT.validate_json(body) for (body,) in found]

    def last_report(self) -> Report | None:
        """Read the report of the last tick that was examined, if any was."""
        body = self.connection.value("decisions/last_report")
        return rows.REPORT.validate_json(body) if body else None

    def counts(self) -> Counts:
        """Count what the store holds now, over all its shards."""
        lines, events, unsent, tiers = self.connection.read("store/counts")[0]
        sizes = shards.sizes(self.connection)
        # A pair is stored at both its ends' homes, which are the same shard once in so many.
        pairs = round(sum(pairs for _, pairs in sizes) / (2 - 1 / len(sizes)))
        numbers = max(numbers for numbers, _ in sizes)
        return Counts(
            numbers=numbers,
            pairs=pairs,
            lines=lines,
            events=events,
            unsent=unsent,
            cases=dict(tiers),
            shards=sizes,
        )


def same_method(stored: Method, wanted: Method) -> Method:
    """Return the stored method, which stands for every setting that the user has left out.

    So a release with new defaults changes no store. Raises `InputError` if a given one differs.
    """
    differing = accepted.changes(stored, wanted)
    if changes := [words for name, words in differing.items() if name in wanted.model_fields_set]:
        raise InputError(
            f"these settings change the store's method ({'; '.join(changes)}): "
            "add --accept-settings to apply them from the next day"
        )
    return stored
