"""Crowds: floods, fleets, families and groups."""

import pytest

from callprint.health import problems
from callprint.lab import simulation
from callprint.lab.outcomes import judge
from callprint_detector.closing import close_tick
from callprint_detector.memory import MemoryGraph
from callprint_detector.method import Method
from callprint_detector.ticks import tick_of
from tests.detector.town import Town, friends

BASE = {"subscribers": 2000, "history_days": 20, "churn_days": 12, "tail_days": 7}
BASE |= {"joiners": 0.006, "leavers": 0.004, "returner_share": 0.2, "max_gap_days": 5, "keep": 0.9}


def closings(**crowds):
    scenario = simulation.Scenario(**BASE | crowds)
    operator, start = simulation.Operator(scenario), tick_of(scenario.start)
    graph, method = MemoryGraph(start), Method(looks=(3, 7))
    for calls in operator.days():
        graph.add(calls)
    graph.add(events=operator.events())
    days = range(start, start + scenario.total_days)
    return operator.truth, [close_tick(graph, method, start, tick) for tick in days]


def outcome(**crowds):
    truth, done = closings(**crowds)
    return judge((alert for closing in done for alert in closing.alerts), truth)


@pytest.fixture(scope="module")
def plain():
    return outcome()


@pytest.mark.parametrize(
    "crowd",
    [
        {"porting_families": 10, "joining_families": 10},
        {"flood_lines": 2000},
        {"cut_company_lines": 150, "moved_company_lines": 50},
        {"call_centre_agents": 100},
    ],
    ids=lambda crowd: next(iter(crowd)),
)
def test_an_honest_crowd_neither_alerts_nor_hides_the_returners(plain, crowd):
    crowded = outcome(**crowd)
    assert crowded.found >= 0.85 * plain.found > 15
    assert crowded.false <= plain.false + 1


def test_lines_that_return_from_one_account_to_another_are_a_group_even_if_one_comes_later():
    town = Town().returner(account="firm").returner(name="alone", account="home")
    town.event("new", "connected", 10, account="phoenix")
    town.event("newalone", "connected", 10, account="other home")
    town.line("old2", friends("old2"), stop=8, account="firm")
    town.event("old2", "suspended", 8)
    town.line("new2", friends("old2"), since=12, account="phoenix")
    story = [(alert.new_number, alert.group) for alert in town.close()]
    group = story[-1][1]
    assert group
    assert story == [("new", None), ("newalone", None), ("new", group), ("new2", group)]


@pytest.mark.parametrize(("relatives", "day"), [(1, 12), (2, 16)])
def test_a_match_waits_a_week_if_weaker_ones_add_up_to_half_of_it(relatives, day):
    town = Town(looks=(3, 7)).returner()
    for at in range(relatives):
        town.line(f"kin{at}", friends("old", 2) + friends(f"kin{at}", 3), since=10)
    town.close()
    alerted = [(c.report.tick, a.new_number) for c in town.closings for a in c.alerts]
    assert alerted == [(day, "new")]


def test_lines_that_match_a_crowd_alike_single_out_nobody():
    def alerts(colleagues):
        town = Town().returner()
        for at in range(colleagues):
            town.line(f"agent{at}", [*friends("old"), *friends(at, 2)], stop=9)
            town.line(f"second{at}", friends("old"), stop=9, account="one person")
        return len(town.close(12)) + len(town.closings[12].leads), town.closings[12].looks[
            0
        ].in_crowd

    assert (alerts(5)[1], alerts(6)) == (False, (0, True))


def test_settling_the_returners_debts_fails_no_decoy_test():
    town = Town()
    for at in range(12):
        town.returner(name=at)
        town.event(f"old{at}", "settled" if at % 2 else "restored", 14)
    town.close(20)
    assert town.closings[12].report.passing == 12
    assert [closing.report.health.decoys_passed for closing in town.closings[12:]] == [0] * 9


def test_a_full_review_tier_with_no_alert_is_reported_with_its_cause():
    town = Town().strangers(700)
    for at in range(12):
        town.returner(name=at)
    town.close(12)
    report = town.closings[12].report
    assert (report.passing, report.reviews) == (0, 12)
    assert "returners at once" in problems(report)["Passing now"]


def test_a_long_looks_controls_serve_the_next_days_and_a_short_ones_do_not():
    town = Town(looks=(3, 8), window=20)
    for day in range(20, 27):
        town.strangers(1, since=day)
    town.close(34)
    scored = [closing.model.ranks for closing in town.closings]
    assert [ranks[3].since for ranks in scored[22:29]] == list(range(20, 27))
    assert [ranks[8].since for ranks in scored[27:34]] == [20] * 5 + [25] * 2
