"""The simulator's records, written as billing and switches write them."""

import csv
import io
import json
import tomllib
import zipfile
from datetime import UTC, datetime, timedelta
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import callprint
from callprint import InputError, Method, Reading
from callprint.files.intake import Intake
from callprint.lab.simulation import FullScenario, Operator, write
from callprint.settings import Settings
from callprint_ingest.parsing.messages import Decoder
from harness.commands import cli
from tests.ingest.test_formats import workbook

OPERATOR = FullScenario(
    subscribers=120,
    history_days=2,
    churn_days=3,
    tail_days=0,
    leavers=0.05,
    joiners=0.05,
    min_gap_days=0,
)
WORDS = {"connected": "ACTIVATION", "suspended": "Barred", "restored": "RECONNECT"}


@cache
def records():
    """Line events and calls as text. Accounts are of digits, and every IMEI begins with a zero."""
    operator = Operator(OPERATOR)

    def imei(text):
        return text and f"013{text[3:]}"

    def when(seconds):
        return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"

    lines = [
        row
        | {"time": when(row["time"]), "account": f"007{row['account'][-5:]}"}
        | {"device": imei(row["device"]), "name": f'{row["name"]} "Jr", \\ I'}
        for row in operator.event_table().to_dicts()
    ]
    for row in lines[::3]:
        row["account"] = row["device"] = None
    calls = [
        {"caller": row["caller"], "callee": row["callee"], "start": when(row["start"])}
        | {"caller_device": imei(row["caller_device"])}
        for row in operator.call_table(1).to_dicts()
    ]
    return lines, calls


def at_offset(text, hours):
    return f"{datetime.fromisoformat(text) + timedelta(hours=hours):%Y%m%d%H%M%S}"


# Each way to write a field gives it, and perhaps others, from its clean value.
WAYS = {
    "event": [lambda v: v, lambda v: WORDS.get(v, "Deactivation"), lambda v: v[:3].upper()],
    "account": [
        lambda v: v or "UNKNOWN",
        lambda v: f"{int(v or 0)}.0",
        lambda v: f"'{v}" if v else "CASH",
    ],
    "device": [
        lambda v: v or "0" * 15,
        lambda v: v[1:] if v else "3.5E+14",
        lambda v: v and f"{v}07",
    ],
    "debt": [lambda v: v, lambda v: v and f"{v.replace('.', ',')} kr", lambda v: v and f"EUR {v}"],
    "caller": [lambda v: v or "MyBank", lambda v: v or "VM-HDFCBK", lambda v: v or "Withheld"],
}
WAYS["caller_device"] = WAYS["device"]
READING = Reading(
    events={"CON": "connected", "SUS": "suspended", "RES": "restored", "DIS": "disconnected"},
    placeholders=("cash",),
    account_digits=8,
    call_encoding="utf-16",
    line_encoding="cp1252",
)


def as_csv(rows, encoding, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows([rows[0], *(row.values() for row in rows)])
    return out.getvalue().encode(encoding)


def as_unions(rows, encoding):
    wrapped = ({name: value and {"string": value} for name, value in row.items()} for row in rows)
    return "\n".join(map(json.dumps, wrapped)).encode(encoding)


def as_mysql(rows, encoding):
    return as_csv(rows, encoding, quoting=csv.QUOTE_ALL, escapechar="\\", doublequote=False)


def as_sheets(rows, _):
    cells = [list(row.values()) for row in rows]
    return workbook(One=[list(rows[0]), *cells[:50]], Two=cells[50:])


def read(folder, lines, calls, reading):
    (folder / "lines").write_bytes(lines)
    (folder / "calls").write_bytes(calls)
    intake = Intake([folder / "calls"], [folder / "lines"], reading, stops=True)
    events = [event for batch in intake.events() for event in batch]
    messages = [message for batch in intake.calls() for message in batch.messages()]
    assert not intake.refused
    return events, messages


@settings(max_examples=20)
@given(
    st.fixed_dictionaries({name: st.sampled_from(ways) for name, ways in WAYS.items()}),
    st.sampled_from([as_csv, as_unions, as_mysql, as_sheets]),
    st.sampled_from([None, "{:+03}00", "{:+03}:00", "{}"]),
)
def test_any_mix_of_ways_gives_the_clean_records(tmp_path_factory, ways, form, offset):
    folder, clean = tmp_path_factory.mktemp("export"), records()
    wanted = read(folder, *(as_csv(rows, "utf-8") for rows in clean), Reading())
    lines, calls = (
        [{name: ways[name](v) if name in ways else v for name, v in row.items()} for row in rows]
        for rows in clean
    )
    for at, call in enumerate(calls if offset else ()):
        hours = at % 17 - 8
        call |= {"start": at_offset(call["start"], hours), "UTC offset": offset.format(hours)}
    assert read(folder, form(lines, "cp1252"), form(calls, "utf-16"), READING) == wanted
    assert Decoder(READING).lines(as_unions(lines, "utf-8").split(b"\n")).events == wanted[0]


def changed(sample, folder, change):
    rows = list(csv.DictReader(sample.lines.read_text().splitlines()))
    (folder / "lines.csv").write_bytes(
        as_csv([row | change(at, row) for at, row in enumerate(rows)], "utf-8")
    )
    return folder / "lines.csv"


def found(alerts):
    return [(one.new_number, one.old_number, one.tier, one.p_value) for one in alerts]


@pytest.mark.parametrize(
    ("change", "check", "setting"),
    [
        (
            lambda _, row: {"reason": row["reason"].replace("nonpayment", "NP")},
            "reasons",
            "# watch_reasons",
        ),
        (
            lambda at, row: {"account": "RETAIL" if at % 5 else row["account"]},
            "account",
            "placeholders",
        ),
        (lambda _, row: {"number": row["number"][1:]}, "spelling", "rewrite"),
        (lambda at, _: {"number": f"00101{at * 7919:010}"}, "unseen", None),
        (
            lambda _, row: {"event": row["event"].replace("disconnected", "X")},
            "refused",
            "# events",
        ),
    ],
)
def test_what_would_empty_the_result_stops_and_suggests_its_setting(
    sample, tmp_path, change, check, setting
):
    lines = changed(sample, tmp_path, change)
    with pytest.raises(InputError, match=f"--accept-input {check}$"):
        callprint.scan(sample.calls, lines)
    verdict = callprint.check(sample.calls, lines).verdict
    assert verdict.status == "not ready"
    assert f"{setting} = " in verdict.settings if setting else "IMSI" in verdict.problems[0]
    if tomllib.loads(verdict.settings):
        (file := tmp_path / "callprint.toml").write_text(verdict.settings)
        mended = callprint.scan(sample.calls, lines, reading=Settings.load(file=file).reading)
        assert {one[:2] for one in found(mended)} >= {
            one[:2] for one in found(sample.alerts) if one[2] == "alert"
        }


def test_a_finding_can_be_accepted_and_nothing_is_stored_before(sample, tmp_path, deployment):
    lines = changed(sample, tmp_path, lambda _, row: {"reason": row["reason"] and "NP"})
    for command in ("load", "send"):
        assert "'NP'" in deployment.cli(command, sample.calls, "--lines", lines, status=2).stderr
    assert not deployment.connection.value("store/state")
    assert "'NP'" in cli("backtest", sample.calls, "--lines", lines, status=2, cwd=tmp_path).stderr
    assert callprint.scan(sample.calls, lines, reading=Reading(accept_input=("reasons",))) == []
    assert callprint.scan(sample.calls, lines, method=Method(watch_reasons=("np",)))


def test_a_large_company_stays_an_account(tmp_path):
    crowds = {"moved_company_lines": 200, "returned_company_lines": 200, "fleet_lines": 900}
    operator = Operator(OPERATOR.model_copy(update=crowds | {"identifiers": False}))
    write(operator, tmp_path)
    intake = Intake([tmp_path / "calls.csv.gz"], [tmp_path / "lines.csv"], stops=True)
    assert [event for batch in intake.events() for event in batch] == operator.events()
    assert list(intake.calls())


def test_no_sheet_or_member_is_left_out_in_silence(sample, tmp_path):
    header, *rows = csv.reader(sample.lines.read_text().splitlines())
    book = tmp_path / "lines.xlsx"
    book.write_bytes(
        workbook(A=[header, *rows], Notes=[["Made by billing"]], B=[r[::-1] for r in rows[:9]])
    )
    report = callprint.check(sample.calls, book)
    assert [(one.rows, one.holds_records) for one in report.found.left_out] == [
        (1, False),
        (9, True),
    ]
    assert "sheet B" in report.verdict.problems[0] and "sheet Notes" in report.verdict.warnings[0]

    with zipfile.ZipFile(both := tmp_path / "export.zip", "w") as archive:
        archive.write(sample.calls, "calls.csv.gz")
        archive.write(sample.lines, "lines.csv")
        archive.writestr("README.txt", "Made by billing")
    assert callprint.scan(both, both) == sample.alerts
    report = callprint.check(both)
    assert [one.name for one in report.found.left_out] == [f"{both}/README.txt"]
    assert report.verdict.status == "ready"
    with pytest.raises(InputError, match=r"lines\.csv lacks the columns"):
        callprint.scan(both, sample.lines)
