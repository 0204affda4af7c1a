"""The local stack's guards. The end-to-end tests start and stop the real servers."""

import hashlib
import json
import signal
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import psutil
import pytest
from click.testing import CliRunner
from pydantic import SecretStr

from callprint.cli.stack import up
from callprint.settings import Settings
from callprint.stack import Stack, jars, local_stacks
from callprint.stack.java import Java, find_java
from callprint.stack.processes import Process
from callprint.stack.state import StackState
from callprint_cypher.connection import Connection
from callprint_detector.errors import CallprintError
from callprint_ingest.kafka import Cluster

JAR = jars.Jar(hashlib.sha256(b"genuine").hexdigest(), "org.example:thing:1.0")


@pytest.fixture
def published(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """Where a local Maven repository holds JAR, beside an empty cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("JGO_CONFIG_FILE", str(tmp_path / "absent.conf"))
    monkeypatch.setenv("M2_REPO", str(tmp_path / "maven"))
    path = tmp_path / "maven/org/example/thing/1.0/thing-1.0.jar"
    path.parent.mkdir(parents=True)
    return path


@pytest.fixture
def sleeper(tmp_path: Path) -> Iterator[Process]:
    command = [sys.executable, "-c", "import signal; signal.pause()"]
    process = Process.spawn(command, {}, tmp_path / "sleeper.log")
    yield process
    process.signal(signal.SIGKILL)
    process.wait(10)


def test_a_jar_with_another_checksum_is_refused(published: Path) -> None:
    published.write_bytes(b"altered")
    with pytest.raises(CallprintError, match=r"org\.example:thing:1\.0: its SHA-256"):
        jars.fetch([JAR], print)
    assert not JAR.path.exists()


def test_a_jar_damaged_in_the_cache_is_fetched_again(published: Path) -> None:
    published.write_bytes(b"genuine")
    [path] = jars.fetch([JAR], print)
    path.write_bytes(b"gen")
    jars.fetch([JAR], print)
    assert path.read_bytes() == b"genuine"


@pytest.mark.parametrize("server", jars.ROOTS)
def test_the_list_holds_the_named_versions(server: str) -> None:
    assert set(jars.ROOTS[server]) <= {jar.coordinate for jar in jars.listed(server)}


@pytest.mark.parametrize(
    ("version", "cause"), [(None, "no Java"), ("1.8.0_402", "is Java 8"), ("11.0.2", "is Java 11")]
)
def test_a_missing_or_old_java_is_named(
    version: str | None, cause: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    if version:
        (tmp_path / "java").write_text(f"#!/bin/sh\necho 'openjdk version \"{version}\"' >&2\n")
        (tmp_path / "java").chmod(0o700)
    with pytest.raises(CallprintError, match=f"{cause}.*Java 17.*Install"):
        Stack(tmp_path / "stack").up()


def test_a_reused_process_id_is_left_alone(tmp_path: Path, sleeper: Process) -> None:
    earlier = Process(sleeper.pid, sleeper.created - 3600)
    StackState(processes={"kafka": earlier}, ready=["kafka"]).save(tmp_path / "stack.json")
    stack = Stack(tmp_path)
    assert stack.running() == {"kafka": False, "neo4j": False}
    stack.down()
    assert sleeper.alive()


def test_down_leaves_no_zombie(tmp_path: Path, sleeper: Process) -> None:
    StackState(processes={"kafka": sleeper}).save(tmp_path / "stack.json")
    Stack(tmp_path).down()
    assert not psutil.pid_exists(sleeper.pid)
    assert (tmp_path / "stack.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.slow
def test_shards_share_a_password_and_one_can_crash_alone(tmp_path: Path) -> None:
    stack = Stack(tmp_path / "stack")
    try:
        variables = stack.up(shards=2)
        before = stack.pids()
        stack.kill("neo4j-2")
        assert stack.running() == {"kafka": True, "neo4j": True, "neo4j-2": False}
        stack.start("neo4j-2")
        assert [name for name, pid in stack.pids().items() if pid != before[name]] == ["neo4j-2"]
        assert Stack(stack.folder).up() == variables
        with Connection(Settings.load(environment=variables).neo4j) as connection:
            connection.shards[1].run_text("CREATE (:Probe)")
            counts = [s.run_text("MATCH (n) RETURN count(n)") for s in connection.shards]
        assert counts == [[[0]], [[1]]]
        assert "CALLPRINT_NEO4J_SHARDS" not in stack.up(shards=1)
        assert list(stack.pids()) == ["kafka", "neo4j"]
    finally:
        for name in stack.pids():
            stack.kill(name)


def test_a_mirror_serves_when_another_repository_cannot_be_reached(
    published: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, closed_port: int
) -> None:
    published.write_bytes(b"genuine")
    mirror = (tmp_path / "maven").rename(tmp_path / "mirror")
    handler = partial(SimpleHTTPRequestHandler, directory=mirror)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        blocked = f"http://127.0.0.1:{closed_port}"
        monkeypatch.setattr("jgo.maven._core.DEFAULT_REMOTE_REPOS", {"central": blocked})
        (config := tmp_path / "jgo.conf").write_text(
            f"[repositories]\ndead = {blocked}/dead\nmirror = http://127.0.0.1:{server.server_port}\n"
        )
        monkeypatch.setenv("JGO_CONFIG_FILE", str(config))
        [path] = jars.fetch([JAR], print)
        server.shutdown()
    assert path.read_bytes() == b"genuine"


def test_a_java_without_the_default_archive_is_not_asked_to_write_one() -> None:
    program = find_java().program
    build = subprocess.run([program, "-Xshare:off", "-version"], capture_output=True, text=True)
    assert not Java(program, build.stderr).shares_classes


def test_up_starts_a_kept_demo_again_and_not_a_second_stack(
    sleeper: Process, monkeypatch: pytest.MonkeyPatch
) -> None:
    demo = local_stacks()["demo"]
    demo.folder.mkdir(parents=True)
    StackState(processes={"kafka": sleeper}, ready=["kafka"]).save(demo.folder / "stack.json")
    monkeypatch.setattr(Stack, "up", lambda self, *_, **__: {"STARTED": self.folder.name})
    assert CliRunner().invoke(up).output == "STARTED=demo\n"


def test_neither_of_kafkas_ports_serves_a_stranger(stack: Stack) -> None:
    kafka = Settings.load(environment=stack.up()).kafka
    ports = StackState.load(stack.folder / "stack.json").ports
    for name in ("kafka", "controller"):
        wrong = {"kafka_servers": f"127.0.0.1:{ports[name]}", "kafka_password": SecretStr("guess")}
        with pytest.raises(CallprintError, match="refused the user"):
            Cluster(kafka.model_copy(update=wrong))


def test_a_broker_from_before_the_login_is_not_taken_for_ready(
    tmp_path: Path, sleeper: Process
) -> None:
    saved = {"password": "old", "processes": {"kafka": sleeper, "neo4j": sleeper}}
    (tmp_path / "stack.json").write_text(json.dumps(saved | {"ready": ["kafka", "neo4j"]}))
    state = StackState.load(tmp_path / "stack.json")
    assert (state.password, state.serving("kafka"), state.serving("neo4j")) == ("old", False, True)


@pytest.mark.parametrize("moves_creation_times", [True, False], ids=["linux", "macos"])
def test_a_step_of_the_clock_leaves_a_server_alive(tmp_path, monkeypatch, moves_creation_times):
    process = Process.spawn(
        [sys.executable, "-c", "import time; time.sleep(60)"], {}, tmp_path / "log"
    )
    booted, created = psutil.boot_time(), psutil.Process.create_time
    try:
        with monkeypatch.context() as stepped:
            stepped.setattr(psutil, "boot_time", lambda: booted + 3600)
            if moves_creation_times:
                stepped.setattr(psutil.Process, "create_time", lambda one: created(one) + 3600)
            assert process.alive()
            assert not Process(process.pid, process.created - 60, process.after_boot - 60).alive()
    finally:
        process.signal(signal.SIGKILL)
