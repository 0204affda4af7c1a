"""Backup files: gzipped JSON lines, between a first and a last line that mark them as whole."""

import gzip
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import NamedTemporaryFile

from pydantic import ValidationError

from callprint.progress import Track, untracked
from cypher.connection import Connection
from cypher.store import schema, snapshots
from cypher.store.snapshots import Part
from cypher.store.state import Store
from detector.errors import InputError

_FIRST, _LAST = b'{"callprint_backup":', b'{"end":true}\n'


def back_up(connection: Connection, path: Path, track: Track = untracked) -> Counter[str]:
    """The file appears only once it is whole, and only its owner can read it. Returns counts."""
    store, counts = Store(connection), Counter[str]()
    advance = track("Reading pairs", store.counts().pairs)
    try:
        draft = NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False)  # noqa: SIM115
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    try:
        with draft, gzip.GzipFile("", "wb", compresslevel=3, fileobj=draft, mtime=0) as file:
            file.write(b"%s%d}\n" % (_FIRST, schema.FORMAT))
            for part in snapshots.dump(store):
                file.write(part.model_dump_json(exclude_defaults=True).encode() + b"\n")
                counts[part.label] += len(part.nodes) + len(part.pairs)
                advance(len(part.pairs))
            file.write(_LAST)
        Path(draft.name).replace(path)
    finally:
        Path(draft.name).unlink(missing_ok=True)
    return counts


def restore(
    connection: Connection, path: Path, *, replace: bool = False, track: Track = untracked
) -> Counter[str]:
    """The file is read through once before the store is touched. Returns counts."""
    counts = Counter[str]()
    for part in _parts(path):
        counts[part.label] += len(part.nodes) + len(part.pairs)
    advance = track("pairs", counts["CONTACT"])

    def with_progress() -> Iterator[Part]:
        for part in _parts(path):
            yield part
            advance(len(part.pairs))

    snapshots.restore(connection, with_progress(), replace=replace)
    return counts


def _parts(path: Path) -> Iterator[Part]:
    try:
        with gzip.open(path) as file:
            first = file.readline(100)
            if not first.startswith(_FIRST):
                raise InputError(f"{path} is not a callprint backup")
            schema.check_format(int(first[len(_FIRST) : -2]), str(path))
            line = b""
            for line in file:
                if line != _LAST:
                    yield Part.model_validate_json(line)
            if line != _LAST:
                raise EOFError("it has no end")
    except (EOFError, gzip.BadGzipFile, zlib.error, ValidationError, ValueError) as error:
        cause = "a line is not valid" if isinstance(error, ValueError) else error
        raise InputError(f"{path} is damaged, or is not a callprint backup: {cause}") from None
