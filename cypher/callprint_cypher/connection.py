"""Speaking to the Neo4j driver: queries by name, the store lock, and a deadline on every call."""

import logging
import os
import re
import socket
import ssl
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from functools import cache
from importlib.resources import files
from itertools import count
from pathlib import Path
from typing import Any, Self, TypeVar
from uuid import uuid4

import neo4j
from neo4j import exceptions

from callprint_cypher import deadlines, failures
from callprint_cypher.settings import Neo4jSettings
from callprint_detector.errors import CallprintError, InputError, Outage
from callprint_detector.sockets import giving_up_after

__all__ = ["Connection", "Neo4jSettings", "Row", "Transaction", "query"]

T = TypeVar("T")
Row = list[Any]
# The driver logs each failure that it also raises, and at debug level the queries' parameters.
logging.getLogger("neo4j").setLevel(logging.CRITICAL)

OLDEST_SERVER = (5, 26)
_ROWS_A_FETCH = 1000
# Asking for more rows costs a round trip. The driver reads each only when it is wanted.
_ROWS_A_REQUEST, _ALL_ROWS = 20_000, -1


@cache
def query(name: str) -> str:
    """Return the text of the file queries/NAME.cypher."""
    return (files("callprint_cypher") / "queries" / f"{name}.cypher").read_text("utf-8")


def _pinned(text: str) -> str:
    """Make a statement ask for Cypher 5.

    A newer server's databases may default to a later Cypher, in which some queries differ.
    """
    return f"CYPHER 5 {text}"


class _Unprinted(list[object]):
    """A list that does not print its items."""

    def __repr__(self) -> str:
        return "[...]"


def _unprinted(parameters: Mapping[str, object]) -> dict[str, object]:
    """The same parameters, with lists that are quick to print.

    The driver prints all parameters for its debug log, even if that is off. It would take as long
    as sending them.
    """
    return {
        name: _Unprinted(value) if isinstance(value, list | tuple) else value
        for name, value in parameters.items()
    }


@cache
def _at_once(names: tuple[str, ...]) -> str:
    steps = "\n".join(f"CALL () {{\n{query(name)}}}" for name in names)
    return query("store/at_once").replace("  STEPS", steps)


def _tags() -> dict[str, str]:
    """Make the metadata by which those who wait for the lock recognise a write transaction."""
    return {"callprint": f"{os.getpid()} on {socket.gethostname()}", "id": uuid4().hex}


class Transaction:
    """A write transaction that holds the store lock. `state` is the store node as locked."""

    def __init__(
        self, connection: "Connection", thread: deadlines.SessionThread, session: neo4j.Session
    ) -> None:
        self._connection, self._thread = connection, thread
        self._tags, self._streams, self._beats = _tags(), 0, count()

        def lock() -> list[Row]:
            # This sends BEGIN with the first query, and saves a round trip.
            with session._pipelined_begin:
                self._inner = session.begin_transaction(self._tags)
            return self._start("store/lock", {}).values()

        self.state = _store_node(connection._await_lock(thread.submit(lock), self._tags))
        thread.when_idle = self._show_life

    def run(self, name: str, /, **parameters: object) -> list[Row]:
        """Run a named query, and return all its rows."""
        return self._call(lambda: self._start(name, parameters).values())

    def stream(self, name: str, /, **parameters: object) -> Iterator[Row]:
        """Yield the rows of a named query as they come. Read them before running another."""
        self._streams += 1
        return self._rows(self._call(lambda: self._start(name, parameters)))

    def _start(self, name: str, parameters: Mapping[str, object]) -> neo4j.Result:
        return self._inner.run(_pinned(query(name)), _unprinted(parameters))

    def _rows(self, result: neo4j.Result) -> Iterator[Row]:
        try:
            while rows := self._call(lambda: _fetch(result)):
                yield from rows
        finally:
            self._streams -= 1

    def _commit(self) -> None:
        def commit() -> None:
            self._thread.when_idle = None
            self._inner.commit()

        self._call(commit)

    def _call(self, function: Callable[[], T]) -> T:
        return self._connection._await(self._thread.submit(function))

    def _show_life(self) -> None:
        """Show those who wait for the lock that we are alive, while we work outside this server."""
        # Another query would make the driver fetch the whole of an open stream.
        if not self._streams:
            tags = self._tags | {"beat": next(self._beats)}
            self._start("store/show_life", {"tags": tags}).consume()


class Connection:
    """A connection runs named queries on Neo4j, and reaches its further shards.

    Nothing here retries: a failure that may pass is an `Outage`, for the caller to wait out.

    A call may take any time while the server lives, and fails within `neo4j_timeout` of its
    freezing. Reads go to a cluster's leader like writes, as a tick must see all that ingest has
    stored. Any number of threads may share a connection.
    """

    def __init__(
        self, settings: Neo4jSettings, pulse: Callable[[], None] = lambda: None, *, shard: int = 1
    ) -> None:
        """Connect lazily. `pulse` is called before each query, and may raise to abandon it."""
        if not settings.neo4j_uri:
            raise InputError(
                "no Neo4j server is set: set CALLPRINT_NEO4J_URI, or run `callprint stack up`"
            )
        self.settings, self._pulse = settings, pulse
        which = f" shard {shard}" if shard > 1 or settings.neo4j_shards else ""
        # What messages call this server. Shards count from 1.
        self.name = f"Neo4j{which} at {settings.neo4j_uri}"
        uri, trust = _with_authority(settings.neo4j_uri, settings.neo4j_ca_file)
        password = settings.neo4j_password
        try:
            self._driver = neo4j.GraphDatabase.driver(
                uri,
                auth=(settings.neo4j_user, password.get_secret_value()) if password else None,
                connection_timeout=10,
                connection_acquisition_timeout=2 * settings.neo4j_timeout,
                fetch_size=_ROWS_A_REQUEST,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
                **trust,
            )
        except (exceptions.ConfigurationError, ValueError) as error:
            raise InputError(f"neo4j_uri {settings.neo4j_uri!r} is not usable: {error}") from None
        _limit_silence(self._driver, settings.neo4j_timeout)
        # Every server that holds contacts, in order. This one is the first, and holds all else too.
        self.shards: list[Connection] = [self] + [
            Connection(settings.of_shard(address), pulse, shard=number)
            for number, address in enumerate(settings.neo4j_shards, 2)
        ]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        wait([deadlines.in_background(shard._driver.close) for shard in self.shards], 2)

    def run(self, name: str, /, **parameters: object) -> list[Row]:
        """Run a named query on its own, without the store lock, and return all its rows."""
        return self.run_text(query(name), **parameters)

    read = run

    def value(self, name: str, /, **parameters: object) -> Any:
        """Run a named query, and return the first column of its first row, or None."""
        rows = self.read(name, **parameters)
        return rows[0][0] if rows else None

    def stream(self, name: str, /, **parameters: object) -> Iterator[Row]:
        """Yield the rows of a named query as they come, without the store lock."""
        with self._session() as (thread, session):
            result = self._await(
                thread.submit(lambda: session.run(_pinned(query(name)), _unprinted(parameters)))
            )
            while rows := self._await(thread.submit(lambda: _fetch(result))):
                yield from rows

    def run_text(self, text: str, /, **parameters: object) -> list[Row]:
        """Run a statement that is given as text, and return all its rows."""
        self._pulse()
        return self._await(deadlines.in_background(lambda: self._rows(text, parameters)))

    def finish(self, name: str, /, **parameters: object) -> None:
        """Run a named query even if a stop has been requested, as a last step may need to."""
        self._await(deadlines.in_background(lambda: self._unwatched(name, **parameters)))

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """Open a transaction that holds the store lock, and commit it when the block ends.

        Every writer first locks the one store node. With edge locks alone, pruning beside a writer
        can lose ticks, and two writers deadlock.
        """
        with self._session() as (thread, session):
            transaction = Transaction(self, thread, session)
            yield transaction
            transaction._commit()

    def write_at_once(self, names: tuple[str, ...], /, **parameters: object) -> dict[str, Any]:
        """Lock the store, run named queries that return nothing, and commit, in one round trip.

        Returns the store node's properties. Nothing is written unless the store has the `epoch` and
        `erasures` that are given.
        """
        return _store_node(self._run_locking(_at_once(names), parameters))

    def run_locking(self, name: str, /, **parameters: object) -> list[Row]:
        """Run a named query that takes the store lock itself, and commit, in one round trip."""
        return self._run_locking(query(name), parameters)

    def shards_down(self) -> dict[int, Outage]:
        """Ask all shards at once, and return the failures by shard number, counted from 1."""
        asked = [deadlines.in_background(shard.require_version) for shard in self.shards]
        down = {}
        for number, outcome in enumerate(asked, 1):
            try:
                outcome.result()
            except Outage as outage:
                down[number] = outage
        return down

    def require_version(self) -> None:
        """Raise `InputError` if the server is older than the queries need."""

        def agent() -> str:
            with self._driver.session(database=self.settings.neo4j_database) as session:
                return session.run("RETURN 1").consume().server.agent

        self._pulse()
        found = re.search(r"(\d+)\.(\d+)", self._await(deadlines.in_background(agent)))
        if found and (int(found[1]), int(found[2])) < OLDEST_SERVER:
            oldest = ".".join(map(str, OLDEST_SERVER))
            raise InputError(
                f"{self.name} is version {found[0]}: callprint needs {oldest} or later"
            )

    def _run_locking(self, text: str, parameters: dict[str, object]) -> list[Row]:
        self._pulse()
        tags = _tags()
        running = deadlines.in_background(lambda: self._rows(text, parameters, tags))
        return self._await_lock(running, tags)

    def _rows(
        self, text: str, parameters: dict[str, object], tags: dict[str, str] | None = None
    ) -> list[Row]:
        database = self.settings.neo4j_database
        with self._driver.session(database=database, fetch_size=_ALL_ROWS) as session:
            return session.run(neo4j.Query(_pinned(text), tags), _unprinted(parameters)).values()

    def _unwatched(self, name: str, /, **parameters: object) -> list[Row]:
        return self._rows(query(name), parameters)

    def _await_lock(self, locking: Future[list[Row]], tags: dict[str, str]) -> list[Row]:
        watch = deadlines.LockWatch(self._unwatched, tags["id"], self.settings.neo4j_timeout)
        return self._await(locking, lambda: watch.look() if watch.is_due() else self._ping())

    def _await(self, outcome: Future[T], probe: Callable[[], object] | None = None) -> T:
        seconds = self.settings.neo4j_timeout
        try:
            return deadlines.answer_of(outcome, probe or self._ping, seconds)
        except deadlines.Silence:
            raise Outage(f"cannot reach {self.name}: no answer for {seconds:g} s") from None
        except (exceptions.Neo4jError, exceptions.DriverError) as error:
            raise failures.explain(self.settings, self.name, error) from error

    def _ping(self) -> None:
        # No query, as a server that has just started can take long over its first. A refusal, as
        # for lack of memory, is a sign of life too.
        with suppress(exceptions.Neo4jError):
            self._driver.verify_connectivity()

    @contextmanager
    def _session(self) -> Iterator[tuple[deadlines.SessionThread, neo4j.Session]]:
        self._pulse()
        session = self._driver.session(database=self.settings.neo4j_database)
        thread = deadlines.SessionThread()
        try:
            yield thread, session
        finally:
            stuck = thread.busy
            # This rolls back whatever is not committed. If it fails, so does the server by itself.
            closed = thread.submit(session.close, last=True)
            if not stuck:
                wait([closed], 2)


def _store_node(rows: list[Row]) -> dict[str, Any]:
    if not rows:
        raise CallprintError("the store has gone from Neo4j: was the database emptied?")
    return dict(rows[0][0])


def _limit_silence(driver: neo4j.Driver, seconds: float) -> None:
    """Have the system end any of the driver's connections whose packets go unanswered so long.

    A firewall may drop one connection and pass new ones, and then the server seems only busy. The
    driver has no option for this, which is why it is held to one minor version.
    """
    pool: Any = driver._pool
    open_connection = pool.opener

    def open_with_limit(*arguments: object) -> Any:
        connection = open_connection(*arguments)
        for level, option, value in giving_up_after(seconds):
            connection.socket._socket.setsockopt(level, option, value)
        return connection

    pool.opener = open_with_limit


def _fetch(result: neo4j.Result) -> list[Row]:
    return list(map(list, result.fetch(_ROWS_A_FETCH)))


def _with_authority(uri: str, authority: Path | None) -> tuple[str, dict[str, Any]]:
    """Return the URI and the driver's options that trust a private authority, if one is given.

    The driver takes a private authority only with a scheme that does not ask for TLS itself.
    """
    if authority is None:
        return uri, {}
    try:
        ssl.create_default_context(cafile=authority)
    except OSError as error:
        why = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error
        raise InputError(f"cannot use neo4j_ca_file {authority}: {why}") from None
    trust = neo4j.TrustCustomCAs(str(authority))
    return uri.replace("+s://", "://"), {"encrypted": True, "trusted_certificates": trust}
