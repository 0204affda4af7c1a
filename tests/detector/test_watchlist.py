"""Identifiers, the watchlist and screening."""

from math import prod

import pytest

from callprint_detector.live.screening import screen
from callprint_detector.records.lines import NEVER, Line
from tests.detector.town import Town, friends

PAPERS = "card:1 id_document:2"


def defaulter(town, cut=8, number="old", **details):
    town.event(number, "connected", cut - 100, **details)
    town.event(number, "disconnected", cut, debt="50")
    return town


def leads(town):
    town.close()
    return [lead for closing in town.closings for lead in closing.leads]


@pytest.mark.parametrize(("cut", "found"), [(8, 1), (-700, 1), (-1100, 0)])
@pytest.mark.parametrize(
    "details",
    [
        {"identifiers": PAPERS},
        {"device": "352099001761481"},
        {"name": "Ann Lee", "address": "1 Quay"},
    ],
    ids=lambda details: next(iter(details)),
)
def test_a_new_circle_hides_nobody_on_the_watchlist(cut, found, details):
    town = defaulter(Town(), cut, **details)
    town.line("new", friends("new"), since=10, **details)
    assert [(a.old_number, a.overlap, a.old_debt) for a in leads(town)] == [("old", 0, 50)] * found


def test_identifiers_are_clues_of_their_own_that_weigh_and_never_show_their_values():
    town = Town().returner(identifiers="card:1 email:7 id_document:2")
    town.event("new", "connected", 10, identifiers="card:9 id_document:2")
    [alert] = town.close()
    assert [(one.kind, one.present) for one in alert.identifiers] == [
        ("card", False),
        ("id_document", True),
    ]
    weights = {one.part: one.factor for one in alert.weight_parts}
    assert weights["id_document"] > 1 > weights["card"]
    odds = (
        alert.contact_chance
        / (1 - alert.contact_chance)
        * prod(i.factor for i in alert.identifiers)
    )
    assert alert.chance == pytest.approx(odds / (1 + odds), abs=1e-5)
    assert b"id_document:" not in alert.to_bytes()


@pytest.mark.parametrize(("others", "found"), [(3, 1), (4, 0)])
def test_a_value_on_many_lines_counts_for_nothing(others, found):
    town = defaulter(Town(common_limit=5), identifiers="card:1")
    town.line("new", friends("new"), since=10, identifiers="card:1")
    for at in range(others):
        town.event(f"settled{at}", "connected", -100, identifiers="card:1")
    town.close(12)
    assert len(town.closings[12].findings) == found


def test_a_lead_from_the_watchlist_is_cleared_when_the_old_debt_is_paid():
    town = defaulter(Town(), -700, identifiers=PAPERS)
    town.line("new", friends("new"), since=10, identifiers=PAPERS)
    town.event("old", "settled", 20)
    assert [lead.cleared_because for lead in leads(town)] == [None, "settled"]


def test_old_defaulters_take_nothing_from_recent_matches():
    def chances(old):
        town = defaulter(Town().returner(name="A").strangers(20), identifiers="card:1")
        town.line("new", friends("new"), since=10, identifiers="card:1")
        for at in range(old):
            defaulter(town, -400, f"gone{at}", identifiers=f"card:gone{at}")
        return [one.chance for one in (*town.close(), *leads(town))]

    assert chances(20) == chances(2000) and len(chances(20)) == 2


def test_screening_knows_a_defaulter_before_any_closing_and_forgets_one_who_has_paid():
    town = defaulter(Town(), identifiers=PAPERS, name="Ann Lee", address="1 Quay")
    town.handset("old", "H", 0, 8)
    town.event("settled0", "connected", -100, identifiers="card:honest")

    def matches(**given):
        town.graph.lines.derive(NEVER)
        graph, applicant = town.graph, Line("", 9, **given)
        found = screen(graph, graph.decisions.model(), town.method, applicant)
        return [(one.line.number, one.matched, one.chance) for one in found]

    [(number, matched, one)] = matches(identifiers=("card:1",))
    [(_, both, two)] = matches(identifiers=("card:1",), device="H")
    assert (number, matched, both) == ("old", ("card",), ("card", "handset"))
    assert 0.5 < one < two
    assert matches(name="LEE, Ann", address="1 quay")[0][1] == ("name_and_address",)
    assert matches(name="Bo Lee", address="1 Quay") == matches(identifiers=("card:honest",)) == []
    town.event("old", "settled", 9)
    assert matches(identifiers=("card:1",)) == []


def test_an_old_defaulters_handset_is_no_lead_where_old_leavers_sell_theirs_as_often():
    def raised(reasons):
        town = Town()
        for at, reason in enumerate(reasons):
            town.event(f"gone{at}", "disconnected", -300, reason=reason, device=f"H{at}")
            town.line(f"new{at}", friends(at), since=10, device=f"H{at}")
        return len(leads(town))

    assert (raised(["fraud"] * 2), raised(["fraud"] * 2 + ["voluntary"] * 30)) == (2, 0)
