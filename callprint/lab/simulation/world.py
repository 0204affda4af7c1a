"""People, their households and groups, and whom they call. It knows nothing of churn.

Parties are numbered: the lines first, then voicemail and the services, then off-net contacts.
Person `i` has line `i`. The lines above the people are left free for their further lines.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from callprint.lab.simulation.ties import Ties, strengths
from callprint_detector.records.calls import Ints

# The share of people who use each service. The first is voicemail.
_SERVICE_REACH = (0.6, 0.25, 0.12, 0.08, 0.05, 0.03, 0.02, 0.01)
SERVICES = len(_SERVICE_REACH)
_ACTIVITY_SPREAD = 0.7
_PRIVATE_CONTACTS = 13.0


class _Setting(NamedTuple):
    """One kind of group that people belong to, such as a home, and how its members call."""

    sizes: tuple[int, ...]
    # Each member picks this many others, who may repeat.
    picks: int
    member_rate: float
    # Off-net contacts that belong to the group, and the chance that a member knows each.
    shared: int
    knows: float
    shared_rate: float


_HOME = _Setting((1, 1, 1, 2, 2, 2, 3, 3, 4, 5), 3, 1.5, shared=6, knows=0.6, shared_rate=1.0)
_WORK = _Setting((1, 3, 4, 6, 8, 12, 20), 2, 0.6, shared=8, knows=0.3, shared_rate=0.5)
_FRIENDS = _Setting((2, 3, 4, 5, 6, 7, 9), 2, 1.2, shared=5, knows=0.4, shared_rate=0.8)


@dataclass(frozen=True)
class World:
    """Each person's household and group of friends, and the ties among `parties` parties."""

    household: Ints
    friend_group: Ints
    ties: Ties
    parties: int


def populate(people: int, lines: int, rng: Generator) -> World:
    """Make up people, group them into homes, workplaces and friends, and tie them to contacts.

    A person's index says nothing about them, so any range of people is a fair sample.
    """
    everyone = np.arange(people)
    activity = rng.lognormal(-(_ACTIVITY_SPREAD**2) / 2, _ACTIVITY_SPREAD, people)
    parts: list[Ties] = []

    def tie(a: Ints, b: Ints, rate: float) -> None:
        parts.append(Ties(a, b, rate * activity[a] * strengths(len(a), rng)))

    user, service = np.nonzero(rng.random((people, SERVICES)) < _SERVICE_REACH)
    tie(user, lines + service, 0.5)
    parties = lines + SERVICES

    groups: dict[_Setting, Ints] = {}
    for setting in (_HOME, _WORK, _FRIENDS):
        group = groups[setting] = _grouped(people, setting.sizes, rng)
        for _ in range(setting.picks):
            tie(everyone, _fellow(group, rng), setting.member_rate)
        member, contact = np.nonzero(rng.random((people, setting.shared)) < setting.knows)
        tie(member, parties + group[member] * setting.shared + contact, setting.shared_rate)
        parties += (int(group.max()) + 1) * setting.shared

    # Acquaintances across groups make the call graph a small world.
    tie(everyone, rng.permutation(people), 0.4)
    owner = np.repeat(everyone, rng.poisson(_PRIVATE_CONTACTS * np.sqrt(activity)))
    tie(owner, parties + np.arange(len(owner)), 0.8)
    return World(groups[_HOME], groups[_FRIENDS], Ties.merged(parts), parties + len(owner))


def _grouped(people: int, sizes: tuple[int, ...], rng: Generator) -> Ints:
    """Deal people into groups whose sizes are drawn from `sizes`. Returns each one's group."""
    group = np.repeat(np.arange(people), rng.choice(sizes, people))[:people]
    return rng.permutation(group)


def _fellow(group: Ints, rng: Generator) -> Ints:
    """Draw for each person a random member of their group, perhaps themselves."""
    members = np.argsort(group, kind="stable")
    size = np.bincount(group)
    first = np.cumsum(size) - size
    return members[first[group] + rng.integers(size[group])]
