import json
import sys
from html import unescape

import networkx as nx
import pytest
from click.testing import CliRunner

from callprint.cli import callprint
from callprint.lab import cascade_study
from callprint_detector.errors import InputError

# Subscribers +4479…: a triangle, a fourth who calls only outsiders, and a fifth whom all call.
CALLS = [(1, 2), (2, 1), (2, 3), (3, 1), (4, 91), (4, 92), (1, 91), (1, 6)]
CALLS += [(other, 5) for other in (1, 2, 3, 4, 91, 92, 93)]


def number(short):
    return f"+44790000000{short}" if short < 90 else f"+4420700000{short}"


def invoke(*flags, env=None):
    return CliRunner().invoke(callprint, list(map(str, flags)), env=env, catch_exceptions=False)


def exposure(*flags, **options):
    return invoke("exposure", "--cascades", 60, *flags, **options)


def audited(*flags, **options):
    return json.loads(exposure("--format", "json", *flags, **options).stdout)


@pytest.fixture
def edges(tmp_path):
    file = tmp_path / "edges.txt"
    pairs = nx.gnm_random_graph(200, 1000, seed=0).edges
    file.write_text("".join(f"<b>{a} <b>{b}\n" for a, b in pairs))
    return file


@pytest.fixture(autouse=True)
def few_draws_for_the_onset(monkeypatch):
    monkeypatch.setattr("callprint.exposure.onset._MOST_DRAWS", 3)


@pytest.fixture
def files(tmp_path):
    calls, lines = tmp_path / "calls.csv", tmp_path / "lines.csv"
    rows = (f"{number(a)},{number(b)},2025-03-01T10:00:00Z\n" for a, b in CALLS)
    calls.write_text("caller,callee,start\n" + "".join(rows))
    rows = (f"{number(n)},connected,2024-01-01T00:00:00Z\n" for n in (1, 2, 3, 4, 5, 7))
    lines.write_text("number,event,time\n" + "".join(rows))
    return calls, "--lines", lines


def test_the_order_of_rows_changes_nothing(edges):
    first = audited("--edges", edges)
    assert (first["nodes"], first["edges"], first["giant_forms"]) == (200, 1000, True)
    assert first["giant_mean"] > 150 > 5 > first["second_mean"]
    edges.write_text("\n".join(edges.read_text().splitlines()[::-1] * 2))
    assert audited("--edges", edges) == first != audited("--edges", edges, "--random-seed", 1)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ((), "customers, and enough noise to hide them makes the number useless."),
        (("--epsilon", 50), "leaves the number usable."),
        (("--seeds", 100), "could not measure the noise"),
        (("--spread", 0.02), "is safe, as far as this audit can tell"),
    ],
)
def test_the_report_opens_with_a_plain_answer(edges, tmp_path, flags, words):
    printed = exposure("--edges", edges, "--report", tmp_path / "page.html", *flags).stdout
    opening = " ".join(printed.split("\n\n")[0].split())
    assert words in opening and not any(word in opening for word in ("giant", "ε", "Laplace"))
    assert f'<p class="summary">{opening}</p>' in unescape((tmp_path / "page.html").read_text())


def test_only_a_release_needs_opendp(edges, monkeypatch):
    monkeypatch.setitem(sys.modules, "opendp", None)
    assert audited("--edges", edges)["nodes"] == 200
    with pytest.raises(InputError, match=r"callprint\[exposure\]"):
        exposure("--edges", edges, "--release", 5)


def test_several_edge_lists_make_one_graph(edges, tmp_path):
    (tmp_path / "more").write_text("1 2\n")
    assert audited("--edges", edges, "--edges", tmp_path / "more")["edges"] == 1001


def test_people_are_named_only_on_request(edges, tmp_path):
    report = tmp_path / "report.html"
    assert "<b>" not in exposure("--edges", edges, "--report", report).stdout
    assert "&lt;b&gt;" not in report.read_text() and "certifies no privacy" in report.read_text()
    assert (
        exposure("--edges", edges, "--report", report, "--individuals", 3).stdout.count("<b>") == 3
    )
    assert report.read_text().count("&lt;b&gt;") == 3 and "<b>" not in report.read_text()
    assert len(audited("--edges", edges, "--individuals", "all")["individuals"]) == 200


def test_a_release_ignores_the_seed_and_warns(edges):
    flags = "--edges", edges, "--release", 123, "--epsilon", 1e-6, "--random-seed", 1
    one, other = exposure(*flags), exposure(*flags)
    assert int(one.stdout) != int(other.stdout)
    assert "certifies no privacy" in one.stderr and "useless" in one.stderr


def test_a_release_shows_no_trace_of_the_true_count(edges, monkeypatch):
    def output(count, *flags):
        monkeypatch.setattr("callprint.exposure.release.discrete_laplace", lambda _: 90 - count)
        return exposure("--edges", edges, "--release", count, "--epsilon", 50, *flags).output

    assert output(2) == output(150) and "useless" not in output(2)
    assert output(2, "--format", "json") == output(150, "--format", "json")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--release", 5, "--seeds", 100), "nothing is released"),
        (("--release", 201), "more than the graph's 200"),
        (("--seeds", 201), "--seeds 201"),
        (("--core", 50), "50-core is empty"),
    ],
)
def test_what_cannot_be_done_is_refused(edges, flags, cause):
    with pytest.raises(InputError, match=cause):
        exposure("--edges", edges, *flags)


@pytest.mark.parametrize(
    "flags",
    [
        ("--region", "GB"),
        ("--spread", "nan"),
        ("--spread", 30),
        ("--epsilon", 0),
        ("--individuals", "x"),
        ("a.csv",),
    ],
)
def test_bad_flags_are_refused(edges, flags):
    assert exposure("--edges", edges, *flags).exit_code == 2


def test_who_is_a_subscriber_in_call_files(files):
    def size(*flags):
        result = audited(*flags)
        return result["nodes"], result["edges"]

    assert size(*files) == (6, 7)
    assert size(*files, "--hub-limit", 6) == (5, 3)
    assert size(*files, "--hub-limit", 6, "--ignore", "+4420*") == (6, 7)
    assert size(*files, "--ignore", number(1)) == (5, 4)
    assert size(files[0], "--on-net", "+4479") == (6, 8)
    assert size(files[0]) == (7, 6)


def test_the_store_gives_the_audit_of_its_files(deployment, files, monkeypatch):
    monkeypatch.setattr("callprint_cypher.graph.subscribers._NUMBERS_AT_ONCE", 2)
    env = deployment.variables
    assert invoke("load", *files, env=env).exit_code == 0
    for flags in ((), ("--hub-limit", 6), ("--hub-limit", 6, "--ignore", "+4420*")):
        flags = (*flags, "--individuals", "all")
        assert audited(*flags, env=env) == audited(*files, *flags)
    deployment.store.use_method(deployment.settings.method.model_copy(update={"hub_limit": 6}))
    assert audited(env=env)["nodes"] == 5


def test_reproduce_marks_the_rows_that_differ(edges, tmp_path, monkeypatch):
    monkeypatch.setattr(cascade_study, "PERCOLATIONS", 300)
    monkeypatch.setattr(cascade_study, "CHUNG_LU", cascade_study.CHUNG_LU[2:])
    with pytest.raises(InputError, match="has no ca-GrQc"):
        invoke("reproduce", "cascades", tmp_path)
    for name in ("ca-GrQc.txt", "CA-HepTh.txt"):
        (tmp_path / name).write_text(edges.read_text())
    rows = invoke("reproduce", "cascades", tmp_path).stdout.splitlines()
    marked = [row.split()[0] for row in rows if row.endswith("does not reproduce")]
    assert marked == ["ca-GrQc", "ca-HepTh"] * 2 + ["Chung–Lu,"]
