"""The service's roles in threads, for faults that need no process of their own."""

from concurrent.futures import Future
from contextlib import contextmanager
from threading import Event, Thread

from callprint.service.ingesting import Ingest
from callprint.service.role import Context

PATIENCE = 120


def in_background(function, *arguments, **options):
    """Unlike an executor's, this thread cannot keep a failed test from ending."""
    outcome = Future()

    def attempt():
        try:
            outcome.set_result(function(*arguments, **options))
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=attempt, daemon=True).start()
    return outcome


class Worker:
    """Runs until `stop`, or the test's end. Either raises whatever ended it sooner."""

    def __init__(self, deployment, role):
        self.role = role(Context(deployment.settings))
        self._outcome = in_background(self.role.run)
        deployment.callback(self.stop)

    def stop(self):
        self.role.context.stop.set()
        self.wait()

    def wait(self):
        if outcome := self._outcome:
            self._outcome = None
            outcome.result(PATIENCE)

    def metric(self, name, **labels):
        return self.role.metrics.registry.get_sample_value(f"callprint_{name}", labels)

    def has_written(self):
        """A worker stores its positions as soon as it is given partitions."""
        return self.metric("stage_seconds_count", stage="write") > 0


class Gate:
    """Holds up whichever thread passes while it is shut."""

    def __init__(self):
        self._open, self.reached = Event(), Event()
        self._open.set()

    def passing(self):
        if not self._open.is_set():
            self.reached.set()
            assert self._open.wait(PATIENCE)

    @contextmanager
    def shut(self):
        self.reached.clear()
        self._open.clear()
        try:
            yield
        finally:
            self._open.set()


def stalling(gate):
    """The ingest role, with this gate before each write of records."""

    class Stalling(Ingest):
        def _store(self, batch, *rest):
            if batch.calls:
                gate.passing()
            return super()._store(batch, *rest)

    return Stalling
