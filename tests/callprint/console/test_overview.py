from decimal import Decimal

import pytest

from callprint.console.figures.overview import judged
from callprint.health import detector_checks
from callprint_cypher.cases.casebook import VerdictCount
from callprint_detector.cases.alerts import EarlierLine
from callprint_detector.deciding.report import Health, Report
from callprint_detector.method import Method
from tests.callprint.console.cases import add, alert, cleared, ids, judge, on


def test_money_counts_each_debt_once_and_keeps_a_fraud_that_was_settled(store, client):
    paid, error, first = alert(0, debt="100.10"), alert(1, debt="7000"), alert(2, debt="20")
    second = EarlierLine(number=first.new_number, connected=on(10), cut=on(30), debt=Decimal(300))
    third = alert(3, raised=on(40), chain=(*first.chain, second), old_debt=Decimal(320))
    stranger, same_debtor = alert(4, debt="5000"), alert(5, old=0, debt="100.10")
    add(store, paid, error, first, third, stranger, same_debtor, cleared(error, "not_cut"))
    judge(client, paid.id, "fraud", recovered="60")
    judge(client, paid.id, "fraud", recovered="100.10")
    judge(client, paid.id, "fraud", note="paid in full")
    judge(client, third.id, "fraud")
    judge(client, stranger.id, "different_person")
    less = (first.chain[0].model_copy(update={"debt": Decimal(0)}), second)
    add(store, cleared(paid, "settled"), third.model_copy(update={"revision": 2, "chain": less}))

    with client.get("/money.csv") as answer:
        assert answer.data.decode("utf-8-sig").split() == [
            "month,found,confirmed,recovered,outstanding",
            "'2025-04,120.10,120.10,120.10,0.00",
            "'2025-05,300,300,0,300",
        ]
    assert paid.id in ids(client, show="fraud")
    overview = client.get("/api/v1/overview").json
    assert (overview["alerts"], overview["alerts_cleared"], overview["open_cases"]) == (6, 2, 2)
    assert (overview["judged"]["different"], overview["judged"]["total"]) == (1, 3)
    assert "420.10" in client.get("/overview").text


def test_chance_is_set_against_the_verdicts_and_the_median_is_the_middle(store, client):
    store.use_method(Method())
    ages = (3, 3, 3, 3, 3, 8, 8, 8, 8, 8)
    cases = add(store, *(alert(n, chance=1.0, raised=on(10 + age)) for n, age in enumerate(ages)))
    [lead] = add(store, alert(20, chance=0.6, tier="lead"))
    for case, verdict in zip(cases, ["different_person"] * 8 + ["fraud", "unsure"], strict=True):
        judge(client, case, verdict)
    judge(client, lead, "same_person")
    overview = client.get("/api/v1/overview").json
    bands = [(b["lowest"], b["pairs"], b["same"], b["mean_chance"]) for b in overview["chances"]]
    assert bands == [(0.9, 9, 1, 1.0), (0.5, 1, 1, 0.6)]
    assert overview["median_days"] == 5.5
    page = client.get("/overview").text
    assert ("too high" in page, "break this promise" in page) == (True, True)


def test_the_interval_is_clopper_pearsons_over_firm_verdicts_on_alerts():
    verdicts = {"fraud": 15, "same_person": 3, "different_person": 2, "unsure": 9}
    counts = [VerdictCount(verdict, True, None, 0, n) for verdict, n in verdicts.items()]
    found = judged([*counts, VerdictCount("different_person", False, None, 0, 9)])
    # The tabulated exact limits for 2 of 20.
    assert (found.low, found.high) == pytest.approx((0.0123, 0.3170), abs=1e-4)


def test_each_health_figure_is_graded():
    def grades(health):
        return [check.grade for check in detector_checks(Report(0, health=health))]

    assert grades(Health(5000, 1, False, 0.8, 12, 10.0)) == ["good"] * 8
    quiet = grades(Health(5000, 4, False, 0.3, 0, 0.0, too_quiet=0.6))
    assert quiet[1:5] == ["watch", "good", "watch", "watch"]
    worst = grades(Health(9, 50, True, 0.0, 40, 10.0, 90, 9.0, True, True, miscalibrated=True))
    assert worst == ["bad", "watch", "good", "good", "watch", "good", "bad", "bad"]
