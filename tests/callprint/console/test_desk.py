import csv
import io

import pytest

from callprint.cases.explaining import Reasons, explain
from callprint.console import desk
from callprint.console.overview import judged
from cypher.cases.casebook import Tally
from cypher.privacy.erasing import erase
from detector.closing import close_tick
from detector.memory import MemoryGraph
from tests.histories import History


def cases(client, **query):
    found, after = [], ""
    while after is not None:
        page = client.get("/api/v1/cases", query_string=query | {"after": after}).json
        found, after = found + [entry["alert"] for entry in page["cases"]], page["after"]
    return found


def test_the_queue_pages_through_every_case_once_strongest_first(client, store, monkeypatch):
    monkeypatch.setattr(desk, "PAGE", 3)
    everything = cases(client, show="all")
    assert len({case["id"] for case in everything}) == sum(store.counts().cases.values()) > 9
    tiers = ["alert", "review", "cleared"]
    strength = [(tiers.index(c["tier"]), round(c["q_value"], 15), -c["score"]) for c in everything]
    assert strength == sorted(strength)

    standing = [case for case in everything if case["tier"] != "cleared"]
    assert cases(client) == standing
    assert cases(client, reason="fraud") == [c for c in standing if c["old_reason"] == "fraud"]
    alike = [c for c in standing if {k["verdict"] for k in c["likeness"]} & {"same", "alike"}]
    assert cases(client, alike="1") == alike
    closed = next(case for case in everything if case["tier"] == "cleared" and case["old_account"])
    number = closed["new_number"]
    assert closed in cases(client, search=f"{number[:4]} {number[4:]}")
    assert closed in cases(client, search=closed["old_account"].lower())
    assert cases(client, search="') DETACH DELETE c //") == []
    assert client.get("/api/v1/cases?tier=high").json["error"].startswith("tier")

    rows = list(csv.DictReader(io.StringIO(client.get("/cases.csv").data.decode("utf-8-sig"))))
    assert [row["new_number"] for row in rows] == [f"'{case['new_number']}" for case in standing]


def test_verdicts_are_kept_and_the_latest_counts(client, deployment):
    case = cases(client)[1]
    path, note = f"/api/v1/cases/{case['id']}", f"Rang {case['old_number']} twice"
    before = len(client.get(path).json["verdicts"])
    for verdict in ("fraud", "different_person"):
        answer = client.post(f"{path}/verdicts", json={"verdict": verdict, "note": note})
        assert answer.status_code == 201
    kept = client.get(path).json["verdicts"][before:]
    assert [verdict["verdict"] for verdict in kept] == ["fraud", "different_person"]
    assert case not in cases(client)
    assert cases(client, show="different_person") == [case]
    share = client.get("/api/v1/overview").json["judged"]
    assert (share["different"], share["total"]) == (1, 1)
    assert client.post(f"{path}/verdicts", json={"verdict": "guilty"}).status_code == 400
    assert client.post("/api/v1/cases/none/verdicts", json={"verdict": "fraud"}).status_code == 404

    erase(deployment.connection, case["old_number"], 0)
    assert case["old_number"] not in client.get(path).text
    assert client.get(f"/cases/{case['id']}").status_code == 200


def test_a_case_shows_the_same_after_its_calls_are_pruned(client, store, deployment):
    pages = [f"/cases/{case['id']}" for case in cases(client, show="all")]
    before = [client.get(page).text for page in pages]
    assert any("Contacts who changed number too" in page for page in before)
    deployment.connection.run_text(
        "MATCH (n:CallprintNumber|CallprintLook|CallprintFit) DETACH DELETE n"
    )
    assert [client.get(page).text for page in pages] == before


def test_matches_below_the_threshold_are_listed_apart_with_a_warning(client, store, deployment):
    raised = {(case["new_number"], case["old_number"]) for case in cases(client, show="all")}
    store.use_method(store.state().method.model_copy(update={"q": 1e-6}), accept=True)
    deployment.connection.run_text("MATCH (c:CallprintCase) DELETE c")
    matches = client.get("/api/v1/below-threshold").json["matches"]
    assert {(match["new_number"], match["old_number"]) for match in matches} & raised
    assert [m["p_value"] for m in matches] == sorted(m["p_value"] for m in matches)
    page = client.get("/below-threshold").text
    assert "carry no guarantee" in page
    assert page.count("data-row") == len(matches)
    said = client.get("/", query_string={"search": matches[0]["new_number"]}).text
    assert "that an alert needs" in said


def test_the_interval_is_clopper_pearsons_over_firm_verdicts_on_alerts():
    verdicts = {"fraud": 15, "same_person": 3, "different_person": 2, "unsure": 9, None: 9}
    tallies = [Tally("alert", verdict, "none", 1, 3, n) for verdict, n in verdicts.items()]
    found = judged([*tallies, Tally("review", "different_person", "none", None, None, 9)])
    # The tabulated exact limits for 2 of 20.
    assert (found.low, found.high) == pytest.approx((0.0123, 0.3170), abs=1e-4)


def test_explain_gives_the_pages_sentence_and_says_why_not(client, store, deployment):
    case = cases(client)[0]
    said = " ".join(deployment.cli("explain", case["new_number"]).stdout.split())
    assert client.get(f"/api/v1/cases/{case['id']}").json["sentence"] in said
    assert f"{case['overlap']} of this line's {case['new_contacts']} contacts" in said
    old = explain(store, case["old_number"])
    assert case["id"] in {alert.id for alert in old.cases}
    assert "when the history began" in old.why_not
    assert "No stored call" in client.get("/api/v1/numbers/+15550999999").json["why_not"]


def test_every_step_of_the_method_has_its_reason():
    said = set()
    for seed in range(4):
        history = History(seed)
        method = history.method.model_copy(update={"q": 0.001})
        graph = history.add_to(MemoryGraph(history.start))
        for tick in history.ticks:
            close_tick(graph, method, history.start, tick)
            reasons = Reasons(graph, method, history.start, tick)
            said |= set(map(reasons.for_line, graph.connected(range(tick - 3, tick + 1))))
    for words in (
        "first look comes",
        "ignore list",
        "a test needs 3",
        "no older line shared",
        "has not been cut",
        "over the 0.001 that an alert needs",
    ):
        assert any(words in reason for reason in said), words
