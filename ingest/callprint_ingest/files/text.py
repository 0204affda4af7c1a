"""A file's content, plain or compressed: as bytes, as text, and as blocks of whole lines."""

import bz2
import codecs
import io
import lzma
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, TypeVar

import pyarrow as pa
from isal import igzip

from callprint_ingest.files.sources import File
from callprint_ingest.parsing.batches import BAD_BYTES, RECORD_LIMIT

_T = TypeVar("_T")
Progress = Callable[[int], object]

# About 250,000 canonical calls.
BLOCK = 12 << 20
# A line costs hundreds of bytes once it is refused, however short it is.
MOST_LINES = 300_000
_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": igzip.open,
    rb"BZh[1-9]": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda raw: pa.CompressedInputStream(raw, "zstd"),
}

# A byte that is not text costs only the field that it is in.
codecs.register_error("callprint", lambda error: (BAD_BYTES, getattr(error, "end", 0)))


class Stretch(NamedTuple):
    """A stretch of a file, in bytes or in row groups, with its first row's number and its size."""

    start: int
    stop: int
    first_row: int
    size: int


@contextmanager
def content(
    file: File, progress: Progress | None = None, span: Stretch | None = None
) -> Iterator[tuple[IO[bytes], Callable[[], None]]]:
    """Open a file's bytes, decompressed.

    It yields the stream, and a function that tells `progress` how far the stream has been read.
    """
    with file.open("rb") as raw:
        start = raw.read(8)
        raw.seek(span.start if span else 0)
        packed = io.BytesIO(raw.read(span.stop - span.start)) if span else raw
        done = 0

        def report() -> None:
            nonlocal done
            if progress:
                before, done = done, packed.tell()
                progress(done - before)

        unpack = next((how for sign, how in _COMPRESSIONS.items() if re.match(sign, start)), None)
        yield (unpack(packed) if unpack else packed), report


def is_compressed(start: bytes) -> bool:
    """Tell whether a file that begins with these bytes is one that `content` decompresses."""
    return any(re.match(sign, start) for sign in _COMPRESSIONS)


def chunks(file: File, encoding: str, progress: Progress | None, size: int) -> Iterator[str]:
    """Read a file's text in pieces of `size` characters, which may end in the middle of a line."""
    with content(file, progress) as (data, report):
        text = io.TextIOWrapper(data, encoding, "callprint")
        while chunk := text.read(size):
            report()
            yield chunk


def blocks(
    file: File,
    encoding: str,
    progress: Progress | None = None,
    size: int | None = None,
    span: Stretch | None = None,
) -> Iterator[str]:
    """Read a file's text in blocks of whole lines, each of which ends in one newline.

    A line far past the record limit is cut short, but stays long enough to be refused.
    """
    with content(file, progress, span) as (data, report):
        text, mark = io.TextIOWrapper(data, encoding, "callprint"), "\ufeff"
        while block := text.read(size or BLOCK):
            rest = text.readline(RECORD_LIMIT + 1)
            block += rest
            while rest and not rest.endswith("\n"):
                rest = text.readline(RECORD_LIMIT)
            block, mark = block.removeprefix(mark), ""
            report()
            yield from _halved(block if block.endswith("\n") else block + "\n")


def _halved(block: str) -> Iterator[str]:
    """Split a block until no piece has more than `MOST_LINES` lines."""
    if len(block) <= MOST_LINES or block.count("\n") <= MOST_LINES:
        yield block
        return
    middle = block.rfind("\n", 0, len(block) // 2) + 1 or block.index("\n") + 1
    yield from _halved(block[:middle])
    yield from _halved(block[middle:])


def one_ahead(coming: Iterator[_T]) -> Iterator[_T]:
    """Yield each item while a thread makes the next. zlib and pyarrow run outside the GIL."""
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(next, coming, None)
        while (item := future.result()) is not None:
            future = pool.submit(next, coming, None)
            yield item
