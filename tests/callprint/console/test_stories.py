"""One case for each line, whoever opens it: whole stories, through the pages and the API."""

from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from io import BytesIO

import pytest
from openpyxl import load_workbook

from callprint.cases import zone
from callprint.console.figures import kept
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.privacy.erasing import erase
from callprint_detector.cases.alerts import EarlierLine, SharedContact
from callprint_detector.method import Method
from callprint_detector.records.calls import Calls
from callprint_detector.ticks import TICK
from harness.deployment import eventually
from tests.callprint.console.cases import (
    START,
    add,
    alert,
    cleared,
    cut,
    event,
    form_of,
    ids,
    judge,
    new_number,
    old_number,
    on,
)


@pytest.fixture
def bill(store):
    """Stores billing's events. Lines 0 to 3 are there, and each old one was cut for 100."""
    store.use_method(Method())
    graph = Neo4jGraph(store.connection)

    def bill(*events):
        graph.add(events=events)
        graph.lines.derive(START + 21)

    dealers = ("Quay Phones", "QUAY PHONES", "quay phones", "Mill")
    bill(
        *(one for n in range(4) for one in cut(old_number(n), "100")),
        *(event(new_number(n), "connected", 10, dealer=dealers[n]) for n in range(4)),
    )
    return bill


def letter(client, case):
    return " ".join(client.get(f"/api/v1/cases/{case}/for-the-customer").json["paragraphs"])


def money(client):
    """Found, confirmed, recovered and outstanding."""
    return [int(Decimal(one)) for one in client.get("/api/v1/overview").json["totals"].values()]


def sheets(client):
    with client.get("/pack.xlsx?month=2025-04") as answer:
        return {one.title: list(one.values)[1:-2] for one in load_workbook(BytesIO(answer.data))}


def test_a_case_opened_by_hand_is_the_one_that_the_detector_later_raises(store, bill, client):
    new, pair = new_number(0), {"new": new_number(0), "old": old_number(0)}
    case = client.post("/api/v1/cases", json=pair).json["id"]
    judge(client, case, "fraud", action="barred", ticket="T-1")
    for page in (f"/numbers/{new}", f"/compare?new={new}&old={old_number(1)}", f"/?search={new}"):
        said = client.get(page).text
        assert "has no case" not in said and ">barred<" in said, page

    first = alert(0, debt="100")
    assert add(store, first) == [case]
    assert (ids(client), ids(client, show="fraud")) == ([], [case])
    assert money(client) == [100, 100, 0, 100]
    judge(client, case, "different_person", ticket="T-2")
    add(store, cleared(first, "unrelated"))
    assert money(client) == [0, 0, 0, 0]
    assert "it was a mistake" in letter(client, case) and "to bar your" in letter(client, case)
    assert ids(client, search="t-1") == ids(client, action="barred", show="all") == [case]
    [row] = sheets(client)["Actions by line"]
    assert row[:3] + row[4:] == (new, case, "Barred", "T-1, T-2", "Different person", "yes")
    assert sheets(client)["Actions"] == [("Barred", 1, 0, 1, 1)]

    judge(client, case, "same_person")
    assert money(client) == [100, 0, 0, 100]
    assert "when the next day closes" in client.get(f"/cases/{case}").text


def test_a_bar_and_its_ticket_outlast_a_match_with_another_old_line(store, bill, client):
    [case] = add(store, alert(0, debt="100"))
    judge(client, case, "fraud", action="barred", ticket="T-1")
    add(store, alert(0, revision=2, old=1, debt="100"))
    found = client.get(f"/api/v1/cases/{case}").json
    assert (found["verdict"], found["action"], found["ticket"]) == (None, "barred", "T-1")
    assert all(words in letter(client, case) for words in ("treated this as fraud", "to bar your"))
    assert sheets(client)["Loss avoided (an estimate)"] == [(1, 100)]

    # An analyst adds a third, and judges it without touching the detector's match.
    third = client.post("/api/v1/cases", json={"new": new_number(0), "old": old_number(2)}).json
    form = form_of(client, f"/cases/{case}?revision={third['revision']}")
    client.post(f"/cases/{case}/verdicts", data=form | {"verdict": "different_person"})
    found = client.get(f"/api/v1/cases/{third['id']}").json
    assert [one["old_number"] for one in found["verdicts"]] == [old_number(0), old_number(2)]
    assert (found["verdict"], [one["revision"] for one in found["revisions"]]) == (None, [1, 2])


def test_every_page_and_order_reads_one_debt(store, bill, client):
    first, second, third = add(store, *(alert(n, debt="100") for n in range(3)))
    judge(client, second, "fraud", recovered="30")
    bill(
        event(old_number(0), "settled", 15),
        event(old_number(0), "restored", 16),
        event(old_number(1), "suspended", 15, debt="120"),
        event(old_number(3), "suspended", 15, debt="-12"),
    )
    assert money(client) == [300, 100, 130, 170]
    assert ids(client, sort="owed", show="all") == [third, second, first]
    compared = client.get(f"/api/v1/compare?new={new_number(0)}&old={old_number(0)}").json
    assert Decimal(compared["old"]["owed"]) == 0
    assert "12.00 in credit" in client.get(f"/numbers/{old_number(3)}").text

    # A reconnection that owes nothing has paid, before and after its case is cleared.
    bill(event(old_number(2), "restored", 17, debt="0"))
    assert money(client) == [300, 100, 230, 70]
    add(store, cleared(alert(2, debt="100"), "not_cut"))
    bill(event(old_number(2), "suspended", 20, debt="45"))
    assert money(client) == [300, 100, 230, 70]


def test_a_debt_whose_own_pair_was_no_fraud_is_not_confirmed_by_a_longer_chain(store, client):
    first = alert(0, debt="100")
    link = EarlierLine(number=first.new_number, connected=on(10), cut=on(12), debt=Decimal(300))
    second = alert(1, old_number=link.number, old_connected=on(10), chain=(*first.chain, link))
    add(store, first, second)
    judge(client, first.id, "same_person")
    judge(client, second.id, "fraud")
    assert money(client) == [400, 300, 0, 400]


def test_a_verdict_repeated_without_alone_reaches_the_group(store, client):
    cases = add(store, *(alert(n, group="g") for n in range(3)))
    form = form_of(client, f"/cases/{cases[0]}") | {"verdict": "fraud"}
    for more in ({"alone": "on"}, {}):
        assert client.post(f"/cases/{cases[0]}/verdicts", data=form | more).status_code == 303
    assert sorted(one.key for one in store.unsent(9, "verdicts")) == sorted(cases)


def test_a_dealer_is_one_in_any_letter_case_and_leads_to_what_was_counted(store, bill, client):
    counted = add(store, alert(0, dealer="Quay Phones"), alert(1, dealer="QUAY PHONES"))
    add(store, alert(2, dealer="quay phones", tier="lead"))
    quay, _ = client.get("/api/v1/dealers").json["dealers"]
    assert (quay["activations"], quay["returners"]) == (3, 2)
    assert "returners=90" in client.get("/dealers").text
    assert ids(client, dealer=quay["dealer"], returners=90, leads=1) == counted
    assert len(ids(client, dealer="Quay phones", leads=1)) == 3


def test_a_ring_is_the_same_picture_from_each_of_its_cases(store, client):
    def friend(n):
        return SharedContact(contact=new_number(n), old_contact=old_number(n), share=1)

    cases = add(store, alert(0), alert(1, evidence=(friend(0),)), alert(2, evidence=(friend(1),)))
    calls = [(new_number(n), new_number(n + 1), (START + 11) * TICK) for n in range(2)]
    Neo4jGraph(store.connection).add(Calls.of(calls))
    pages = [client.get(f"/cases/{case}").text for case in cases]
    [picture] = {p.split('id="ring"')[1].split("</svg>")[0].replace(" here", "") for p in pages}
    assert (picture.count("<rect"), picture.count("<path")) == (6, 2)
    assert 'id="ring"' not in client.get(f"/cases/{add(store, alert(3))[0]}").text


def test_bad_requests_are_answered_in_the_consoles_own_words(store, client):
    add(store, alert(0))
    place = client.application.extensions["backend"].casebook.place(alert(0).id, "chance")
    for path, words in {
        "cases?after=zzz": "after: give what the page before gave",
        f"cases?after={place}&sort=owed": "with the same sort",
        "changes?after=7": "after: give what the last answer gave",
        "cases?show=closed": "show: give one of 'open', 'cleared', 'all', 'fraud'",
        "audit?first=yesterday": "first: write a day as",
        "nothing": "There is no such page.",
    }.items():
        assert words in client.get(f"/api/v1/{path}").json["error"], path
    verdicts = f"/api/v1/cases/{alert(0).id}/verdicts"
    broken = client.post(verdicts, data="{", content_type="application/json")
    assert broken.json["error"] == "Send one JSON object."


def test_billings_day_is_shown_in_the_operators_zone(store, deployment, console, monkeypatch):
    monkeypatch.setattr(zone, "_zone", zone._zone)
    rome = deployment.settings.reading.model_copy(update={"zone": "Europe/Rome"})
    deployment.settings = replace(deployment.settings, reading=rome)
    [case] = add(store, alert(0, old_cut=on(8) - timedelta(hours=2)))
    client = console(console_proxy_header="X-User", console_proxies=["127.0.0.1"])
    page = client.get(f"/cases/{case}", headers={"X-User": "a"}).text
    assert "cut on 9 April 2025" in page and "cut 9 Apr" in page and "8 April" not in page


def test_a_large_store_shows_kept_figures_until_they_are_renewed_but_none_that_is_erased(
    store, client, monkeypatch
):
    monkeypatch.setattr(kept, "LARGE_STORE", 1)
    monkeypatch.setattr(kept, "_REST", 0)
    judge(client, add(store, alert(0, debt="100"))[0], "fraud", action="barred")
    assert new_number(0) in client.get("/pack").text and money(client)[0] == 100
    add(store, alert(1, debt="50"))
    stale = client.get("/api/v1/overview").json
    assert stale["as_of"] and stale["totals"]["found"] == "100"
    eventually(lambda: money(client)[0] == 150)
    erase(store.connection, new_number(0), 0)
    assert new_number(0) not in client.get("/pack").text
