"""A cache of the figures that read every case, so that no page waits for them on a large store."""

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
# True while a figure is being worked out. Any other figure that it uses must then be up to date.
_working: ContextVar[bool] = ContextVar("working", default=False)


class Figure(NamedTuple, Generic[T]):
    """A figure's value. `as_of` is when it was worked out, or None if it is still up to date."""

    value: T
    as_of: float | None = None


class _Result(NamedTuple):
    """A figure's value, the state of the store that it came from, and when it was worked out."""

    value: Any
    version: object
    erasures: object
    time: float


@dataclass
class _Entry:
    lock: Lock = field(default_factory=Lock)
    last: _Result | None = None
    # No renewal starts in the background before this time.
    rested_at: float = 0.0


class Kept:
    """Caches figures until the store changes.

    A small store's figures are then worked out again at once. A large store's are given as they
    last were, while a thread renews them.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection, self._lock = connection, Lock()
        self._entries: dict[Hashable, _Entry] = {}

    def get(self, key: Hashable, work_out: Callable[[], T], *, money: bool = False) -> Figure[T]:
        """Return the figure called `key`, and call `work_out` for it if the store has changed.

        `work_out` may run outside a request. Set `money` if line events change its result.
        """
        [[cases, decisions, billing, erasures]] = self._connection.read("cases/version")
        version = (cases, decisions, billing if money else None)
        entry = self._entry(key)
        last = entry.last
        # Nothing from before an erasure is ever shown after it.
        if last and last.erasures == erasures:
            if last.version == version:
                return Figure(last.value)
            if cases >= LARGE_STORE and not _working.get():
                if not entry.lock.locked() and monotonic() >= entry.rested_at:
                    arguments = entry, work_out, version, erasures
                    Thread(target=_renew_quietly, args=arguments, daemon=True).start()
                return Figure(last.value, last.time)
        return Figure(_renew(entry, work_out, version, erasures))

    def _entry(self, key: Hashable) -> _Entry:
        """Find or make a key's entry, and drop the least recently used if there are too many."""
        with self._lock:
            self._entries[key] = entry = self._entries.pop(key, None) or _Entry()
            if len(self._entries) > _MOST_KEPT:
                del self._entries[next(iter(self._entries))]
        return entry


def _renew(entry: _Entry, work_out: Callable[[], T], version: object, erasures: object) -> T:
    """Work a figure out, unless another thread did so while this one waited for the lock."""
    with entry.lock:
        last = entry.last
        if last is None or (last.version, last.erasures) != (version, erasures):
            began, when = monotonic(), time()
            outer = _working.set(True)
            try:
                entry.last = last = _Result(work_out(), version, erasures, when)
            finally:
                _working.reset(outer)
                entry.rested_at = monotonic() + _REST * (monotonic() - began)
        value: T = last.value
        return value


def _renew_quietly(
    entry: _Entry, work_out: Callable[[], T], version: object, erasures: object
) -> None:
    try:
        _renew(entry, work_out, version, erasures)
    except Exception as error:
        log.warning("a page's figures could not be brought up to date: %s", type(error).__name__)
