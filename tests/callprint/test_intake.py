"""The checks that every command shares, and reading in pieces."""

import pickle
import re
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

from callprint.files.checking.spellings import find_split, require_same_spelling
from callprint.files.checking.survey import survey
from callprint.files.checking.tally import Tally
from callprint.files.holding import HeldHere
from callprint.files.intake import Intake, Snapshot
from callprint_detector.errors import InputError
from callprint_detector.method import Method
from callprint_ingest.parsing.reading import Reading

NATIONAL = [f"79{n:08}" for n in np.random.default_rng(0).choice(10**8, 300, replace=False)]
LINES = "number,event,time\n" + "".join(f"+44{n},connected,2020-01-01\n" for n in NATIONAL)


@pytest.fixture
def intake(tmp_path):
    def intake(callee=lambda n: f"+44{n}", day=lambda at: "2025-04-01", lines=LINES, **reading):
        """Each line calls the next. One callee in ten is spelt by `callee`."""
        pairs = enumerate(pairwise(NATIONAL))
        rows = (f"+44{a},{f'+44{b}' if at % 10 else callee(b)},{day(at)}\n" for at, (a, b) in pairs)
        (tmp_path / "calls.csv").write_text("caller,callee,start\n" + "".join(rows))
        (tmp_path / "lines.csv").write_text(lines)
        return Intake([tmp_path / "calls.csv"], [tmp_path / "lines.csv"], Reading(**reading))

    return intake


def warnings(intake):
    for _ in (*intake.calls(), *intake.events()):
        pass
    return intake.warnings()


@pytest.mark.parametrize(
    "form", ["0{}", "{}", "44{}", "0044{}", "90{}", "D123{}", "+441{}", "4:+44{}", "+44{}p"]
)
def test_a_second_spelling_is_found_and_its_rule_joins_them(intake, form):
    [warning] = warnings(intake(form.format))
    assert (warning.check, warning.serious) == ("spelling", True)
    assert warning.message.startswith("30 numbers")
    rules = dict(x.split("=") for x in re.search("--rewrite '(.*)'", warning.message)[1].split(","))
    mended = intake(form.format, rewrite=rules)
    assert warnings(mended) == []
    assert set(mended.tally.called.rows["number"]) == {f"+44{n}" for n in NATIONAL}


def test_a_split_is_found_in_a_sample_that_stays_small(intake, monkeypatch):
    monkeypatch.setattr("callprint.files.checking.tally._MOST_SAMPLED", 100)
    split = intake("0{}".format)
    [warning] = warnings(split)
    assert warning.message.startswith("about ") and "--region GB" in warning.message
    assert 25 < len(split.tally.called.rows) <= 100


def test_numbers_that_end_alike_by_chance_are_not_split():
    ends = np.random.default_rng(1).integers(0, 3000, (4, 2000))
    starts = ("+447911", "+447922", "+12125", "+4917155")
    lines, *others = ({f"{a}{n:07}" for n in some} for a, some in zip(starts, ends, strict=True))
    assert find_split(lines, set().union(*others), Reading()) is None
    counted = {str(n) for n in (*range(1_000_000, 1_001_000), *range(11_000_000, 11_001_000))}
    assert find_split(counted, counted, Reading()) is None


@pytest.mark.parametrize(
    ("changes", "check", "words"),
    [
        ({"callee": lambda _: "internet"}, "words", "30 values of callee.*'internet' is a name"),
        ({"day": lambda at: f"25/04/{at % 9 + 1:02}", "date_order": "dmy"}, "dates", "ymd"),
        ({"day": lambda at: f"06/{at % 9 + 1}/2024", "date_order": "dmy"}, "dates", "only 9"),
        ({"day": lambda _: "1743499800", "time_format": "epoch-ms"}, "dates", "1970-01-21"),
        (
            {"lines": LINES.replace("2020-01-01", "20179"), "line_time_format": "spreadsheet"},
            "dates",
            "1955-03-31.*epoch-days",
        ),
        ({"lines": LINES.replace("2020-01-01", "2504010930")}, "dates", "2049"),
        ({"lines": LINES.replace("+4479", "+4478", 200)}, "unseen", "most lines"),
    ],
)
def test_what_makes_no_sense_is_logged_once_all_is_read(intake, caplog, changes, check, words):
    [warning] = warnings(intake(**changes))
    assert warning.check == check and re.search(words, warning.message)
    assert caplog.messages == [warning.message]


def test_a_snapshot_that_cannot_show_a_restoration_is_warned_of(tmp_path):
    rows = (f"{n},2020-01-01,suspended,2025-01-01\n" for n in NATIONAL)
    (tmp_path / "table").write_text("number,activated,status,status_time\n" + "".join(rows))
    twice = Intake([], [Snapshot(tmp_path / "table")] * 2)
    assert sum(map(len, twice.events())) == 2 * len(NATIONAL)
    assert [warning.check for warning in twice.warnings()] == ["reasons", "snapshot"]


@pytest.mark.parametrize(
    ("stored", "reading", "now"),
    [
        ("+49492215512{:03}", {"region": "DE"}, "+492215512000"),
        ("+49447911120{:03}", {"region": "DE"}, "+447911120000"),
        ("+5215541237{:03}", {}, "+525541237000"),
        ("447911120{:03}00", {}, "447911120000"),
        ("447911120{:03}00", {"region": "GB"}, "447911120000"),
        ("+447911120{:03}#", {}, "+447911120000"),
        ("07911120{:03}", {"region": "GB"}, "+447911120000"),
        ("+447911120{:03}", {"rewrite": {"+44XXXXXXXXXX": "0"}}, "07911120000"),
    ],
)
def test_a_store_s_lines_are_never_respelt(stored, reading, now):
    with pytest.raises(InputError, match=re.escape(f"read as '{now}'")):
        require_same_spelling([stored.format(n) for n in range(200)], Reading(**reading))


@pytest.mark.parametrize(
    ("stored", "reading"),
    [
        ("+492215512{:03}", {"region": "DE"}),
        ("+49492215512{:03}", {"region": "DE", "rewrite": {"49XXXXXXXXX*": "+4949"}}),
        ("+4479111{:03}00", {"region": "GB"}),
        ("07911120{:03}", {}),
    ],
)
def test_settings_that_keep_a_store_s_spelling_are_taken(stored, reading):
    require_same_spelling([stored.format(n) for n in range(200)], Reading(**reading))


class Elsewhere:
    """A `Holder` whose tasks and results pass through pickle, as they do between processes."""

    def hold(self, pieces, read, progress):
        held, read = HeldHere(), pickle.loads(pickle.dumps(read))
        return held, [pickle.loads(pickle.dumps(read(piece, held.add))) for piece in pieces]


@pytest.mark.parametrize("form", ["csv", "quoted", "parquet"])
def test_pieces_add_up_to_the_whole(intake, form):
    whole = intake("0{}".format, lambda at: f"{at % 20 + 1:02}/04/2025" if at % 50 else "soon")
    [path] = whole.call_files
    if form == "quoted":
        path.write_text(
            path.read_text().replace("\n", ',"two\nlines"\n').replace('"two\nlines"', "x", 1)
        )
    elif form == "parquet":
        pl.read_csv(path, infer_schema=False).write_parquet(path, row_group_size=40)
    pieces = pickle.loads(pickle.dumps(whole.pieces(1000)))
    assert (len(pieces) > 3) == (form != "quoted")
    assert sum(piece.size for piece in pieces) == whole.size
    tallies = [Tally() for _ in pieces]
    frames = [b.frame for piece, t in zip(pieces, tallies, strict=True) for b in piece.calls(t)]
    gathered = whole.only([path])
    gathered.gather(pickle.loads(pickle.dumps(tallies)))
    assert pl.concat(frames).equals(pl.concat(batch.frame for batch in whole.calls()))
    assert (gathered.calls_by_tick, gathered.refused) == (whole.calls_by_tick, {"bad_time": 6})
    assert gathered.tally.examples == whole.tally.examples
    assert gathered.warnings() == whole.warnings() != []
    assert survey(whole, Method(), workers=Elsewhere()) == survey(whole, Method())


def test_check_gives_up_on_a_file_of_nothing_but_bad_rows(intake, monkeypatch):
    monkeypatch.setattr("callprint.files.checking.survey._HOPELESS", 50)
    monkeypatch.setattr("callprint_ingest.files.text.BLOCK", 1000)
    calls, _ = survey(intake(day=lambda _: "soon"), Method()).files
    assert calls.refused < 100 and "the rest was not read" in calls.error
