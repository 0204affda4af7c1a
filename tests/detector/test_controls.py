from random import Random

import numpy as np
import pytest
from scipy.stats import binom

from callprint_detector.closing import close_tick
from callprint_detector.controls.ranks import Ranks
from callprint_detector.memory import MemoryGraph
from callprint_detector.method import Method
from callprint_detector.records.calls import Calls
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK
from tests.detector.town import SMALLEST_P, Town, friends


def test_a_tie_counts_against_the_line():
    reference = Ranks.of(np.arange(99.0), np.full(99, 3))
    tails = reference.tails(np.array([99, 98, 95, 0.0]), np.full(4, 3))
    assert tails == pytest.approx([1 / 100, 2 / 100, 5 / 100, 1])


def test_tails_are_valid_at_every_size_where_small_circles_score_differently():
    random, tails, sizes = np.random.default_rng(0), [], np.repeat([2, 5, 9], 800)
    for _ in range(300):
        controls, lines = random.exponential(0.3 / sizes, (2, len(sizes)))
        tails.append(Ranks.of(controls, sizes).tails(lines, sizes))
    for level in (0.001, 0.01, 0.05):
        passed = np.array(tails) <= level
        assert 0.7 * level < passed.mean() <= 1.05 * level
        # Ranked as they are, the small circles would take nearly every place.
        assert all(level / 2 < passed[:, sizes == size].mean() < 1.5 * level for size in (2, 9))


def test_a_p_value_by_hand():
    [alert] = Town().returner().strangers(2).close()
    assert (alert.score, alert.runner_up) == (pytest.approx(4 / 6), 0)
    assert (alert.controls, alert.controls_as_high, alert.family_size) == (100, 0, 3)
    assert alert.p_value == pytest.approx(SMALLEST_P)
    # The one watched line has the only gap that there is.
    assert alert.weight == 1
    # A returner who beats all 100 controls is at most 101 times likelier to than a control is.
    assert 0.5 / SMALLEST_P < alert.e_value <= 1 / SMALLEST_P
    [by] = Town(rule="by").returner().strangers(2).close()
    assert by.q_value == pytest.approx(SMALLEST_P * 3 * (1 + 1 / 2 + 1 / 3))


def test_strong_controls_with_watched_bests_raise_both_factors():
    town = Town().returner()
    for at in range(2):
        town.line(f"gone{at}", friends(at, 6), stop=8)
        town.event(f"gone{at}", "disconnected", 8)
        town.line(f"widow{at}", friends(at, 6))
    town.close(12)
    [finding] = town.closings[12].tested
    # The top 5% of 102 controls are six, and the two widows are among them.
    assert finding.p_value == pytest.approx((1 + 2) / (1 + 6) * (1 + 2) / 103)


def test_the_watched_share_of_all_lines_counts_where_it_is_larger():
    town = Town().returner()
    for at in range(49):
        town.event(f"gone{at}", "disconnected", 5)
    [alert] = town.close()
    assert alert.p_value == pytest.approx(50 / 150 / 101)


def test_recent_quiet_cut_and_machine_lines_and_hubs_are_no_controls():
    town = Town(hub_limit=10).returner()
    town.line("recent", friends("recent"), since=1)
    town.line("quiet", friends("quiet", 2))
    town.line("meter", friends("meter"), segment="M2M")
    town.line("hub", friends("hub", 11))
    town.line("barred", friends("barred"))
    town.event("barred", "suspended", 12)
    town.line("there at the start", friends("start"), since=0)
    assert town.close()[0].controls == 101


def test_controls_grow_with_the_family_up_to_their_limit():
    def controls(strangers, most):
        town = Town(controls=20, max_controls=most).returner().strangers(strangers)
        town.close(12)
        return town.closings[12].fits[0].controls

    assert controls(0, 90) == 20
    assert 20 < controls(5, 90) < 90
    assert controls(60, 90) == 90


def test_the_self_check_finds_known_returners_and_says_when_it_is_blind():
    towns = Town().strangers(1), Town(couples=5).returner()
    assert [town.close(12) for town in towns] == [[], []]
    healthy, small = (town.closings[12].report.health for town in towns)
    assert (healthy.blind, healthy.recall_range[1], healthy.lines_needed) == (False, 1, 1)
    # One who keeps 70% of four contacts needs three or four of them to beat the couples.
    assert healthy.recall == pytest.approx(binom.sf(2, 4, 0.7))
    assert (small.blind, small.recall, small.controls) == (True, 0, 10)


def test_p_values_are_calibrated_where_newcomers_are_like_settled_lines():
    """Everyone draws contacts alike, and older lines are cut at random."""
    method = Method(looks=(1,), window=1, lookback=2, grace=1, history=1, min_contacts=3)
    tails, p_values = [], []
    for seed in range(20):
        random, graph, calls, events = Random(seed), MemoryGraph(0), [], []
        for at in range(1500):
            number, new, cut = f"n{at}", at < 300, at >= 1200
            events.append(LineEvent(number, "connected", 2 * TICK if new else 0))
            events += [LineEvent(number, "disconnected", 2 * TICK)] * cut
            for tick in (2,) if new else (1,) if cut else (1, 2):
                circle = random.sample(range(150), random.randrange(3, 15))
                calls += [(number, f"c{contact}", tick * TICK) for contact in circle]
        graph.add(Calls.of(calls), events)
        closing = [close_tick(graph, method, 0, tick) for tick in range(3)][-1]
        watched = {finding.new.key: finding.p_value for finding in closing.tested}
        tails += [look.tail for look in closing.looks]
        p_values += [watched.get(look.line, 1) for look in closing.looks]
    assert len(p_values) == 6000
    # Most of these lines are in a crowd, and so have no tail but 1.
    for level in (0.01, 0.02, 0.04):
        assert np.mean(np.array(tails) <= level) == pytest.approx(level, abs=margin(level))
    for level in (0.002, 0.005, 0.01):
        assert level / 4 < np.mean(np.array(p_values) <= level) <= level + margin(level)


def margin(level):
    """Four standard errors. Each 300 newcomers share 900 controls, so counts are beta-binomial."""
    return 4 * np.sqrt(level * (1 - level) / 6000 * (1 + 300 / 900))
