"""Tables that need more than a column for each field, and files that would exhaust memory."""

import json
import subprocess
import sys
from datetime import datetime

import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import callprint
from callprint import InputError, Reading
from callprint.settings import Settings
from callprint_ingest.files.opening import read_calls, read_lines
from callprint_ingest.parsing.batches import line_message
from callprint_ingest.parsing.messages import Decoder

ROW = {"number": "+15550100001", "event": "connected", "time": "2025-04-01", "Acct No": "A1001"}
ROW |= {"first name": "Ana", "middle name": "NULL", "surname": "Ruiz"}
ROW |= {"street": "Mill Road", "house_no": "12.0", "a+b": "7 Quay"}


def settings_of(text, tmp_path):
    (file := tmp_path / "callprint.toml").write_text(text)
    return Settings.load(file=file, environment={})


def test_check_suggests_the_columns_to_join_and_every_format_joins_them(tmp_path):
    table = pl.DataFrame([ROW])
    table.write_csv(tmp_path / "a.csv")
    table.write_parquet(tmp_path / "a.parquet")
    table.write_ndjson(tmp_path / "a.jsonl")
    files = list(tmp_path.iterdir())
    reading = settings_of(callprint.check(lines=files).verdict.settings, tmp_path).reading
    [event] = Decoder(reading).lines([json.dumps(ROW).encode()]).events
    assert (event.name, event.address, event.account) == ("Ana Ruiz", "12 Mill Road", "A1001")
    assert [one for batch in read_lines(files, reading) for one in batch.events] == [event] * 3
    assert Decoder(reading).lines([line_message(event)]).events == [event]
    [batch] = read_lines(files[:1], Reading(line_columns={"address": "a+b"}))
    assert batch.events[0].address == "7 Quay"


def test_check_works_out_whose_imei_each_file_has_and_gives_each_its_settings(tmp_path):
    rows = [("+15550100001", f"+1555020000{at}") for at in range(5)]
    for name, step in (("mo-20250401.csv", 1), ("mt-20250401.csv", -1)):
        lines = (f"{','.join(row[::step])},2025-04-01,490154203237518\n" for row in rows)
        (tmp_path / name).write_text("caller,callee,start,IMEI\n" + "".join(lines))
    files = sorted(tmp_path.iterdir())
    reading = settings_of(callprint.check(files).verdict.settings, tmp_path).reading
    assert list(reading.files) == ["mo-*.csv", "mt-*.csv"]
    out, back = (batch.frame for batch in read_calls(files, reading))
    assert [frame["caller_device"].count() for frame in (out, back)] == [5, 0]
    assert [frame["callee_device"].count() for frame in (out, back)] == [0, 5]


def test_one_error_names_every_missing_column_and_a_mapping_in_the_file(tmp_path):
    (file := tmp_path / "calls.csv").write_text("caller,b,c\n1,2,3\n")
    with pytest.raises(
        InputError, match=r"callee, and no column for start .* callee=COLUMN,start="
    ):
        list(read_calls([file], Reading()))
    reading = settings_of('columns = {callee = "b", start = "WHEN"}', tmp_path).reading
    with pytest.raises(InputError, match=r"'WHEN' for start .* from columns in .*callprint\.toml"):
        list(read_calls([file], reading))


@pytest.mark.parametrize(
    ("text", "example"),
    [
        ('columns = ["A", "B"]', 'columns = {"caller" = "A", "callee" = "B"}'),
        ('identifiers = {email = "MAIL"}', 'identifiers = ["email", "id_document=DOC_NO"]'),
        ("looks = 3", "looks = [1, 2, 3, 7, 14, 28]"),
        ("[method]\nq = 0.1", "with no [method] above"),
        ('[files."a*"]\nzone = "Mars"', "zone for 'a*': unknown zone"),
        ('[files."a*"]\nq = 0.1', "q is no setting that can differ by file"),
    ],
)
def test_a_setting_of_the_wrong_shape_is_shown_the_right_one(tmp_path, text, example):
    with pytest.raises(InputError) as raised:
        settings_of(text, tmp_path)
    assert example in str(raised.value)


_READ = """
import sys, pathlib
from callprint_ingest.files.opening import Reading, read_calls
for name in sys.argv[1:]:
    [batch] = read_calls([pathlib.Path(name)], Reading())
    print(batch.frame["start"].to_list(), {bad.cause for bad in batch.refused})
"""


def test_a_far_cell_and_a_long_value_in_every_row_take_little_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["caller", "callee", "start"])
    book.active.append([15550100001, "+15550100002", datetime(2025, 4, 1, 0, 0, 7)])  # noqa: DTZ001
    book.active["IV1048576"] = "x"
    book.save(tmp_path / "far.xlsx")
    long = pa.DictionaryArray.from_arrays(pa.array([0] * 400), ["9" * 50_000_000])
    table = pa.table({"caller": long, "callee": ["1"] * 400, "start": ["2025-04-01"] * 400})
    pq.write_table(
        table,
        tmp_path / "long.parquet",
        compression="zstd",
        store_schema=False,
        dictionary_pagesize_limit=1 << 30,
    )
    command = ["bash", "-c", 'ulimit -v 4000000; exec "$@"', "-", sys.executable, "-c", _READ]
    files = tmp_path / "far.xlsx", tmp_path / "long.parquet"
    done = subprocess.run([*command, *files], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["[1743465607] set()", "[] {'too_long'}"], done.stderr
