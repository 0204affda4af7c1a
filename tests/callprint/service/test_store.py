"""Backups, formats and erasure, on a real store."""

import gzip
import json
from contextlib import nullcontext
from pathlib import Path

import pytest

from callprint.files import loading
from callprint.files.intake import Intake
from callprint.service import backups
from callprint_cypher.connection import query
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.privacy.erasing import erase
from callprint_cypher.store import labels, schema, snapshots
from callprint_cypher.store.state import Store
from callprint_detector.cases.erasure import ERASED
from callprint_detector.closing import close_tick
from callprint_detector.errors import CallprintError, InputError
from callprint_detector.graph import Overtaken
from harness.deployment import eventually
from harness.histories import History
from tests.callprint.service.test_loading import split

FORMAT_1 = Path(__file__).with_name("format-1.backup.gz")


def everything(deployment):
    """Every node but the store's own, and every relationship, as text."""
    run = deployment.connection.run_text
    nodes = run("MATCH (n:!Store) RETURN labels(n), properties(n)")
    for _, properties in nodes:
        # Restoring derives lines afresh, which marks their cases and takes their events.
        properties.pop("touched", None), properties.pop("pending", None)
    held = run("MATCH (l)-[:HOLDS]->(n) RETURN l.since, n.id")
    return sorted(json.dumps(row, sort_keys=True) for row in nodes + held + deployment.contacts())


@pytest.fixture
def restored(deployment):
    backups.restore(deployment.connection, FORMAT_1)
    return deployment


def stored_alerts(deployment):
    bodies = deployment.connection.run_text(
        "MATCH (m:CallprintMessage {kind: 'alerts'}) RETURN m.body"
    )
    return [json.loads(body) for (body,) in bodies]


def test_a_backup_of_a_running_store_resumes_and_gives_the_same_alerts(deployment, tmp_path):
    history, file = History(3, days=16), tmp_path / "store.backup.gz"
    calls, lines = history.write(tmp_path)
    early, late = split(calls, 2)
    expected = [alert for closing in history.closings() for alert in closing.alerts]
    Store(deployment.connection, history.start)
    service = deployment.spawn("run", env=history.variables())
    deployment.cli("send", early, "--lines", lines)
    eventually(lambda: deployment.store.state().closed > history.start + 2)
    deployment.cli("backup", file)
    assert file.stat().st_mode & 0o077 == 0
    deployment.cli("send", late)
    eventually(lambda: deployment.store.state().closed > history.start + 9)
    service.terminate()
    service.wait()

    assert "add --replace" in deployment.cli("restore", file, status=2).stderr
    deployment.cli("restore", file, "--replace")
    assert deployment.store.state().closed < history.start + 9
    assert deployment.store.positions()
    deployment.cli("run", "--through", history.through, env=history.variables())
    assert deployment.alerts() == expected
    assert {r.value for r in deployment.records("alerts")} == {a.to_bytes() for a in expected}
    assert deployment.contacts() == history.contacts()


def test_a_store_of_format_1_opens_whole_and_goes_on(restored, tmp_path):
    store = restored.store
    parts = [json.loads(line) for line in gzip.decompress(FORMAT_1.read_bytes()).splitlines()]
    assert {part["label"] for part in parts[1:-1]} == {*labels.BACKED_UP, "Store", "CONTACT"} - {
        "Audit",
        "Calibration",
        "Hold",
        "Settings",
    }
    pairs = sorted((a, b, sorted(t)) for part in parts for a, b, t in part.get("pairs", ()))
    assert restored.contacts() == pairs
    [erased] = (
        node for part in parts if part.get("label") == "Forgotten" for node in part["nodes"]
    )
    salt = parts[1]["nodes"][0]["salt"]
    assert restored.connection.read("erasure/forgotten") == [
        [erased["id"], salt, erased["through"]]
    ]
    state, graph = store.state(), Neo4jGraph(restored.connection)
    assert store.last_report().tick == state.closed
    assert all(
        graph.decisions.alerts([alert["id"]]).get(alert["id"]).evidence
        for alert in stored_alerts(restored)
    )

    before = everything(restored)
    backups.back_up(restored.connection, tmp_path / "again")
    backups.restore(restored.connection, tmp_path / "again", replace=True)
    assert everything(restored) == before
    assert close_tick(graph, state.method, state.start, state.closed + 1).report.family_size


def test_a_backup_holds_every_kind_of_node(restored):
    indexed = restored.connection.run_text(
        "SHOW INDEXES YIELD * WHERE entityType = 'NODE' RETURN labelsOrTypes"
    )
    found = {label.removeprefix(labels.PREFIX) for (some,) in indexed for label in some or ()}
    assert found - {"Store"} <= {*labels.BACKED_UP, *labels.OTHERS}
    dumped = query("backup/records") + query("backup/logs")
    assert all(labels.PREFIX + label in dumped for label in labels.BACKED_UP)


def test_an_older_store_is_migrated_and_a_newer_one_refused(restored, monkeypatch):
    now, steps = schema.FORMAT, []
    with monkeypatch.context() as next_release:
        next_release.setattr(schema, "FORMAT", now + 1)
        next_release.setattr(schema, "MIGRATIONS", {now: [steps.append]})
        Store(restored.connection), Store(restored.connection)
    assert len(steps) == 1
    assert "upgrade callprint" in restored.cli("status", status=2).stderr


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda data: data[:-200], "damaged"),
        (lambda data: gzip.compress(gzip.decompress(data).rsplit(b"\n", 2)[0]), "no end"),
        (lambda data: b"caller,callee,start\n", "not a callprint backup"),
        (lambda data: gzip.compress(b'{"callprint_backup":99}\n'), "upgrade callprint"),
    ],
)
def test_a_bad_backup_leaves_the_store_alone(deployment, tmp_path, spoil, words):
    store = Store(deployment.connection, 5)
    (tmp_path / "bad").write_bytes(spoil(FORMAT_1.read_bytes()))
    with pytest.raises(InputError, match=words):
        backups.restore(deployment.connection, tmp_path / "bad", replace=True)
    assert store.state().start == 5


@pytest.mark.parametrize(
    "node", [b'{"name":"launch"}', b'{"id":"x","number":"1","event":"connected","time":1,"a":{}}']
)
def test_a_backup_that_could_not_be_restored_deletes_nothing(restored, tmp_path, node):
    backups.back_up(restored.connection, file := tmp_path / "backup")
    *lines, end = gzip.decompress(file.read_bytes()).splitlines(keepends=True)
    file.write_bytes(
        gzip.compress(b'%s{"label":"Event","nodes":[%s]}\n%s' % (b"".join(lines), node, end))
    )
    before = everything(restored)
    with pytest.raises(InputError, match="not whole"):
        backups.restore(restored.connection, file, replace=True)
    assert everything(restored) == before


def test_a_backup_under_way_has_no_file_that_a_kill_could_leave(restored, tmp_path):
    (folder := tmp_path / "backups").mkdir()
    seen = []
    backups.back_up(
        restored.connection, folder / "b", lambda *_: lambda _: seen.append([*folder.iterdir()])
    )
    assert seen and not any(seen)
    assert [path.name for path in folder.iterdir()] == ["b"]


def test_a_backup_that_pruning_overtook_says_so(restored):
    store = restored.store
    parts = snapshots.dump(store)
    next(part for part in parts if part.label == "CONTACT")
    Neo4jGraph(restored.connection).prune(store.state().start + 1)
    with pytest.raises(CallprintError, match="run it again"):
        list(parts)


def test_a_forgotten_number_is_nowhere_and_a_replay_does_not_bring_it_back(restored, tmp_path):
    standing = {a["id"]: a for a in sorted(stored_alerts(restored), key=lambda a: a["revision"])}
    one, two, three, *_ = (a for a in standing.values() if a["tier"] != "cleared")
    numbers = one["new_number"], two["old_number"], three["evidence"][0]["contact"]
    graph, state = Neo4jGraph(restored.connection), restored.store.state()

    def erasing_late(stage):
        if stage == "close":
            erase(restored.connection, numbers[0], state.closed + 100)
        return nullcontext()

    # A detector that has read the number must not store what it found.
    with pytest.raises(Overtaken):
        close_tick(graph, state.method, state.start, state.closed + 1, erasing_late)
    erase(restored.connection, numbers[1], state.closed + 100)
    restored.cluster.create_missing()
    spaced = f"{numbers[2][:5]} {numbers[2][5:]}"
    said = restored.cli("forget", spaced).stdout
    assert three["id"] in said
    assert restored.settings.kafka.topic("calls") in said

    calls, lines = History(2).write(tmp_path)
    loading.load(restored.settings, Intake([calls], [lines]))
    closing = close_tick(graph, state.method, state.start, state.closed + 1)
    assert not [row for row in everything(restored) if any(n in row for n in numbers)]
    [cleared] = (alert for alert in closing.alerts if alert.id == two["id"])
    assert (cleared.cleared_because, cleared.old_number) == ("erased", ERASED)
    assert ERASED in {
        shared.contact for shared in graph.decisions.alerts([three["id"]]).get(three["id"]).evidence
    }


def test_a_backup_with_an_endless_line_is_refused_before_it_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(backups, "_LONGEST_LINE", 1 << 20)
    (file := tmp_path / "backup").write_bytes(
        gzip.compress(b'{"callprint_backup":3}\n' + b"x" * (3 << 20))
    )
    with pytest.raises(InputError, match="a line of over 1 MiB"):
        backups.restore(None, file)
