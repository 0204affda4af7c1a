"""Chances, clues and leads."""

from math import prod

import numpy as np
import pytest

from callprint.lab import simulation
from callprint.lab.outcomes import right_pairs
from callprint_detector.closing import close_tick
from callprint_detector.memory import MemoryGraph
from callprint_detector.method import Method
from callprint_detector.ticks import tick_of
from tests.detector.town import Town, friends


def leads(town):
    town.close()
    return [lead for closing in town.closings for lead in closing.leads]


def factors(alert):
    return {clue.clue: clue.factor for clue in alert.clues}


def test_a_lead_keeps_its_id_when_it_passes_and_is_never_among_the_alerts():
    town = Town().returner().strangers(600, since=3)
    [lead], [alert] = leads(town), town.close()
    assert (lead.tier, lead.revision, len(lead.evidence)) == ("lead", 1, 4)
    assert (alert.tier, alert.revision, alert.id) == ("alert", 2, lead.id)


def test_a_lead_is_cleared_on_its_own_topic():
    town = Town().returner().strangers(600)
    town.event("old", "restored", 14)
    assert [lead.tier for lead in leads(town)] == ["lead", "cleared"]
    assert town.close() == []


def test_clues_multiply_the_odds_and_the_weight_and_leave_the_p_value_alone():
    [plain] = Town().returner(cut=11).close()
    town = Town().returner(cut=11, name="")
    town.event("old", "connected", -100, name="Ann Lee", address="1 Mill Road")
    town.event("new", "connected", 10, name="LEE, Ann", address="9 Quay St")
    town.handset("old", "H", 0, 8)
    town.handset("new", "H", 10)
    town.talk("new", ["old"], 10, 11)
    [alert] = town.close()
    found = factors(alert)
    assert found.keys() == {"handset", "name", "address", "called_each_other"}
    # Housemates share an address as often as returners keep theirs.
    assert min(found["handset"], found["name"]) > found["address"] == 1 > found["called_each_other"]
    weights = {one.part: one.factor for one in alert.weight_parts}
    assert min(weights["handset"], weights["name"]) > 1 > weights["called_each_other"]
    assert alert.weight == pytest.approx(prod(weights.values()))
    odds = alert.contact_chance / (1 - alert.contact_chance) * prod(found.values())
    odds *= prod(one.factor for one in alert.identifiers)
    assert alert.chance == pytest.approx(odds / (1 + odds), abs=1e-5)
    assert (alert.p_value, plain.clues, plain.chance) == (
        plain.p_value,
        (),
        pytest.approx(plain.contact_chance, abs=1e-6),
    )


def test_a_number_that_the_old_line_had_called_is_somebody_elses():
    town = Town().returner()
    town.talk("old", ["new"], 6, 8)
    assert town.close() == leads(town) == []
    [finding] = town.closings[12].findings
    assert finding.evidence.factors[-1].clue == "called_before" and finding.chance < 0.1


@pytest.mark.parametrize(("call_each_other", "alerts"), [(False, 3), (True, 0)])
def test_three_new_lines_are_one_returners_unless_they_call_each_other(call_each_other, alerts):
    town = Town(looks=(3, 7)).returner()
    for twin in ("second", "third"):
        town.line(twin, friends("old"), since=10)
    if call_each_other:
        town.talk("second", ["third"], 11)
    assert [alert.look_days for alert in town.close() if alert.tier == "alert"] == [7] * alerts


def handed_on(clones=0, by_events=False):
    town = Town(common_limit=5).strangers(30, since=9)
    town.line("old", friends("old"), stop=8, device="35-209900-176148-1" if by_events else None)
    town.event("old", "disconnected", 8)
    town.line("new", ["one"], since=10)
    town.handset("new", "35209900176148", 10)
    if not by_events:
        town.handset("old", "35209900176148", 0, 8)
    for at in range(30):
        town.handset(f"stranger9-{at}", f"own{at}", 9)
    for at in range(clones):
        town.handset(f"settled{at}", "35209900176148", 0, 5)
    return town


@pytest.mark.parametrize("by_events", [False, True])
def test_a_handsets_last_user_is_a_lead_with_no_shared_contact(by_events):
    [lead] = leads(handed_on(by_events=by_events))
    assert (lead.old_number, lead.overlap, lead.p_value, lead.evidence) == ("old", 0, 1, ())
    assert lead.contact_chance < 0.05 and factors(lead)["handset"] > 1


def test_a_handset_on_many_lines_counts_for_nothing():
    assert len(leads(handed_on(clones=3))) == 1
    assert leads(handed_on(clones=4)) == []


def test_second_hand_handsets_that_only_defaulters_sell_raise_no_flood_of_leads():
    town = Town().strangers(200)
    for at in range(200):
        town.handset(f"stranger10-{at}", f"H{at}", 10)
    for at in range(20):
        town.line(f"gone{at}", friends(f"gone{at}"), stop=8)
        town.handset(f"gone{at}", f"H{at}", 0, 8)
        town.event(f"gone{at}", "disconnected", 8)
    assert leads(town) == []


def test_a_defaulters_handset_means_less_where_honest_leavers_sell_theirs():
    def chance(sellers):
        town = handed_on()
        for at in range(20):
            town.line(f"gone{at}", friends(f"gone{at}"), stop=8)
            town.handset(f"gone{at}", f"own{at}" if at < sellers else f"kept{at}", 0, 8)
            town.event(f"gone{at}", "disconnected", 8, reason="voluntary")
        town.close(12)
        return town.closings[12].findings[0].chance

    assert chance(sellers=0) > 0.8 > 0.6 > chance(sellers=20)


@pytest.mark.parametrize("handset_share", [0, 0.95])
def test_chances_match_the_truth_and_third_identities_alert_in_a_simulated_operator(handset_share):
    scenario = simulation.Scenario(
        subscribers=5000,
        history_days=25,
        churn_days=12,
        tail_days=25,
        joiners=0.01,
        leavers=0.006,
        returner_share=0.15,
        max_gap_days=4,
        keep=0.9,
        twin_share=0.01,
        serial_share=0.5,
        second_line_days=12,
        handset_share=handset_share,
    )
    operator, start = simulation.Operator(scenario), tick_of(scenario.start)
    graph, method = MemoryGraph(start), Method(controls=2000)
    for calls in operator.days():
        graph.add(calls)
    graph.add(events=operator.events())
    ticks = range(start, start + scenario.total_days)
    revisions = [r for tick in ticks for r in close_tick(graph, method, start, tick).revisions]
    first = {r.id: r for r in reversed(revisions)}.values()
    right = right_pairs(operator.truth)
    share = np.mean([(r.new_number, r.old_number) in right for r in first])
    assert len(first) > 50
    assert np.mean([r.chance for r in first]) == pytest.approx(share, abs=0.1)

    alerted = {r.new_number for r in {r.id: r for r in revisions}.values() if r.tier == "alert"}
    thirds = [new in alerted for new, old in operator.truth if old in alerted]
    assert len(thirds) > 10
    assert np.mean(thirds) >= 0.9
