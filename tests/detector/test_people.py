"""Chains, debts, and the events that clear a case."""

from decimal import Decimal

import pytest

from callprint_detector.controls.family import MOST_LATE_COHORTS
from tests.detector.town import Town, friends


def thrice(**settings):
    """`old`, then `new` from day 10 to 16, then `third` from day 18."""
    town = Town(looks=(3, 5, 7), **settings)
    town.line("old", friends("old"), stop=8)
    town.event("old", "suspended", 8, debt="100.5")
    town.line("new", friends("old"), since=10, stop=16)
    town.event("new", "disconnected", 16, debt="20")
    town.line("third", friends("old"), since=18)
    return town


def test_a_third_identity_has_no_rival_among_its_own_lines_and_carries_their_debts():
    second, third = thrice().close()
    assert (third.new_number, third.tier, third.runner_up_number) == ("third", "alert", None)
    assert [line.number for line in third.chain] == ["old", "new"]
    assert (second.old_debt, third.old_debt) == (Decimal("100.5"), Decimal("120.5"))


def test_a_match_that_flips_between_a_persons_lines_is_no_revision():
    town = thrice()
    town.talk("old", ["a"], 3, 8)
    town.talk("new", ["b", "c"], 10, 16)
    town.talk("third", ["a"], 18, 21)
    town.talk("third", ["b", "c"], 21)
    alerts = [alert for alert in town.close() if alert.new_number == "third"]
    bests = [k.suspects[0].line.number for c in town.closings[20:] for k in c.looks]
    assert (bests[0], bests[-1]) == ("old", "new")
    assert [(alert.revision, alert.tier) for alert in alerts] == [(1, "alert")]


def test_a_chain_remembers_lines_from_before_the_recent_cases():
    town = Town(window=3, lookback=3, grace=1)
    town.line("old", friends("old"), stop=8)
    town.event("old", "disconnected", 8, debt="5")
    town.line("new", friends("old"), since=10, stop=30)
    town.event("new", "disconnected", 30, debt="7")
    town.line("third", friends("old"), since=31)
    last = town.close()[-1]
    assert ([line.number for line in last.chain], last.old_debt) == (["old", "new"], 12)


def test_a_later_debt_reaches_the_case_once():
    town = Town().returner(kind="disconnected")
    town.event("old", "disconnected", 30, debt="80")
    assert [(a.revision, a.tier, a.old_debt) for a in town.close()] == [
        (1, "alert", None),
        (2, "alert", 80),
    ]


@pytest.mark.parametrize(
    ("events", "because"),
    [
        ([("old", "settled", {})], "settled"),
        ([("old", "settled", {}), ("old", "restored", {})], "settled"),
        ([("new", "unrelated", {"other": "old"})], "unrelated"),
        ([("old", "unrelated", {"other": "new"})], "unrelated"),
        ([("old", "disconnected", {"reason": "deceased"})], "not_cut"),
    ],
)
@pytest.mark.parametrize("kind", ["suspended", "disconnected"])
def test_these_clear_a_case_for_good(kind, events, because):
    town = Town(looks=(3, 7)).returner(kind=kind, reason=None)
    for number, event, details in events:
        town.event(number, event, 14, **details)
    assert town.story() == [(12, 1, "alert"), (14, 2, "cleared")]
    assert town.close()[-1].cleared_because == because


@pytest.mark.parametrize("undo", [("restored", 14, {}), ("suspended", 8, {"void": True})])
def test_a_cut_that_is_undone_on_the_day_of_a_port_out_clears_the_case(undo):
    town = Town().returner()
    town.close(14)
    town.event("old", undo[0], undo[1], **undo[2])
    town.event("old", "disconnected", 15, reason="ported")
    assert [alert.cleared_because for alert in town.close()] == [None, "not_cut"]


def test_a_voided_unrelated_event_lets_the_case_rise_again():
    town = Town().returner()
    town.event("new", "unrelated", 14, other="old")
    town.close(15)
    town.event("new", "unrelated", 14, other="old", void=True)
    assert town.story() == [(12, 1, "alert"), (14, 2, "cleared"), (16, 3, "alert")]


@pytest.mark.parametrize(("recycled", "shared"), [(None, 3), ("old", 3), ("new", 2)])
def test_a_ring_follows_lines_and_not_their_numbers(recycled, shared):
    town = Town(history=12, lookback=14)
    town.line("old", friends("old"), stop=8)
    town.event("old", "disconnected", 8, reason="fraud")
    town.line("new", friends("old"), since=10, stop=15)
    town.line("friend", ["old", "a", "b"], stop=8)
    town.event("friend", "disconnected", 8)
    town.line("caller", ["new", "a", "b"], since=18)
    town.line("other", ["old", "a", "b"], since=18)
    if recycled:
        town.event(recycled, "disconnected", 15, reason="voluntary")
        town.event(recycled, "connected", 16)
    town.close(20)
    overlaps = {k.line.number: k.suspects[0].overlap for k in town.closings[20].looks}
    assert overlaps == {"caller": shared, "other": 2 if recycled == "old" else 3}


def test_evidence_agrees_with_its_score_after_late_calls():
    town = Town().returner(cut=15)
    town.close(13)
    town.talk("old", ["x", "y", "z"], 5, 8)
    town.talk("new", ["x", "y", "z"], 10, 13)
    [alert] = town.close()
    assert alert.overlap == len(alert.evidence) == 7
    assert alert.score == pytest.approx(7 / 9, abs=0.01)


def test_late_connections_cause_a_bounded_number_of_fits_a_day():
    town = Town(window=30).strangers(1, since=2)
    town.close(19)
    for day in range(3, 15):
        town.strangers(1, since=day)
    town.close(23)
    assert [len(closing.fits) for closing in town.closings[20:]] == [MOST_LATE_COHORTS] * 3 + [0]


def test_a_flood_that_the_controls_cannot_resolve_says_why_it_hides_a_returner():
    flooded = Town().returner().strangers(150)
    assert flooded.close(12) == []
    assert flooded.closings[12].report.health.crowded
    assert [lead.new_number for lead in flooded.closings[12].leads] == ["new"]
    spammed = Town(hub_limit=10).returner()
    for at in range(11):
        spammed.talk(f"box{at}", ["new"], 10)
    assert (spammed.close(12), spammed.closings[12].report.hubs) == ([], 1)


def test_a_link_that_is_declared_unrelated_leaves_the_chain_and_its_debt():
    town = thrice()
    town.talk("new", ["b"], 10, 16)
    town.talk("third", ["b"], 18)
    town.event("new", "unrelated", 25, other="old")
    before, after = (alert for alert in town.close() if alert.new_number == "third")
    assert (before.old_number, before.old_debt) == ("new", Decimal("120.5"))
    assert ([line.number for line in after.chain], after.old_debt) == (["new"], 20)


def test_lines_that_are_declared_related_are_one_person_and_not_each_others_runner_up():
    def third(declared):
        town = Town().returner()
        town.line("first", friends("old"), stop=7)
        town.event("first", "disconnected", 7)
        if declared:
            town.event("old", "related", 9, other="first")
        town.close(12)
        return town.closings[12]

    assert third(declared=False).looks[0].runner_up > 0.5
    [alert] = third(declared=True).alerts
    assert (alert.runner_up, [one.number for one in alert.chain]) == (0, ["first", "old"])
