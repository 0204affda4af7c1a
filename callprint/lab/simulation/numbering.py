"""Phone numbers, all under the unassigned country code +999."""

from collections import deque

import numpy as np
from numpy.random import Generator

from callprint.lab.simulation.churn import Churn
from callprint.lab.simulation.world import SERVICES
from callprint_detector.records.calls import Ints
from callprint_detector.records.lines import NEVER

_ON_NET = 999_1_000_000_000
_OFF_NET = 999_2_000_000_000
CROWD = 999_3_000_000_000
_SERVICE = 999_8_000_000_000
_BLOCK = 1_000_000_000
# Coprime with the block, so its multiples never collide.
_STRIDE = 387_420_489
_QUARANTINE_DAYS = 7


def issue_numbers(lines: int, parties: int, rng: Generator) -> Ints:
    """Give each party the digits of a number, shuffled so that they give no returner away."""
    digits: Ints = (rng.permutation(parties) + 1) * _STRIDE % _BLOCK
    digits[:lines] += _ON_NET
    digits[lines:] += _OFF_NET
    digits[lines : lines + SERVICES] = _SERVICE + np.arange(SERVICES)
    return digits


def recycle(churn: Churn, parties: int, share: float, rng: Generator) -> Ints:
    """Let a share of honest joiners take over the numbers of disconnected lines.

    Returns, for each party, the party whose number it uses. Most use their own.
    """
    connected, disconnected = churn.tenures.connected, churn.tenures.disconnected.copy()
    # Billing never frees a prepaid line's number.
    disconnected[churn.prepaid] = NEVER
    takers = rng.permutation(churn.honest_joiners)[: round(share * len(churn.honest_joiners))]
    freed = deque(np.argsort(disconnected, kind="stable")[: len(takers)])
    number = np.arange(parties)
    for line in takers[np.argsort(connected[takers], kind="stable")]:
        if disconnected[freed[0]] + _QUARANTINE_DAYS <= connected[line]:
            number[line] = freed.popleft()
    return number
