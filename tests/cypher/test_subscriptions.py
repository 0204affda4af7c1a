"""A store's lines, closed or not, against those of the same events in hand."""

from random import Random

from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.privacy.erasing import erase
from callprint_cypher.store.format_4.lines import STEPS
from callprint_cypher.store.state import Store
from callprint_detector.deciding.report import Report
from callprint_detector.graph import Closing
from callprint_detector.records.lines import NEVER, LineEvent, derive, derive_lines
from callprint_detector.ticks import TICK
from tests.detector.billing import random_history

START = 100


def test_closings_live_readers_an_upgrade_and_an_erasure_agree_on_the_lines(deployment):
    connection, random = deployment.connection, Random(2)
    Store(connection, START)
    events = [
        LineEvent("old", "connected", 0, account="moved"),
        LineEvent("old", "disconnected", (START + 1) * TICK, "voluntary"),
        LineEvent("new", "connected", (START + 1) * TICK, account="moved", other="old"),
        LineEvent("new", "suspended", (START + 4) * TICK, "fraud"),
    ]
    for at in range(60):
        events += random_history(random, [f"{n}{at}" for n in "abc"], [f"A{at}", f"B{at}"], START)
    numbers, graph = {event.number for event in events}, Neo4jGraph(connection)
    graph.add(events=events)

    def expected(tick):
        return {one.key: one for one in derive_lines(e for e in events if e.time // TICK <= tick)}

    def close(tick):
        graph.lines.derive(tick)
        graph.decisions.close(Closing(Report(tick)))

    for tick in range(START, START + 6):
        live, some = Neo4jGraph(connection, tick).lines, random.sample(sorted(numbers), 20)
        assert live.of(some) == {k: one for k, one in expected(tick).items() if k.number in some}
        close(tick)
        assert graph.lines.of(numbers) == expected(tick)
    assert graph.lines.idle_events() == len(derive(events).idle) > 0

    connection.run_text("MATCH (l:CallprintLine) SET l.reasons = ['stale'] REMOVE l.continues")
    for step in STEPS:
        step(connection)
    assert graph.lines.of(numbers) == expected(NEVER)

    erase(connection, "old", START + 6)
    [line] = graph.lines.of(["new"]).values()
    assert (line.since, line.continues) == (START + 1, ())
    assert [event.other for event in graph.lines.events(["new"])] == [None, None]
