import gzip
import io
import json
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pydantic import ValidationError

from callprint_detector.errors import InputError
from callprint_detector.records.lines import LineEvent
from callprint_ingest.files.layout import Layout
from callprint_ingest.files.opening import describe, read_calls, read_lines
from callprint_ingest.files.sources import expand
from callprint_ingest.parsing.batches import RECORD_LIMIT
from callprint_ingest.parsing.reading import Reading

T1, T2 = "2025-04-01T09:30:00Z", "2025-04-13T21:05:00Z"
CALLS = [("007", "b", 1_743_499_800), ("b", "c", 1_744_578_300)]
BODY = f"007,b,{T1}\nb,c,{T2}\n"
CLEAN = f"caller,callee,start\n{BODY}"
RECORDS = [
    {"caller": "007", "callee": "b", "start": T1},
    {"caller": "b", "callee": "c", "start": T2},
]
JSON_LINES = "".join(f"{json.dumps(record)}\n" for record in RECORDS)

Write = Callable[[str | bytes], Path]


@pytest.fixture
def write(tmp_path: Path) -> Write:
    def write(content: str | bytes) -> Path:
        path = tmp_path / "export"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def calls_in(path: Path, **settings: Any) -> list[tuple[Any, ...]]:
    batches = list(read_calls([path], Reading(**settings)))
    assert [refusal for batch in batches for refusal in batch.refused] == []
    return [row for b in batches for row in b.frame.select("caller", "callee", "start").rows()]


def fates(path: Path) -> dict[int, str]:
    """Each record's line, with its caller or the cause of its refusal."""
    found: dict[int, str] = {}
    for batch in read_calls([path], Reading()):
        found |= dict(batch.frame.select("row", "caller").rows())
        found |= {refusal.row: refusal.cause for refusal in batch.refused}
    return found


SAME_CALLS: dict[str, str | bytes] = {
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "title and empty rows": f'Calls, "April\n\n{CLEAN},,\n\n',
    "trailing delimiters": "caller,callee,start\n" + BODY.replace("\n", ",\n"),
    "trimmed rows": f"caller,callee,start,duration\n{BODY}",
    "spaces": f' Caller , CALLEE,Start (UTC)\n "007", "b", {T1}\nb , c ,{T2} \n',
    "synonyms": f"A Number,b_number,ts\n{BODY}",
    "index column": f",From,To,DateTime\n1,007,b,{T1}\n2,b,c,{T2}\n",
    "compact times": "src,dst,ts\n007,b,20250401 0930\nb,c,20250413 2105\n",
    "day first": "src,dst,ts\n007,b,01/04/2025 09:30\nb,c,13/04/2025 21:05\n",
    "month first": "src,dst,ts\n007,b,4/1/25 9:30 AM\nb,c,4/13/25 9:05 PM\n",
    "date and time apart": "Date,Time,From,To\n2025-04-01,09:30,007,b\n2025-04-13,21:05,b,c\n",
    "json lines": JSON_LINES,
    "json synonyms": JSON_LINES.replace("caller", "From").replace("callee", "To"),
    "json list": json.dumps(RECORDS, indent=2),
}


@pytest.mark.parametrize("variant", SAME_CALLS)
def test_ordinary_variants_give_the_same_calls(write: Write, variant: str) -> None:
    assert calls_in(write(SAME_CALLS[variant])) == CALLS


def test_columns_are_mapped_by_name_or_position(write: Write) -> None:
    named = {"caller": "X", "callee": "y", "start": "3"}
    assert calls_in(write(f"x,y,z\n{BODY}"), columns=named) == CALLS
    assert calls_in(write(BODY), columns={"caller": 1, "callee": 2, "start": 3}) == CALLS


def test_another_encoding_is_read_when_named(write: Write) -> None:
    assert calls_in(write(CLEAN.encode("utf-16")), encoding="utf-16") == CALLS


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_parquet_is_read_with_its_own_types(tmp_path: Path, zone: str | None) -> None:
    start = pl.Series([datetime.fromtimestamp(time, UTC) for *_, time in CALLS])
    start = start.dt.convert_time_zone(zone) if zone else start.dt.replace_time_zone(None)
    frame = pl.DataFrame({"src": ["007", None], "dst": [447912345678, 7], "start": start})
    frame.write_parquet(tmp_path / "calls")
    assert calls_in(tmp_path / "calls") == [
        ("007", "447912345678", CALLS[0][2]),
        (None, "7", CALLS[1][2]),
    ]


def test_parquet_columns_that_are_not_used_are_only_sampled(tmp_path: Path) -> None:
    path, rows = tmp_path / "calls", 20_000
    columns = {"caller": "a", "callee": "b", "start": T1, "note": "unused"}
    table = pa.table({name: [value] * rows for name, value in columns.items()})
    pq.write_table(table, path, row_group_size=rows // 2)
    with path.open("r+b") as file:
        file.seek(pq.read_metadata(path).row_group(1).column(3).dictionary_page_offset)
        file.write(b"\xff" * 16)
    assert len(calls_in(path)) == rows


@pytest.mark.parametrize("block", [1, 70, 10**6])
def test_every_row_has_a_fate_at_its_physical_line(
    write: Write, monkeypatch: pytest.MonkeyPatch, block: int
) -> None:
    monkeypatch.setattr("callprint_ingest.files.text.BLOCK", block)
    lines = [
        "April's calls",
        "start,caller,callee,note",
        f"{T1},a,z,",
        "",
        f'{T1},b,z,"two',
        'lines"',
        f"{T1},c",
        f"{T1},Lee, Ann,z,note",
        f'{T1},d,z,"stray',
        f"{T1},e,z,",
        f'{T1},f,z,stray"',
        "2999-01-01,g,z,",
        f"{T1},h,z,{'x' * 3 * RECORD_LIMIT}",
        f"{T1},4.47912E+11,z,",
        f'{T1},i,z,"stray',
        f"{T1},j,z,",
        f'{T1},k,z,"cut short',
    ]
    assert fates(write("\n".join(lines))) == {
        3: "a",
        5: "b",
        7: "ragged_row",
        8: "ragged_row",
        9: "unclosed_quote",
        10: "e",
        11: "f",
        12: "future",
        13: "too_long",
        14: "spreadsheet",
        15: "unclosed_quote",
        16: "j",
        17: "unclosed_quote",
    }


def test_json_records_keep_their_lines(write: Write) -> None:
    assert fates(write(f'{{"caller":\n\n{JSON_LINES}')) == {1: "not_json", 3: "007", 4: "b"}
    assert fates(write(f"# April\n{JSON_LINES}")) == {1: "not_json", 2: "007", 3: "b"}
    assert fates(write(json.dumps([*RECORDS, 1], indent=1))) == {2: "007", 7: "b", 12: "not_json"}


def test_a_late_date_settles_the_order_of_earlier_ones(
    write: Write, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("callprint_ingest.files.text.BLOCK", 1)
    assert calls_in(write(SAME_CALLS["day first"])) == CALLS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("src,dst,ts\na,b,6/1/2006 0:08\n", "'6/1/2006' on line 2; set --date-order"),
        ("src,dst,ts\na,b,25-04-01\n", "--date-order"),
        ("src,dst,ts\na,b,13/4/2025\na,b,4/13/2025\n", "different orders"),
        (BODY, "--columns caller=1,callee=2,start=3"),
        (f"caller,other,start\n{BODY}", "--columns callee=COLUMN"),
        (f"from,src,to,start\n{BODY}", "'from' .* and 'src' .* could each be caller"),
        ('{"caller": "a", "callee": "b"}\n', "--columns start=COLUMN"),
        (json.dumps(RECORDS, indent=1)[:-20], "not valid JSON.*line"),
        (json.dumps(RECORDS[:1])[:-1], "not valid JSON"),
        (CLEAN.encode("utf-16-le"), "--call-encoding"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cut short"),
        (b"PAR1 and no more", "cut short"),
        (b"PK\x03\x04", "cut short"),
    ],
)
def test_a_fault_in_the_whole_file_names_it_and_the_fix(
    write: Write, content: str | bytes, message: str
) -> None:
    with pytest.raises(InputError, match=f"export: .*{message}"):
        calls_in(write(content))


@pytest.mark.parametrize("content", ["", "\n", "caller,callee,start", "[]", '{"calls": []}'])
def test_a_file_may_hold_no_calls(write: Write, content: str) -> None:
    assert calls_in(write(content)) == []
    assert describe(write(content), Reading()).time_format is None


def test_line_events_have_their_own_columns_and_format(write: Write) -> None:
    path = write('MSISDN;Change;Date;Address\n06 1234 5678;CONNECTED;250401;"1 Via Po\nRoma"\n')
    reading = Reading(line_columns={"event": "change"}, line_time_format="%y%m%d", region="it")
    assert [event for batch in read_lines([path], reading) for event in batch.events] == [
        LineEvent("+390612345678", "connected", 1_743_465_600, address="1 Via Po Roma")
    ]


def test_a_file_says_how_it_was_read(write: Write) -> None:
    path = write("Title\nFrom;To;Date\na;b;01.04.2025\na;b;13.04.2025\n")
    columns = {"caller": "From", "callee": "To", "start": "Date"}
    assert describe(path, Reading()) == Layout("CSV", columns, ";", 2, "day, month, year, in UTC")


@pytest.mark.parametrize("variant", ["gzip", "tabs", "json lines", "json list"])
def test_progress_adds_up_to_the_file_s_size(write: Write, variant: str) -> None:
    path, steps = write(SAME_CALLS[variant]), list[int]()
    list(read_calls([path], Reading(), steps.append))
    assert sum(steps) == path.stat().st_size


def test_folders_and_globs_name_each_file_once(tmp_path: Path) -> None:
    (tmp_path / "april").mkdir()
    for name in ("april/2.csv", "april/1.csv", "april/_SUCCESS", "[3].csv"):
        (tmp_path / name).touch()
    paths = expand([str(tmp_path / name) for name in ("april", "*/1.csv", "[3].csv")])
    assert [path.name for path in paths] == ["1.csv", "2.csv", "[3].csv"]
    with pytest.raises(InputError, match="no such file"):
        expand([str(tmp_path / "may*")])


def test_standard_input_can_be_read_twice(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    (path,) = expand(["-"])
    assert calls_in(path) == calls_in(path) == CALLS


@pytest.mark.parametrize(
    "setting",
    [
        {"zone": "Mars/Olympus"},
        {"zone": "Europe"},
        {"region": "UK"},
        {"encoding": "hex"},
        {"columns": {"a_number": "caller"}},
        {"line_columns": {"number": "0"}},
    ],
)
def test_a_wrong_setting_is_refused_before_any_file_is_read(setting: dict[str, Any]) -> None:
    with pytest.raises(ValidationError):
        Reading(**setting)


def test_accents_have_one_spelling_and_a_line_s_bad_time_names_its_own_flag(tmp_path: Path) -> None:
    path = tmp_path / "lines.csv"
    rows = f"number,event,time,account\na,connected,{T1},Ko\u0308ln\nb,connected,45306,\n"
    path.write_text(rows, "utf-8")
    [batch] = read_lines([path], Reading())
    assert [event.account for event in batch.events] == ["K\u00f6ln"]
    assert "set --line-time-format" in batch.refused[0].detail


def test_files_read_side_by_side_come_in_turn_and_so_does_a_fault(tmp_path: Path) -> None:
    paths, seen = [tmp_path / f"{n}.csv" for n in range(9)], []
    for n, path in enumerate(paths):
        # The first takes longest.
        path.write_text("caller,callee,start\n" + f"n{n},b,{T1}\n" * (1 if n else 50_000))
    paths[6].write_bytes(b"%PDF-1.7")
    paths[7].write_bytes(b"Rar!\x1a")

    def read() -> None:
        for batch in read_calls(paths, Reading(), opened=lambda source, _: seen.append(source)):
            seen.append(batch.frame["caller"][0])

    with pytest.raises(InputError, match=r"6\.csv: is a PDF"):
        read()
    assert seen == [one for n in range(6) for one in (paths[n], f"n{n}")]
