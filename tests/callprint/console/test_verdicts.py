import gzip
import json
import re
from datetime import UTC, datetime, timedelta, timezone
from time import time

import pytest

from callprint_cypher.cases.casebook import Casebook
from callprint_cypher.cases.judging import take_in_verdict
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.privacy.erasing import erase
from callprint_cypher.store.format_2.cases import migrate
from callprint_detector.cases.verdicts import Verdict
from callprint_detector.records.lines import LineEvent, derive_lines
from callprint_detector.ticks import TICK
from callprint_ingest.parsing.messages import Decoder
from callprint_ingest.parsing.reading import Reading
from tests.callprint.console.cases import (
    START,
    add,
    alert,
    form_of,
    ids,
    judge,
    listed,
    new_number,
    old_number,
)
from tests.callprint.service.test_store import FORMAT_1

CONNECTED = LineEvent(new_number(0), "connected", (START + 10) * TICK)


def queued_events(store):
    """The outbox's line events, as ingest would read them."""
    batch = Decoder(Reading()).lines([one.body.encode() for one in store.unsent(99, "lines")])
    assert not batch.refused
    return batch.events


def outside(case, verdict, time, **more):
    return Verdict(case_id=case, verdict=verdict, analyst="case manager", time=time, **more)


def test_a_verdict_belongs_to_its_pair(store, client):
    [case] = add(store, alert(0, tier="review"))
    judge(client, case, "different_person")
    add(store, alert(0, revision=2))
    assert ids(client) == []
    add(store, alert(0, revision=3, old=7))
    assert ids(client) == [case]
    assert client.get(f"/api/v1/cases/{case}").json["verdict"] is None
    assert f"On the earlier match, with {old_number(0)}" in client.get(f"/cases/{case}").text

    # One that comes late, about the earlier match, leaves the new one open.
    judge(client, case, "fraud", revision=2)
    assert ids(client) == [case]
    ahead = {"verdict": "fraud", "revision": 4}
    assert client.post(f"/api/v1/cases/{case}/verdicts", json=ahead).status_code == 409
    add(store, alert(0, revision=4))
    assert ids(client, show="fraud") == [case]


def test_a_repeat_is_stored_once_and_a_stale_form_not_at_all(store, client):
    [case] = add(store, alert(0))
    form = form_of(client, f"/cases/{case}") | {"verdict": "fraud", "note": "two\r\nlines"}

    def save(**changes):
        return client.post(f"/cases/{case}/verdicts", data=form | changes)

    assert [save().status_code for _ in range(2)] == [303, 303]
    assert len(store.unsent(9, "verdicts")) == 1
    refused = save(verdict="unsure", note="my words")
    assert (refused.status_code, "my words</textarea>" in refused.text) == (409, True)
    form |= form_of(client, f"/cases/{case}")
    add(store, alert(0, revision=2, old=7))
    assert "another old line" in save(verdict="unsure").text
    assert len(client.get(f"/api/v1/cases/{case}").json["verdicts"]) == 1


def test_an_amount_is_taken_only_if_it_can_mean_one_thing(store, client):
    [case] = add(store, alert(0))
    for typed, amount in {
        "1 200,5": "1200.5", "1,200.75": "1200.75", "0": "0",
        "1,200": None, "1.200": None, "-5": None, "NaN": None, "9" * 20: None,
    }.items():  # fmt: skip
        form = form_of(client, f"/cases/{case}") | {"verdict": "fraud", "recovered": typed}
        answer = client.post(f"/cases/{case}/verdicts", data=form | {"note": "kept"})
        if amount:
            assert client.get(f"/api/v1/cases/{case}").json["verdict"]["recovered"] == amount
        else:
            assert (answer.status_code, "kept</textarea>" in answer.text) == (400, True)
    for body in ({"verdict": "guilty"}, {"verdict": "fraud", "recovered": -1}, []):
        assert client.post(f"/api/v1/cases/{case}/verdicts", json=body).status_code == 400
    assert client.post("/api/v1/cases/none/verdicts", json={"verdict": "fraud"}).status_code == 404


def test_a_verdict_counts_from_its_time_but_never_from_after_its_arrival(store, client):
    [case], now = add(store, alert(0)), datetime.now(timezone(timedelta(hours=9)))
    ahead = outside(case, "fraud", now + timedelta(hours=1))
    take_in_verdict(store.connection, ahead, time())
    judge(client, case, "same_person")
    for late in (ahead, outside(case, "different_person", now - timedelta(days=1))):
        take_in_verdict(store.connection, late, time())
    found = client.get(f"/api/v1/cases/{case}").json["verdicts"]
    assert [one["verdict"] for one in found] == ["different_person", "fraud", "same_person"]
    assert all(one["time"].endswith("Z") for one in found)
    assert ids(client, show="same_person") == [case]
    assert [event.event for event in queued_events(store)] == ["related"]


def test_a_verdict_joins_or_parts_the_pair_and_a_correction_voids_that(store, client):
    [case] = add(store, alert(0))
    own = LineEvent(new_number(0), "unrelated", (START + 21) * TICK, other=old_number(5))
    Neo4jGraph(store.connection).add(events=[CONNECTED, own])

    def told():
        [line] = derive_lines([CONNECTED, own, *queued_events(store)])
        assert own.other in line.unrelated
        return old_number(0) in line.related, old_number(0) in line.unrelated

    for verdict in ("fraud", "different_person", "different_person", "unsure", "different_person"):
        judge(client, case, verdict, note=str(time()))
        assert told() == (verdict == "fraud", verdict == "different_person")
    take_in_verdict(store.connection, outside(case, "same_person", datetime.now(UTC)), time())
    assert told() == (True, False)
    # In event time, however far that is behind the clock: the next day to close.
    assert [event.time // TICK for event in queued_events(store)] == [START + 21] * 7


@pytest.mark.parametrize("recycled", [15, 21])
def test_the_event_stays_with_the_line_when_its_number_has_gone_to_another(store, client, recycled):
    [case] = add(store, alert(0))
    kinds = ("disconnected", "connected")
    events = [CONNECTED, *(LineEvent(new_number(0), k, (START + recycled) * TICK) for k in kinds)]
    Neo4jGraph(store.connection).add(events=events)
    for verdict in ("different_person", "unsure", "different_person"):
        judge(client, case, verdict)
    lines = derive_lines([*events, *queued_events(store)])
    assert [line.unrelated for line in lines] == [(old_number(0),), ()]


def test_cases_and_verdicts_of_format_1_come_through_whole(upgraded):
    migrate(upgraded.connection)
    parts = [json.loads(line) for line in gzip.open(FORMAT_1)]  # noqa: SIM115

    def nodes(label):
        return [node for part in parts if part.get("label") == label for node in part["nodes"]]

    now = dict(upgraded.connection.run_text("MATCH (c:CallprintCase) RETURN c.id, properties(c)"))
    for before in nodes("Case"):
        kept = {name: before[name] for name in before.keys() - {"place", "touched"}}
        assert kept.items() <= now[before["id"]].items()
    [verdict] = nodes("Verdict")
    history = Casebook(upgraded.connection).history(verdict["case_id"])
    assert history.current == Verdict.model_validate_json(verdict["body"])
    assert history.current.id == history.last_verdict_id == verdict["id"]


def test_a_case_with_a_verdict_still_opens_once_its_old_line_is_erased(upgraded, client):
    case = listed(client)[1]
    judge(client, case["id"], "different_person", note=f"Rang {case['old_number']} twice")
    erase(upgraded.connection, case["old_number"], 0)
    for path in (f"/api/v1/cases/{case['id']}", f"/cases/{case['id']}"):
        answer = client.get(path)
        assert (answer.status_code, case["old_number"] in answer.text) == (200, False)
    assert ids(client, show="different_person") == [case["id"]]
    judge(client, case["id"], "fraud")


def test_an_admin_holds_a_case_and_lets_it_go(store, client):
    page = f"/cases/{add(store, alert(0))[0]}"
    form = form_of(client, page)
    assert client.post(f"{page}/hold", data=form | {"reason": " "}).status_code == 400
    client.post(f"{page}/hold", data=form | {"reason": "complaint 17"})
    assert "<q>complaint 17</q>" in client.get(page).text
    lift = re.compile('name="lift" value="([^"]+)"')
    earlier = form | {"lift": lift.search(client.get(page).text)[1]}
    client.post(f"{page}/hold", data=earlier)
    assert "complaint 17" not in client.get(page).text
    # A page that was opened before another hold was placed cannot lift that.
    client.post(f"{page}/hold", data=form | {"reason": "complaint 18"})
    refused = client.post(f"{page}/hold", data=earlier)
    assert (refused.status_code, "placed another hold since" in refused.text) == (409, True)
    assert "<q>complaint 18</q>" in client.get(page).text and "on hold" in client.get("/").text
