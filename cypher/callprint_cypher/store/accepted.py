"""The record of a store's method settings: what each `settings_id` stands for, and from when."""

import json
from collections.abc import Sequence
from time import time

from pydantic import BaseModel

from callprint_cypher.connection import Connection, Transaction
from callprint_detector.method import Method


class Accepted(BaseModel, frozen=True):
    """One set of method settings. Like an erasure or a hold, it outlives a restore."""

    id: str
    settings_id: str
    # Every setting, as a JSON object.
    values: str
    # When it was accepted, in seconds since 1970. It is 0 for those of an earlier release.
    time: float
    # The first day that was closed with it.
    first_tick: int

    @property
    def method(self) -> Method:
        """These settings as a `Method`, without any that this release no longer has."""
        return method_of(self.values)


def method_of(values: str) -> Method:
    """Read settings that any release stored as JSON. Those that no longer exist are left out."""
    known = {name: one for name, one in json.loads(values).items() if name in Method.model_fields}
    return Method.model_validate(known)


def accepted(store: Connection | Transaction) -> list[Accepted]:
    """Give every set of settings that the store has closed with, oldest first."""
    return [Accepted(**node) for (node,) in store.run("store/accepted")]


def accept(transaction: Transaction, method: Method) -> None:
    """Make this the store's method from the next day to close, and put it on record."""
    values, last = method.model_dump_json(), accepted(transaction)[-1:]
    transaction.run("store/set_state", state={"method": values})
    if last and last[0].settings_id == method.id:
        return
    # It follows the last, even if another computer's clock is ahead of this one's.
    now = max([time(), *(one.time + 0.01 for one in last)])
    entry = Accepted(
        id=f"{method.id}/{now:.3f}",
        settings_id=method.id,
        values=values,
        time=now,
        first_tick=transaction.state["closed"] + 1,
    )
    transaction.run("store/add_accepted", nodes=[dict(entry)])


def take_in_accepted(connection: Connection, entries: Sequence[Accepted]) -> None:
    """Add these to the record, and make the latest on record the store's method."""
    with connection.write() as transaction:
        transaction.run("store/add_accepted", nodes=list(map(dict, entries)))
        record = accepted(transaction)
        if record and record[-1].time:
            method = record[-1].method
            transaction.run("store/set_state", state={"method": method.model_dump_json()})


def method_on(connection: Connection, tick: int, present: Method) -> Method:
    """Give the method for a day. One that is closed again after a restore keeps what it had."""
    record = accepted(connection)
    by_then = [one for one in record if one.first_tick <= tick]
    return by_then[-1].method if by_then and by_then[-1] != record[-1] else present


def changes(before: Method, after: Method) -> dict[str, str]:
    """Describe each setting that differs, by its name, such as "q 0.05 to 0.1"."""
    old, new = before.model_dump(mode="json"), after.model_dump(mode="json")
    return {name: f"{name} {old[name]} to {new[name]}" for name in new if old[name] != new[name]}
