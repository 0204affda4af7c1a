"""The debt ledger, groups, cases opened by hand and dealers."""

from decimal import Decimal
from io import BytesIO
from random import Random

from openpyxl import load_workbook

from callprint.cases.dealers import rank_dealers
from callprint.cases.debts import DebtLedger
from callprint_cypher.cases.history import CaseHistory
from callprint_cypher.cases.summaries import summarise
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.privacy.erasing import erase
from callprint_cypher.privacy.exporting import export
from callprint_detector.cases.alerts import EarlierLine
from callprint_detector.method import Method
from tests.callprint.console.cases import (
    START,
    add,
    alert,
    cut,
    event,
    form_of,
    ids,
    judge,
    new_number,
    old_number,
    on,
)


def test_the_ledger_follows_any_sequence_of_payments_restorations_and_verdicts():
    for random in map(Random, range(300)):
        number, left, settled, cleared = old_number(0), 1000, False, None
        events, restored, paid_while_cut = cut(number, "1000"), False, False
        for day in range(14, 14 + random.randrange(4)):
            kind = random.choice(["suspended", "settled", "restored"])
            if restored or (settled and kind != "restored"):
                continue
            debt = str(left := random.randrange(left + 1)) if kind == "suspended" else None
            events.append(event(number, kind, day, debt=debt))
            settled, restored = settled or kind == "settled", kind == "restored"
            paid_while_cut = settled or left < 1000
            cleared = "not_cut" if restored else "settled" if settled else None
        verdicts = random.choices([None, "fraud", "same_person", "different_person"], k=2)
        typed, cases = random.choices([0, 300, 5000], k=2), []
        for n in range(2):
            case = summarise(CaseHistory([alert(n, old=0, debt="1000")]))
            pair = case.pairings[0]._replace(verdict=verdicts[n], cleared=cleared)
            cases.append(case._replace(pairings=(pair,), typed=Decimal(typed[n])))
        totals = DebtLedger(cases, {number: events}).totals()

        owed = paid_while_cut or not restored
        standing = [n for n in range(2) if owed and verdicts[n] != "different_person"]
        found = 1000 * bool(standing)
        billed = 1000 if settled else 1000 - left
        recovered = min(found, billed or max((typed[n] for n in standing), default=0))
        confirmed = found * ("fraud" in verdicts)
        assert tuple(vars(totals).values()) == (found, confirmed, recovered, found - recovered)


def test_a_chain_over_two_months_reads_alike_everywhere_and_loses_a_wrong_link(store, client):
    first = alert(0, debt="100")
    link = EarlierLine(number=first.new_number, connected=on(10), cut=on(30), debt=Decimal(300))
    second = alert(1, raised=on(40), old_number=link.number, old_connected=link.connected)
    add(store, first, second.model_copy(update={"chain": (*first.chain, link)}))
    paid = event(old_number(0), "suspended", 19, debt="60")
    Neo4jGraph(store.connection).add(events=[*cut(old_number(0), "100"), paid])
    judge(client, second.id, "fraud", action="barred", ticket="=T1")

    def totals():
        paths = ("overview", f"cases/{second.id}", f"numbers/{new_number(1)}")
        [found] = {tuple(client.get(f"/api/v1/{p}").json["totals"].values()) for p in paths}
        return list(map(int, found))

    assert totals() == [400, 400, 40, 360]
    assert "They still owe 360.00" in client.get(f"/numbers/{new_number(1)}").text
    with client.get("/pack.xlsx?month=2025-05") as answer:
        book = load_workbook(BytesIO(answer.data))
    assert [row[1] for row in book["Money"].values][1:3] == [300, 400]
    assert list(book["Loss avoided (an estimate)"].values)[1] == (1, 200)
    assert new_number(0) not in client.get("/pack?month=2025-05").text
    judge(client, first.id, "different_person")
    assert totals() == [300, 300, 0, 300]


def test_a_group_is_one_row_and_takes_one_verdict(store, client):
    cases = add(store, *(alert(n, group="g", dealer="shop") for n in range(3)), alert(3))
    assert client.get("/").text.count("data-row") == 2
    assert ids(client, dealer="shop") == cases[:3]
    form = form_of(client, f"/cases/{cases[0]}") | {"verdict": "fraud"}
    assert [client.post(f"/cases/{cases[0]}/verdicts", data=form).status_code for _ in "ab"] == [
        303
    ] * 2
    assert sorted(one.key for one in store.unsent(9, "verdicts")) == sorted(cases[:3])


def test_a_case_by_hand_is_never_published_or_counted_and_can_be_erased(store, client):
    store.use_method(Method())
    graph, new, old = Neo4jGraph(store.connection), new_number(0), old_number(0)
    graph.add(events=[*cut(old, "50"), event(new, "connected", 10, account="A1", name="Ann Lee")])
    graph.lines.derive(START + 21)
    for text in ("A1", "lee, ann"):
        assert client.get(f"/api/v1/lines?search={text}").json["lines"][0]["number"] == new
    answers = [client.post("/api/v1/cases", json={"new": old, "old": new}) for _ in "ab"]
    assert [answer.status_code for answer in answers] == [201, 200]
    case = answers[0].json["id"]
    assert "opened this case by hand" in client.get(f"/cases/{case}").text
    assert (ids(client, leads=1), ids(client, tier="by_hand")) == ([], [case])
    judge(client, case, "fraud", ticket=f"about {old}")
    overview = client.get("/api/v1/overview").json
    assert (overview["totals"]["found"], overview["judged"]["total"]) == ("50", 0)
    assert [one.kind for one in store.unsent(9)] == ["verdicts", "lines"]
    assert not any(store.counts().cases.values())
    assert graph.decisions.cases(range(START, START + 21), 0) == []
    assert export(store.connection, new)["cases"][0]["id"] == case
    erase(store.connection, old, 0)
    assert old not in str(store.connection.run_text("MATCH (n) RETURN properties(n)"))
    assert client.get(f"/cases/{case}").status_code == 200


def test_a_small_shop_is_not_blamed_by_chance():
    ranked = rank_dealers({"small": 5, "bad": 400, "big": 4000}, {"small": 1, "bad": 30, "big": 40})
    assert [(one.dealer, one.stands_out) for one in ranked][:1] == [("bad", True)]
    [small] = (one for one in ranked if one.dealer == "small")
    # The tabulated exact limits for 1 of 5.
    assert (round(small.low, 1), round(small.high, 1), small.stands_out) == (0.5, 71.6, False)
