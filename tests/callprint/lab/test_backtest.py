import json
import re

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.sparse import csr_array
from scipy.stats import binomtest

from callprint import InputError, Method
from callprint.cli import callprint
from callprint.files.intake import Intake
from callprint.lab.backtest import Plan, trials
from callprint.lab.backtest.baselines import similarities
from callprint.lab.backtest.log import read_log
from callprint.lab.backtest.plan import fit_calendar
from callprint.lab.outcomes import Share, judge
from callprint.progress import untracked
from callprint.reports import charts
from detector.nulls import NULLS
from ingest.files.truth import read_truth
from ingest.parsing.reading import Reading


def run(report, *arguments):
    words = ["backtest", *map(str, arguments), "--report", str(report), "--format", "json"]
    return json.loads(CliRunner().invoke(callprint, words, catch_exceptions=False).stdout)


def test_confirmed_cases_give_the_figures_of_scan(sample, tmp_path):
    truth, report = sample.lines.with_name("truth.csv"), tmp_path / "report.html"
    result = run(report, *sample.files, "--truth", truth)
    expected = judge(sample.alerts, read_truth(truth, Reading(), {}))
    ours = result["nulls"]["controls"]["at_q"]
    assert (ours["recall"]["count"], ours["false_share"]["total"]) == expected[1:3]
    assert result["nulls"].keys() == NULLS.keys()
    assert result["baselines"][-1]["recall"]["count"] > 0
    page = report.read_text("utf-8")
    assert page.count('class="chart"') == 9
    assert not re.search(r"<script|style=|https?:|src=|href=", page)


def test_the_report_holds_no_number_even_from_the_flags(sample, tmp_path):
    numbers = set(re.findall(r"\+(\d{7,})", sample.lines.read_text()))
    report, on_net = tmp_path / "report.html", ",".join(f"+{number}" for number in numbers)
    result = run(report, sample.calls, "--on-net", on_net, "--seeds", 2, "--no-every-null")
    page = report.read_text("utf-8")
    assert "taken to be subscribers" in page
    assert "too small" in result["summary"]
    assert not any(number[-7:] in page for number in numbers)


@pytest.mark.parametrize("keep", [0, 1])
def test_planted_lines_call_only_in_their_tenure(sample, keep):
    method, plan = Method(), Plan(keep=keep)
    log, _ = read_log(Intake([sample.calls], [sample.lines]), method, 10, untracked)
    calendar = fit_calendar(plan, method, log.span, log.tick)
    trial = trials.plant(log, trials.plantable(log, method, calendar), plan, method, calendar, 0)
    after, lines = trial.log, {line.number: line for line in trials.lines_of(trial.log.events)}

    def circle(of, number):
        at = of.numbers.index(number)
        return {*of.b[of.a == at].tolist(), *of.a[of.b == at].tolist()}

    for number in trial.planted:
        at, line = after.numbers.index(number), lines[number]
        ticks = after.tick[(after.a == at) | (after.b == at)]
        assert ((ticks >= line.since) & (ticks < line.until)).all()
    assert any(circle(after, new) for new, _ in trial.truth)
    assert any(circle(after, new) & circle(log, old) for new, old in trial.truth) == bool(keep)
    assert all(map(trial.can_judge, trial.truth))
    assert not trial.can_judge(("real new", "real old"))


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


def test_the_report_never_replaces_an_input(sample):
    with pytest.raises(InputError, match="overwrite"):
        run(sample.lines, *sample.files)


def test_truth_is_read_by_the_rules_for_numbers(tmp_path):
    file, reading = tmp_path / "truth.csv", Reading(region="GB")
    file.write_text("\ufeffCases\nOld Number;New Number\n07700 900001;07700 900002\n\n", "utf-8")
    assert read_truth(file, reading, {}) == {("+447700900002", "+447700900001")}
    file.write_text("new_number,old_number\n4.477E+11,07700900001\n")
    with pytest.raises(InputError, match=r"line 2.*spreadsheet"):
        read_truth(file, reading, {})


def test_baselines_match_a_worked_example():
    now, past = csr_array([[1.0, 3, 0, 4]]), csr_array([[2.0, 2, 6, 0]])
    *_, found = similarities(now, past, np.ones(4, bool))
    assert [value[0] for value in found.values()] == pytest.approx([2, 2 / 4, (0.5 + 0.4) / 2])


@pytest.mark.parametrize("count", [0, 3, 20])
def test_intervals_match_scipy(count):
    share = Share.of(count, 20)
    assert (share.low, share.high) == pytest.approx(binomtest(count, 20).proportion_ci())


def test_a_chart_keeps_text_as_text():
    axis = charts.Axis("<i>", 0.001, 1, log=True)
    drawn = charts.lines("<i>", axis, axis, [charts.Series("<i>", [(0.1, 0), (1, 1)], dots=True)])
    assert "<i>" not in drawn
    assert "&lt;i&gt;" in drawn


def test_a_textbook_null_is_warned_of(sample, tmp_path):
    report = tmp_path / "report.html"
    run(report, *sample.files, "--seeds", 1, "--null", "er")
    assert "Real call graphs break the promise" in report.read_text()
