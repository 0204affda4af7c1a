"""A plan that Neo4j makes for a new store must still be quick once the store has grown.

Neo4j keeps a query's plan until its counts have moved far, and looks at those only now and then.
"""

import re

import neo4j
import pytest

from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.store.state import Store
from callprint_detector.closing import close_tick
from callprint_detector.records.calls import Calls
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK
from harness.histories import History

# There are few of these in any store, so they may be read whole.
SMALL = re.compile(r"Callprint(Busy|Calibration|Fit|Position|Volume)\b")
# Thousands of lines share one value of these, so they are no way to find a single line.
COMMON = re.compile(r"CallprintLine\((since|cut)\) WHERE \w+ = ")


@pytest.fixture
def statements(deployment, monkeypatch):
    """Each statement of ingest and of a history's closings that takes a list, with a long one."""
    history, found = History(2), {}
    Store(deployment.connection, history.start)

    def spy_on(run):
        def spy(self, text, parameters=None, **more):
            lists = {k: v for k, v in (parameters or {}).items() if isinstance(v, list) and v}
            if lists:
                found[str(text)] = parameters | {k: (v * 1000)[:1000] for k, v in lists.items()}
            return run(self, text, parameters, **more)

        return spy

    with monkeypatch.context() as patch:
        for kind in neo4j.Session, neo4j.Transaction:
            patch.setattr(kind, "run", spy_on(kind.run))
        graph = history.add_to(Neo4jGraph(deployment.connection))
        for tick in history.ticks:
            close_tick(graph, history.method, history.start, tick)
    return found


def steps(plan):
    yield plan["operatorType"], plan["args"].get("Details", "")
    for child in plan.get("children", ()):
        yield from steps(child)


def wide_reads(connection, statements):
    """The steps, in plans made now, that would read much of a large store."""
    connection.run_text("CALL db.prepareForReplanning()")
    with connection._driver.session() as session:
        for text, parameters in statements.items():
            explained = text.replace("CYPHER 5", "CYPHER 5 EXPLAIN", 1)
            for step, details in steps(session.run(explained, parameters).consume().plan):
                if ("Scan" in step and not SMALL.search(details)) or COMMON.search(details):
                    yield text[:120], step, details


@pytest.mark.slow
def test_no_plan_of_a_new_store_reads_much_of_a_large_one(deployment, statements):
    assert any("$min_shared" in text for text in statements), "scoring is among them"
    calls = Calls.of((f"a{n}", f"b{n % 900}", 100 * TICK) for n in range(2000))
    lines = [LineEvent(f"a{n}", "connected", 0, name=f"N{n}") for n in range(2000)]
    stores = {"empty": (None, []), "calls first": (calls, lines[:1]), "lines first": (None, lines)}
    found = []
    for name, (some_calls, events) in stores.items():
        deployment.empty_neo4j()
        Store(deployment.connection, 100)
        graph = Neo4jGraph(deployment.connection)
        graph.add(some_calls, events)
        graph.lines.derive(100)
        found += [(name, *one) for one in wide_reads(deployment.connection, statements)]
    assert found == []
