"""The textbook nulls as the detector uses them, on a town that can be worked out by hand.

With one returner there are 101 past circles of four: 100 contacts are in two, and 204 in one.
"""

from math import sqrt

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from callprint_detector.controls import random_graphs, textbook
from callprint_detector.scoring.graph import whole_lines
from callprint_detector.scoring.matches import Span
from tests.detector.town import Town, friends

POISSON = stats.poisson(4 * 4 * 200 / 404**2)
TAILS = {
    "er": lambda k: stats.binom.sf(k - 1, 304, 4 * 4 / 304**2),
    "ws": lambda k: random_graphs.watts_strogatz_tail(k, 304, 2, 0.0),
    "ba": lambda k: POISSON.sf(k - 1),
    "chung-lu": lambda k: POISSON.sf(k - 1),
}


def looks_of(town):
    return {look.line.number: look for closing in town.closings for look in closing.looks}


@pytest.mark.parametrize("null", TAILS)
def test_a_returner_gets_the_fitted_tail_in_a_family_of_all_pairs(null):
    town = Town(null=null).returner().strangers(2)
    [alert] = town.close(13)
    assert (alert.new_number, alert.old_number, alert.tier) == ("new", "old", "alert")
    assert alert.p_value == approx(TAILS[null](np.array(4)), rel=1e-9, abs=0)
    assert (alert.null, alert.overlap, alert.family_size, alert.controls) == (null, 4, 3, 0)
    assert alert.score == approx(4 / 6)
    assert [shared.share for shared in alert.evidence] == approx([1 / 4] * 4)
    assert town.closings[-1].report.health is None


def test_only_watched_lines_of_other_accounts_are_hypotheses():
    town = Town(null="er").returner().returner(name="2", reason="ported")
    town.returner(name="3", account="A")
    town.line("same", friends("old3"), since=10, account="A")
    town.line("quiet", friends("old", 2), since=10)
    assert {alert.new_number for alert in town.close(13)} == {"new", "new3"}
    hypotheses = {number: look.hypotheses for number, look in looks_of(town).items()}
    assert hypotheses == {"new": 2, "new2": 2, "new3": 2, "same": 1, "quiet": 0}


def test_a_cut_after_one_look_counts_from_the_next():
    town = Town(null="er", looks=(3, 7)).returner(cut=14)
    assert town.story() == [(16, 1, "alert")]
    assert town.closings[12].report.family_size == 0


def test_the_case_passes_to_the_runner_up_when_the_first_suspect_is_restored():
    town = Town(null="chung-lu").returner()
    town.line("sibling", friends("old", 3), stop=8)
    town.event("sibling", "suspended", 8)
    town.event("old", "restored", 14)
    first, second = town.close(15)
    assert (first.old_number, first.runner_up_number) == ("old", "sibling")
    assert first.runner_up == second.score == approx(3 / sqrt(12) * 3 / 5)
    assert (second.old_number, second.runner_up_number, second.runner_up) == ("sibling", None, 0)


def test_circles_of_about_two_are_fitted_with_one_edge_a_node():
    sample = textbook.Sample(*map(np.array, ([3], [2], [0, 5, 5], [0, 1000])))
    tail = textbook.preferential_attachment(sample)(np.arange(3), 3, 2)
    assert tail == approx([1, 0.013351, 0], abs=1e-6)


def curves_of(town):
    town.close(12)
    probes = whole_lines(town.graph.lines, town.graph.lines.connected(range(10, 11)).keys())
    return textbook.overlap_curves(town.graph, probes, Span(10, 3, town.method))


def test_the_curves_count_every_pair_down_to_one_shared_contact():
    town = Town().returner().strangers(2)
    town.line("neighbour", friends("old", 1) + friends("neighbour", 3), since=10)
    curves = curves_of(town)
    assert curves.pop("observed") == approx([1, 1 / 2, 1 / 4, 1 / 4, 1 / 4])
    assert curves == {null: approx(tail(np.arange(5))) for null, tail in TAILS.items()}


@pytest.mark.parametrize("strangers", [0, 2])
def test_curves_without_a_pair(strangers):
    curves = curves_of(Town().strangers(strangers))
    assert {name: list(curve) for name, curve in curves.items()} == {
        name: [1] for name in ("observed", *TAILS)
    }


def test_past_circles_follow_the_lines_that_change_between_two_looks():
    def degrees(ask_on):
        town = Town().returner()
        town.event("old", "restored", 11)
        town.event("settled0", "disconnected", 7, reason="fraud")
        for tick in range(13):
            if tick == 12:
                # This comes late, and shortens a past that was counted already.
                town.event("settled2", "suspended", 3)
            town.graph.lines.derive(tick)
            if tick in ask_on:
                found = town.graph.contacts.degrees(Span(10, 1, town.method))
        members = sorted(zip(found.contacts, found.memberships, strict=True))
        return sorted(found.sizes), members, found.cut

    assert degrees({10, 11, 12}) == degrees({12}) != degrees({10})
