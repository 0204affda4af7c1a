"""History from files, and then the stream."""

from unittest.mock import Mock

import pytest

import callprint
from callprint.files import loading
from callprint.files.intake import Intake
from callprint.service.status import read_status
from callprint_cypher.graph.history import write_history
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.store.state import Store
from callprint_detector.closing import close_tick
from callprint_detector.errors import InputError, Outage
from callprint_detector.graph import Overtaken
from callprint_detector.records.calls import Calls
from callprint_detector.ticks import TICK, day_of
from harness.deployment import eventually
from harness.histories import History


def split(calls, parts):
    header, *rows = calls.read_text().splitlines(keepends=True)
    size, paths = len(rows) // parts + 1, [calls.with_name(f"part{n}.csv") for n in range(parts)]
    for n, path in enumerate(paths):
        path.write_text("".join([header, *rows[n * size : (n + 1) * size]]))
    return paths


@pytest.mark.slow
def test_load_and_then_streaming_equals_scan_through_every_kind_of_line_event(deployment, tmp_path):
    history = History(2)
    calls, lines = history.write(tmp_path)
    old, new = split(calls, 2)
    deployment.cli("load", old)
    deployment.cli("send", new, "--lines", lines)
    deployment.cli("run", "--through", history.through, env=history.variables())

    alerts = deployment.alerts()
    assert alerts == callprint.scan(calls, lines, method=history.method)
    assert {alert.tier for alert in alerts} == {"alert", "review", "cleared"}
    assert deployment.contacts() == history.contacts()


def test_alert_from_raises_nothing_for_earlier_days(deployment, tmp_path):
    history = History(2)
    calls, lines = history.write(tmp_path)
    live = day_of(history.ticks[-5])
    deployment.cli("load", calls, "--lines", lines, "--alert-from", live)
    deployment.cli("run", "--through", history.through, env=history.variables())

    alerts = deployment.alerts()
    assert alerts == callprint.scan(calls, lines, method=history.method, alert_from=live)
    assert min(alert.raised.date() for alert in alerts) > live
    assert len(alerts) < len(callprint.scan(calls, lines, method=history.method))


def test_an_interrupted_load_holds_the_detector_back_and_resumes(deployment, tmp_path, monkeypatch):
    history = History(1)
    calls, lines = history.write(tmp_path)
    # The latest calls come first, so the start cannot be taken from what is read first.
    parts, written = split(calls, 4)[::-1], []

    def failing_once(*arguments):
        written.append(arguments)
        if len(written) == 3:
            raise Outage("Neo4j has stopped")
        write_history(*arguments)

    monkeypatch.setattr(loading, "MOST_BYTES", 100)
    monkeypatch.setattr(loading, "write_history", failing_once)
    with pytest.raises(Outage):
        loading.load(deployment.settings, Intake(parts, [lines]))
    assert "load is unfinished" in read_status(deployment.settings).problems[0]
    with pytest.raises(Overtaken):
        close_tick(Neo4jGraph(deployment.connection), history.method, history.start, history.start)

    done = loading.load(deployment.settings, Intake(parts, [lines]))
    assert done.calls == len(history.calls)
    assert done.resumed == sum(len(part.read_text().splitlines()) - 1 for part in parts[:2])
    assert deployment.contacts() == history.contacts()
    state = deployment.store.state()
    assert (state.start, state.closed, state.loading) == (history.start, history.start - 1, False)


def test_a_load_holds_the_detector_from_its_first_byte_and_clears_only_its_own_mark(
    deployment, tmp_path, monkeypatch
):
    history = History(1)
    calls, lines = history.write(tmp_path)
    store, settings = Store(deployment.connection, history.start), deployment.settings
    (bad := tmp_path / "bad.csv").write_text("no,such,columns\n1,2,3\n")
    with pytest.raises(InputError):
        loading.load(settings, Intake([bad]))
    assert not store.state().loading

    with monkeypatch.context() as killed, pytest.raises(KeyboardInterrupt):
        killed.setattr(Intake, "calls", Mock(side_effect=KeyboardInterrupt))
        loading.load(settings, Intake([calls]))
    assert "another load is unfinished" in deployment.cli("load", "--lines", lines).stderr
    assert store.state().loading
    deployment.cli("load", "--abandon")
    assert not store.state().loading


def test_a_mistyped_alert_from_loads_nothing(deployment, tmp_path):
    calls, lines = History(1).write(tmp_path)
    said = deployment.cli("load", calls, "--lines", lines, "--alert-from", "2052-04-10", status=2)
    assert "--accept-jump" in said.stderr
    assert deployment.connection.run_text("MATCH (n) RETURN count(n)") == [[0]]


def test_a_first_load_merges_once_another_writer_has_come_between(deployment):
    Store(deployment.connection, 0)
    pairs = [(f"a{n}", f"b{n % 7}", [1]) for n in range(10_001)]

    def intrude(_):
        eventually(lambda: deployment.store.counts().pairs)
        Neo4jGraph(deployment.connection).add(Calls.of([(*pairs[-1][:2], 2 * TICK)]))

    write_history(deployment.connection, pairs, (), {}, intrude)
    assert deployment.contacts() == sorted([*pairs[:-1], (*pairs[-1][:2], [1, 2])])
