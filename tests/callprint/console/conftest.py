from dataclasses import replace

import pytest

from callprint.console.app import create_app
from callprint.console.backend import Backend
from callprint.console.entry.access import Access
from callprint.console.entry.users import set_user
from callprint.service import backups
from callprint.settings.console import ConsoleSettings
from callprint_cypher.store.state import Store
from tests.callprint.console.cases import PASSWORD, START, TOKEN
from tests.callprint.service.test_store import FORMAT_1


@pytest.fixture
def store(deployment):
    """An empty store, whose last closed day is 20 days into its history."""
    store = Store(deployment.connection, START)
    with deployment.connection.write() as transaction:
        transaction.run("store/set_state", state={"closed": START + 20})
    return store


@pytest.fixture
def upgraded(deployment):
    """What a real run of format 1 left: cases of every tier, a ring, and one verdict."""
    backups.restore(deployment.connection, FORMAT_1)
    return deployment.store


@pytest.fixture
def console(deployment):
    """Makes a client of a console with these settings, which has not logged in."""

    def make(**given):
        settings = replace(deployment.settings, console=ConsoleSettings(**given))
        app = create_app(Backend(settings, deployment.store), Access(settings.console))
        return app.test_client()

    return make


@pytest.fixture
def client(console):
    """Logged in by the token. Ask for a store first."""
    client = console(console_token=TOKEN)
    assert client.get(f"/login?token={TOKEN}").location == "/"
    return client


@pytest.fixture(scope="session")
def _users_text(tmp_path_factory):
    path = tmp_path_factory.mktemp("users") / "users"
    for name in ("screener", "viewer", "analyst", "analyst-2", "admin"):
        set_user(path, name, PASSWORD, name.removesuffix("-2"))
    return path.read_text()


@pytest.fixture
def users(_users_text, tmp_path):
    """A file of users, each named for their role."""
    (path := tmp_path / "users").write_text(_users_text)
    return path
