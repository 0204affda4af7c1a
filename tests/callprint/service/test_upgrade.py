"""What earlier releases wrote: a17f6e9 in format 1, 7b944fd in 2, and b56e28f in 3."""

import gzip
import json
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from callprint.service import backups, privacy_log
from callprint_cypher.cases.casebook import Casebook
from callprint_cypher.privacy.exporting import export
from callprint_cypher.privacy.holds import Hold, holds
from callprint_cypher.store.accepted import Accepted
from callprint_cypher.store.format_2 import labels as relabelling
from callprint_cypher.store.state import Store
from callprint_cypher.tombstones import Tombstone
from callprint_detector.cases.alerts import Alert
from callprint_detector.errors import InputError, Outage
from callprint_detector.method import Method
from callprint_detector.records.lines import LineEvent, derive_lines

HERE = Path(__file__).parent
OLD, FORMAT_2, FORMAT_3 = (
    json.loads(gzip.decompress((HERE / f"format-{n}.store.json.gz").read_bytes()))
    for n in (1, 2, 3)
)
BACKUP = HERE / "format-1-verdicts.backup.gz"
FOREIGN = """
CREATE (c:Case {id: 'theirs'})-[:ABOUT]->(:Event {name: 'launch'}), (:Message {body: 'hello'}),
       (:Line {number: 7})-[:HOLDS]->(:Number {id: 'n'}), (:Store {name: 'corner shop'}),
       (:Person)-[:CONTACT {ticks: [1]}]->(:Person)
"""


def nodes_of(label, dump=OLD):
    return [node for _, labels, node in dump["nodes"] if {label, f"Callprint{label}"} & {*labels}]


def foreign(deployment):
    ours = "any(label IN labels(n) WHERE label STARTS WITH 'Callprint') OR n.epoch IS NOT NULL"
    found = f"MATCH (n) WHERE NOT ({ours}) RETURN labels(n), properties(n), COUNT {{ (n)--() }}"
    return sorted(map(str, deployment.connection.run_text(found)))


def fill(deployment, dump):
    """An old release's database, beside other people's nodes."""
    run, by_labels = deployment.connection.run_text, defaultdict(list)
    run(FOREIGN)
    deployment.theirs = foreign(deployment)
    for statement in dump["schema"]:
        run(statement.replace(" FOR ", " IF NOT EXISTS FOR ", 1))
    for place, labels, node in dump["nodes"]:
        by_labels[":".join(labels)].append([place, node])
    ids = {}
    for labels, rows in by_labels.items():
        create = (
            f"UNWIND $rows AS row CREATE (n:{labels}) SET n = row[1] RETURN row[0], elementId(n)"
        )
        ids.update(run(create, rows=rows))
    for kind in sorted({kind for _, kind, *_ in dump["edges"]}):
        run(
            "UNWIND $rows AS row MATCH (a) WHERE elementId(a) = row[0] "
            f"MATCH (b) WHERE elementId(b) = row[1] CREATE (a)-[r:{kind}]->(b) SET r = row[2]",
            rows=[[ids[a], ids[b], edge] for a, k, edge, b in dump["edges"] if k == kind],
        )


@pytest.fixture
def old(deployment):
    fill(deployment, OLD)
    yield deployment
    run = deployment.connection.run_text
    for (name,) in run("SHOW CONSTRAINTS YIELD name WHERE name =~ '(?!callprint|store).*'"):
        run(f"DROP CONSTRAINT {name}")


def require_whole(deployment, dump=OLD):
    run = deployment.connection.run_text
    held = Counter(label for (labels,) in run("MATCH (n) RETURN labels(n)") for label in labels)
    for label in ("Number", "Event", "Look", "Fit", "Verdict", "Message", "Tick"):
        assert held[f"Callprint{label}"] == len(nodes_of(label, dump)) > 0
    taken = (event for event in nodes_of("Event", dump) if "pending" not in event)
    events = (LineEvent(**{k: v for k, v in e.items() if k in LineEvent._fields}) for e in taken)
    assert held["CallprintLine"] == len(derive_lines(events)) > 0
    number = {place: node.get("id") for place, _, node in dump["nodes"]}
    pairs = [(number[a], number[b], r["ticks"]) for a, _, r, b in dump["edges"] if "ticks" in r]
    stored = run("MATCH (a:CallprintNumber)-[r:CONTACT|USED]->(b) RETURN a.id, b.id, r.ticks")
    assert sorted(map(tuple, stored)) == sorted(pairs)
    found = map(Casebook(deployment.connection).history, (c["id"] for c in nodes_of("Case", dump)))
    cases = {case.alert.id: case for case in found}.values()
    assert (
        held["CallprintCase"]
        == len(cases)
        == len({c["new_number"] for c in nodes_of("Case", dump)})
    )
    bodies = (m["body"] for m in nodes_of("Message", dump) if m["kind"] in ("alerts", "leads"))
    revisions = {one for case in cases for one in case.published}
    assert revisions == set(map(Alert.model_validate_json, bodies))
    verdicts = sorted(one.verdict.verdict for case in cases for one in case.verdicts)
    assert verdicts == sorted(one["verdict"] for one in nodes_of("Verdict", dump))
    assert run("MATCH (v:CallprintVolume) RETURN DISTINCT size(v.sketch)") == [[320]]
    assert foreign(deployment) == deployment.theirs


def test_an_old_store_opens_whole_after_a_crash_and_goes_on_with_its_own_settings(old, monkeypatch):
    rename = relabelling._rename

    def failing(connection, label, ours):
        if label == "Case":
            raise Outage("Neo4j has stopped")
        rename(connection, label, ours)

    with monkeypatch.context() as crash, pytest.raises(Outage):
        crash.setattr(relabelling, "_rename", failing)
        Store(old.connection)
    store = Store(old.connection)
    require_whole(old)

    old.cli("run", "--through", OLD["through"], env=OLD["variables"])
    [settings_id] = {json.loads(one["body"])["settings_id"] for one in nodes_of("Message")}
    assert store.state().method.min_contacts == 3 != Method().min_contacts
    raised = [alert for alert in old.alerts() if alert.tier == "alert"]
    assert raised
    assert {alert.settings_id for alert in raised} == {store.state().method.id}
    assert settings_id != store.state().method.id


def test_an_old_backup_with_foreign_nodes_in_it_replaces_an_old_store(old, tmp_path):
    *lines, end = gzip.decompress(BACKUP.read_bytes()).splitlines(keepends=True)
    strays = (b'{"label":"%s","nodes":[{"name":"x"}]}\n' % label for label in (b"Event", b"Case"))
    (file := tmp_path / "backup").write_bytes(gzip.compress(b"".join([*lines, *strays, end])))
    with pytest.raises(InputError, match="--replace"):
        backups.restore(old.connection, file)
    backups.restore(old.connection, file, replace=True)
    require_whole(old)
    backups.back_up(old.connection, file)
    backups.restore(old.connection, file, replace=True)
    require_whole(old)


def require_merged_cases(deployment):
    """Format 3 had a case for each pair that was opened by hand, beside the detector's."""
    connection, by_hand = deployment.connection, FORMAT_3["by_hand"]
    history = Casebook(connection).history
    raised = history(by_hand["beside_an_alert"])
    assert (raised.alert.tier, raised.firm, raised.action) == ("alert", "fraud", "barred")
    assert raised.tickets == ["T-1", "T-2"] and len(raised.by_pair()) == 2
    first, second = map(history, by_hand["with_no_alert"])
    assert first == second and len(first.matches()) == 2 and first.conclusion == "fraud"
    hold = holds(connection)[first.alert.id]
    assert hold.reason == "Complaint 4472" and hold.protects(first.alert.old_number)
    values = json.loads(deployment.cli("settings", raised.alert.settings_id).stdout)
    assert values["window"] == int(FORMAT_3["variables"]["CALLPRINT_WINDOW"])
    # An older backup brings the same cases under their old ids once more.
    backups.restore(connection, HERE / "format-3.backup.gz", replace=True)
    assert (history(first.alert.id), history(raised.alert.id)) == (first, raised)
    assert holds(connection)[first.alert.id] == hold


@pytest.mark.parametrize("source", ["store", "backup"])
@pytest.mark.parametrize("version", [2, 3])
def test_a_later_format_opens_with_its_holds_erasures_and_audit_log_and_goes_on(
    deployment, version, source
):
    connection, dump = deployment.connection, {2: FORMAT_2, 3: FORMAT_3}[version]
    if source == "store":
        fill(deployment, dump)
    else:
        deployment.theirs = []
        backups.restore(connection, HERE / f"format-{version}.backup.gz")
    Store(connection)
    require_whole(deployment, dump)
    reasons = {hold.reason for hold in holds(connection).values() if hold.by == "legal"}
    assert reasons == {2: {"Complaint 4471"}, 3: {"Complaint 4471", "Complaint 4472"}}[version]
    assert export(connection, dump["forgotten"])["erased_through"]
    entries = connection.run_text("MATCH (a:CallprintAudit) RETURN properties(a)")
    assert {entry["id"] for entry in nodes_of("Audit", dump)} <= {one["id"] for (one,) in entries}
    if version == 3:
        require_merged_cases(deployment)
    if source == "store":
        deployment.cli("run", "--through", dump["through"], env=dump["variables"])
        assert {type(entry) for entry in privacy_log.read(deployment.cluster)} == {
            Accepted,
            Hold,
            Tombstone,
        }
        assert "alert" in {alert.tier for alert in deployment.alerts()}
