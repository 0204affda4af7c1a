from dataclasses import replace

import pytest

from callprint.console.access import Access
from callprint.console.app import create_app
from callprint.console.desk import Desk
from callprint.service import backups
from callprint.settings.console import ConsoleSettings
from tests.callprint.service.test_store import FORMAT_1

TOKEN = "a-token-for-the-tests"


@pytest.fixture
def store(deployment):
    """What a real run left: cases of every tier, a ring, and one verdict."""
    backups.restore(deployment.connection, FORMAT_1)
    return deployment.store


@pytest.fixture
def console(deployment, store):
    """Makes a client of a console with these settings, which has not logged in."""

    def make(**given):
        settings = replace(deployment.settings, console=ConsoleSettings(**given))
        return create_app(Desk(settings, store), Access(settings.console)).test_client()

    return make


@pytest.fixture
def client(console):
    client = console(console_token=TOKEN)
    assert client.get(f"/login?token={TOKEN}").location == "/"
    return client
