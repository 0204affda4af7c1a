"""Worlds with no fraud that strain the null. A p-value or an alert in any of them is false."""

from random import Random

import pytest
from scipy.stats import poisson

from callprint_detector.closing import close_tick
from callprint_detector.memory import MemoryGraph
from callprint_detector.method import Method
from callprint_detector.records.calls import Calls
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK

METHOD = Method(looks=(1,), window=5, lookback=5, grace=5, history=2)


class World:
    """Old lines call on day 1. They and the newcomers, connected on day 2, call on that day too."""

    def __init__(self, seed, old=3000, new=1000, cut=0.02):
        self.random = Random(seed)
        self.old, self.new = [f"o{n}" for n in range(old)], [f"n{n}" for n in range(new)]
        self.events = [LineEvent(number, "connected", 0) for number in self.old]
        self.events += [LineEvent(number, "connected", 2 * TICK) for number in self.new]
        self.past = {number: self.circle() for number in self.old}
        self.now = {number: self.circle() for number in self.old + self.new}
        self.watched = self.cut(cut, 2, "nonpayment")

    def circle(self):
        return self.random.sample(range(400), self.random.randrange(4, 12))

    def cut(self, share, day, reason):
        taken = {event.number for event in self.events if event.reason}
        lines = self.random.sample(sorted(set(self.old) - taken), round(share * len(self.old)))
        self.events += [LineEvent(number, "suspended", day * TICK, reason) for number in lines]
        return lines

    def inherit(self, heirs, share, lines):
        for heir in heirs:
            if self.random.random() < share:
                self.now[heir] = self.past[self.random.choice(lines)]

    def close(self, last=2):
        graph = MemoryGraph(0)
        days = (self.past, TICK), (self.now, 2 * TICK)
        rows = [(n, f"c{c}", time) for circles, time in days for n in circles for c in circles[n]]
        graph.add(Calls.of(rows), self.events)
        self.closings = [close_tick(graph, METHOD, 0, tick) for tick in range(last + 1)]
        self.ratios = [finding.evidence.ratio for finding in self.closings[-1].tested]
        self.p_values = [finding.p_value for finding in self.closings[-1].tested]
        return self


def excess(worlds, level):
    """How many times too often p-values reach a level."""
    small = sum(p <= level for world in worlds for p in world.p_values)
    return small / (level * sum(len(world.new) for world in worlds))


def allowed(worlds, level):
    """The `excess` that exact p-values would stay within nine times in ten."""
    expected = level * sum(len(world.new) for world in worlds)
    return poisson.ppf(0.9, expected) / expected


def test_heirs_to_a_cut_lines_circle_among_all_lines_get_no_small_p_values():
    worlds = [World(seed) for seed in range(20)]
    for world in worlds:
        world.inherit(world.old + world.new, 0.004, world.watched)
        world.close()
    # Of 80 heirs, nearly all would get such a p-value from the strong controls' watched share.
    assert excess(worlds, 2e-4) <= allowed(worlds, 2e-4)
    assert excess(worlds, 5e-3) <= allowed(worlds, 5e-3)
    # The promise allows an alert in one such world in twenty.
    assert sum(world.closings[-1].report.passing > 0 for world in worlds) <= 1


def test_a_wave_of_cuts_after_the_look_raises_the_p_values():
    worlds = [World(seed, cut=0.003) for seed in range(10)]
    for world in worlds:
        world.cut(0.3, 4, "nonpayment")
        world.close(4)
    assert 0.3 < excess(worlds, 3e-3) <= allowed(worlds, 3e-3)
    assert excess(worlds, 5e-4) <= allowed(worlds, 5e-4)


@pytest.mark.parametrize("kind", ["active", "harmlessly cut", "nobody's"])
def test_decoys_fail_where_only_newcomers_inherit_a_circle(kind):
    world = World(0)
    gone = world.cut(0.05, 2, "deceased")
    if kind != "nobody's":
        world.inherit(world.new, 0.03, gone + world.watched if "cut" in kind else world.old)
    health = world.close().closings[-1].report.health
    assert health.decoys_failed == (kind != "nobody's")
    # Controls held against controls cannot see it.
    assert health.held_out_passed <= health.held_out_expected + 3


@pytest.mark.parametrize("billed", [True, False])
def test_decoys_do_not_fail_for_honest_changes_of_number(billed):
    world = World(0)
    leavers = world.cut(0.07, 2, "voluntary") if billed else world.old[:200]
    for heir, leaver in zip(world.new, leavers, strict=False):
        world.now[heir], world.now[leaver] = world.past[leaver], []
    health = world.close().closings[-1].report.health
    assert not health.decoys_failed and health.decoys_passed < 20


def test_the_evidence_of_honest_lines_averages_at_most_one_where_households_share_everything():
    """One line in twenty is like an older one, and half of those give all of its identifiers."""
    ratios, lines = [], 0
    for seed in range(8):
        world = World(seed, cut=0.2)
        papers = {number: number for number in world.old + world.new}
        for heir in world.old + world.new:
            if world.random.random() < 0.05:
                parent = world.random.choice(world.old)
                world.now[heir] = [*world.past[parent][1:], *world.now[heir][:2]]
                if heir in world.new and world.random.random() < 0.5:
                    papers[heir] = parent
        world.events = [
            event._replace(identifiers=" ".join(f"{k}:{papers[event.number]}" for k in "abc"))
            for event in world.events
        ]
        ratios += world.close().ratios
        lines += len(world.new)
    # Most of an honest mean lies in matches too rare to be seen, so it falls well under 1.
    assert len(ratios) > 100 and sum(ratios) / lines <= 1
