"""Figures that read every case, kept so that no page waits for them on a large store."""

import logging
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Lock, Thread
from time import monotonic, time
from typing import Any, Generic, NamedTuple, TypeVar

from callprint_cypher.connection import Connection

log = logging.getLogger(__name__)
T = TypeVar("T")
# With fewer cases than this, any figure is worked out again in about a second.
LARGE_STORE = 5000
_MOST_KEPT = 200
# After working a figure out in the background, the console rests this many times as long.
_REST = 4
# Set while a figure is being worked out, since any that it rests on must be up to date too.
_working: ContextVar[bool] = ContextVar("working", default=False)


class Figure(NamedTuple, Generic[T]):
    """A value, and the time at which it was worked out if the store has changed since."""

    value: T
    as_of: float | None = None


@dataclass
class _Entry:
    lock: Lock = field(default_factory=Lock)
    # The value, the store's version and its erasures that the value is of, and its time.
    last: tuple[Any, object, object, float] | None = None
    rested_at: float = 0.0


class Kept:
    """Gives a figure as it is now or, on a large store, as it last was while a thread renews it."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._lock = connection, Lock()
        self._entries: dict[Hashable, _Entry] = {}

    def get(self, key: Hashable, work_out: Callable[[], T], *, money: bool = False) -> Figure[T]:
        """`work_out` may run outside a request. `money` says that line events change its result."""
        [[cases, decisions, billing, erasures]] = self._connection.read("cases/version")
        version, entry = (cases, decisions, billing if money else None), self._entry(key)
        # Nothing from before an erasure is ever shown after it.
        if entry.last and entry.last[2] == erasures:
            value, kept_version, _, when = entry.last
            if kept_version == version:
                return Figure(value)
            if cases >= LARGE_STORE and not _working.get():
                if not entry.lock.locked() and monotonic() >= entry.rested_at:
                    arguments = entry, work_out, version, erasures
                    Thread(target=_renew_quietly, args=arguments, daemon=True).start()
                return Figure(value, when)
        return Figure(_renew(entry, work_out, version, erasures))

    def _entry(self, key: Hashable) -> _Entry:
        with self._lock:
            self._entries[key] = entry = self._entries.pop(key, None) or _Entry()
            if len(self._entries) > _MOST_KEPT:
                del self._entries[next(iter(self._entries))]
        return entry


def _renew(entry: _Entry, work_out: Callable[[], T], version: object, erasures: object) -> T:
    with entry.lock:
        if not (entry.last and entry.last[1:3] == (version, erasures)):
            began, when, outer = monotonic(), time(), _working.set(True)
            try:
                entry.last = work_out(), version, erasures, when
            finally:
                _working.reset(outer)
                entry.rested_at = monotonic() + _REST * (monotonic() - began)
        value: T = entry.last[0]
        return value


def _renew_quietly(
    entry: _Entry, work_out: Callable[[], T], version: object, erasures: object
) -> None:
    try:
        _renew(entry, work_out, version, erasures)
    except Exception as error:
        log.warning("a page's figures could not be brought up to date: %s", type(error).__name__)
