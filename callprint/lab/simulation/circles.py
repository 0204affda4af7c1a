"""The circles of returners and second SIMs, made from those of their holders' old lines."""

import numpy as np
from numpy.random import Generator

from callprint.lab.simulation.churn import Churn
from callprint.lab.simulation.scenario import Scenario
from callprint.lab.simulation.ties import Ties, strengths
from callprint.lab.simulation.world import World
from detector.records.calls import Floats, Ints

_RING_RATE = 5.0


def tie_lines(scenario: Scenario, world: World, churn: Churn, rng: Generator) -> tuple[Ties, int]:
    """Every line's ties, and the number of parties with the returners' new contacts."""
    returns, sims = churn.returns, churn.second_sims
    evasive = rng.permutation(len(returns.old)) < round(scenario.evasive_share * len(returns.old))
    kept = np.where(evasive, scenario.evasive_keep, scenario.keep)

    successor = np.zeros(world.parties, dtype=np.int64)
    successor[returns.old], successor[sims.old] = returns.new, sims.new
    keep = np.zeros(world.parties)
    keep[returns.old], keep[sims.old] = kept, 1.0

    inherited = _inherited(world.ties, successor, keep, rng)
    gained = _gained(world, churn, kept, rng)
    rings = [_cliques(lines[churn.rings]) for lines in (returns.old, returns.new)]
    return Ties.joined([inherited, gained, *rings]), world.parties + len(gained)


def _inherited(ties: Ties, successor: Ints, keep: Floats, rng: Generator) -> Ties:
    """Add the successors' copies, one end at a time so that two successors can stay tied."""
    kept = ties.where(rng.random(len(ties)) < keep[ties.a])
    ties = Ties.joined([ties, Ties(successor[kept.a], kept.b, kept.rate)])
    kept = ties.where(rng.random(len(ties)) < keep[ties.b])
    return Ties.joined([ties, Ties(kept.a, successor[kept.b], kept.rate)])


def _gained(world: World, churn: Churn, kept: Floats, rng: Generator) -> Ties:
    """New off-net contacts make up for those dropped, so a small circle gives no returner away."""
    ends = np.concatenate([world.ties.a, world.ties.b])
    old = churn.returns.old
    size = np.bincount(ends, minlength=world.parties)[old]
    total = np.bincount(ends, np.tile(world.ties.rate, 2), minlength=world.parties)[old]
    returner = np.repeat(np.arange(len(old)), np.maximum(rng.poisson((1 - kept) * size), 1))
    rate = (total / np.maximum(size, 1))[returner] * strengths(len(returner), rng)
    return Ties(churn.returns.new[returner], world.parties + np.arange(len(returner)), rate)


def _cliques(rings: Ints) -> Ties:
    one, other = np.triu_indices(rings.shape[1], 1)
    a, b = rings[:, one].ravel(), rings[:, other].ravel()
    return Ties(a, b, np.full(len(a), _RING_RATE))
