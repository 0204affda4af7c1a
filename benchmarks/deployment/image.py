"""Follows the Dockerfile's steps in a folder, and runs commands there as a container would.

Bubblewrap takes the place of a container engine, and this machine's Python and /usr take the
place of the base image.
"""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

PROJECT = Path(__file__).parents[2]
_PREFIX = "/opt/callprint"
_BASE_PATH = f"{sys.base_prefix}/bin:/usr/sbin:/usr/bin"


def _steps(instruction: str, stage: str) -> list[str]:
    """The arguments of each instruction of one kind, in one stage of the Dockerfile."""
    return re.findall(rf"^{instruction} (.*)", stage.replace("\\\n", " "), re.MULTILINE)


class Image:
    """What the Dockerfile adds to its base image, kept in a folder."""

    def __init__(self, folder: Path) -> None:
        self._source, self._etc, self._installed = (folder / n for n in ("source", "etc", "opt"))
        dockerfile = (PROJECT / "deploy/Dockerfile").read_text()
        *_, self._build_stage, self._last_stage = dockerfile.split("\nFROM ")
        self.hosts = self._etc / "hosts"
        self.entrypoint: list[str] = json.loads(self._setting("ENTRYPOINT"))

    def build(self) -> None:
        """Copy what the Dockerfile copies, and run each of its RUN lines."""
        for folder in (self._source, self._etc, self._installed):
            folder.mkdir()
        for *names, _ in map(str.split, _steps("COPY", self._build_stage)):
            for name in names:
                if (PROJECT / name).is_dir():
                    ignored = shutil.ignore_patterns("__pycache__")
                    shutil.copytree(PROJECT / name, self._source / name, ignore=ignored)
                else:
                    shutil.copy(PROJECT / name, self._source)
        # The build sees this machine's files, as pip needs its settings and certificates.
        building = [_bubblewrap(), "--dev-bind", "/", "/", "--tmpfs", "/opt"]
        building += ["--bind", str(self._installed), _PREFIX, "--chdir", str(self._source)]
        variables = os.environ | {"PATH": _BASE_PATH}
        for step in _steps("RUN", self._build_stage):
            command = [*building, "sh", "-c", step]
            subprocess.run(command, env=variables, check=True)

        (self._etc / "passwd").write_text("root:x:0:0::/root:/bin/sh\n")
        (self._etc / "group").write_text("root:x:0:\n")
        self.hosts.write_text(f"127.0.0.1 localhost kafka neo4j {socket.gethostname()}\n")
        for step in _steps("RUN", self._last_stage):
            command = [*self._base(), "--bind", str(self._etc), "/etc", "sh", "-c", step]
            subprocess.run(command, env={"PATH": _BASE_PATH}, check=True)

    def command(
        self, arguments: Sequence[str], variables: Mapping[str, str], mounts: Mapping[str, Path]
    ) -> list[str]:
        """The command line that runs a program as process 1 and as the image's user.

        Only /tmp is writable. `mounts` maps a path inside to the file or folder that is seen there.
        """
        user, group = self._setting("USER").split(":")
        accounts = [line.split(":") for line in (self._etc / "passwd").read_text().splitlines()]
        [home] = (account[5] for account in accounts if account[2] == user)
        declared = shlex.split(self._setting("ENV").replace("$PATH", _BASE_PATH))
        own = dict(pair.split("=", 1) for pair in declared)

        command = [*self._base(), "--unshare-pid", "--as-pid-1", "--clearenv"]
        command += ["--chdir", self._setting("WORKDIR")]
        for name, value in {"HOME": home, **own, **variables}.items():
            command += ["--setenv", name, value]
        for inside, outside in {"/etc": self._etc, _PREFIX: self._installed, **mounts}.items():
            command += ["--dir", str(Path(inside).parent), "--ro-bind", str(outside), inside]
        command += ["--perms", "1777", "--tmpfs", "/tmp", "--remount-ro", "/dev"]
        command += ["--remount-ro", "/", "setpriv", "--reuid", user, "--regid", group]
        command += ["--clear-groups", "--no-new-privs", "--bounding-set=-all", "--inh-caps=-all"]
        # A change of user would otherwise undo --die-with-parent.
        return [*command, "--pdeathsig=KILL", *arguments]

    def _setting(self, instruction: str) -> str:
        [value] = _steps(instruction, self._last_stage)
        return value

    def _base(self) -> list[str]:
        command = [_bubblewrap(), "--die-with-parent", "--proc", "/proc", "--dev", "/dev"]
        for path in ("/usr", "/bin", "/lib", "/lib64", sys.base_prefix):
            command += ["--dir", str(Path(path).parent), "--ro-bind-try", path, path]
        return command


def _bubblewrap() -> str:
    """Bubblewrap's full path, as the commands that it runs have another PATH."""
    return shutil.which("bwrap") or sys.exit("This needs bubblewrap: bwrap is not on the PATH.")
