"""A text file, plain or gzipped, as blocks of whole lines."""

import gzip
import io
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from ingest.parsing.batches import RECORD_LIMIT

_T = TypeVar("_T")
Progress = Callable[[int], object]

# About 250,000 canonical calls.
BLOCK = 12 << 20


def blocks(
    path: Path, encoding: str, progress: Progress | None = None, size: int | None = None
) -> Iterator[str]:
    """Every line ends in one newline. A line far past the record limit is cut, still past it."""
    with path.open("rb") as raw:
        packed = raw.peek(2).startswith(b"\x1f\x8b")
        with io.TextIOWrapper(gzip.GzipFile(fileobj=raw) if packed else raw, encoding) as text:
            done = 0
            while block := text.read(size or BLOCK):
                rest = text.readline(RECORD_LIMIT + 1)
                block += rest
                while rest and not rest.endswith("\n"):
                    rest = text.readline(RECORD_LIMIT)
                if not done:
                    block = block.removeprefix("\ufeff")
                if progress:
                    progress(raw.tell() - done)
                done = raw.tell()
                yield block if block.endswith("\n") else block + "\n"


def one_ahead(coming: Iterator[_T]) -> Iterator[_T]:
    """Make the next item while this one is used. zlib and pyarrow run outside the GIL."""
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(next, coming, None)
        while (item := future.result()) is not None:
            future = pool.submit(next, coming, None)
            yield item
