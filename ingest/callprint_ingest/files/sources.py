"""Where records are: in local files, object stores, zip archives, or tables in memory."""

import atexit
import glob
import hashlib
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from typing import IO, Any, BinaryIO, Literal, cast

import fsspec  # type: ignore[import-untyped]
import polars as pl
import pyarrow as pa
from fsspec.implementations.local import LocalFileSystem  # type: ignore[import-untyped]
from isal.igzip_lib import IsalError

from callprint_detector.errors import InputError

_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_DAMAGE = (EOFError, LZMAError, zipfile.BadZipFile, zlib.error, cast(type[Exception], IsalError))


@dataclass(frozen=True)
class Remote:
    """A file that fsspec reaches. It is shown by its URL, less any password or signature."""

    system: Any = field(compare=False, repr=False)
    path: str = field(repr=False)
    url: str
    size: int

    def __str__(self) -> str:
        return self.url

    @property
    def name(self) -> str:
        """The URL's last part."""
        return PurePosixPath(self.url).name

    def open(self, mode: Literal["rb"]) -> IO[bytes]:
        """Open the file for reading, as `Path.open` would."""
        with _from_store():
            file: IO[bytes] = self.system.open(self.path, mode)
        return file


@dataclass(frozen=True)
class Member:
    """A file in a zip archive."""

    archive: Path | Remote
    path: str
    size: int
    # Whether it has the same type as the archive's largest file. An export may add a note or two.
    usual: bool = True

    def __str__(self) -> str:
        return f"{self.archive}/{self.path}"

    @property
    def name(self) -> str:
        """The file's name, without its folders."""
        return PurePosixPath(self.path).name

    @contextmanager
    def open(self, mode: Literal["rb"]) -> Iterator[IO[bytes]]:
        """Open the file within its archive, for use in a `with` statement."""
        with self.archive.open(mode) as packed, zipfile.ZipFile(packed) as archive:
            try:
                file = archive.open(self.path)
            except (NotImplementedError, RuntimeError):
                raise InputError("is encrypted, or packed in an unusual way; unpack it") from None
            with file:
                yield file


@dataclass(frozen=True, eq=False)
class Frame:
    """A table in memory."""

    name: str
    table: pa.Table

    def __str__(self) -> str:
        return self.name

    @property
    def size(self) -> int:
        """The bytes that the table takes in memory."""
        return int(self.table.nbytes)


File = Path | Remote | Member
Source = File | Frame


def size_of(source: Source) -> int:
    """Give the size of a source in bytes, against which reading it reports progress."""
    return source.stat().st_size if isinstance(source, Path) else source.size


def from_anywhere(source: Source) -> Source:
    """Give a source an absolute path, so that a process in another folder can open it."""
    if isinstance(source, Member) and isinstance(source.archive, Path):
        return replace(source, archive=source.archive.absolute())
    return source.absolute() if isinstance(source, Path) else source


def digest_of(source: Source) -> bytes:
    """Give the SHA-256 of a file's bytes. Raises `InputError` for a table in memory."""
    if isinstance(source, Frame):
        raise InputError(f"{source} is a table in memory, and this takes files")
    digest = hashlib.sha256()
    with named(source), source.open("rb") as file:
        while data := file.read(1 << 20):
            digest.update(data)
    return digest.digest()


def expand(patterns: Sequence[str], *, every_member: bool = False) -> list[File]:
    """List the files that these paths, folders, globs and URLs name, each once.

    `-` is standard input. A zip archive stands for its `usual` members or, with `every_member`, for
    all. A pipe is copied to a file that lasts until exit, since input may be read more than once.
    """
    files: list[File] = []
    for pattern in dict.fromkeys(patterns):
        if pattern == "-":
            found: Sequence[Path | Remote] = [_spooled(sys.stdin.buffer, "stdin")]
        else:
            found = _at_url(pattern) if "://" in pattern else _at_path(pattern)
        for file in found:
            with named(file):
                files += [one for one in _members(file) if every_member or one.usual] or [file]
    return list(dict.fromkeys(files))


@contextmanager
def named(source: object, encoding_flag: str = "--encoding") -> Iterator[None]:
    """Turn any failure in the block into an `InputError` that begins with the file's name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {str(error).replace('--encoding', encoding_flag)}") from None
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "UTF-8")
        raise InputError(
            f"{source}: is not {encoding} text; set {encoding_flag}, such as cp1252 or utf-16"
        ) from None
    except (*_DAMAGE, pa.ArrowException, pl.exceptions.PolarsError) as error:
        raise InputError(f"{source}: is cut short or damaged ({error}); copy it again") from None
    except OSError as error:
        raise InputError(f"{source}: {_without_secrets(str(error.strerror or error))}") from None


def _at_path(pattern: str) -> list[Path]:
    given = Path(pattern).expanduser()
    # Path.glob takes no absolute pattern.
    names = glob.iglob(str(given), recursive=True)  # noqa: PTH207
    with named(given):
        matches = [given] if given.exists() else sorted(map(Path, names))
        found = [path for match in matches for path in _files_at(match)]
    if not found:
        raise InputError(f"{pattern}: {'has no files' if matches else 'no such file'}")
    return found


def _files_at(path: Path) -> list[Path]:
    if path.is_dir():
        inside = sorted(child for child in path.iterdir() if not _is_marker(child.name))
        return [file for child in inside for file in _files_at(child)]
    if path.is_file():
        return [path]
    with path.open("rb") as pipe:
        return [_spooled(pipe, path.name)]


def _at_url(url: str) -> Sequence[Path | Remote]:
    with named(_without_secrets(url)), _from_store():
        system, path = fsspec.url_to_fs(url)
        if not isinstance(system, LocalFileSystem):
            files = []
            for match in [path] if system.exists(path) else sorted(system.glob(path)):
                for name in [match] if system.isfile(match) else sorted(system.find(match)):
                    if not _is_marker(name.removeprefix(match)):
                        shown = _without_secrets(system.unstrip_protocol(name))
                        files.append(Remote(system, name, shown, system.size(name) or 0))
            if not files:
                raise InputError("no such file")
            return files
    return _at_path(path)


@contextmanager
def _from_store() -> Iterator[None]:
    """Turn the exceptions of an object store's library, which each has its own, into ours.

    If the library is missing, the message says what to install.
    """
    try:
        yield
    except Exception as error:
        raise InputError(_without_secrets(str(error) or type(error).__name__)) from None


def _without_secrets(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@|\?\S*=\S*", "", text)


def _is_marker(path: str) -> bool:
    """Tell whether a tool left this file beside its output, such as _SUCCESS or .DS_Store."""
    return any(part[:1] in (".", "_") for part in path.split("/"))


def is_workbook(archive: zipfile.ZipFile) -> bool:
    """Tell whether a zip archive is a workbook of Excel's or OpenDocument's."""
    return not _WORKBOOK_PARTS.isdisjoint(archive.namelist())


def _members(file: Path | Remote) -> list[Member]:
    """List the files in a zip archive. A workbook, or a file that is no archive, has none."""
    with file.open("rb") as raw:
        if raw.read(4) != b"PK\x03\x04" or not zipfile.is_zipfile(raw):
            return []
        with zipfile.ZipFile(raw) as archive:
            if is_workbook(archive):
                return []
            inside = [
                Member(file, entry.filename, entry.file_size)
                for entry in sorted(archive.infolist(), key=lambda entry: entry.filename)
                if not entry.is_dir() and not _is_marker(entry.filename)
            ]

    def type_of(member: Member) -> str:
        return PurePosixPath(member.path).suffix.lower().rstrip(".0123456789")

    usual = type_of(max(inside, key=lambda member: member.size)) if inside else ""
    return [replace(member, usual=type_of(member) == usual) for member in inside]


def _spooled(pipe: BinaryIO, name: str) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="callprint-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with (folder / name).open("wb") as copy:
        shutil.copyfileobj(pipe, copy)
    return folder / name
