"""Kept controls must never hide a day on which everybody matches better."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import poisson

from callprint_detector.closing import close_tick
from callprint_detector.controls.keeping import agreements_due, agrees, is_steady
from callprint_detector.controls.ranks import Ranks
from callprint_detector.memory import MemoryGraph
from callprint_detector.method import Method
from callprint_detector.records.calls import Calls
from callprint_detector.records.lines import LineEvent
from callprint_detector.scoring.matches import Matches
from callprint_detector.ticks import TICK

METHOD = Method(looks=(1,), window=15, lookback=5, grace=5, history=1)
FIRST, HOLIDAY, NEW = 41, 54, 200


def closings(old, days=range(FIRST, HOLIDAY + 6)):
    """Circles are new each day. On the holiday, a third of all lines take over another's."""
    random, graph, past = np.random.default_rng(0), MemoryGraph(0), None
    graph.begin(0, days.start)
    graph.add(events=[LineEvent(f"o{n}", "connected", 0) for n in range(old)])
    for day in range(days.start - 1, days.stop):
        lines = [f"o{n}" for n in range(old)] + [f"n{day}-{n}" for n in range(NEW)]
        circles = random.integers(2000, size=(len(lines), 8))
        if day == HOLIDAY:
            circles[::3] = past[random.integers(old, size=len(circles[::3]))]
        rows = zip(lines, circles.tolist(), strict=True)
        calls = Calls.of((n, f"c{c}", day * TICK) for n, some in rows for c in some)
        cut = [LineEvent(n, "suspended", day * TICK) for n in lines[day * 20 - 800 :][:20]]
        graph.add(calls, [LineEvent(n, "connected", day * TICK) for n in lines[old:]] + cut)
        past = circles
        if day in days:
            yield close_tick(graph, METHOD, 0, day)


def test_a_large_base_keeps_its_controls_but_not_for_a_holiday_or_after_it():
    closed = list(closings(5600))
    scored = [one.model.ranks[1].since for one in closed]
    assert scored == [FIRST] * 11 + [52, 52, *range(HOLIDAY, HOLIDAY + 5), HOLIDAY + 4]
    looks = closed[HOLIDAY - FIRST].looks
    assert sum(look.tail <= 0.01 for look in looks) < poisson.isf(0.001, 0.01 * NEW)
    assert not [alert for one in closed for alert in one.alerts]


def test_a_small_base_scores_its_controls_every_day():
    days = range(FIRST, FIRST + 3)
    assert [one.model.ranks[1].since for one in closings(1000, days)] == list(days)


@pytest.mark.parametrize(
    ("often", "least", "most"), [(1, 0.9, 1), (1.6, 0, 0.1), (0.5, 0, 0.1), (1.05, 0.85, 1)]
)
def test_a_sample_agrees_only_if_it_is_in_the_top_about_as_often(often, least, most):
    random = np.random.default_rng(1)
    ranks = Ranks.of(random.random(5000), np.full(5000, 4))

    def sample():
        matches = Matches.blank(500)
        matches.contacts[:], matches.score[:] = 4, (1 - random.random(500) / often) / 2
        return matches

    assert least <= np.mean([agrees(ranks, sample()) for _ in range(200)]) <= most


@pytest.mark.parametrize(("group", "least", "most"), [(1, 0.9, 1), (30, 0, 0.1)])
def test_controls_that_rise_and_fall_in_groups_are_not_kept(group, least, most):
    random, last, settled = np.random.default_rng(2), None, []
    for _ in range(200):
        day = Matches.blank(6000)
        day.contacts[:], day.score[:] = 4, np.repeat(random.random(6000 // group), group) / 2
        last = replace(
            Ranks.of(day.statistic, day.contacts), agreements_due=agreements_due(last, day)
        )
        settled.append(is_steady([last]))
    assert least <= np.mean(settled) <= most
