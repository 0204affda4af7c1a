"""Ingest's writes. Each is a set union, so doing one twice changes nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice, starmap, zip_longest
from operator import itemgetter
from random import random
from types import MappingProxyType
from typing import Any, TypeVar

from callprint_cypher import rows
from callprint_cypher.connection import Connection, Transaction
from callprint_cypher.tombstones import Tombstones
from callprint_detector.errors import Outage
from callprint_detector.records import volumes
from callprint_detector.records.calls import Calls
from callprint_detector.records.contacts import Pair, handset_uses, in_history, pairs_of, use_of
from callprint_detector.records.lines import LineEvent
from callprint_detector.scoring.shards import homes

T = TypeVar("T")
ROWS_AT_ONCE = 10_000
# An event takes five times a pair's room in a transaction.
_EVENTS_AT_ONCE = ROWS_AT_ONCE // 5
_REMEMBERED_PAIRS = 300_000
# A number is marked as busy once it has so many contacts. Counting is slow, so one written pair in
# `_ONE_IN` is checked: the chance that a number reaches `SURELY_BUSY` unmarked is under 10⁻¹¹.
BUSY, SURELY_BUSY, _ONE_IN = 200, 1000, 32
_STEPS = (
    *("contacts/add_contacts", "contacts/mark_busy", "contacts/add_uses"),
    *("lines/add_events", "decisions/add_volumes", "store/set_positions"),
)


def chunks(items: Iterable[T], size: int = ROWS_AT_ONCE) -> Iterator[list[T]]:
    """The items in lists of this size, but for the last."""
    iterator = iter(items)
    return iter(lambda: list(islice(iterator, size)), [])


def by_shard(pairs: Sequence[Pair], shards: int, *, uses: bool = False) -> list[Sequence[Pair]]:
    """Each shard's pairs: those with either end at home there. A use goes to its number's home."""
    if shards == 1:
        return [pairs]
    ones = homes(map(itemgetter(0), pairs), shards).tolist()
    others = ones if uses else homes(map(itemgetter(1), pairs), shards).tolist()
    found: list[list[Pair]] = [[] for _ in range(shards)]
    for pair, one, other in zip(pairs, ones, others, strict=True):
        found[one].append(pair)
        if other != one:
            found[other].append(pair)
    return list(found)


class Changes:
    """What one shard is to store, all together or not at all. A use is (number, handset, ticks)."""

    def __init__(
        self,
        pairs: Sequence[Pair] = (),
        uses: Sequence[Pair] = (),
        events: Sequence[LineEvent] = (),
        sketches: volumes.Sketches = MappingProxyType({}),
        positions: Sequence[rows.Properties] = (),
    ) -> None:
        self._given = pairs, uses, events, sketches, positions
        self.parameters = {
            "rows": by_number(pairs),
            "numbers": to_check(pairs),
            "busy": BUSY,
            "uses": list(map(list, uses)),
            "events": list(map(rows.event_row, events)),
            "volumes": [
                {"source": source, "tick": tick, "sketch": sketch.tolist()}
                for (source, tick), sketch in sketches.items()
            ],
            "positions": positions,
            "reset": False,
        }

    def without(self, erased: Tombstones) -> "Changes":
        """These changes, without the records of erased numbers."""
        if not erased:
            return self
        pairs, uses, events, sketches, positions = self._given
        pairs, uses, events = erased.pairs(pairs), erased.pairs(uses), erased.events(events)
        return Changes(pairs, uses, events, sketches, positions)


# A shard's place, and its changes.
Part = tuple[int, Changes]


def _parts(
    shard: int,
    pairs: Sequence[Pair],
    uses: Sequence[Pair],
    events: Sequence[LineEvent] = (),
    sketches: volumes.Sketches = MappingProxyType({}),
    positions: Sequence[rows.Properties] = (),
) -> list[Part]:
    """Cut a shard's changes into transactions. The last has the volumes and the positions.

    Neo4j holds a transaction in its heap, and a large one has it collect garbage most of the time.
    """
    # In order, a number's pairs stay together, and it is looked up once.
    cut = zip_longest(
        chunks(sorted(pairs)), chunks(uses), chunks(events, _EVENTS_AT_ONCE), fillvalue=()
    )
    *earlier, last = list(cut) or [((), (), ())]
    changes = [*starmap(Changes, earlier), Changes(*last, sketches, positions)]
    return [(shard, one) for one in changes]


class ShardWriter:
    """Writes to one shard of the store as it was when the writer was made."""

    def __init__(self, shard: Connection, epoch: str) -> None:
        self._shard, self._epoch = shard, epoch
        self.tombstones, self._erasures = Tombstones(), -1

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Open a transaction under the shard's own lock, with `tombstones` up to date."""
        with self._shard.write() as transaction:
            if transaction.state["epoch"] != self._epoch:
                raise Outage("the store was replaced")
            if (erasures := transaction.state["erasures"]) != self._erasures:
                self.tombstones = Tombstones(transaction.run("erasure/forgotten"))
                self._erasures = erasures
            yield transaction

    def write(self, changes: Changes) -> dict[str, Any]:
        """Store the changes, less those of erased numbers, and give the store's state.

        It is one statement, since each further exchange would cost a small batch a tenth more.
        """
        while True:
            expected = {"epoch": self._epoch, "erasures": self._erasures}
            if self._erasures >= 0:
                parameters = changes.without(self.tombstones).parameters
                state = self._shard.write_at_once(_STEPS, **expected, **parameters)
                if expected.items() <= state.items():
                    return state
            # This reads the tombstones, or finds that the store was replaced.
            with self.transaction():
                pass


class Writer:
    """Writes batches of records to every shard at once."""

    def __init__(self, connection: Connection) -> None:
        state = connection.value("store/state")
        self._start: int = state["start"]
        self.shards = [ShardWriter(shard, state["epoch"]) for shard in connection.shards]
        # The last tick that this writer has prepared for each pair. In real logs, half of all calls
        # repeat a pair's tick, and Neo4j need not hear of those.
        self._merged: dict[tuple[str, str], int] = {}

    def write(self, calls: Calls | None = None, events: Sequence[LineEvent] = ()) -> int:
        """Store these records, and return the last closed tick."""
        return self.store(self.prepare(calls, events))

    def prepare(
        self,
        calls: Calls | None,
        events: Sequence[LineEvent] = (),
        positions: Sequence[rows.Properties] = (),
    ) -> list[Part]:
        """Work out what these records add to the earlier ones, for `store` to write.

        The writer remembers them as stored, so drop it if that fails.
        """
        pairs, uses, sketches = list[Pair](), list[Pair](), dict[tuple[str, int], volumes.Sketch]()
        if calls is not None:
            contacts = in_history(calls, self._start)
            pairs, sketches = self._fresh(contacts), dict(volumes.sketch(contacts))
            uses = list(map(use_of, self._fresh(handset_uses(calls, self._start))))
        if (count := len(self.shards)) == 1:
            return _parts(0, pairs, uses, events, sketches, positions)
        shares = zip(by_shard(pairs, count), by_shard(uses, count, uses=True), strict=True)
        parts = []
        for at, (own_pairs, own_uses) in enumerate(shares):
            if own_pairs or own_uses:
                parts += _parts(at, own_pairs, own_uses)
        return parts + _parts(0, (), (), events, sketches, positions)

    def store(self, parts: Sequence[Part]) -> int:
        """Write what `prepare` gave, and return the last closed tick.

        Kafka's positions go last, so a crash only repeats the batch.
        """
        *others, (first, last) = parts

        def write_to(shard: int) -> None:
            for at, changes in others:
                if at == shard:
                    self.shards[shard].write(changes)

        with ThreadPoolExecutor(len(self.shards)) as pool:
            list(pool.map(write_to, {at for at, _ in others}))
        return int(self.shards[first].write(last)["closed"])

    def _fresh(self, calls: Calls | None) -> list[Pair]:
        found, merged = pairs_of(calls) if calls else (), self._merged
        if len(merged) > _REMEMBERED_PAIRS:
            merged.clear()
        fresh = [(a, b, ticks) for a, b, ticks in found if ticks != [merged.get((a, b))]]
        merged.update(((a, b), ticks[-1]) for a, b, ticks in fresh)
        return fresh


def by_number(pairs: Sequence[Pair]) -> list[list[object]]:
    """The rows of `add_contacts`. Pairs go by their smaller number, which is looked up once."""
    found: dict[str, tuple[list[str], list[list[int]]]] = defaultdict(lambda: ([], []))
    for number, contact, ticks in pairs:
        contacts, days = found[number]
        contacts.append(contact)
        days.append(ticks)
    # The driver packs a list four times as fast as a tuple.
    return [[number, *found[number]] for number in sorted(found)]


def to_check(pairs: Sequence[Pair]) -> list[str]:
    """Pick the numbers that `mark_busy` is to count, from a sample of these pairs.

    Every written pair must be offered, so that no closing has to search all numbers for hubs.
    """
    return list({number for pair in pairs if random() * _ONE_IN < 1 for number in pair[:2]})
