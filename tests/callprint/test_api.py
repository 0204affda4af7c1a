"""The public functions, on the tables that a fraud team has."""

import pickle
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import callprint
from callprint import InputError


@pytest.fixture(scope="module")
def frames(sample):
    calls, lines = (pd.read_csv(path, dtype=str) for path in (sample.calls, sample.lines))
    calls["start"], lines["time"] = pd.to_datetime(calls["start"]), pd.to_datetime(lines["time"])
    return calls.astype({"caller": "category"}), lines


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.DataFrame, pa.table])
def test_tables_give_the_alerts_of_their_files(sample, frames, convert):
    calls, lines = frames
    assert (
        callprint.scan([convert(calls[:999]), convert(calls[999:])], convert(lines))
        == sample.alerts
    )


def test_leads_come_only_when_asked_for(sample):
    found = callprint.scan(sample.calls, sample.lines, leads=True)
    assert "lead" not in {alert.tier for alert in sample.alerts}
    assert set(found) >= set(sample.alerts)
    assert {alert.tier for alert in found if alert not in sample.alerts} <= {"lead", "cleared"}


def test_results_become_a_table_even_if_there_are_none(sample):
    table, first = sample.alerts.to_pandas(), sample.alerts[0]
    assert list(table["new_number"]) == [alert.new_number for alert in sample.alerts]
    assert table["raised"][0] == first.raised
    assert table["evidence"][0][0]["contact"] == first.evidence[0].contact
    none = callprint.Records(callprint.Alert, [])
    assert none.to_polars().schema == sample.alerts.to_polars().schema
    assert pickle.loads(pickle.dumps(sample.alerts)).to_arrow() == sample.alerts.to_arrow()


def test_every_tested_line_has_a_score_and_an_explanation(sample, frames):
    scores = {score.number: score for score in callprint.scores(*frames)}
    alert = next(alert for alert in sample.alerts if alert.tier == "alert")
    found = scores[alert.new_number]
    assert (found.match, found.tier) == (alert.old_number, "alert") and found.p_value < 0.05
    honest = next(score.number for score in scores.values() if score.tier is None)
    with_case, without = callprint.explain([alert.new_number, honest], *frames)
    assert (with_case.cases[0].id, with_case.why_not) == (alert.id, None)
    assert "This line was connected on" in without.why_not


def test_no_look_knows_the_future_and_the_manuals_example_runs(frames):
    calls, lines = frames
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text("utf-8")
    example = manual.split("## Features")[1].split("```")[1].removeprefix("python")
    exec(example, names := {"callprint": callprint, "calls": calls, "lines": lines})
    looks = names["looks"]
    assert len(names["features"]) and names["features"].index.is_unique
    assert len({look.number for look in looks}) < len(looks)
    day = sorted(look.day for look in looks if look.chance)[5]
    end = pd.Timestamp(day, tz=calls["start"].dt.tz) + pd.Timedelta(days=1)
    known = calls[calls["start"] < end], lines[lines["time"] < end]
    assert callprint.scores(*known, every_look=True) == [x for x in looks if x.day <= day]


def test_check_reports_on_tables(frames):
    calls, lines = frames
    assert callprint.check(calls, lines).verdict.status == "ready"
    [problem] = callprint.check(calls.drop(columns="callee")).verdict.problems
    assert problem.startswith("table 1 of calls: found no column for callee")


def test_a_backtest_takes_its_truth_as_a_table(sample, frames):
    truth = pd.DataFrame(sample.operator.truth, columns=["new_number", "old_number"])
    result = callprint.backtest(*frames, truth=truth, plan=callprint.Plan(every_null=False))
    assert not result.planted and result.calls == len(frames[0])


def test_a_snapshot_of_the_last_day_finds_the_same_pairs(sample, frames):
    calls, lines = frames
    born = lines[lines["event"] == "connected"].set_index("number")
    cuts = lines[lines["event"].isin(["suspended", "disconnected"])]
    cuts = cuts.drop_duplicates("number").set_index("number")
    table = born.drop(columns=["event", "time"]).assign(
        activated=born["time"],
        status=cuts["event"],
        status_time=cuts["time"],
        reason=cuts["reason"],
    )
    found = callprint.scan(calls, snapshot=table.fillna({"status": "active"}))
    assert [alert.case for alert in found] == [alert.case for alert in sample.alerts]


@pytest.mark.parametrize(
    ("calls", "cause"),
    [
        ([{"caller": "a"}], "is a dict; give a path"),
        (pd.DataFrame({"caller": ["a", 1]}), "one type"),
        (pl.DataFrame({"caller": [["a"]], "callee": "b", "start": 1}), "cannot be read as caller"),
    ],
)
def test_what_is_no_usable_table_is_named(sample, calls, cause):
    with pytest.raises(InputError, match=f"table 1 of calls.*{cause}"):
        callprint.scan(calls, sample.lines)


def test_a_mistaken_argument_is_an_error(sample):
    with pytest.raises(TypeError, match="methd"):
        callprint.scan(sample.calls, sample.lines, methd=None)
    with pytest.raises(InputError, match="`snapshot`"):
        callprint.scan(sample.calls)
