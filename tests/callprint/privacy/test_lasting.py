"""Erasures, holds, verdicts and the audit log, through a restore and the loss of the store."""

import json
import os
import subprocess
from datetime import UTC, datetime
from threading import Event

import pytest

from callprint.cases.numbers import resolve
from callprint.cases.results import Results
from callprint.console.backend import Backend
from callprint.console.topics import relay
from callprint.service import privacy_log
from callprint.service.housekeeping import FinishErasures
from callprint_cypher.cases.casebook import Casebook
from callprint_cypher.cases.judging import record_verdict
from callprint_cypher.console.audit import AuditEntry, AuditLog
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.privacy import erasing
from callprint_cypher.privacy.holds import holds
from callprint_cypher.store.state import Store
from callprint_detector.cases.erasure import ERASED
from callprint_detector.cases.verdicts import Verdict
from callprint_detector.errors import InputError
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import day_of, tick_of
from callprint_ingest.parsing.reading import Reading
from harness.commands import CALLPRINT, cli
from harness.deployment import eventually
from harness.histories import History
from tests.callprint.privacy.test_personal_data import spaced, traces
from tests.faults.workers import in_background


def stored(deployment):
    query = "MATCH (n) RETURN properties(n)"
    return str([shard.run_text(query) for shard in deployment.connection.shards])


def actions(deployment):
    found = deployment.connection.run_text(
        "MATCH (a:CallprintAudit) RETURN a.action ORDER BY a.time"
    )
    return [action for (action,) in found]


def piped(deployment, *words, given=None):
    env = os.environ | deployment.variables
    return subprocess.run([*CALLPRINT, *words], input=given, env=env, stdout=-1, check=True).stdout


@pytest.mark.slow
def test_what_was_decided_after_a_backup_outlives_a_restore_and_the_loss_of_the_store(deployment):
    history, connection, cli = History(5, days=16), deployment.connection, deployment.cli
    calls, lines = history.write(deployment.folder)
    deployment.configure(history.variables())
    cases = {}
    for one in (one for closing in history.closings() for one in closing.revisions):
        cases.setdefault(one.id, one)
    *early, late = (one for one in cases.values() if one.tier != "lead")
    gone, lifted, *_ = early
    assert gone.raised <= lifted.raised < late.raised
    cli("load", calls, "--lines", lines)
    cli("run", "--through", day_of(tick_of(late.raised) - 2))
    cli("hold", lifted.id, "--reason", f"Rang {spaced(gone.new_number)}")
    backup = piped(deployment, "backup", "-")

    cli("run", "--through", history.through)
    cli("hold", lifted.id, "--lift")
    note, now = f"Knows 0{gone.new_number[2:]}", datetime.now(UTC)
    record_verdict(
        connection, Verdict(case_id=late.id, verdict="fraud", note=note, analyst="a", time=now)
    )
    cli("run", "--through", history.through)
    cli("forget", gone.new_number[2:])
    cli("hold", late.id, "--reason", "dispute 7")
    assert "erased before" in cli("forget", gone.new_number[1:], status=2).stderr
    AuditLog(connection).add(AuditEntry(0, "a", "searched", None, [], [gone.new_number], note))
    before, published = actions(deployment), len(deployment.records("alerts"))
    assert set(before) >= {"placed a hold", "lifted a hold", "erased a number", "made a backup"}

    def require_all_of_it():
        assert not traces(stored(deployment), gone.new_number)
        # Its id stays for a week, in the message that cleared it and nowhere else.
        lasting = connection.run_text("MATCH (n) WHERE n.expires IS NULL RETURN properties(n)")
        assert gone.id not in str(lasting)
        assert {case: hold.reason for case, hold in holds(connection).items()} == {
            late.id: "dispute 7"
        }

    def verdicts():
        return [one.verdict.note for one in Casebook(connection).history(late.id).verdicts]

    (file := deployment.folder / "backup").write_bytes(backup)
    piped(deployment, "restore", "-", "--replace", given=backup)
    require_all_of_it()
    assert actions(deployment) == [*before, "restored a backup"]
    cli("run", "--through", history.through)
    assert verdicts() == [f"Knows {ERASED}"]

    deployment.empty_neo4j()
    cli("restore", file)
    require_all_of_it()
    deployment.callback((stop := Event()).set)
    in_background(relay.follow_verdicts, Backend(deployment.settings, Store(connection)), stop)
    cli("run", "--through", history.through)
    assert eventually(verdicts) == [f"Knows {ERASED}"]
    stop.set()
    require_all_of_it()

    deployment.empty_neo4j()
    cli("load", calls, "--lines", lines)
    require_all_of_it()
    sent = deployment.records("alerts")[published:] + deployment.records("ledger")
    assert not traces(str([record.value for record in sent]), gone.new_number)


def test_an_empty_store_that_reads_the_same_topics_leaves_an_erased_number_out(
    deployment, tmp_path
):
    history = History(3, days=16)
    calls, lines = history.write(tmp_path)
    deployment.cli("send", calls, "--lines", lines)
    run = ("run", "--role", "ingest", "--start", history.first_day, "--through", history.through)
    deployment.cli(*run)
    number = history.events[0].number
    deployment.cli("forget", number)
    expected = deployment.contacts()
    deployment.empty_neo4j()
    deployment.cli(*run)
    assert deployment.contacts() == expected != history.contacts()
    assert repr(number) not in stored(deployment)


def test_an_erasure_that_a_crash_cut_short_is_finished_and_published(deployment, monkeypatch):
    connection, number = Store(deployment.connection, 5).connection, "+442079460123"
    Neo4jGraph(connection).add(events=[LineEvent(number, "connected", 0)])
    AuditLog(connection).add(AuditEntry(0, "a", "searched", None, detail="on 2 (020) 7946-0123"))
    with monkeypatch.context() as crash, pytest.raises(TypeError):
        crash.setattr(erasing, "_take_out", None)
        erasing.erase(connection, number, 9)
    # A running service gives the command one round in which to finish by itself.
    chore = FinishErasures(deployment.settings)
    for _ in range(2):
        chore.do(deployment.store)
    privacy_log.exchange(connection, deployment.cluster)
    assert "7946" not in str(connection.run_text("MATCH (n) RETURN n.number, n.detail"))
    assert [entry.through for entry in privacy_log.read(deployment.cluster)] == [9]
    [config] = deployment.cluster._configs(["ledger"]).values()
    assert config["cleanup.policy"] == "compact"


def test_a_number_is_found_however_it_is_typed_and_never_guessed_between_two(deployment):
    store, home, twin = Store(deployment.connection, 5), "+442079460123", "+12025550123"
    numbers = (home, twin, "+442025550123")
    Neo4jGraph(store.connection).add(events=[LineEvent(n, "connected", 0) for n in numbers])
    results = Results.of_store(store)
    for typed in ("442079460123", "0044 20 7946 0123", "020 7946 0123", "2079460123"):
        assert resolve(results, typed, Reading()) == home
    assert resolve(results, "(202) 555-0123", Reading(region="US")) == twin
    with pytest.raises(InputError, match="several countries"):
        resolve(results, "(202) 555-0123", Reading())

    before = stored(deployment)
    assert "nothing was erased" in deployment.cli("forget", "+442079460124", status=2).stderr
    assert stored(deployment) == before
    assert json.loads(deployment.cli("export", "020 7946 0123").stdout)["line_events"]
    assert "no record" in deployment.cli("export", "+442079460124").stderr
    assert "no record" in deployment.cli("forget", "+442079460124", status=2).stderr


def test_no_log_quotes_a_number(tmp_path):
    rows = "".join(f"a,b{n},2025-01-02T10:00Z\n" for n in range(5))
    bad = "a,b,+44 20 7946 0123\n+442079460123\x07,b,2025-01-02T10:00Z\na,b,2025-13-45 10:00\n"
    (calls := tmp_path / "calls.csv").write_text(f"caller,callee,start\n{rows}{bad}")
    (lines := tmp_path / "lines.csv").write_text("number,event,time\na,connected,2024-01-01\n")
    said = cli("scan", calls, "--lines", lines).stderr
    assert "'+44 2# #### ####'" in said and "'2025-13-45 10:00'" in said and "7946" not in said
