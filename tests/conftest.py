"""Real servers for the tests, and small operators to send through them."""

import os
import socket
from pathlib import Path

import pytest
from hypothesis import settings

from callprint.stack import Stack
from harness.deployment import Deployment
from tests.operators import SMALL, Sample
from tests.servers import containers, use_containers

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# Servers that live for minutes never repay the optimising compiler's work. Without it, Java's
# default cache of compiled code is too small for Neo4j.
os.environ.setdefault("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=128m")


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time, and both test processes must arrive at the same names."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(autouse=True)
def no_settings_of_the_developer(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("CALLPRINT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("CALLPRINT_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def stack(tmp_path_factory, worker_id):
    """Local servers. A test that kills one starts it again."""
    if kept := os.environ.get("TEST_STACK"):
        # A folder whose servers stay up, and warm, between runs. The tests empty its Neo4j.
        stack = Stack(Path(kept) / worker_id)
        stack.up()
        yield stack
        return
    stack = Stack(tmp_path_factory.mktemp("stack"))
    try:
        stack.up()
        yield stack
    finally:
        stack.down()


@pytest.fixture(scope="session")
def servers(request):
    """The variables that reach real servers: containers where Docker answers, or the stack."""
    if use_containers():
        with containers() as variables:
            yield variables
    else:
        yield request.getfixturevalue("stack").variables()


@pytest.fixture
def deployment(servers, tmp_path):
    """An empty Neo4j, and topics that no other test has used."""
    with Deployment(servers, tmp_path) as deployment:
        yield deployment


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    return Sample(SMALL, tmp_path_factory.mktemp("sample"))


@pytest.fixture
def closed_port():
    """Ours, so that nobody else's server is behind it, and not listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
