"""Signals, revisions and verdicts by HTTP: what is sent next, and how long a failure waits.

Each goes at least once, and each case's go in order. It has a thread and a connection of its own,
so a dead endpoint holds up nothing else.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from math import inf
from random import uniform
from threading import Event, Thread
from time import monotonic, sleep
from uuid import uuid4

from callprint.service import posting
from callprint.service.metrics import Metrics
from callprint.service.posting import Failure
from callprint.settings import Settings
from callprint.settings.service import ServiceSettings
from callprint_cypher.cases.changes import Change
from callprint_cypher.cases.kinds import FOR_PROGRAMS, Kind
from callprint_cypher.connection import Connection

log = logging.getLogger(__name__)
_TURN_SECONDS, _LEASE_SECONDS = 10, 60
_POLL_SECONDS, _LONGEST_PAUSE, _LONGEST_RETRY_AFTER = 0.5, 300, 3600
_AT_ONCE = 20
# These answers, like none at all, tell of an endpoint under load. Others are about one message.
_OVERLOADED = (None, 429, 502, 503, 504)


@contextmanager
def sending(settings: Settings, metrics: Metrics) -> Iterator[None]:
    """Send while the block runs, if an address is set, and for a last turn if it ends well."""
    if not settings.service.webhook_url:
        yield
        return
    with Connection(settings.neo4j) as connection:
        with connection.write() as transaction:
            transaction.run("changes/begin")
        stop = Event()
        sender = _Sender(settings.service, connection, metrics)
        thread = Thread(target=sender.run, args=(stop,), name="webhooks", daemon=True)
        thread.start()
        patience = 1.0
        try:
            yield
            patience = _TURN_SECONDS + posting.TIMEOUT_SECONDS
        finally:
            stop.set()
            thread.join(patience)


def backlog(connection: Connection) -> tuple[int, str | None]:
    """Return how many webhooks wait to be delivered, and why, if the last attempt failed."""
    [[due]] = connection.read("changes/count_due")
    return due, connection.value("store/state").get("webhooks_failure") if due else None


def await_turn_under_way(connection: Connection) -> None:
    """Return once no sender can still post something that it read from the store before now."""
    turn = connection.value("changes/turn")
    while turn and turn == connection.value("changes/turn"):
        sleep(0.1)


@dataclass
class _Backoff:
    """Each pause is twice the last, less a random part so that retries do not come at once."""

    pause: float = _POLL_SECONDS
    until: float = 0

    def failed(self) -> None:
        self.pause = min(2 * self.pause, _LONGEST_PAUSE)
        self.until = monotonic() + uniform(self.pause / 2, self.pause)


def _lane(change: Change) -> str:
    """Name the messages that must keep their order. A signal has revisions of its own."""
    return f"{change.case_id}/signal" if change.kind == Kind.SIGNALS else change.case_id


class _Sender:
    def __init__(self, settings: ServiceSettings, connection: Connection, metrics: Metrics) -> None:
        self._settings, self._connection, self._metrics = settings, connection, metrics
        self._name = uuid4().hex
        # The lanes whose oldest message was not taken. Each waits alone, so that others go past.
        self._refused: dict[str, _Backoff] = {}
        # An endpoint under load gets a pause. Signals have their own, so they hold up no case.
        self._of_signals, self._of_cases = _Backoff(), _Backoff()
        # The endpoint has asked for nothing at all until then.
        self._silent_until = 0.0
        self._failure: str | None = None

    def run(self, stop: Event) -> None:
        last = False
        while not last:
            last = stop.wait(_POLL_SECONDS)
            try:
                self._take_turn()
                self._show_backlog()
            except Exception as error:
                log.warning("webhooks are waiting for the store: %s", type(error).__name__)
                self._metrics.webhooks_failing.set(1)
                stop.wait(5)

    def _show_backlog(self) -> None:
        due, failure = backlog(self._connection)
        self._metrics.webhooks_waiting.set(due)
        self._metrics.webhooks_failing.set(bool(due and (failure or self._failure)))

    def _due(self) -> list[Change]:
        """Return the next messages to try. Those that were never refused go first."""
        if (now := monotonic()) < self._silent_until:
            return []
        open_to = {"signals": self._of_signals.until <= now, "cases": self._of_cases.until <= now}
        resting = [lane for lane, backoff in self._refused.items() if backoff.until > now]
        for but in (list(self._refused), resting):
            if found := self._connection.read("changes/due", but=but, count=_AT_ONCE, **open_to):
                return [
                    Change(place=place, id=id, kind=kind, case_id=case_id, body=body)
                    for place, id, kind, case_id, body in found
                ]
        return []

    def _take_turn(self) -> None:
        state = self._connection.value("store/state")
        if state["messages"] == state.get("webhooks_reached") and not self._due():
            return
        with self._connection.write() as transaction:
            lease = {"sender": self._name, "milliseconds": _LEASE_SECONDS * 1000}
            if not transaction.run("changes/take_turn", kinds=FOR_PROGRAMS, **lease):
                return
        end, erasures = monotonic() + _TURN_SECONDS, transaction.state["erasures"]
        try:
            self._show_backlog()
            while changes := self._due():
                # After a failure the list is read again, without that lane.
                for change in changes:
                    erased = self._connection.value("store/state")["erasures"] != erasures
                    if erased or monotonic() > end:
                        return
                    if not self._deliver(change):
                        break
        finally:
            self._connection.finish("changes/end_turn", sender=self._name, failure=self._failure)

    def _deliver(self, change: Change) -> bool:
        load = self._of_signals if change.kind == Kind.SIGNALS else self._of_cases
        if failure := posting.post(self._settings, change):
            self._note(failure)
            self._refused.setdefault(_lane(change), _Backoff()).failed()
            if failure.status in _OVERLOADED:
                load.failed()
            return False
        self._connection.run("changes/delivered", place=change.place, id=change.id)
        self._refused.pop(_lane(change), None)
        load.pause = _POLL_SECONDS
        if not self._refused:
            self._failure = None
        return True

    def _note(self, failure: Failure) -> None:
        words = failure.words
        self._silent_until = monotonic() + min(failure.retry_after, _LONGEST_RETRY_AFTER)
        if failure.status == HTTPStatus.GONE:
            words += ", so nothing more is sent to it until the service is restarted"
            self._silent_until = inf
        if words != self._failure:
            log.warning("a webhook failed, and is kept: %s", words)
        self._failure = words
        self._metrics.webhooks_failing.set(1)
