import csv
import json
import logging
import subprocess
import sys

import pytest
from click.testing import CliRunner

from callprint import InputError
from callprint.cli import callprint
from callprint_ingest.parsing.masking import masked
from harness.commands import cli

CALLS = "caller,callee,start,source\n" + "".join(
    f"{caller},c{n},2025-01-0{day},msc{n % 2}\n"
    for day in (1, 2, 5, 6, 7)
    for caller in ("old", "new")[: 1 + (day > 2)]
    for n in range(4 if caller == "old" else 3)
)
LINES = """number,event,time,reason
old,connected,2020-01-01,
new,connected,2025-01-05,
barred,suspended,2025-01-02,fraud
gone,disconnected,2025-01-02,D17
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.root, "handlers", [])
    (tmp_path / "calls.csv").write_text(CALLS)
    (tmp_path / "lines.csv").write_text(LINES)
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(callprint, list(map(str, arguments)))


def check(*arguments):
    done = run("check", *arguments, "--format", "json")
    assert done.exit_code == 0, done.exception
    return json.loads(done.stdout)


def test_the_report_holds_the_facts_of_the_files():
    report = check("calls.csv", "--lines", "lines.csv", "--hub-limit", 3)
    calls, lines = report["calls"], report["lines"]
    assert report["files"][0]["layout"]["columns"]["start"] == "start"
    assert (calls["first"], calls["last"], calls["count"]) == ("2025-01-01", "2025-01-07", 29)
    assert [(gap["first"], gap["last"]) for gap in calls["gaps"]] == [("2025-01-03", "2025-01-04")]
    assert calls["sources"] == {"msc0": 16, "msc1": 13}
    busiest = [(b["number"], b["calls"], b["hub"]) for b in calls["busiest"][:2]]
    assert busiest == [("old", 20, True), ("new", 9, False)]
    assert lines["states"] == {"active": 2, "suspended": 1, "disconnected": 1}
    assert (lines["watched"], lines["in_calls"], lines["unknown_reasons"]) == (1, 2, {"D17": 1})


def test_line_events_among_the_calls_are_recognised():
    report = check("lines.csv", "calls.csv")
    assert report == check("calls.csv", "--lines", "lines.csv")
    assert report["controls"]["controls"] == 1
    assert "too few comparable lines" in report["verdict"]["problems"][0]


def test_files_that_alert_are_ready(sample):
    assert sample.alerts
    assert "Ready: " in run("check", *sample.files).stdout


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["calls.csv"], "--infer-lines"),
        (["--lines", "lines.csv"], "no calls"),
        (["calls.csv", "lines.csv", "--watch-reasons", "x"], "--watch-reasons"),
        (["calls.csv", "lines.csv", "--min-contacts", 9], "no new line can be tested"),
        (["calls.csv", "lines.csv", "--start", "2026-01-01"], "after the last call"),
        (["calls.csv", "--infer-lines", "--on-net", "*"], "--warm-up"),
    ],
)
def test_the_verdict_names_what_is_missing(arguments, remedy):
    verdict = check(*arguments)["verdict"]
    assert verdict["status"] == "not ready"
    assert remedy in verdict["problems"][0]


def test_mostly_bad_rows_and_a_bad_file_still_get_a_report(folder):
    (folder / "calls.csv").write_text(CALLS + "a,b,soon,\n" * 1500)
    (folder / "notes.zip").write_bytes(b"PK\x03\x04")
    done = run("check", "calls.csv", "notes.zip", "lines.csv", "--refused", "refused.csv")
    assert done.exit_code == 0
    for words in ("calls.csv, line 31", "most rows are refused", "notes.zip: is cut short"):
        assert words in done.stdout
    rows = csv.DictReader((folder / "refused.csv").read_text().splitlines())
    assert [(int(r["line"]), r["cause"]) for r in rows] == [
        (n, "bad_time") for n in range(31, 1531)
    ]


def test_files_with_nothing_to_read_are_an_error_after_the_report(folder):
    (folder / "calls.csv").write_text("caller,callee,start\na,b,soon\n")
    done = run("check", "calls.csv")
    assert isinstance(done.exception, InputError)
    assert "calls.csv, line 2" in done.stdout


def test_refused_never_overwrites_an_input(folder):
    assert isinstance(run("check", "calls.csv", "--refused", "calls.csv").exception, InputError)
    assert (folder / "calls.csv").read_text() == CALLS


def test_scan_finds_returners_with_inferred_lines(sample):
    flags = ("--infer-lines", "--on-net", "+9991", "--warm-up", 10, "--silence", 3)
    done = run("scan", sample.calls, *flags, "--format", "jsonl")
    alerts = map(json.loads, done.stdout.splitlines())
    assert {(a["new_number"], a["old_number"]) for a in alerts} & set(sample.operator.truth)
    assert check(sample.calls, *flags)["verdict"]["status"] == "ready"
    assert "No such option" in run("run", "--infer-lines").stderr


def operator(folder, account, called):
    numbers = range(7900000100, 7900000130)
    calls = (f"+44{n},{called}{n + 1},2025-01-01\n" for n in numbers)
    (folder / "calls.csv").write_text("caller,callee,start\n" + "".join(calls))
    lines = (f"+44{n},connected,2020-01-01,{account or n},x\n" for n in numbers)
    (folder / "lines.csv").write_text("number,event,time,account,cause\n" + "".join(lines))
    return "calls.csv", "--lines", "lines.csv"


@pytest.mark.parametrize("command", ["check", "scan"])
def test_what_would_silently_hide_matches_is_named(folder, command):
    def said(*flags):
        done = run(command, *flags)
        return " ".join(f"{done.output} {masked(str(done.exception))}".split())

    assert "30 numbers have the account 'PRE'" in said(*operator(folder, "PRE", "+44"))
    mixed = operator(folder, None, "0")
    # A warning is a log, and masks numbers. The check's report does not.
    example = "'+447900000101' and '07900000101'"
    assert f"two forms, such as {example if command == 'check' else masked(example)}" in said(
        *mixed
    )
    clean = said(*mixed, "--region", "GB")
    assert "two forms" not in clean and "the account" not in clean


def test_columns_that_are_not_read_are_listed(folder):
    assert check(*operator(folder, None, "+44"))["files"][1]["layout"]["unread"] == ["cause"]


def test_neither_standard_input_nor_the_settings_are_overwritten(folder):
    (folder / "callprint.toml").write_text("q = 0.1")
    assert "overwrite" in str(run("check", "calls.csv", "--refused", "callprint.toml").exception)
    with (folder / "calls.csv").open() as calls:
        command = [sys.executable, "-m", "callprint", "check", "-", "--refused", "calls.csv"]
        assert subprocess.run(command, stdin=calls, check=False).returncode == 2
    assert (folder / "calls.csv").read_text() == CALLS


def test_a_snapshot_goes_where_lines_go(folder):
    rows = "old,2020-01-01,T,2025-01-07\nnew,2025-01-05,A,\nsoon,,P,\n"
    (folder / "table.csv").write_text("number,since,status,status_time\n" + rows)
    flags = (
        "--snapshot-columns",
        "activated=since",
        "--statuses",
        "A=active,T=disconnected,P=ignore",
    )
    report = check("calls.csv", "--snapshot", "table.csv", *flags)
    assert (report["files"][1]["kind"], report["files"][1]["read"]) == ("snapshot", 2)
    assert report["lines"]["states"] == {"active": 1, "suspended": 0, "disconnected": 1}
    assert run("scan", "calls.csv", "--snapshot", "table.csv", *flags).exit_code == 0
    done = run("check", "--snapshot", "table.csv", "--refused", "table.csv")
    assert "overwrite" in str(done.exception)


def test_a_value_that_the_terminal_cannot_show_is_escaped(folder):
    (folder / "calls.csv").write_text(CALLS.replace("msc1", "東京"), "utf-8")
    assert "\\u6771" in cli("check", "calls.csv", env={"PYTHONIOENCODING": "ascii"}).stdout
