import json

import pytest

from harness.commands import cli
from tests.operators import SMALL

SETTINGS = SMALL.model_dump(exclude={"identifiers"})
FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in SETTINGS.items()]


def test_the_files_and_the_feed_hold_the_same_operator(deployment, sample, tmp_path):
    deployment.cli("simulate", tmp_path / "out", *FLAGS, "--rate", 10**6)
    assert (tmp_path / "out/calls.csv.gz").read_bytes() == sample.calls.read_bytes()

    starts = sorted(json.loads(record.value)["start"] for record in deployment.records("calls"))
    assert len(starts) == sum(map(len, sample.operator.days()))
    assert (starts[0][:10], starts[-1][:10]) == (str(sample.start), str(sample.last))
    assert len(deployment.records("lines")) == len(sample.operator.events())


@pytest.mark.parametrize(
    ("flags", "words"),
    [((), "already has lines.csv"), (("--keep", "2"), "--keep: Input should be less")],
)
def test_nothing_is_replaced_by_mistake(tmp_path, flags, words):
    (tmp_path / "lines.csv").write_text("real")
    assert words in cli("simulate", tmp_path, *flags, status=2).stderr
    assert (tmp_path / "lines.csv").read_text() == "real"
