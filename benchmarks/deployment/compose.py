"""Installs callprint as the Dockerfile does, and starts it as compose.yaml does.

    sudo .venv/bin/python -m benchmarks.deployment.compose

It needs bubblewrap, setpriv, Java and docker-compose, but no engine, and root to become the image's
user. After the install it moves into a network of its own, where the local servers take the names,
ports and passwords of Compose's, so that no variable has to change.
"""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
import requests
import yaml

from benchmarks.deployment.image import PROJECT, Image
from callprint.stack import Stack, jars
from callprint.stack.state import StackState
from harness.deployment import eventually
from tests.operators import SMALL, Sample

_FILES = ("/data/calls.csv.gz", "--lines", "/data/lines.csv")


class Compose:
    """The callprint containers of a copy of deploy/, each with its own variables and secrets."""

    def __init__(self, image: Image, deploy: Path, data: Path) -> None:
        self._image, self._deploy, self._data = image, deploy, data
        config = yaml.safe_load(subprocess.check_output(["docker-compose", "config"], cwd=deploy))
        self.services: dict[str, Any] = config["services"]
        self._secrets = {name: deploy / one["file"] for name, one in config["secrets"].items()}

    def secret(self, name: str) -> str:
        """The text of one secret file."""
        return self._secrets[name].read_text()

    def run(self, *arguments: str, given: bytes = b"") -> bytes:
        """Run a command as `docker compose run callprint` would, and return its output."""
        command = self._command("callprint", [*self._image.entrypoint, *arguments])
        return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout

    @contextmanager
    def running(self, name: str) -> Iterator[None]:
        """Start a service and wait for its health check. Afterwards, stop it as Compose would."""
        service = self.services[name]
        command = self._command(name, [*self._image.entrypoint, *service["command"]])
        _, *health_check = service["healthcheck"]["test"]
        sandbox = psutil.Popen(command)

        def healthy() -> bool:
            if sandbox.poll() is not None:
                sys.exit(f"The service {name} exited with status {sandbox.returncode}.")
            checked = subprocess.run(self._command(name, health_check), capture_output=True)
            return checked.returncode == 0

        eventually(healthy)
        print(f"{name}: passes its health check")
        yield
        [program] = sandbox.children()
        program.terminate()
        grace = int(service["stop_grace_period"].removesuffix("s"))
        print(f"{name}: exits with status {sandbox.wait(grace)} on SIGTERM")

    def _command(self, name: str, arguments: list[str]) -> list[str]:
        service = self.services[name]
        names = (secret["source"] for secret in service["secrets"])
        mounts = {f"/run/secrets/{name}": self._secrets[name] for name in names}
        return self._image.command(
            arguments, service["environment"], mounts | {"/data": self._data}
        )


def servers(compose: Compose, folder: Path) -> Stack:
    """Local servers with the passwords of Compose's, and a broker with the settings of its own."""
    folder.mkdir()
    StackState(
        password=compose.secret("neo4j_password"),
        kafka_password=compose.secret("kafka_password"),
        ports={"kafka": 19092, "controller": 9093, "bolt": 7687},
    ).save(folder / "stack.json")
    settings = {
        name.removeprefix("KAFKA_").lower().replace("_", "."): value
        for name, value in compose.services["kafka"]["environment"].items()
        # These two name paths in Kafka's own image.
        if name not in ("KAFKA_OPTS", "KAFKA_LOG_DIRS")
    }
    return Stack(folder, kafka_settings=settings)


def require(what: str, found: object, expected: object) -> None:
    """Report one check, and end the program if it fails."""
    if found != expected:
        sys.exit(f"{what}: found {found}, and expected {expected}")
    print(f"{what}: as expected")


def pairs(lines: bytes) -> set[tuple[str, str]]:
    """The new and the old number of each alert in JSON Lines."""
    cases = map(json.loads, lines.splitlines())
    return {(case["new_number"], case["old_number"]) for case in cases if case["tier"] == "alert"}


def exercise(image: Image, folder: Path) -> None:
    """Do what deploy.md tells a user to do, and compare the alerts with those of `scan`."""
    private = shutil.ignore_patterns(".env", "secrets")
    deploy = shutil.copytree(PROJECT / "deploy", folder / "deploy", ignore=private)
    subprocess.run([deploy / "setup", str(SMALL.start)], check=True)
    sample = Sample(SMALL, folder / "data")
    compose = Compose(image, deploy, folder / "data")

    def output_of(script: str) -> str:
        command = image.command(["sh", "-c", script], {}, {})
        return subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout.strip()

    require("The user", output_of("id -u"), "10001")
    writable = output_of("find / -path /proc -prune -o -type d -writable -print 2>/dev/null")
    require("The writable folders", writable, "/tmp")
    expected = {(one.new_number, one.old_number) for one in sample.alerts if one.tier == "alert"}
    require("The alerts of scan", pairs(compose.run("scan", *_FILES, "--format=jsonl")), expected)

    def published() -> set[tuple[str, str]]:
        return pairs(compose.run("alerts", "--format=jsonl"))

    stack = servers(compose, folder / "stack")
    stack.up(brief=True)
    with compose.running("callprint"), compose.running("console"):
        compose.run("send", *_FILES)
        eventually(published, seconds=300)
        require("Published alerts that scan lacks", published() - expected, set())
        compose.run("status")
        backup = compose.run("backup", "-")

    compose.run("restore", "-", "--replace", given=backup)
    with compose.running("callprint"), compose.running("console"):
        login = {"Authorization": f"Bearer {compose.secret('console_token')}"}
        export = requests.get("http://127.0.0.1:8050/cases.csv", headers=login, timeout=60)
        export.raise_for_status()
        missing = {new for new, _ in published() if new not in export.text}
        require("Alerts that the console lacks after a restore", missing, set())


def main() -> None:
    if sys.argv[1:]:
        # This is the second half, which the first has started in a network of its own.
        folder = Path(sys.argv[1])
        exercise(Image(folder), folder)
        return
    with TemporaryDirectory() as name:
        image = Image(Path(name))
        image.build()
        for product in ("kafka", "neo4j"):
            jars.fetch(jars.listed(product), print)
        apart = ["bwrap", "--dev-bind", "/", "/", "--cap-add", "ALL", "--die-with-parent"]
        apart += ["--unshare-net", "--ro-bind", str(image.hosts), "/etc/hosts"]
        # Every server and container then ends when the second half does, however it ends.
        apart += ["--unshare-pid", "--proc", "/proc"]
        second_half = [sys.executable, "-u", "-m", "benchmarks.deployment.compose", name]
        sys.exit(subprocess.run([*apart, *second_half]).returncode)


if __name__ == "__main__":
    main()
