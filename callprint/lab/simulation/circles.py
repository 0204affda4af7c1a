"""The circles of returners, second SIMs and twins, made from the circles that they resemble."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from callprint.lab.simulation.churn import Churn, Successions
from callprint.lab.simulation.scenario import Scenario
from callprint.lab.simulation.ties import Ties, strengths
from callprint.lab.simulation.world import World
from callprint_detector.records.calls import Floats, Ints

_CLOSE_RATE = 5.0
# How much of a twin's circle is their partner's.
_TWIN_LIKENESS = 0.8


def pair_twins(world: World, share: float, rng: Generator) -> World:
    """Make pairs of honest people who call alike.

    One of each pair moves in with the other, and swaps most of their circle for the other's.
    """
    people = len(world.household)
    pairs = int(share * people / 2)
    if not pairs:
        return world
    twin, partner = rng.permutation(people)[: 2 * pairs].reshape(2, pairs)
    is_twin = np.zeros(world.parties, dtype=np.bool_)
    is_twin[twin] = True
    own = np.flatnonzero(is_twin[world.ties.a] | is_twin[world.ties.b])
    stays = np.ones(len(world.ties), dtype=np.bool_)
    stays[own] = rng.random(len(own)) >= _TWIN_LIKENESS
    ties = world.ties.where(stays)
    copied = _copies(ties, Successions(twin, partner), _TWIN_LIKENESS, world.parties, rng)
    household = world.household.copy()
    household[twin] = household[partner]
    together = Ties(twin, partner, np.full(pairs, _CLOSE_RATE))
    return replace(world, household=household, ties=Ties.joined([ties, copied, together]))


def tie_lines(scenario: Scenario, world: World, churn: Churn, rng: Generator) -> tuple[Ties, int]:
    """Make every line's ties. Returns them, and the count of parties with the new contacts."""
    returns, sims = churn.returns, churn.second_sims
    evasive = rng.permutation(len(returns.old)) < round(scenario.evasive_share * len(returns.old))
    kept = np.where(evasive, scenario.evasive_keep, scenario.keep)

    successor = np.zeros(world.parties, dtype=np.int64)
    successor[returns.old], successor[sims.old] = returns.new, sims.new
    keep = np.zeros(world.parties)
    keep[returns.old], keep[sims.old] = kept, 1.0

    inherited = _inherited(world.ties, successor, keep, rng)
    gained = _gained(world.ties, returns, kept, world.parties, rng)
    rings = [_cliques(lines[churn.rings]) for lines in (returns.old, returns.new)]
    del successor, keep
    parts, parties = [world.ties, *inherited, gained, *rings], world.parties + len(gained)
    if len(again := churn.second_returns.old):
        # No returner is in the world's own ties.
        ties, kept = Ties.joined(parts[1:]), kept[np.searchsorted(returns.new, again)]
        gained = _gained(ties, churn.second_returns, kept, parties, rng)
        parts += [_copies(ties, churn.second_returns, kept, parties, rng), gained]
        parties += len(gained)
    return Ties.joined(parts), parties


def _copies(
    ties: Ties, lines: Successions, kept: Floats | float, parties: int, rng: Generator
) -> Ties:
    """Give each new line a copy of some of its old line's ties."""
    position = np.full(parties, -1, dtype=np.int32)
    position[lines.old] = np.arange(len(lines.old))
    share, copies = np.broadcast_to(kept, len(lines.old)), []
    for own, other in ((ties.a, ties.b), (ties.b, ties.a)):
        rows = np.flatnonzero(position[own] >= 0)
        rows = rows[rng.random(len(rows)) < share[position[own[rows]]]]
        copies.append(Ties(lines.new[position[own[rows]]], other[rows], ties.rate[rows]))
    joined = Ties.joined(copies)
    return joined.where(joined.a != joined.b)


def _inherited(ties: Ties, successor: Ints, keep: Floats, rng: Generator) -> list[Ties]:
    """Copy ties from old lines to the new lines of the same people.

    One end of a tie is moved at a time, so that two people who both change lines can stay tied.
    """
    kept = ties.where(rng.random(len(ties)) < keep[ties.a])
    first = Ties(successor[kept.a], kept.b, kept.rate)
    kept = Ties.joined([part.where(rng.random(len(part)) < keep[part.b]) for part in (ties, first)])
    return [first, Ties(kept.a, successor[kept.b], kept.rate)]


def _gained(ties: Ties, returns: Successions, kept: Floats, parties: int, rng: Generator) -> Ties:
    """Make new off-net ties in place of those that a new line did not keep.

    Without them, a small circle would give a returner away.
    """
    old = returns.old
    returning = np.zeros(parties, dtype=np.bool_)
    returning[old] = True
    ties = ties.where(returning[ties.a] | returning[ties.b])
    ends = np.concatenate([ties.a, ties.b])
    lines = int(old.max(initial=0)) + 1
    own = ends < lines
    size = np.bincount(ends[own], minlength=lines)[old]
    total = np.bincount(ends[own], np.tile(ties.rate, 2)[own], minlength=lines)[old]
    returner = np.repeat(np.arange(len(old)), np.maximum(rng.poisson((1 - kept) * size), 1))
    rate = (total / np.maximum(size, 1))[returner] * strengths(len(returner), rng)
    return Ties(returns.new[returner], parties + np.arange(len(returner)), rate)


def _cliques(rings: Ints) -> Ties:
    one, other = np.triu_indices(rings.shape[1], 1)
    a, b = rings[:, one].ravel(), rings[:, other].ravel()
    return Ties(a, b, np.full(len(a), _CLOSE_RATE))
