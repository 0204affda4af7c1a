"""Rotations and cases by group, from closings in Neo4j to the console."""

import pytest

from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_detector.closing import close_tick
from callprint_detector.records.calls import Calls
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK
from harness.feed import create_store
from tests.callprint.console.cases import START, TOKEN

OLD, NEW = "+15550100001", "+15550100002"


@pytest.fixture
def graph(deployment):
    """A store in which `OLD` has fallen silent, and `NEW` has taken over its circle."""
    create_store(deployment, START, looks="3")
    days, friends = range(START, START + 7), [f"+1555030000{at}" for at in range(5)]
    circles = {f"s{at}": [f"c{at // 2}", f"d{at // 2}", f"e{at}", f"f{at}"] for at in range(100)}
    calls = [(n, c, tick * TICK) for n in circles for c in circles[n] for tick in days]
    calls += [(OLD if tick < days[3] else NEW, c, tick * TICK) for c in friends for tick in days]
    events = [LineEvent(number, "connected", 0) for number in (*circles, OLD)]
    events += [LineEvent(NEW, "connected", days[3] * TICK, dealer="<Shop>", region="North")]
    graph = Neo4jGraph(deployment.connection)
    graph.add(Calls.of(calls), events)
    for tick in days:
        close_tick(graph, deployment.settings.method, START, tick, tallied=True)
    return graph


@pytest.fixture
def entered(graph, console):
    def enter(**settings):
        client = console(console_token=TOKEN, **settings)
        client.get(f"/login?token={TOKEN}")
        return client

    return enter


def test_the_console_counts_rotations_and_names_them_only_where_that_is_allowed(
    deployment, entered
):
    client = entered()
    answer = client.get("/api/v1/rotations", headers={"Authorization": f"Bearer {TOKEN}"}).json
    [month], [dealer] = answer["months"], answer["dealers"]
    assert (month["gross_adds"], month["true_gross_adds"], dealer["rotations"]) == (1, 0, 1)
    for path in ("/rotations", "/pack"):
        page = client.get(path).text
        assert "&lt;Shop&gt;" in page and NEW[-7:] not in page
    overview = client.get("/overview").text
    assert "North" in overview and "Too quiet to match" in overview
    assert client.get("/rotations?month=soon").status_code == 400
    assert client.get("/rotations/pairs").status_code == 403

    page = entered(rotations=True).get("/rotations/pairs").text
    assert NEW in page and OLD in page and "fell silent" in page
    [[numbers]] = deployment.connection.run_text(
        "MATCH (a:CallprintAudit {action: 'listed rotations'}) RETURN a.numbers"
    )
    assert sorted(numbers) == [OLD, NEW]


@pytest.mark.parametrize(
    "event",
    [
        LineEvent(OLD, "disconnected", (START + 3) * TICK, reason="fraud"),
        LineEvent(OLD, "suspended", (START + 7) * TICK, reason="nonpayment"),
        LineEvent(NEW, "unrelated", (START + 7) * TICK, other=OLD),
        LineEvent(NEW, "connected", (START + 3) * TICK, void=True),
    ],
    ids=["a late cut", "a cut today", "two people", "a voided line"],
)
def test_an_event_since_the_last_closing_takes_a_rotation_off_the_list(graph, entered, event):
    client = entered(rotations=True)
    assert OLD in client.get("/rotations/pairs").text
    graph.add(events=[event])
    page = client.get("/rotations/pairs")
    assert page.status_code == 200 and OLD not in page.text
