"""Archives, object stores, workbooks, Avro files, and text and JSON in unusual shapes."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import tarfile
import zipfile
from datetime import UTC, date, datetime, time

import fastavro
import fsspec
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from callprint_detector.errors import InputError
from callprint_ingest.files.opening import describe, read_calls, read_lines
from callprint_ingest.files.sources import expand
from callprint_ingest.parsing.reading import Reading
from tests.ingest.test_files import BODY, CALLS, CLEAN, JSON_LINES, RECORDS, T1, T2, calls_in

MOMENTS = [datetime.fromtimestamp(seconds, UTC) for *_, seconds in CALLS]
FIXED = f"CALLER   CALLEE   START\n007      b        {T1}\nb        c        {T2}\n"


@pytest.fixture
def write(tmp_path):
    def write(content, name="export"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def zipped(**members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name.replace("_", "."), text)
    return packed.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def avro_file(codec):
    when = {"type": "long", "logicalType": "timestamp-millis"}
    parties = [{"name": name, "type": ["null", "string"]} for name in ("src", "dst")]
    schema = {"type": "record", "name": "Call", "fields": [*parties, {"name": "ts", "type": when}]}
    rows = [{"src": a, "dst": b, "ts": seconds * 1000} for a, b, seconds in CALLS]
    fastavro.writer(saved := io.BytesIO(), schema, rows, codec)
    return saved.getvalue()


def tarred():
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("calls.csv"))
    return packed.getvalue()


COMPRESSED = {
    "bz2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": b"".join(pa.compress(x.encode(), "zstd", True) for x in CLEAN.splitlines(True)),
    "avro": avro_file("deflate"),
}
SAME_CALLS = COMPRESSED | {
    "avro, snappy": avro_file("snappy"),
    "hive": CLEAN.replace(",", "\x01"),
    "fenced bars": CLEAN.replace(",", "~|~"),
    "back to back": JSON_LINES.replace("\n", ""),
    "a page": json.dumps({"uri": "x", "links": [{"rel": "next"}], "records": RECORDS}, indent=1),
    "a deep page": json.dumps({"response": {"cdrs": RECORDS, "count": 2}}),
    "a page a line": "".join(json.dumps({"data": [record]}) + "\n" for record in RECORDS),
    "a page that echoes its query": json.dumps({**RECORDS[0], "items": RECORDS}),
    "records with legs": "".join(json.dumps({**r, "legs": RECORDS}) + "\n" for r in RECORDS),
    "envelopes": "".join(json.dumps({"_id": 1, "_source": r}) + "\n" for r in RECORDS),
    "connect": "".join(json.dumps({"schema": {}, "payload": r}) + "\n" for r in RECORDS),
    "a bad byte that is not read": CLEAN.replace("\n", ",Zoë\n").encode("cp1252"),
    "a bad byte in JSON": JSON_LINES.replace("{", '{"name": "Zoë", ').encode("cp1252"),
}


@pytest.mark.parametrize("form", SAME_CALLS)
def test_every_form_gives_the_same_calls(write, form):
    assert calls_in(write(SAME_CALLS[form])) == CALLS


@pytest.mark.parametrize("form", COMPRESSED)
def test_a_compressed_file_that_is_cut_short_says_so(write, form):
    with pytest.raises(InputError, match=r"export: .*(cut short|Truncated)"):
        calls_in(write(COMPRESSED[form][:-6]))


@pytest.mark.parametrize(
    ("content", "setting", "value"),
    [
        (CLEAN.replace(",", "~"), "delimiter", "~"),
        (CLEAN.replace(",", "#~"), "delimiter", "#~"),
        (CLEAN.replace(",", "¦"), "delimiter", "¦"),
        (CLEAN.replace(",", " "), "delimiter", " "),
        (FIXED, "widths", (9, 9, 20)),
    ],
)
def test_an_unusual_layout_names_the_setting_that_reads_it(write, content, setting, value):
    with pytest.raises(InputError, match=f"--{setting}") as refusal:
        calls_in(write(content))
    assert setting != "widths" or "--widths 9,9,20" in str(refusal.value)
    assert calls_in(write(content), **{setting: value}) == CALLS
    headless, positions = content.split("\n", 1)[1], {"caller": 1, "callee": 2, "start": 3}
    assert calls_in(write(headless), columns=positions, **{setting: value}) == CALLS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (tarred(), "a tar archive"),
        (b"7z\xbc\xaf\x27\x1c", "a 7z archive"),
        (b"ORC\x11\0\0", "ORC"),
        ('<?xml version="1.0"?><calls/>', "XML"),
        (gzip.compress(gzip.compress(b"a")), "twice over"),
        (bytes(range(128, 256)), "binary"),
        (json.dumps([["a", "b", T1]]), "records are lists"),
        (json.dumps({"value": json.dumps(RECORDS[0])}), "'value' has JSON as text"),
        (json.dumps({"cdr": {"a": 1, "b": 2}}), "among 'cdr.a', 'cdr.b'"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged, or has a password"),
    ],
    ids=range(10),
)
def test_what_cannot_be_read_is_named(write, content, cause):
    with pytest.raises(InputError, match=f"export: .*{cause}"):
        calls_in(write(content))


def test_a_bad_byte_costs_its_call_but_stops_a_file_of_lines(write):
    [batch] = read_calls([write(f"{CLEAN}é,b,{T1}".encode("cp1252"))], Reading())
    assert (len(batch), [(bad.row, bad.cause) for bad in batch.refused]) == (2, [(4, "encoding")])
    lines = write(f"number,event,time,name\n1,restored,{T1},Zoë".encode("cp1252"))
    with pytest.raises(InputError, match=r"line 2: .*--line-encoding"):
        list(read_lines([lines], Reading()))


def test_a_zip_archive_gives_its_tables(write):
    archive = write(zipped(b_csv=CLEAN, a_csv=CLEAN, log_json=JSON_LINES[:20] + "}"))
    files = pickle.loads(pickle.dumps(expand([str(archive)])))
    assert [str(file) for file in files] == [f"{archive}/a.csv", f"{archive}/b.csv"]
    assert [calls_in(file) for file in files] == [CALLS, CALLS]
    assert [calls_in(file) for file in expand([f"zip://a.csv::{archive}"])] == [CALLS]


def test_an_object_store_is_read_by_url(tmp_path):
    store, bucket = fsspec.filesystem("memory"), f"memory://{tmp_path.name}"
    store.pipe(f"{bucket}/april/1.csv.gz", gzip.compress(CLEAN.encode()))
    store.pipe(f"{bucket}/april/2.zip", zipped(calls_csv=CLEAN))
    store.pipe(f"{bucket}/april/_SUCCESS", b"done")
    assert [calls_in(file) for file in expand([f"{bucket}/april"])] == [CALLS, CALLS]
    assert [file.name for file in expand([f"{bucket}/*/*.gz"])] == ["1.csv.gz"]
    with pytest.raises(InputError, match="may: no such file"):
        expand([f"{bucket}/may"])


def test_a_store_that_cannot_be_opened_keeps_its_password_out_of_the_message():
    with pytest.raises(InputError, match="nosuch://host/calls: Protocol not known") as refusal:
        expand(["nosuch://ann:hunter2@host/calls?signature=hunter2"])
    assert "hunter2" not in str(refusal.value)


def test_a_workbook_is_read_by_its_values_from_every_sheet_that_fits(write):
    header = ["From", "To", "Date", "Time", "Duration"]
    path = write(
        workbook(
            April=[["Calls"], [], header, ["007", 447911120001, date(2025, 4, 1), time(9, 30), 62]],
            More=[header, [], [None, "c", date(2025, 4, 13), time(21, 5), time(0, 1, 2)]],
            Lines=[["number", "event", "time"], [7, "connected", datetime(2025, 4, 1, 9, 30)]],  # noqa: DTZ001
        )
    )
    frames = [batch.frame for batch in read_calls([path], Reading())]
    assert [row[:5] for frame in frames for row in frame.rows()] == [
        (4, "007", "447911120001", CALLS[0][2], 62),
        (3, None, "c", CALLS[1][2], 62),
    ]
    assert describe(path, Reading()).left_out[0].name.endswith("sheet Lines")
    assert [event[:3] for b in read_lines([path], Reading()) for event in b.events] == [
        ("7", "connected", CALLS[0][2])
    ]


@pytest.mark.parametrize(("int96", "moved"), [(True, 0), (False, 19_800)])
def test_the_zone_moves_parquet_times_unless_they_are_instants(tmp_path, int96, moved):
    naive = [moment.replace(tzinfo=None) for moment in MOMENTS]
    table = pa.table({"caller": ["007", "b"], "callee": ["b", "c"], "start": naive})
    pq.write_table(table, tmp_path / "calls", use_deprecated_int96_timestamps=int96)
    expected = [(a, b, seconds - moved) for a, b, seconds in CALLS]
    assert calls_in(tmp_path / "calls", zone="Asia/Kolkata") == expected


@pytest.mark.parametrize(
    ("start", "unit", "end"),
    [(f"caller,callee,start\n{BODY}", "x\n", ""), ("", "{}\n", ""), ("[", "{},", "{}]")],
)
def test_a_flood_of_tiny_bad_records_comes_in_bounded_batches(write, monkeypatch, start, unit, end):
    monkeypatch.setattr("callprint_ingest.files.text.MOST_LINES", 20_000)
    path = write(gzip.compress((start + unit * 400_000 + end).encode(), 1))
    assert 0 < len(next(read_calls([path], Reading())).refused) <= 20_000


def test_a_long_document_keeps_its_records_and_their_lines(write, monkeypatch):
    monkeypatch.setattr("callprint_ingest.files.json_files._CHUNK", 150)
    path = write(json.dumps({"calls": RECORDS * 50}, indent=1))
    assert calls_in(path) == CALLS * 50
    rows = [row for batch in read_calls([path], Reading()) for row in batch.rows]
    assert rows == list(range(3, 503, 5))
