"""`callprint_detector.graph.Lines` on Neo4j. Its methods are documented there."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from operator import attrgetter

from callprint_cypher import rows
from callprint_cypher.connection import Connection, Row, Transaction
from callprint_cypher.graph.turn import Turn
from callprint_cypher.graph.writer import chunks
from callprint_detector.graph import Overtaken
from callprint_detector.records.lines import (
    NEVER,
    History,
    Line,
    LineEvent,
    LineKey,
    derive_from,
    rank,
)
from callprint_detector.records.lines.renumbering import MOST_NUMBERS
from callprint_detector.scoring.graph import Spelt, customers_of
from callprint_detector.scoring.identifiers import HANDSET
from callprint_detector.scoring.likeness import trait_key
from callprint_detector.scoring.matches import Probes, Span
from callprint_detector.scoring.shards import homes
from callprint_detector.scoring.tables import LineTable
from callprint_detector.ticks import TICK

_NUMBERS_AT_ONCE = 2000


class _Events:
    """The detector's `EventStore`, read in or out of a transaction."""

    def __init__(self, run: Callable[..., list[Row]]) -> None:
        self._run = run

    def events_before(self, numbers: Collection[str], end: int) -> list[LineEvent]:
        ask = partial(self._run, "lines/events", end=end, fields=LineEvent._fields)
        # By position, as going live reads millions. The query gives the fields in that order.
        return [LineEvent._make(row) for some in chunks(numbers) for row in ask(numbers=some)[0][0]]

    def linked(self, numbers: Collection[str], accounts: Collection[str], end: int) -> set[str]:
        asked = {"numbers": list(numbers), "accounts": list(accounts)}
        [[found]] = self._run("lines/linked", end=end, most=MOST_NUMBERS, **asked)
        return set(found)


class Neo4jLines:
    """The lines in Neo4j. The first shard has them all, and each other its own numbers'."""

    def __init__(self, connection: Connection, turn: Turn, through: int | None = None) -> None:
        self._connection, self._turn, self._through = connection, turn, through
        self._events = _Events(connection.read)

    def derive(self, tick: int) -> None:
        self._turn.begin()
        self._derive(tick, lambda: self._turn.write(tick))

    def rebuild(self) -> None:
        """For a store that has its events and no lines: derive them as of the last closed tick."""
        self._connection.run("lines/link_keys")
        self._derive(self._connection.value("store/state")["closed"], self._connection.write)

    def of(self, numbers: Collection[str]) -> Mapping[LineKey, Line]:
        # A closing, or a round of signals, asks for the same numbers again and again.
        known = self._turn.answers(self)
        for some in chunks({number for number in numbers if number not in known}):
            found: dict[str, list[Line]] = {number: [] for number in some}
            for line in sorted(self._lines_of(some), key=attrgetter("since")):
                found[line.number].append(line)
            known.update(found)
        return {line.key: line for number in numbers for line in known[number]}

    def customers(self, numbers: Collection[str]) -> Iterator[tuple[str, int, str, str]]:
        # A third of them are the new lines' own, which have been read whole.
        whole = self._turn.answers(self).keys() & numbers if self._through is None else numbers
        yield from customers_of(self.of(whole).values())
        for some in chunks(number for number in numbers if number not in whole):
            [columns] = self._connection.read("lines/customers", numbers=some)
            yield from zip(*columns, strict=True)

    def events(self, numbers: Collection[str]) -> list[LineEvent]:
        return self._events.events_before(numbers, (NEVER + 1) * TICK)

    def kinds(self) -> set[str]:
        """The kinds of identifier that stored events have, and `HANDSET` if any record has one."""
        shards = self._connection.shards
        found = {HANDSET for shard in shards if shard.value("contacts/has_handsets")}
        # The index leads from each distinct list of kinds to the next, and there are few.
        last = ""
        while following := self._connection.read("lines/next_kinds", after=last):
            [[last]] = following
            found.update(last.split())
        return found

    def idle_events(self) -> int:
        """How many of the events that closings have taken changed nothing."""
        return int(self._connection.value("lines/idle_events"))

    def numbers_with(self, keys: Sequence[int], stop: int, most: int) -> Mapping[int, list[str]]:
        ask = partial(self._connection.value, "lines/numbers_with", end=stop * TICK, most=most)
        return {key: numbers for some in chunks(keys) for key, numbers in ask(keys=some)}

    def unsettled(self, ticks: range) -> Mapping[tuple[str, ...], int]:
        found = self._connection.read("lines/unsettled", **rows.bounds(ticks))
        return {tuple(reasons): count for reasons, count in found}

    def connected(self, ticks: range) -> LineTable:
        return self._turn.window.connected.on(ticks, partial(self._on, "lines/connected"))

    def established(self, before: int, after: str | None, count: int) -> Probes:
        place = rank(after) if after else -1
        limits = {"before": before, "count": count, "never": NEVER, "rank": place}
        [[number, segment, account, since, until]] = self._connection.read(
            "lines/established", **limits
        )
        return Probes.from_columns(
            number=number, segment=segment, account=account, since=since, until=until
        )

    def cut_on(self, ticks: range) -> LineTable:
        return self._turn.window.cut.on(ticks, partial(self._on, "lines/cut_on"))

    def eligible(self, span: Span) -> int:
        cut_from = span.since - span.method.lookback
        return int(self._connection.value("lines/eligible", since=span.since, cut_from=cut_from))

    def spelt(self, asked: Sequence[Spelt], most: int) -> Mapping[int, list[LineKey]]:
        found: dict[int, list[LineKey]] = defaultdict(list)
        for some in chunks(range(len(asked))):
            [columns] = self._connection.read(
                "lines/spelt",
                keys=[trait_key(asked[at].trait, asked[at].spelling) for at in some],
                cuts_from=[asked[at].cut_from for at in some],
                most=most,
            )
            for at, number, since in zip(*columns, strict=True):
                found[some[at]].append(LineKey(number, since))
        return dict(found)

    def _lines_of(self, numbers: Sequence[str]) -> list[Line]:
        if self._through is None:
            return rows.lines_of(self._connection.value("lines/lines", numbers=numbers))
        derived = derive_from(self._events, numbers, (self._through + 1) * TICK).lines
        return [line for number in numbers for line in derived[number]]

    def _on(self, query: str, ticks: range) -> LineTable:
        found = self._connection.stream(query, **rows.bounds(ticks))
        pages = (rows.lines_of([row for (row,) in some]) for some in chunks(found))
        return LineTable.join([LineTable.of([]), *map(LineTable.of, pages)])

    def _derive(self, tick: int, write: Callable[[], AbstractContextManager[Transaction]]) -> None:
        taken, end = _NUMBERS_AT_ONCE, (tick + 1) * TICK
        while taken == _NUMBERS_AT_ONCE:
            # Reading and writing share the lock, or a slow standby could write older lines back.
            with write() as transaction:
                [[numbers]] = transaction.run(
                    "lines/take_events", tick=tick, end=end, count=_NUMBERS_AT_ONCE
                )
                if numbers:
                    history = derive_from(_Events(transaction.run), numbers, end)
                    self._set(transaction, history, tick)
            taken = len(numbers)

    def _set(self, first: Transaction, history: History, tick: int) -> None:
        """Write derived lines to the first shard's transaction, and to their homes.

        The copies at their homes commit first. If a crash follows, the events are still to be
        taken.
        """
        shards, next_tick = self._connection.shards, first.state["closed"] + 1
        lines, idle = history.lines, Counter(event.number for event in history.idle)
        where = homes(lines, len(shards)).tolist()
        derived = [
            {
                "number": number,
                "home": home,
                "lines": list(map(rows.line_row, own)),
                "idle_events": idle.get(number),
            }
            for (number, own), home in zip(lines.items(), where, strict=True)
        ]
        self._turn.window.note_lines(lines)
        first.run("lines/set_lines", numbers=derived, shard=0, tick=next_tick)
        for at in sorted(set(where) - {0}):
            with shards[at].write() as copy:
                # A detector that froze, and lost the first shard's lock, may wake up here.
                if copy.state["epoch"] != first.state["epoch"] or copy.state["derived"] > tick:
                    raise Overtaken
                own = [row for row in derived if row["home"] == at]
                copy.run("lines/set_lines", numbers=own, shard=at, tick=next_tick)
                copy.run("store/set_state", state={"derived": tick})
