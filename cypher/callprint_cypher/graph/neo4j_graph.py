"""`callprint_detector.graph.Graph` on Neo4j."""

from collections.abc import Iterable

from callprint_cypher.connection import Connection
from callprint_cypher.graph.decisions import Neo4jDecisions
from callprint_cypher.graph.lines import Neo4jLines
from callprint_cypher.graph.shard import Neo4jShards
from callprint_cypher.graph.turn import Turn
from callprint_cypher.graph.writer import ROWS_AT_ONCE, Writer, chunks
from callprint_detector.method import Method
from callprint_detector.records.calls import Calls
from callprint_detector.records.lines import NEVER, LineEvent
from callprint_detector.scoring.shards import ShardedContacts


class Neo4jGraph:
    """The graph of a store that exists already.

    Its lines are as of the last closing. With `through`, `lines.of` also takes in the events that
    have been stored since, up to the end of that tick. `NEVER` stands for all of them.
    """

    def __init__(self, connection: Connection, through: int | None = None) -> None:
        self._connection = connection
        self._turn = turn = Turn(connection)
        self.contacts = ShardedContacts(Neo4jShards(connection, turn))
        self.lines = Neo4jLines(connection, turn, through)
        self.decisions = Neo4jDecisions(connection, turn)

    def read_once(self) -> None:
        """From now on, read each number's lines only once. The graph is for one short task."""
        self._turn.begin()

    def add(self, calls: Calls | None = None, events: Iterable[LineEvent] = ()) -> None:
        """A set union: doing it twice changes nothing. Calls before the start are left out."""
        Writer(self._connection).write(calls, list(events))

    def prune(self, before: int, method: Method | None = None) -> None:
        """Drop the contacts, handsets, volumes, looks, fits and signals of earlier ticks, for good.

        The lines on the method's watchlist keep their last handsets.
        """
        first = self._connection
        keep: dict[str, object] = {"last_days": 0, "cut_from": NEVER, "reasons": []}
        if method:
            # The window's oldest line reaches furthest back.
            cut_from = first.value("store/state")["closed"] - method.window - method.reach
            reasons = self.lines.unsettled(range(cut_from, before + method.last_days))
            keep |= {
                "last_days": method.last_days,
                "cut_from": cut_from,
                "reasons": list(filter(method.watches, reasons)),
            }
        with first.write() as transaction:
            # Tells a backup under way that contacts which it needs may go.
            prunings = transaction.state["prunings"] + 1
            transaction.run("store/set_state", state={"prunings": prunings})
        for shard in first.shards:
            # The long search runs outside the lock, so that ingest waits only for short writes.
            stale = (edge for (edge,) in shard.stream("contacts/stale_contacts", before=before))
            for edges in chunks(stale):
                with shard.write() as transaction:
                    transaction.run("contacts/prune_contacts", ids=edges, before=before, **keep)
        dropped = ROWS_AT_ONCE
        while dropped == ROWS_AT_ONCE:
            with first.write() as transaction:
                limits = {"before": before, "count": ROWS_AT_ONCE}
                [[dropped]] = transaction.run("decisions/prune_records", **limits)
        with first.write() as transaction:
            pruned = max(before, transaction.state["pruned"])
            transaction.run("store/set_state", state={"pruned": pruned})
