"""What was published, erased, held or accepted after a backup, through a restore and a loss."""

import json

import pytest

from callprint_cypher.store.accepted import accepted
from harness.histories import History
from harness.sequences import Sequence


@pytest.mark.slow
def test_consumers_and_the_store_agree_although_the_replay_decides_otherwise(deployment, caplog):
    story = Sequence(deployment, History(5, days=16, lines=30), seed=1)
    story.close(days=7)
    story.backup()
    story.close(days=4)
    story.accept_settings()
    assert "accepted: q " in caplog.text
    assert story.close(days=2) > 3
    before = [record.value for record in deployment.records("alerts")]
    for step in ("verdict", "late_calls", "forget_old_line", "late_payment", "hold", "restore"):
        getattr(story, step)()
    assert "a setting that was accepted after the backup stays: q " in caplog.text
    story.close()
    for step in ("lift", "verdict", "forget_new_line", "killed_forget", "lose_store"):
        getattr(story, step)()
    story.close()

    published = [record.value for record in deployment.records("alerts")]
    assert published[: len(before)] == before and len(set(published)) == len(published)
    bodies = [json.loads(record.value) for record in deployment.records("leads")]
    bodies += map(json.loads, published)
    erased = [one for one in bodies if one["cleared_because"] == "erased"]
    assert {one["new_number"] == "(erased)" for one in erased} == {True, False}
    on_record = {one.settings_id for one in accepted(deployment.connection)}
    assert {one["settings_id"] for one in bodies} == on_record and len(on_record) == 2
