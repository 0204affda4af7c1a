"""Ingest's writes. Each is a set union, so doing one twice changes nothing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, islice
from operator import itemgetter
from typing import TypeVar

from cypher import rows
from cypher.connection import Connection, Transaction
from cypher.privacy.tombstones import Tombstones
from detector.errors import Outage
from detector.records import volumes
from detector.records.calls import Calls
from detector.records.contacts import Contacts, Pair, in_history
from detector.records.lines import LineEvent

T = TypeVar("T")
ROWS_AT_ONCE = 10_000
_REMEMBERED_PAIRS = 300_000


def chunks(items: Iterable[T], size: int = ROWS_AT_ONCE) -> Iterator[list[T]]:
    iterator = iter(items)
    return iter(lambda: list(islice(iterator, size)), [])


class Writer:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        state = connection.value("store/state")
        self._start: int = state["start"]
        self._epoch: str = state["epoch"]
        self._tombstones = Tombstones()
        # The last tick that this writer stored for each pair. In real logs, half of all calls
        # repeat a pair's tick, and Neo4j need not hear of those.
        self._stored: dict[tuple[str, str], int] = {}

    def write(
        self,
        calls: Calls | None = None,
        events: Sequence[LineEvent] = (),
        positions: Sequence[rows.Properties] = (),
    ) -> int:
        """Store records, and how far into the stream they reach, in one transaction.

        Returns the last closed tick.
        """
        contacts = Contacts()
        sketches: volumes.Sketches = {}
        if calls is not None:
            calls = in_history(calls, self._start)
            contacts.add(calls)
            sketches = volumes.sketch(calls)
        stored = self._stored
        pairs = [
            (a, b, ticks) for a, b, ticks in contacts.by_pair() if ticks != [stored.get((a, b))]
        ]
        with self._write() as transaction:
            for some in chunks(self._tombstones.pairs(pairs)):
                add_contacts(transaction, some)
            for more in chunks(self._tombstones.events(events)):
                transaction.run("lines/add_events", events=list(map(rows.event_row, more)))
            add_volumes(transaction, sketches)
            if positions:
                transaction.run("store/set_positions", positions=positions, reset=False)
        if len(stored) > _REMEMBERED_PAIRS:
            stored.clear()
        stored.update(((a, b), ticks[-1]) for a, b, ticks in pairs)
        return int(transaction.state["closed"])

    def write_history(
        self, contacts: Contacts, sketches: volumes.Sketches, progress: Callable[[int], None]
    ) -> None:
        """Store more than one transaction holds. Other writers get the lock in between."""
        for some in chunks(contacts.by_pair()):
            with self._write() as transaction:
                add_contacts(transaction, self._tombstones.pairs(some))
            progress(len(some))
        for more in chunks(sketches.items(), 1000):
            with self._write() as transaction:
                add_volumes(transaction, dict(more))

    @contextmanager
    def _write(self) -> Iterator[Transaction]:
        with self._connection.write() as transaction:
            if transaction.state["epoch"] != self._epoch:
                raise Outage("the store was replaced")
            self._tombstones.refresh(transaction)
            yield transaction


def add_contacts(transaction: Transaction, pairs: Sequence[Pair]) -> None:
    """Pairs go by their smaller number, which is then looked up once."""
    by_number = []
    for number, group in groupby(sorted(pairs, key=itemgetter(0)), itemgetter(0)):
        _, contacts, ticks = zip(*group, strict=True)
        by_number.append((number, contacts, ticks))
    transaction.run("contacts/add_contacts", rows=by_number)


def add_volumes(transaction: Transaction, sketches: volumes.Sketches) -> None:
    if sketches:
        listed = [{"source": s, "tick": t, "sketch": k.tolist()} for (s, t), k in sketches.items()]
        transaction.run("decisions/add_volumes", volumes=listed)
