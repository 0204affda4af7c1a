"""Honest changes of number: finding them, counting them, and measuring recall on them."""

import csv
import json

import networkx as nx
import polars as pl
import pytest
from click.testing import CliRunner

import callprint
from callprint import api
from callprint.cli import callprint as cli
from callprint.lab import simulation
from callprint_detector.closing import close_tick
from callprint_detector.deciding.tallies import so_far
from tests.detector.town import Town, friends
from tests.operators import Sample

CHANGING = simulation.FullScenario(
    subscribers=1200,
    history_days=20,
    churn_days=6,
    tail_days=14,
    joiners=0.03,
    leavers=0.025,
    returner_share=0.1,
    changer_share=0.3,
    nonpayment_share=0.4,
    min_gap_days=0,
    max_gap_days=3,
    serial_share=0,
    dealers=5,
)
LOOKS = callprint.Method(looks=(3, 7, 14))


@pytest.fixture(scope="module")
def changing(tmp_path_factory):
    return Sample(CHANGING, tmp_path_factory.mktemp("changing"))


def printed(*words):
    return CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False).stdout


def test_changers_are_found_whether_their_old_line_was_disconnected_or_fell_silent(changing):
    found = callprint.rotations(changing.calls, changing.lines, method=LOOKS)
    likely = {(one.new_number, one.old_number): one for one in found if one.chance >= 0.5}
    truth = set(changing.operator.rotations)
    assert len(likely.keys() & truth) >= max(0.85 * len(truth), 0.93 * len(likely)) > 40
    assert {one.how for one in likely.values()} == {"disconnected", "silent"}
    assert not {new for new, _ in likely} & {new for new, _ in changing.operator.truth}
    ends = [(one.old_ended - CHANGING.start).days for one in likely.values()]
    assert sum(18 <= day < 26 for day in ends) >= 0.9 * len(ends)


def test_a_dealer_who_rotates_their_own_customers_stands_out(changing, tmp_path):
    lines = pl.read_csv(changing.lines, infer_schema=False)
    is_rotated = pl.col("number").is_in([new for new, _ in changing.operator.rotations[:25]])
    dealer = pl.when(is_rotated).then(pl.lit("Spinner")).otherwise("dealer").alias("dealer")
    lines.with_columns(dealer).write_csv(moved := tmp_path / "lines.csv")
    files = changing.calls, "--lines", moved, "--looks", "7"
    rows = printed("rotations", *files, "--by", "dealer", "--format", "csv").splitlines()
    first, *others = csv.DictReader(rows)
    assert (first["dealer"], first["gross_adds"]) == ("Spinner", "25")
    assert [one["stands_out"].lower() for one in (first, *others)] == ["true"] + ["false"] * 5
    month, *_ = map(
        json.loads, printed("rotations", *files, "--by", "month", "--format", "jsonl").splitlines()
    )
    assert month["gross_adds"] == sum(int(one["gross_adds"]) for one in (first, *others)) == 216
    assert month["true_gross_adds"] == 216 - month["rotations"] < 170
    assert month["churn"] - month["rotations"] < month["true_churn"] < month["churn"]


def tallied(town):
    return [close_tick(town.graph, town.method, 0, tick, tallied=True) for tick in range(30)]


@pytest.mark.parametrize(("rung", "how"), [(0, ["silent"]), (1, ["silent"]), (8, [])])
def test_a_dropped_number_is_silent_though_somebody_still_rings_it(rung, how):
    town = Town(looks=(3, 7))
    town.line("old", friends("old", 8), stop=8)
    for contact in friends("old", rung):
        town.talk(contact, ["old"], 8)
    town.line("new", friends("old", 8), since=10)
    closings = tallied(town)
    assert [one.how for one in closings[20].rotations] == how
    assert not [case for closing in closings for case in closing.revisions]


def test_each_line_is_tallied_once_with_its_case_and_its_verdict():
    town = Town().returner().returner(name="2").returner(name="3", reason="voluntary")
    town.event("new2", "unrelated", 15, other="old2")
    town.strangers(5, since=25)
    counted = so_far([closing.report.tallies for closing in tallied(town)])
    whole = [one for one in counted if one.by == "month"]
    names = "new", "cases", "mistaken", "after_disconnection"
    assert [sum(getattr(one, name) for one in whole) for name in names] == [8, 2, 1, 1]


def test_recall_is_measured_on_the_changes_of_number_that_billing_knows(changing, tmp_path):
    lines = pl.read_csv(changing.lines, infer_schema=False)
    ended = set(lines.filter(pl.col("event") == "disconnected")["number"])
    known = {new: old for new, old in changing.operator.rotations if old in ended}
    accounts = dict(lines.select("number", "account").iter_rows())
    shared = pl.col("number").replace_strict(
        {n: accounts[o] for n, o in known.items()}, default=None
    )
    lines = lines.with_columns(account=pl.coalesce(shared, "account"))
    plan = callprint.Plan(every_null=False, by=("dealer",))
    result = callprint.backtest(changing.calls, lines, truth="renumbered", plan=plan, method=LOOKS)
    # A second SIM whose first line then ends is a change of number too.
    changes = result.at_q.recall.total
    assert not result.planted and len(known) <= changes <= len(known) + 2
    assert result.at_q.recall.value > 0.7
    assert len(result.missed) == changes - result.at_q.recall.count
    assert sum(one.recall.total for one in result.groups["dealer"]) == changes
    with pytest.raises(callprint.InputError, match="no change of number"):
        callprint.backtest(changing.calls, lines.drop("account"), truth="renumbered")


def test_a_notebook_asks_several_things_of_one_scan(sample, tmp_path, monkeypatch):
    (file := tmp_path / "callprint.toml").write_text("q = 0.06\nzone = 'Europe/Rome'")
    settings = callprint.load_settings(file)
    assert (settings["method"].q, settings["reading"].zone) == (0.06, "Europe/Rome")
    (lines := tmp_path / "lines.csv").write_bytes(sample.lines.read_bytes())
    alert = next(one for one in sample.alerts if one.tier == "alert")
    scans, read_graph = [], api.read_graph
    monkeypatch.setattr(api, "read_graph", lambda *given: scans.append(1) or read_graph(*given))
    [case, *_] = callprint.explain(alert.new_number, sample.calls, lines, **settings).cases
    alike = callprint.similar(alert.new_number, sample.calls, lines, **settings).to_polars()
    assert (alike["number"][0], len(scans)) == (alert.old_number, 1)
    lines.write_text(lines.read_text().replace("nonpayment", "voluntary"))
    assert callprint.explain(alert.new_number, sample.calls, lines, **settings).cases == []

    drawn = case.model_copy(update={"new_number": "<b>"})._repr_html_()
    assert "&lt;svg" in drawn and "&amp;lt;b&amp;gt;" in drawn
    graph = nx.parse_graphml(
        printed("explain", alert.new_number, "--calls", *sample.files, "--format", "graphml")
    )
    assert graph.edges[alert.new_number, alert.old_number]["tier"] == "alert"
    assert (
        len(list(nx.common_neighbors(callprint.graph_of(case), case.new_number, case.old_number)))
        > 1
    )
