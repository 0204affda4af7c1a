import os
import subprocess
import sys

import pytest

import callprint
from callprint.cli import COMMANDS
from harness.commands import cli


def test_a_users_own_modules_do_not_shadow_ours(tmp_path):
    for name in ("cypher", "detector", "ingest"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the user module was imported')")
    program = "import callprint; print(callprint.scan.__name__)"
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert (done.stdout, done.stderr) == (b"scan\n", b"")


def test_every_public_name_and_every_command_loads():
    assert all(getattr(callprint, name).__name__ == name for name in callprint.__all__)
    assert all(callprint.cli.callprint.get_command(None, name).name == name for name in COMMANDS)
    assert "No such command 'scna'" in cli("scna", status=2).stderr


@pytest.mark.parametrize(
    ("command", "unused"),
    [
        ("--help", {"numpy", "pydantic", "rich", "polars"}),
        ("stack --help", {"polars", "neo4j", "kafka"}),
        ("alerts --help", {"numba", "scipy.special", "scipy.optimize", "flask"}),
    ],
)
def test_a_command_loads_only_what_it_uses(command, unused):
    words = [sys.executable, "-X", "importtime", "-m", "callprint", *command.split()]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded and not loaded & unused


@pytest.mark.slow
def test_the_compiled_loops_need_no_folder_for_their_cache():
    # The one place that Numba may then use is not set.
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    words = [sys.executable, "-m", "callprint", "scan", "--help"]
    done = subprocess.run(words, env=os.environ | nowhere, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
