"""Writing months of merged pairs, as `load` and `restore` do."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import numpy as np

from callprint_cypher.connection import Connection, Transaction
from callprint_cypher.graph.writer import (
    BUSY,
    Changes,
    ShardWriter,
    Writer,
    by_number,
    by_shard,
    chunks,
    to_check,
)
from callprint_detector.memory.codes import Index, encode
from callprint_detector.records.contacts import Pair
from callprint_detector.records.volumes import Sketches


def write_history(
    connection: Connection,
    pairs: Iterable[Pair],
    uses: Iterable[Pair],
    sketches: Sketches,
    progress: Callable[[int], None],
) -> None:
    """Store pairs, handsets' uses and volumes, a page at a time. No pair may come twice.

    Other writers get each shard's lock between pages.
    """
    shards = Writer(connection).shards
    creators = [_Creator(shard) for shard in shards]
    with ThreadPoolExecutor(len(shards)) as pool:
        writing: list[Future[object]] = []

        def start(writes: Iterable[Callable[[], object]]) -> None:
            """The next page is made ready while this one is written."""
            for write in writing:
                write.result()
            writing[:] = map(pool.submit, writes)

        for page in chunks(pairs, 10_000 * len(shards)):
            split = zip(creators, by_shard(page, len(shards)), strict=True)
            start(partial(creator.write, own) for creator, own in split)
            progress(len(page))
        for page in chunks(uses):
            owned = zip(shards, by_shard(page, len(shards), uses=True), strict=True)
            start(partial(shard.write, Changes(uses=own)) for shard, own in owned if own)
        start(())
    for some in chunks(sketches.items(), 1000):
        shards[0].write(Changes(sketches=dict(some)))


class _Creator:
    """Creates a shard's pairs while it holds nothing but those, and merges them from then on.

    Creating needs no search: numbers are made once, and their edges go by node id.
    """

    def __init__(self, shard: ShardWriter) -> None:
        self._shard = shard
        self._numbers, self._pairs = Index(), 0
        self._node_ids = np.zeros(0, np.int64)
        # The shard's count of erasures, after which a node id may be another node's.
        self._erasures: int | None = None
        self._alone = True

    def write(self, pairs: Sequence[Pair]) -> None:
        with self._shard.transaction() as transaction:
            erasures = transaction.state["erasures"]
            self._alone = (
                self._alone
                and self._erasures in (None, erasures)
                and transaction.run("contacts/size") == [[len(self._numbers), self._pairs]]
            )
            self._erasures = erasures
            if not (pairs := self._shard.tombstones.pairs(pairs)):
                return
            if self._alone:
                self._create(transaction, pairs)
            else:
                transaction.run("contacts/add_contacts", rows=by_number(pairs))
            transaction.run("contacts/mark_busy", numbers=to_check(pairs), busy=BUSY)

    def _create(self, transaction: Transaction, pairs: Sequence[Pair]) -> None:
        ones, others, ticks = zip(*pairs, strict=True)
        numbers, known = ones + others, len(self._numbers)
        places = self._numbers.add(encode(numbers))
        fresh = np.flatnonzero(places >= known)
        firsts = fresh[np.unique(places[fresh], return_index=True)[1]].tolist()
        if len(self._node_ids) < len(self._numbers):
            self._node_ids = np.resize(self._node_ids, 2 * len(self._numbers))
        [[made]] = transaction.run("contacts/create_numbers", ids=[numbers[at] for at in firsts])
        self._node_ids[known : len(self._numbers)] = made
        a, b = self._node_ids[places].reshape(2, -1).tolist()
        transaction.run("contacts/create_contacts", a=a, b=b, ticks=ticks)
        self._pairs += len(pairs)
