"""These deadlines tell a frozen server, or a frozen holder of the store's lock, from a busy one.

A query over millions of lines may take an hour, so nothing here limits how long a call runs. It is
silence that is limited: a busy server still answers on a second connection, and a busy holder
still shows signs of life.
"""

import logging
import os
import re
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cache, partial
from queue import Empty, SimpleQueue
from threading import Thread
from time import monotonic
from typing import Any, TypeVar

from callprint_detector.errors import Outage

log = logging.getLogger(__name__)
T = TypeVar("T")
# How often a slow call asks whether the server is there, and an idle holder says that it is.
BEAT_SECONDS = 1.0


class Silence(Exception):
    """The server has answered nothing for the whole time allowed."""


@cache
def _idle_threads(process: int) -> deque[SimpleQueue[Callable[[], None]]]:
    """The queue of each thread that waits for another call, in the process with this id.

    The id is the cache's key, since a forked process has none of its parent's threads.
    """
    return deque()


def in_background(function: Callable[[], T]) -> Future[T]:
    """Start a call on a thread that cannot keep the program from ending.

    Threads are used again, as starting one costs a third as much as a short query.
    """
    idle = _idle_threads(os.getpid())
    try:
        calls = idle.pop()
    except IndexError:
        calls = SimpleQueue()
        Thread(target=_make_calls, args=(calls,), daemon=True).start()
    outcome: Future[T] = Future()
    outcome.add_done_callback(lambda _: idle.append(calls))
    calls.put(partial(_settle, outcome, function))
    return outcome


def _make_calls(calls: SimpleQueue[Callable[[], None]]) -> None:
    while True:
        calls.get()()


def answer_of(outcome: Future[T], probe: Callable[[], object], seconds: float) -> T:
    """Wait for a call's result for as long as `probe` shows that the server is alive.

    Raises `Silence` once the probe has not returned for `seconds`. An `Outage` that the probe
    raises ends the wait too. The call itself is left running.
    """
    probing: Future[object] | None = None
    # Beats are counted, since a clock would also count the time for which we were stopped.
    silent = 0.0
    while not wait([outcome], BEAT_SECONDS).done:
        silent += BEAT_SECONDS
        if probing and probing.done():
            if isinstance(error := probing.exception(), Outage):
                raise error
            silent, probing = silent if error else 0.0, None
        if silent > seconds:
            raise Silence
        probing = probing or in_background(probe)
    return outcome.result()


class SessionThread:
    """This thread makes a session's calls in order, so the caller can abandon a stuck one."""

    def __init__(self) -> None:
        # Called on the thread whenever it has had nothing to do for a beat.
        self.when_idle: Callable[[], object] | None = None
        self._calls: SimpleQueue[tuple[Future[Any], Callable[[], Any], bool]] = SimpleQueue()
        self._latest: Future[Any] | None = None
        in_background(self._serve)

    @property
    def busy(self) -> bool:
        """Say whether a call is still under way, as one is after its caller has given up."""
        return self._latest is not None and not self._latest.done()

    def submit(self, function: Callable[[], T], *, last: bool = False) -> Future[T]:
        """Queue a call. With `last`, the thread is given up once it has made it."""
        outcome: Future[T] = Future()
        self._latest = outcome
        self._calls.put((outcome, function, last))
        return outcome

    def _serve(self) -> None:
        last, fault = False, None
        while not last:
            try:
                outcome, function, last = self._calls.get(timeout=BEAT_SECONDS)
            except Empty:
                if self.when_idle and not fault:
                    try:
                        self.when_idle()
                    except Exception as error:
                        fault = error
                continue
            if fault and not last:
                outcome.set_exception(fault)
            else:
                _settle(outcome, function)


def _settle(outcome: Future[T], function: Callable[[], T]) -> None:
    try:
        outcome.set_result(function())
    except BaseException as error:
        outcome.set_exception(error)


class LockWatch:
    """This watches whoever has the store's lock, on behalf of a transaction that waits for it.

    A transaction that has the lock and shows no sign of life for `seconds` is rolled back if it is
    callprint's, which loses nothing. Anybody else's is left alone, and named in an `Outage`.
    """

    def __init__(self, run: Callable[..., list[list[Any]]], waiter: str, seconds: float) -> None:
        """Watch by `run`, which runs a named query. `waiter` is the id in our own metadata."""
        self._run, self._waiter, self._seconds = run, waiter, seconds
        self._seen: dict[str, tuple[object, float]] = {}
        self._next_look = monotonic() + seconds / 4
        self._patient_until: float | None = monotonic() + 3 * seconds

    def is_due(self) -> bool:
        """Whether to look now. Until the waiter is seen to be blocked, that is only now and then.

        To list transactions, Neo4j goes through all their locks, which slows a large write.
        """
        return monotonic() >= self._next_look

    def look(self) -> None:
        """Find who blocks the waiter, and deal with one that has stood still for too long."""
        found = {row[0]: row[1:] for row in self._run("store/transactions")}
        ours = (status for status, tags, *_ in found.values() if tags.get("id") == self._waiter)
        # Another user's transaction is not listed.
        unlisted: list[Any] = ["", {}]
        holders = re.findall(r"[\w.-]+-transaction-\d+", next(ours, ""))
        if not holders:
            self._next_look = monotonic() + self._seconds / 4
        for holder in holders:
            status, tags, *signs = found.get(holder) or unlisted
            if status.startswith("Blocked"):
                self._seen.pop(holder, None)
            elif self._still_for(holder, (tags, signs)) > self._seconds:
                self._deal_with(holder, tags.get("callprint"))
            elif self._patient_until and monotonic() > self._patient_until:
                self._patient_until = None
                busy = f"process {tags['callprint']}" if "callprint" in tags else holder
                log.warning("waiting for the store's lock, which %s holds and is busy with", busy)

    def _still_for(self, holder: str, signs: object) -> float:
        if holder not in self._seen or self._seen[holder][0] != signs:
            self._seen[holder] = signs, monotonic()
        return monotonic() - self._seen[holder][1]

    def _deal_with(self, holder: str, process: str | None) -> None:
        if process is None:
            raise Outage(
                f"the store's lock is held by {holder}, which is not callprint's and has been idle "
                f"for {self._seconds:g} s: end it with TERMINATE TRANSACTION '{holder}'"
            )
        del self._seen[holder]
        # Said first: the waiter may finish, and its process end, before the server answers us.
        log.warning(
            "process %s held the store's lock for %g s with no sign of life, so its "
            "transaction is rolled back",
            *(process, self._seconds),
        )
        self._run("store/terminate", id=holder)
