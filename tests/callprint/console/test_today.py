"""Lines, calls and signals of a day that has not closed."""

import json

from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_detector.records.lines import LineEvent
from tests.callprint.console.cases import TOKEN
from tests.callprint.service.test_signals import CALLS, EVENTS, NEW, OLD, TODAY, close, stream

__all__ = ["close"]


def test_a_line_is_known_before_its_day_closes(deployment, close, console):
    stream(deployment, EVENTS, CALLS)
    named = LineEvent(
        "+15550100009", "connected", TODAY, account="A-9", name="Ann Lee", device="h9"
    )
    Neo4jGraph(deployment.connection).add(events=[named])
    client = console(console_token=TOKEN)
    client.get(f"/login?token={TOKEN}")

    number = client.get(f"/api/v1/numbers/{NEW}").json
    assert "It is first examined when" in number["why_not"]
    assert [one["old_number"] for one in number["signals"]] == [OLD]
    assert client.get("/api/v1/signals").json["signals"] == number["signals"]
    [best] = client.get(f"/api/v1/similar/{NEW}").json["candidates"]
    assert (best["line"]["number"], best["line"]["state"], best["overlap"]) == (OLD, "suspended", 4)
    pair = {"new": NEW, "old": OLD}
    compared = client.get("/api/v1/compare", query_string=pair).json
    assert (compared["overlap"], compared["days"]) == (4, 1)
    for text, trait in {"A-9": "account", "ann  LEE": "name", "h9": "handset"}.items():
        [found] = client.get("/api/v1/lines", query_string={"search": text}).json["lines"]
        assert (found["number"], found["matched"]) == (named.number, trait)
    for page in ("/", f"/?search={NEW[-7:]}", f"/numbers/{NEW}", f"/numbers/{OLD}"):
        assert "provisional" in client.get(page).text, page
    for page in ("/?search=nobody", "/?tier=alert", f"/numbers/{named.number}"):
        assert (got := client.get(page)).status_code == 200 and "provisional" not in got.text
    assert client.get("/compare", query_string=pair).status_code == 200
    assert "Provisional signal" in deployment.cli("explain", NEW).stdout
    similar = json.loads(deployment.cli("similar", NEW, "--format", "json").stdout)
    assert similar["candidates"] == [best]
    opened = client.post("/api/v1/cases", json=pair).json["id"]
    assert client.get(f"/cases/{opened}").status_code == 200
