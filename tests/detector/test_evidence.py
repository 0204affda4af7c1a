"""The terms of the likelihood ratio, each against a reference that is made another way."""

from collections import Counter
from math import prod
from random import Random

import numpy as np
import pytest

from callprint.lab import simulation
from callprint_detector.closing import close_tick
from callprint_detector.controls.returners import KEEPS
from callprint_detector.evidence.clues import HonestRates, weigh_clues
from callprint_detector.evidence.pairs import Pair
from callprint_detector.memory import MemoryGraph
from callprint_detector.method import Method
from callprint_detector.records.lines import Line
from callprint_detector.scoring.looks import Look, Suspect
from callprint_detector.ticks import tick_of
from tests.detector.town import Town, friends

KINDS = ("#card", "#email", "#login")


def households(random, count, sharing):
    """A share of them has all three identifiers in common, and any may have one by chance."""
    for _ in range(count):
        has_all = random.random() < sharing
        yield tuple((kind, has_all or random.random() < 0.01) for kind in KINDS)


@pytest.mark.parametrize("decoys", [30, 300, 3000])
@pytest.mark.parametrize("sharing", [0.03, 0.1, 0.6])
def test_clues_that_go_together_average_about_one_over_fresh_honest_pairs(decoys, sharing):
    random, means = Random(0), []
    fresh = Counter(households(random, 20_000, sharing))
    for _ in range(40):
        rates = HonestRates.of(Counter(households(random, decoys, sharing)))
        products = {p: prod(one.factor for one in weigh_clues(p, {}, [rates])) for p in fresh}
        means.append(sum(products[pattern] * count for pattern, count in fresh.items()) / 20_000)
    # As independent clues, with the guessed rates, they would average 7 or more.
    assert np.mean(means) <= 1 + 2 * np.std(means) / np.sqrt(len(means)) + 0.02


def test_a_second_clue_counts_in_full_once_honest_pairs_show_it_to_be_independent():
    def second(patterns):
        both = (("#card", True), ("#email", True))
        return weigh_clues(both, {}, [HonestRates.of(patterns)])[1].factor

    apart, together = ({(("#card", True), ("#email", same)): 50} for same in (False, True))
    assert second(together) < second({}) == 1 < 5 < second(apart)


def test_a_gap_weighs_by_earlier_returners_gaps_and_never_by_the_lines_own():
    def factors(cuts):
        town = Town(lookback=40, window=20, grace=5)
        for at, (cut, since) in enumerate(cuts):
            town.line(f"old{at}", friends(at), stop=cut)
            town.event(f"old{at}", "disconnected", cut)
            town.line(f"new{at}", friends(at), since=since)
        for at in range(60):
            town.event(f"gone{at}", "disconnected", at - 25)
        town.close(37)
        return {f.new.number: f.evidence.factors[0].factor for f in town.closings[37].tested}

    late, soon = (8, 35), (33, 35)
    alone, together = factors([late, soon]), factors([late, soon] + [late] * 9)
    assert alone["new0"] < 1 < alone["new1"]
    assert together["new0"] == pytest.approx(alone["new0"], rel=0.1)
    taught = factors([late, soon] + [(3, 30)] * 9)
    assert taught["new0"] > 2 * alone["new0"] and taught["new1"] < alone["new1"]


@pytest.fixture(scope="module")
def operator():
    scenario = simulation.FullScenario(
        subscribers=4000,
        history_days=25,
        churn_days=15,
        tail_days=15,
        joiners=0.012,
        leavers=0.012,
        returner_share=0.25,
        nonpayment_share=0.4,
        max_gap_days=4,
        min_gap_days=0,
        evasive_share=0,
        serial_share=0,
        ring_share=0,
        household_share=0.5,
    )
    operator, start = simulation.Operator(scenario), tick_of(scenario.start)
    graph = MemoryGraph(start)
    for calls in operator.days():
        graph.add(calls)
    graph.add(events=operator.events())
    ticks = range(start, start + scenario.total_days)
    return operator, [close_tick(graph, Method(), start, tick) for tick in ticks]


def test_the_curve_of_those_who_keep_part_of_a_circle_predicts_simulated_ones(operator):
    simulated, closings = operator
    old, predicted, seen = dict(simulated.truth), [], []
    for closing in closings:
        fits = {(fit.since, fit.look): fit for fit in closing.fits}
        for look in closing.looks:
            if look.line.number in old and look.controls and look.days in (3, 7):
                fit = fits[look.line.since, look.days]
                predicted.append((fit.lifts * fit.widths)[KEEPS.index(0.7), :4].sum())
                is_own = look.suspects and look.suspects[0].line.number == old[look.line.number]
                seen.append(bool(is_own) and look.controls_as_high < 15)
    assert len(seen) > 250
    assert np.mean(predicted) == pytest.approx(np.mean(seen), abs=0.1)


def test_tiers_follow_the_evidence_and_no_q_value_is_a_stand_in(operator):
    order = ["alert", "review", None]
    for closing in operator[1]:
        by_evidence = sorted(closing.tested, key=lambda finding: -finding.evidence.ratio)
        places = [order.index(finding.tier) for finding in by_evidence]
        assert places == sorted(places)
    raised = [one for closing in operator[1] for one in closing.revisions]
    assert {one.tier for one in raised} >= {"alert", "review", "lead"}
    assert all(0 < one.q_value < 1 < one.e_value for one in raised)
    assert not any(c.report.health and c.report.health.decoys_failed for c in operator[1])


def test_a_look_that_ranks_below_all_of_its_cohorts_later_controls_is_in_their_last_bin():
    new, old = Line("new", 10), Line("old")
    look = Look(new.key, 3, "controls", suspects=(Suspect(old.key),), controls_as_high=8)
    assert Pair.of_best_match(new, old, look, ((4.0, 2.0, 0.5),)).lifts == (0.5,)
