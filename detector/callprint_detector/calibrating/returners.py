"""How many of the window's lines are returners, and which pairs stand in for them.

Honest lines' tails are spread evenly, and a share π of them match a watched line. Returners' tails
crowd towards 0. So the odds from contacts are the density of returners at a tail, over π.
"""

from collections import Counter
from collections.abc import Sequence
from math import fsum, log
from typing import NamedTuple

import numpy as np

from callprint_detector.calibrating.family import Family
from callprint_detector.calibrating.pairs import Pair
from callprint_detector.calibrating.watched import WatchedShares
from callprint_detector.records.lines import owner_id
from callprint_detector.scoring.looks import Look

# Until the window says otherwise: returners of each kind, as if seen among so many lines.
_PRIOR_RETURNERS, _PRIOR_LINES = (1.0, 0.25), 100
PRIOR_SHARES = tuple(count / _PRIOR_LINES for count in _PRIOR_RETURNERS)
_ROUNDS = 30


class StandIn(NamedTuple):
    """A strong match, which counts as this much of a returner when their habits are learnt."""

    pair: Pair
    share: float
    # The old line's `owner_id`. Nothing is learnt about a pair from its own owner's pairs.
    owner: int


def densities(look: Look) -> tuple[float, float]:
    """At a look's tail, of returners who keep their circle, and of those who keep part of it.

    The first are like the known returners. The others' tails are taken to be even on a log scale.
    """
    return look.lift, 1 / (look.tail * log(2 + look.controls))


def learn_returners(
    family: Family, pairs: Sequence[Pair], watched: WatchedShares
) -> tuple[tuple[float, ...], list[StandIn]]:
    """The shares of new lines that are returners of either kind, by EM, and their stand-ins."""
    pairs = [pair for pair in pairs if pair.look.controls and not pair.is_in_doubt]
    owners = [owner_id(pair.old.key, pair.old.account) for pair in pairs]
    # The lines of one account come back together, and tell no more than one line does.
    lines = Counter(owner for owner, pair in zip(owners, pairs, strict=True) if pair.is_strong)
    counts = np.array([1 / max(1, lines[owner]) for owner in owners])
    density = np.array([densities(pair.look) for pair in pairs], np.float64).reshape(-1, 2)
    honest = np.array([watched.of(pair)[pair.kind] for pair in pairs], np.float64)
    found = fsum(lines * family.fits[at].found for at, lines in family.tested.items())
    exposure = _PRIOR_LINES + found * family.size / max(1, sum(family.tested.values()))
    shares = np.array(PRIOR_SHARES)
    for _ in range(_ROUNDS):
        parts = density * shares
        belonging = parts / (honest + parts.sum(axis=1))[:, None]
        shares = (_PRIOR_RETURNERS + counts @ belonging) / exposure
    # Squared, so that doubtful pairs, many of which are honest, teach little.
    likely = (counts * belonging.sum(axis=1) ** 2).tolist()
    stand_ins = [StandIn(*row) for row in zip(pairs, likely, owners, strict=True)]
    return tuple(shares.tolist()), [one for one in stand_ins if one.pair.is_strong]
