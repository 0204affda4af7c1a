"""Class-data archives spare a JVM from parsing and verifying its classes at each start.

A JVM writes one as it exits. It is cached only after an orderly exit, and a later JVM checks it
and starts without it if it does not fit.
"""

import hashlib
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from callprint.stack.folders import cache
from callprint.stack.java import Java


def cached_path(server: str, java: Java, jars: Sequence[Path]) -> Path:
    """Return an archive's path, whose name hashes all that the JVM checks before using one."""
    facts = [java.program, java.build, *(f"{jar} {jar.stat().st_mtime_ns}" for jar in jars)]
    digest = hashlib.sha256("\n".join(facts).encode()).hexdigest()
    return cache() / "archives" / f"{server}-{digest[:16]}.jsa"


def reading(archive: Path) -> list[str]:
    """Return the arguments that make Java start from an archive."""
    return [f"-XX:SharedArchiveFile={archive}", "-XX:+VerifySharedSpaces"]


def writing(draft: Path) -> list[str]:
    """Return the arguments that make Java write an archive as it exits."""
    draft.unlink(missing_ok=True)
    # Each class that cannot be archived would cost a line of the server's log.
    return [f"-XX:ArchiveClassesAtExit={draft}", "-Xlog:cds*=off"]


def keep(draft: Path, archive: Path) -> None:
    """Move a finished archive into the cache. Failing only makes the next start slower."""
    arriving = archive.with_suffix(f".{os.getpid()}")
    with suppress(OSError):
        archive.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(draft, arriving)
        arriving.replace(archive)
