"""The servers' jars: exactly those listed in `<server>.sha256`, each with its listed checksum.

After changing ROOTS, rewrite the lists with `python -m callprint.stack.jars`.
"""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import resources
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

from filelock import FileLock
from jgo import build
from jgo.config import GlobalSettings
from jgo.maven import MavenContext

from callprint.stack.folders import cache
from callprint_detector.errors import CallprintError

ROOTS = {
    # Kafka's own dependencies bind no logger, and it would run in silence.
    "kafka": [
        "org.apache.kafka:kafka_2.13:4.2.1",
        "org.apache.logging.log4j:log4j-slf4j-impl:2.25.4",
    ],
    "neo4j": ["org.neo4j:neo4j:5.26.30"],
}


class Jar(NamedTuple):
    """One line of a server's list."""

    sha256: str
    coordinate: str
    """group:artifact:version, then :classifier if it has one."""

    @property
    def path(self) -> Path:
        """Return the place of this jar in the cache."""
        group, *name = self.coordinate.split(":")
        return cache() / "jars" / group / f"{'-'.join(name)}.jar"


def listed(server: str) -> list[Jar]:
    """Return a server's jars, in the order of its class path."""
    text = resources.files("callprint.stack").joinpath(f"{server}.sha256").read_text("ascii")
    lines = map(str.split, text.splitlines())
    return [Jar(sha256=sha256, coordinate=coordinate) for sha256, coordinate in lines]


def fetch(jars: Sequence[Jar], report: Callable[[str], None]) -> list[Path]:
    """Verify the cached jars, fetch those missing or damaged, and return all their paths."""
    cache().mkdir(parents=True, exist_ok=True)
    with FileLock(cache() / "jars.lock"):
        missing = [jar for jar in jars if not jar.path.exists() or _sha256(jar.path) != jar.sha256]
        if missing:
            report(f"Fetching {len(missing)} jars into {cache()}")
            with TemporaryDirectory(dir=cache()) as scratch, ThreadPoolExecutor(8) as pool:
                list(pool.map(lambda jar: _fetch_one(jar, Path(mkdtemp(dir=scratch))), missing))
    return [jar.path for jar in jars]


def _fetch_one(jar: Jar, scratch: Path) -> None:
    source = _download(jar, scratch)
    if (found := _sha256(source)) != jar.sha256:
        advice = "" if source.is_relative_to(scratch) else f" Delete {source} and try again."
        raise CallprintError(
            f"Refusing {jar.coordinate}: its SHA-256 checksum is {found}, not {jar.sha256}.{advice}"
        )
    jar.path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, jar.path)


def _download(jar: Jar, scratch: Path) -> Path:
    settings = GlobalSettings.load()
    # jgo writes a download in place, so an interrupted one would poison a lasting repository.
    maven = MavenContext(repo_cache=scratch, local_repos=[settings.repo_cache], timeout=60)
    group, name, version, *classifier = jar.coordinate.split(":")
    # One at a time, as jgo gives up at the first that it cannot reach. Mirrors come first.
    failure: Exception | None = None
    for address in dict.fromkeys([*settings.repositories.values(), *maven.remote_repos.values()]):
        maven.remote_repos = {"only": address}
        try:
            artifact = maven.project(group, name).at_version(version).artifact(*classifier)
            return Path(artifact.resolve())
        except (OSError, RuntimeError) as error:
            failure = error
            shutil.rmtree(scratch.joinpath(*group.split("."), name, version), ignore_errors=True)
    # Its text is left out: it holds the repository's address, which may hold a password.
    raise CallprintError(
        f"Could not download {jar.coordinate} ({type(failure).__name__}). The local servers' first "
        "start needs a Maven repository: check the network, or name a mirror in ~/.config/jgo.conf."
    ) from failure


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _rewrite_list(server: str) -> None:
    lines: dict[tuple[str, str, str | None], str] = {}
    # One root at a time: resolved together, Log4j's version pins downgrade Kafka's own jars.
    for root in ROOTS[server]:
        for jar in build(root).lockfile.dependencies:
            if jar.packaging == "jar":
                parts = (jar.groupId, jar.artifactId, jar.version, jar.classifier)
                line = f"{jar.sha256}  {':'.join(filter(None, parts))}\n"
                lines.setdefault((jar.groupId, jar.artifactId, jar.classifier), line)
    Path(__file__).with_name(f"{server}.sha256").write_text("".join(lines.values()), "ascii")


if __name__ == "__main__":
    for each in ROOTS:
        _rewrite_list(each)
