"""What a stack remembers between commands."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from callprint.stack.folders import write_private
from callprint.stack.processes import Process
from callprint_detector.errors import CallprintError


@dataclass
class StackState:
    """The contents of stack.json. It holds the passwords, so only its owner may read it."""

    password: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)
    kafka_password: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)
    ports: dict[str, int] = field(default_factory=dict)
    shards: int = 1
    processes: dict[str, Process] = field(default_factory=dict)
    ready: list[str] = field(default_factory=list)
    """The servers whose recorded process has finished starting."""
    archives: dict[str, str] = field(default_factory=dict)
    """For a server that writes a class-data archive as it exits, the archive's cached path."""

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read the state from this file, or make a new one if there is no file."""
        try:
            state = cls(**(saved := json.loads(path.read_bytes())))
            state.processes = {
                name: _process(one) for name, one in saved.get("processes", {}).items()
            }
        except FileNotFoundError:
            return cls()
        except (AttributeError, TypeError, ValueError):
            raise CallprintError(
                f"{path} is damaged. Stop any servers that run from {path.parent}, "
                "and delete that folder to start afresh."
            ) from None
        if "kafka_password" not in saved:
            # Such a broker asks for no login, so the next `up` starts it again.
            state.ready = [name for name in state.ready if name != "kafka"]
        return state

    def save(self, path: Path) -> None:
        """Replace the file whole."""
        write_private(path, json.dumps(asdict(self), indent=2))

    def alive(self, name: str) -> bool:
        """Say whether this server's process exists."""
        return name in self.processes and self.processes[name].alive()

    def serving(self, name: str) -> bool:
        """Say whether this server's process exists and has finished starting."""
        return name in self.ready and self.alive(name)

    def forget(self, name: str) -> None:
        """Drop the record of a process that has ended. Its ports stay."""
        self.processes.pop(name, None)
        self.archives.pop(name, None)
        self.ready = [other for other in self.ready if other != name]


def _process(saved: Sequence[Any]) -> Process:
    """Read a process from its list in stack.json. An older release wrote only two fields."""
    pid, created, *rest = saved
    return Process(pid=pid, created=created, after_boot=rest[0] if rest else None)
