"""Processes that outlive the program that started them."""

import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import isclose
from pathlib import Path
from typing import NamedTuple, Self

import psutil

# The system works out a creation time from its boot time, which is rounded.
_SLACK = 2.0

# Only its parent can reap a child, and so keep it from staying as a zombie.
_children: dict[int, subprocess.Popen[bytes]] = {}


class Process(NamedTuple):
    """A process is known by its id and the time of its creation, since ids are used again.

    When the clock is stepped, Linux moves that time with the boot time, and macOS moves only the
    boot time. So the process is the same if either the time or its distance from the boot is.
    """

    pid: int
    created: float
    after_boot: float | None = None

    @classmethod
    def spawn(cls, command: Sequence[str], variables: Mapping[str, str], log: Path) -> Self:
        """Start a command in its own session, out of reach of the terminal's Ctrl-C."""
        with log.open("ab") as output:
            child = subprocess.Popen(
                command,
                env={**os.environ, **variables},
                cwd=log.parent,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        _children[child.pid] = child
        created = psutil.Process(child.pid).create_time()
        return cls(child.pid, created, created - psutil.boot_time())

    def alive(self) -> bool:
        """Say whether this very process, and no later one with its id, still runs."""
        return self._find() is not None

    def signal(self, number: int) -> None:
        """Send it a signal, unless it has ended."""
        if process := self._find():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    def wait(self, seconds: float) -> bool:
        """Wait up to so many seconds for the process to end, and say whether it did."""
        deadline = time.monotonic() + seconds
        while self.alive():
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
        return True

    def _was_created_at(self, created: float) -> bool:
        if abs(created - self.created) <= _SLACK:
            return True
        # After a reboot, another process may have the id at about the same age. So this is exact.
        return self.after_boot is not None and isclose(
            created - psutil.boot_time(), self.after_boot, abs_tol=0.001
        )

    def _find(self) -> psutil.Process | None:
        child = _children.get(self.pid)
        if child and child.poll() is not None:
            _children.pop(self.pid, None)
            return None
        try:
            process = psutil.Process(self.pid)
            if not self._was_created_at(process.create_time()):
                return None
            # A dying JVM shows as a zombie while its other threads still hold its ports and locks.
            ended = process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
        except (psutil.NoSuchProcess, psutil.AccessDenied):
            return None
        return None if ended and not child else process
