"""History from files, and then the stream."""

import pytest

import callprint
from callprint.files import loading
from callprint.files.intake import Intake
from callprint.service.status import read_status
from cypher.graph.history import write_history
from cypher.graph.neo4j_graph import Neo4jGraph
from detector.closing import close_tick
from detector.errors import Outage
from detector.graph import Overtaken
from detector.ticks import day_of
from tests.histories import History


def split(calls, parts):
    header, *rows = calls.read_text().splitlines(keepends=True)
    size, paths = len(rows) // parts + 1, [calls.with_name(f"part{n}.csv") for n in range(parts)]
    for n, path in enumerate(paths):
        path.write_text("".join([header, *rows[n * size : (n + 1) * size]]))
    return paths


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
