import json
import os
import re
import subprocess
import sys

import numpy as np
import psutil
import pytest
from click.testing import CliRunner
from scipy.sparse import csr_array
from scipy.stats import binomtest

from callprint import InputError, Method
from callprint.cases.proportions import Proportion
from callprint.cases.tables import CSV_COLUMNS, csv_line, csv_row
from callprint.cli import callprint
from callprint.files.intake import Intake
from callprint.lab.backtest import Plan, backtest, jobs, money, queue, running, signals
from callprint.lab.backtest.against import changed_cases
from callprint.lab.backtest.baselines import similarities
from callprint.lab.backtest.plan import fit_rate, head_counts
from callprint.lab.backtest.replay import Day, Revision, Run
from callprint.lab.backtest.report import html
from callprint.lab.backtest.trials import Trial
from callprint.lab.outcomes import judge
from callprint.reports import charts
from callprint.stack.processes import Process
from callprint_detector.nulls import NULLS
from callprint_detector.records.lines import LineEvent
from callprint_ingest.files.truth import read_verdicts
from callprint_ingest.parsing.reading import Reading
from harness.deployment import eventually
from tests.callprint.console.cases import alert


def run(report, *arguments):
    words = ["backtest", *map(str, arguments), "--report", str(report), "--format", "json"]
    return json.loads(CliRunner().invoke(callprint, words, catch_exceptions=False).stdout)


def test_confirmed_cases_give_the_figures_of_scan(sample, tmp_path):
    truth, report = sample.lines.with_name("truth.csv"), tmp_path / "report.html"
    (other := tmp_path / "other.toml").write_text("lead_chance = 0.99\nq = 0.001")
    more = "--against", other, "--signals", "--case-cost", 0, "--wrong-bar-cost", 0
    result = run(report, *sample.files, "--truth", truth, "--truth-complete", *more)
    expected = judge(sample.alerts, read_verdicts(truth, Reading(), {}))
    ours = result["nulls"]["controls"]["at_q"]
    assert (ours["recall"]["count"], ours["false_share"]["total"]) == expected[1:3]
    assert result["nulls"].keys() == NULLS.keys()
    assert len(result["missed"]) == expected.planted - expected.found
    assert all(one["cause"] and one["reason"] for one in result["missed"])
    assert sum(one["recall"]["count"] for one in result["groups"]["circle"]) == expected.found
    assert result["baselines"][-1]["recall"]["count"] > 0
    page = report.read_text("utf-8")
    tried, whole = result["against"], result["queue"]["depths"][-1]
    assert tried["lost"] and not any(one["new_number"][-7:] in page for one in tried["lost"])
    gain = len(tried["gained"]) - len(tried["lost"])
    assert tried["queue"]["depths"][-1]["cases"] == whole["cases"] + gain
    assert result["money"]["net"] > tried["money"]["net"] >= 0
    assert result["signals"]["recall"]["count"] and result["signals"]["median_hours_gained"] > 6
    assert page.count('class="chart"') >= 10
    assert not re.search(r"<script|style=|https?:|src=|href=", page)


def test_the_report_holds_no_number_even_from_the_flags(sample, tmp_path):
    numbers = set(re.findall(r"\+(\d{7,})", sample.lines.read_text()))
    report, on_net = tmp_path / "report.html", ",".join(f"+{number}" for number in numbers)
    result = run(report, sample.calls, "--on-net", on_net, "--seeds", 2, "--no-every-null")
    page = report.read_text("utf-8")
    assert "taken to be subscribers" in page
    assert "too small" in result["summary"]
    least, usual, most = result["by_keep"]
    assert [one["keep"] for one in result["by_keep"]] == [0.4, 0.7, 1]
    assert usual["alerts"] == result["nulls"]["controls"]["at_q"]["recall"]
    assert least["queue"]["count"] <= most["queue"]["count"]
    assert "too small for a realistic rate" in page and result["one_in"] < 45
    assert not any(number[-7:] in page for number in numbers)


@pytest.mark.parametrize(
    ("pool", "given", "seeds", "returners"),
    [
        (100_000, {}, 3, 300),
        (2_000, {}, 5, 6),
        (1_000, {}, 10, 3),
        (400, {}, 10, 3),
        (40, {}, 10, 1),
        (2_000, {"seeds": 1}, 1, 6),
        (400, {"returners": 0.05}, 3, 20),
        (400, {"returners": 0}, 3, 0),
    ],
)
def test_a_small_log_gets_more_seeds_before_it_gets_more_fraud(pool, given, seeds, returners):
    plan = fit_rate(Plan(**given), pool)
    assert (plan.seeds, head_counts(plan, pool)[0]) == (seeds, returners)


def test_an_alert_that_nobody_judged_is_unknown(sample):
    raised = sorted({(a.new_number, a.old_number) for a in sample.alerts if a.tier == "alert"})
    intake, plan = Intake([sample.calls], [sample.lines]), Plan(every_null=False)
    result = backtest(intake, Method(), plan, dict.fromkeys(raised[:4], True))
    assert (result.at_q.unjudged, result.at_q.false_share.value) == (len(raised) - 4, None)
    assert result.own_labels and "%" not in result.summary
    assert result.at_q.recall.total == result.queue.depths[-1].recall.total == 0
    assert "false" not in result.summary and result.queue.all_chances is None
    assert "Calibration" not in html(result)
    assert result.money.best is None and "No place to stop is recommended" in html(result)
    assert {(one.new_number, one.old_number) for one in result.not_in_truth} >= set(raised[4:])

    missed = raised[2][0], raised[3][1]
    result = backtest(intake, Method(), plan, {raised[0]: True, raised[1]: False, missed: True})
    assert "1 of your 2" in result.summary
    [lost] = result.missed
    assert (lost.new_number, lost.cause) == (missed[0], "Too few contacts in common")
    assert raised[2][1] in lost.reason and missed[0][-7:] not in html(result)
    assert (result.at_q.false_share.count, result.at_q.false_share.total) == (1, 2)
    assert "confirmed 1 and rejected 1" in result.summary


def test_an_export_of_its_own_cases_gives_no_recall(sample, tmp_path):
    rows = [CSV_COLUMNS, *(csv_row(alert).values() for alert in sample.alerts)]
    (export := tmp_path / "cases.csv").write_text("".join(map(csv_line, rows)), "utf-8")
    flags = "--truth", export, "--truth-complete", "--no-every-null"
    result = run(report := tmp_path / "report.html", *sample.files, *flags)
    assert result["own_labels"] and result["queue"]["depths"][-1]["recall"]["value"] is None
    assert "--truth-complete is ignored" in " ".join(result["warnings"])
    assert "Returners found" not in report.read_text("utf-8")


def run_of(trial, *days):
    """Each day lists (new, old, tier, chance, debt), for lines that were connected on day 0."""
    made = Run(trial, new_lines=50)
    for tick, rows in enumerate(days):
        revisions = [
            Revision(new, (new, old), tier, p, 0, ((old, debt),) if debt else ())
            for new, old, tier, p, debt in rows
        ]
        made.days.append(Day(tick, {}, frozenset(), 0, None, revisions))
    return made


def test_money_changes_and_signals_match_a_worked_example():
    events = [LineEvent("a", "disconnected", 0, debt="200")]
    trial = Trial(events, None, range(2), frozenset({("b", "a")}), wrong=frozenset({("x", "a")}))
    ours = run_of(
        trial,
        [("b", "a", "lead", 0.8, 200), ("x", "a", "lead", 0.6, 200)],
        [("b", "a", "alert", 0.9, 200), ("u", "v", "review", 0.7, 5)],
    )
    costs = {"case_cost": 5, "daily_loss": 10, "loss_days": 11, "wrong_bar_cost": 30}
    plan = Plan(**costs, minutes_per_case=30, recovered_share=0.1, new_lines_a_month=100)
    found = money.measure([ours], plan, Method())
    # Everything is doubled, from 50 new lines to 100.
    assert [one.net / 2 for one in found.by_tier] == [90 + 20 - 5, 90 + 20 - 10, 100 + 20 - 15 - 30]
    assert (found.best.chance, found.best.net, found.best.debt_found) == (0.8, 230, 400)
    assert (found.net, found.by_tier[-1].hours, found.placeholders) == (150, 3, [])
    assert money.measure([ours], Plan(daily_loss=0), Method()).best is None

    theirs = run_of(trial, [("b", "a", "review", 0.8, 200), ("y", "a", "lead", 0.6, 200)])
    assert [
        [(one.new_number, one.before, one.after, one.right) for one in some]
        for some in changed_cases([ours], [theirs])
    ] == [
        [("y", None, "lead", None)],
        [("u", "review", None, None), ("x", "lead", None, False)],
        [("b", "alert", "review", True)],
    ]
    ours.signals = {("b", "a"): 10 * 3600, ("x", "a"): 0}
    early = signals.measure([ours])
    assert (early.false_share.value, early.first.value, early.median_hours_gained) == (0.5, 1, 20)


def test_a_line_in_two_chains_counts_once_and_a_payment_does_not_lower_what_was_found():
    first, again = alert(1, debt="100"), alert(2, debt="30")
    again = again.model_copy(update={"chain": first.chain + again.chain, "old_debt": 130})
    revisions = list(map(Revision.of, (first, again, alert(1, debt="40", revision=2))))
    events = [LineEvent("a", "disconnected", 0, debt="200")]
    made = Run(Trial(events, None, range(1), frozenset(one.pair for one in revisions)), new_lines=1)
    made.days.append(Day(0, {}, frozenset(), 0, None, revisions))
    assert money.measure([made], Plan(new_lines_a_month=1), Method()).by_tier[0].debt_found == 130


def test_real_new_lines_do_not_count_only_when_they_are_wrong():
    truth, planted = frozenset({("b", "a")}), frozenset("abc")
    trial = Trial([], lambda calls: calls, range(1), truth, covered=planted)
    cases = [(new, old, "lead", 0.9, None) for new, old in ("ba", "uv", "wc")]
    runs = [run_of(trial, cases)]
    assert queue.measure(runs).all_chances.right == Proportion.of(1, 1)
    assert money.measure(runs, Plan(), Method()).by_tier[-1].counted == 1


def test_chance_is_judged_at_the_planted_rate_of_fraud():
    # Of 50 new lines, 25 are planted. They have 4 cases, and the real ones have 6.
    honest = frozenset(f"h{n}" for n in range(24))
    trial = Trial([], id, range(1), frozenset({("b", "a")}), honest, honest | {"a", "b"})
    news = "b", "h0", "h1", "h2", *(f"real{n}" for n in range(6))
    measured = queue.measure([run_of(trial, [(new, "a", "lead", 0.5, None) for new in news])])
    assert measured.rate_ratio == pytest.approx((1 + 6 * 0.5) / 50 / (1 / 25))
    assert measured.all_chances.mean_chance == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [("q = 0.05", "change nothing"), ('region = "GB"', "--region"), ("qq = 1", "not a setting")],
)
def test_settings_that_cannot_be_tried_are_refused(sample, tmp_path, text, message):
    (other := tmp_path / "other.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        run(tmp_path / "report.html", *sample.files, "--against", other)


def test_the_queue_matches_a_worked_example():
    # Person a returns as b and then as c. x is honest, and nobody has judged u.
    truth = frozenset({("b", "a"), ("c", "b"), ("missed", "m")})
    trial = Trial([], None, range(4), truth, covered=frozenset("abcx"))
    days = [
        [("x", "a", "lead", 0.6), ("b", "a", "lead", 0.8), ("u", "v", "review", 0.7)],
        [("c", "a", "alert", 1.0)],
        [("b", "a", "alert", 0.9), ("x", "a", "cleared", 0.6)],
        [],
    ]
    run = Run(trial)
    for tick, rows in enumerate(days):
        revisions = [Revision(new, (new, old), tier, chance, 0) for new, old, tier, chance in rows]
        run.days.append(Day(tick, {}, frozenset(), 0, None, revisions))
    measured = queue.measure([run])
    alerts, _, whole = measured.depths
    assert [alerts.recall_by_days[day].count for day in (1, 2, 3)] == [0, 1, 2]
    assert [whole.recall_by_days[day].count for day in (1, 2, 3)] == [1, 2, 2]
    assert (whole.cases, whole.unjudged, whole.false_share) == (4, 1, Proportion.of(1, 3))
    assert queue.opened(run, 1) == {("b", "a"), ("c", "a"), ("u", "v")}
    assert queue.opened(run, 0.5) == {("c", "a"), ("b", "a")}
    assert [(one.cases_a_day, one.recall.count) for one in measured.efforts[-3:]] == [
        (0.5, 2),
        (1, 2),
        (2, 2),
    ]
    assert [(band.low, band.right.value) for band in measured.chances] == [
        (0.5, 0),
        (0.7, 1),
        (0.9, 1),
    ]
    assert measured.all_chances.mean_chance == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--max-gap-days", 60), "does not fit"),
        (("--looks", 14), "too short"),
        (("--min-called", 9999), "no subscriber"),
        (("--keep", 2), "--keep"),
    ],
)
def test_what_cannot_be_planted_is_refused(sample, tmp_path, flags, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path / "report.html", sample.calls, *flags)


@pytest.mark.slow
def test_other_processes_and_dask_workers_give_the_same_result(sample, tmp_path, monkeypatch):
    flags = (
        *sample.files,
        "--seeds",
        2,
        "--returners",
        0.03,
        "--looks",
        3,
        "--keep",
        1,
        "--no-every-null",
    )
    on_dask = run(tmp_path / "report.html", *flags, "--workers", 2)
    assert on_dask["queue"]["depths"][-1]["recall"]["count"]
    for processes in (1, 2):
        monkeypatch.setattr(running, "processes_for", lambda log, count=processes: count)
        assert run(tmp_path / "report.html", *flags) == on_dask
    # As when the system ends a process for lack of memory.
    monkeypatch.setattr(jobs, "_run_elsewhere", lambda log, job: os._exit(137))
    assert run(tmp_path / "report.html", *flags) == on_dask


@pytest.mark.slow
def test_a_killed_backtest_leaves_no_process(sample, tmp_path):
    begun = tmp_path / "begun"
    program = f"""
import pathlib, time
from callprint.lab.backtest import jobs, running
running.processes_for = lambda log: 2
jobs._run_elsewhere = lambda log, job: (pathlib.Path({str(begun)!r}).touch(), time.sleep(150))
import callprint.__main__
"""
    parent = subprocess.Popen([sys.executable, "-c", program, "backtest", *map(str, sample.files)])
    try:
        eventually(begun.exists)
        found = psutil.Process(parent.pid).children()
        children = [Process(child.pid, child.create_time()) for child in found]
    finally:
        parent.kill()
        parent.wait()
    assert len(children) >= 2
    eventually(lambda: not any(child.alive() for child in children))


def test_the_report_never_replaces_an_input(sample):
    with pytest.raises(InputError, match="overwrite"):
        run(sample.lines, *sample.files)


def test_truth_is_read_by_the_rules_for_numbers(tmp_path):
    file, reading = tmp_path / "truth.csv", Reading(region="GB")
    file.write_text("\ufeffCases\nOld Number;New Number\n07700 900001;07700 900002\n\n", "utf-8")
    assert read_verdicts(file, reading, {}) == {("+447700900002", "+447700900001"): True}
    file.write_text("new_number,old_number\n4.477E+11,07700900001\n")
    with pytest.raises(InputError, match=r"line 2.*spreadsheet"):
        read_verdicts(file, reading, {})


def test_baselines_match_a_worked_example():
    now, past = csr_array([[1.0, 3, 0, 4]]), csr_array([[2.0, 2, 6, 0]])
    *_, found = similarities(now, past, np.ones(4, bool))
    assert [value[0] for value in found.values()] == pytest.approx([2, 2 / 4, (0.5 + 0.4) / 2])


@pytest.mark.parametrize("count", [0, 3, 20])
def test_intervals_match_scipy(count):
    share = Proportion.of(count, 20)
    assert (share.low, share.high) == pytest.approx(binomtest(count, 20).proportion_ci())


def test_a_chart_keeps_text_as_text():
    axis = charts.Axis("<i>", 0.001, 1, log=True)
    drawn = charts.lines("<i>", axis, axis, [charts.Series("<i>", [(0.1, 0), (1, 1)], dots=True)])
    assert "<i>" not in drawn
    assert "&lt;i&gt;" in drawn


def test_a_textbook_null_is_warned_of(sample, tmp_path):
    report = tmp_path / "report.html"
    run(report, *sample.files, "--seeds", 1, "--keep", 1, "--no-every-null", "--null", "er")
    assert "Real call graphs break the promise" in report.read_text()
