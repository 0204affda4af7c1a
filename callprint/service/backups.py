"""Backup files: gzipped JSON lines, between a first and a last line that mark them as whole."""

import gzip
import logging
import os
import shutil
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from pydantic import ValidationError

from callprint.progress import Track, untracked
from callprint.service import privacy_log
from callprint_cypher.connection import Connection
from callprint_cypher.privacy.erasing import finish_erasures
from callprint_cypher.privacy.log import take_in
from callprint_cypher.store import schema, snapshots
from callprint_cypher.store.accepted import changes, method_of
from callprint_cypher.store.snapshots import Part
from callprint_cypher.store.state import Store
from callprint_detector.errors import InputError
from callprint_ingest.kafka import Cluster

log = logging.getLogger(__name__)
# Far more than any release has written on one line.
_LONGEST_LINE = 256 << 20
_FIRST, _LAST = b'{"callprint_backup":', b'{"end":true}\n'


def back_up(connection: Connection, path: Path, track: Track = untracked) -> Counter[str]:
    """Write a backup that appears only once it is whole, for its owner alone. Return counts."""
    try:
        # It has no name, so a backup that is killed leaves no personal data behind.
        draft = TemporaryFile(dir=path.parent)  # noqa: SIM115
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    with draft:
        counts = write(connection, draft, track)
        _put(draft, path)
    return counts


def write(connection: Connection, target: IO[bytes], track: Track = untracked) -> Counter[str]:
    """Write a backup to a stream, and return counts. `restore` refuses one that was cut short."""
    store, counts = Store(connection), Counter[str]()
    # An erasure that was cut short would leave its number in the backup.
    finish_erasures(connection)
    advance = track("Reading pairs", store.counts().pairs)
    with gzip.GzipFile("", "wb", compresslevel=3, fileobj=target, mtime=0) as file:
        file.write(b"%s%d}\n" % (_FIRST, schema.FORMAT))
        for part in snapshots.dump(store):
            file.write(part.model_dump_json(exclude_defaults=True).encode() + b"\n")
            counts[part.label] += len(part.nodes) + len(part.pairs)
            advance(len(part.pairs) if part.label == snapshots.CONTACT else 0)
        file.write(_LAST)
    target.flush()
    return counts


def restore(
    connection: Connection,
    source: Path | IO[bytes],
    *,
    cluster: Cluster | None = None,
    replace: bool = False,
    track: Track = untracked,
) -> Counter[str]:
    """Check a whole backup, then make the store from it, and return counts.

    What was decided or published since stays, from the store that is replaced and from `cluster`.
    """
    name, counts = str(source) if isinstance(source, Path) else "the input", Counter[str]()
    # It is read first, so that a Kafka that is down stops the restore before it has begun.
    entries = privacy_log.read(cluster) if cluster else []

    def catch_up() -> None:
        take_in(connection, entries)
        if cluster:
            privacy_log.recall_published(connection, cluster)
        finish_erasures(connection)

    with _rereadable(source) as file:
        for part in _parts(file, name):
            counts[part.label] += len(part.nodes) + len(part.pairs)
        advance = track("pairs", counts[snapshots.CONTACT])
        snapshots.restore(
            connection, lambda: _parts(file, name), advance, catch_up, replace=replace
        )
        [backed_up] = next(_parts(file, name)).nodes
    _tell_of_later_settings(connection, backed_up.get("method"))
    return counts


def _tell_of_later_settings(connection: Connection, backed_up: str | None) -> None:
    if backed_up and (now := Store(connection).state().method):
        for change in changes(method_of(backed_up), now).values():
            log.warning("a setting that was accepted after the backup stays: %s", change)


@contextmanager
def _rereadable(source: Path | IO[bytes]) -> Iterator[IO[bytes]]:
    with ExitStack() as files:
        file = files.enter_context(source.open("rb")) if isinstance(source, Path) else source
        if not file.seekable():
            pipe, file = file, files.enter_context(TemporaryFile())
            shutil.copyfileobj(pipe, file)
        yield file


def _put(draft: IO[bytes], path: Path) -> None:
    """Copy the draft into place. A kill leaves a visible file, which the next backup replaces."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        partial.unlink(missing_ok=True)
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            draft.seek(0)
            shutil.copyfileobj(draft, file)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _parts(source: IO[bytes], name: str) -> Iterator[Part]:
    try:
        yield from snapshots.checked(_lines(source, name))
    except (EOFError, gzip.BadGzipFile, zlib.error, ValueError) as error:
        cause = "a line is not valid" if isinstance(error, ValidationError) else error
        raise InputError(f"{name} is damaged, or is not a callprint backup: {cause}") from None


def _lines(source: IO[bytes], name: str) -> Iterator[Part]:
    source.seek(0)
    with gzip.open(source) as file:
        first = file.readline(100)
        if not first.startswith(_FIRST):
            raise InputError(f"{name} is not a callprint backup")
        schema.check_format(int(first[len(_FIRST) : -2]), name)
        ended = False
        while line := file.readline(_LONGEST_LINE):
            if len(line) == _LONGEST_LINE:
                raise ValueError(f"it has a line of over {_LONGEST_LINE >> 20} MiB")
            if not (ended := line == _LAST):
                yield Part.model_validate_json(line)
        if not ended:
            raise EOFError("it has no end")
