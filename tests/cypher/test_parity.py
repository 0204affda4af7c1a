"""The same records give the same closings on Neo4j and in memory."""

from collections import Counter
from dataclasses import replace
from itertools import cycle

import neo4j

from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.privacy.erasing import erase
from callprint_cypher.store.state import Store
from callprint_detector.closing import close_tick, read_family
from callprint_detector.controls.textbook import overlap_curves
from callprint_detector.memory import MemoryGraph
from callprint_detector.method import Method
from callprint_detector.records.lines import line_id
from callprint_detector.scoring.graph import whole_lines
from callprint_detector.scoring.matches import Span
from harness.histories import History
from tests.detector.town import Town

# Each takes Neo4j several seconds.
SEEDS = (2, 3, 7)


def test_every_tick_closes_alike_although_neo4j_is_pruned(deployment):
    closings = []
    for seed in SEEDS:
        history = History(seed)
        deployment.empty_neo4j()
        store = Store(deployment.connection, history.start)
        graph = history.add_to(Neo4jGraph(deployment.connection))
        expected = history.closings()
        for wanted in expected:
            tick = wanted.report.tick
            closing = close_tick(graph, history.method, history.start, tick)
            assert replace(closing, alerts=()) == replace(wanted, alerts=()), (seed, tick)
            assert closing.alerts == wanted.alerts, (seed, tick)
            if tick - history.method.retention > history.start:
                graph.prune(tick - history.method.retention, history.method)
        sent = [message.body.encode() for message in store.unsent(1000)]
        assert sent == [
            alert.to_bytes() for closing in expected for alert in (*closing.alerts, *closing.leads)
        ]
        assert store.last_report() == expected[-1].report
        assert min(t for *_, ticks in deployment.contacts() for t in ticks) > history.start
        closings += expected

    alerts = [alert for closing in closings for alert in closing.alerts]
    assert {alert.tier for alert in alerts} == {"alert", "review", "cleared"}
    assert {"not_cut", "same_account"} <= {alert.cleared_because for alert in alerts}
    assert any(shared.old_contact for alert in alerts for shared in alert.evidence)
    assert any(closing.leads for closing in closings)
    assert {"handset", "name"} <= {clue.clue for alert in alerts for clue in alert.clues}
    assert any(look.last_user for closing in closings for look in closing.looks)
    assert any(alert.likeness for alert in alerts)
    assert any(closing.report.degraded_sources for closing in closings)
    assert any(closing.report.untested for closing in closings)


def test_a_detector_reads_the_window_again_only_after_another_writer(deployment, monkeypatch):
    history, connection, reads = History(SEEDS[0]), deployment.connection, []
    Store(connection, history.start)
    graph, rival, stream = (
        history.add_to(Neo4jGraph(connection)),
        Neo4jGraph(connection),
        connection.stream,
    )
    monkeypatch.setattr(
        connection, "stream", lambda name, **given: reads.append(name) or stream(name, **given)
    )
    for day, wanted in enumerate(history.closings()):
        tick, reads[:] = wanted.report.tick, []
        if day % 5 == 2:
            rival.lines.derive(tick)
        closer = rival if day % 5 == 4 else graph
        assert close_tick(closer, history.method, history.start, tick) == wanted, tick
        assert ("lines/connected" in reads) == (day % 5 in (0, 2, 4)), tick

    number = wanted.looks[0].line.number
    erase(connection, number, tick)
    graph.lines.derive(tick + 1)
    family = read_family(graph, history.method, history.start, tick + 1)
    assert family.looks and number not in family.lines.number
    assert line_id(wanted.looks[0].line) not in graph.decisions.looks(family.window).id


def test_the_textbook_nulls_decide_alike(deployment):
    history = History(SEEDS[0])
    Store(deployment.connection, history.start)
    graphs = Neo4jGraph(deployment.connection), MemoryGraph(history.start)
    stored, memory = map(history.add_to, graphs)
    alerts = []
    # Taking turns covers all four in the time of one.
    for tick, null in zip(history.ticks, cycle(("er", "ws", "ba", "chung-lu"))):
        method = Method(**history.method.model_dump() | {"null": null})
        closing = close_tick(stored, method, history.start, tick)
        assert closing == close_tick(memory, method, history.start, tick), tick
        alerts += closing.alerts
    assert {alert.null for alert in alerts} == {"er", "ws", "ba", "chung-lu"}
    assert any(shared.old_contact for alert in alerts for shared in alert.evidence)

    since = history.start + 10
    probes = whole_lines(memory.lines, memory.lines.connected(range(since, since + 1)).keys())
    span = Span(since, 4, method)
    ours, theirs = (overlap_curves(graph, probes, span) for graph in graphs)
    assert len(ours["observed"]) > 2
    assert all(list(ours[name]) == list(curve) for name, curve in theirs.items())


def test_a_closing_makes_no_more_requests_for_more_alerts(deployment, monkeypatch):
    connection, requests = deployment.connection, Counter()
    for kind in (neo4j.Session, neo4j.Transaction):

        def run(self, text, *given, run=kind.run):
            requests[str(text)] += 1
            return run(self, text, *given)

        monkeypatch.setattr(kind, "run", run)

    def count(returners):
        deployment.empty_neo4j()
        Store(connection, 0)
        town = Town(graph=Neo4jGraph(connection))
        for at in range(returners):
            town.returner(name=str(at), device=f"handset {at}", address=f"{at + 1} Mill Road")
        town.close(11)
        requests.clear()
        assert len(town.close(12)) == returners
        return requests.copy()

    assert count(24) == count(4)
