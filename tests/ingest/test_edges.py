import gzip

import pytest

from callprint.exposure.edges import read_edges
from callprint_detector.errors import InputError


def read(tmp_path, content):
    file = tmp_path / "edges"
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    names, a, b = read_edges([file], "utf-8-sig")
    return [(names[x], names[y]) for x, y in zip(a, b, strict=True)]


@pytest.mark.parametrize(
    "content",
    [
        "# Nodes: 3, edges: 2\n# FromNodeId\tToNodeId\n007\t7\n7\t+44\n",
        gzip.compress(b"007 7\n7 +44"),
        "% konect\n  007   7 1\n\n7\t+44 1\n",
        "007 7 {'weight': 1, 'day': 2}\n7 +44 {'weight': 1, 'day': 2}\n",
        '\ufeffSource,Target\r\n"007", "7"\r\n,\r\n7,+44,\r\n',
        "Calls in May\n\nweight;to;from\n0,5;7;007\n1,5;+44;7\n",
        "who,whom\n007,7\nwho,whom\n7,+44\n",
        "\uff10\uff10\uff17,7\n\uff17,+44\n",
        "007 7 0,5\n7 +44 1,25\n",
        "source,caller,callee\nmsc0,007,7\nmsc0,7,+44\n",
        "source,target\n007,7.0\n7,+44\n",
        ",u,v\n0,007,7\n1,7,+44\n",
    ],
)
def test_every_form_gives_the_same_edges(tmp_path, content):
    assert read(tmp_path, content) == [("007", "7"), ("7", "+44")]


def test_names_stay_whole(tmp_path):
    assert read(tmp_path, 'node_1,node_2\n"Lee, Ann",Bo Ek\n') == [("Lee, Ann", "Bo Ek")]


@pytest.mark.parametrize(
    ("first", "is_edge"),
    [("msisdn1,msisdn2", False), ("0,1", False), ("user1,user2", True)],
)
def test_a_numbered_header_is_told_from_an_edge(tmp_path, first, is_edge):
    assert len(read(tmp_path, f"{first}\nuser2,user7\nuser7,user9\n")) == 2 + is_edge


def test_a_word_among_numbers_is_warned_of(tmp_path, caplog):
    assert len(read(tmp_path, "source,target\n1,2\n2,3\n3,#VALUE!\n")) == 3
    assert "line 4: '#VALUE!' is read as a person" in caplog.text


def test_a_first_row_that_may_be_a_header_is_warned_of(tmp_path, caplog):
    assert len(read(tmp_path, "who,whom\nann,bo\nbo,cy\n")) == 3
    assert "first row is read as an edge" in caplog.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"source": 1, "target": 2}\n', "is JSON"),
        ("# nothing\n", "has no edge"),
        ("1 2\n3\n", "line 2: an edge needs two ids"),
        ("1,2\n,3\n", "line 2: an id is empty"),
        ("1,2\n3,NaN\n", "line 2: 'NaN' stands for a missing id"),
        ("1 2\n2 3 4\n", "line 2 has 3 fields"),
        ('1,2\n"2,3\n', "line 2: a quote"),
        ("1,2\n4.47912E+11,3\n", "line 2: a spreadsheet has rounded"),
        ("1 2\n".encode("utf-16"), "--encoding"),
        (gzip.compress(b"1 2\n" * 99)[:-9], "cut short"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)
