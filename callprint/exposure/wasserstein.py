"""How far one person's status moves the total: the ∞-Wasserstein distance."""

import numpy as np

from callprint.exposure.cascades import Cascades
from callprint_detector.records.calls import Ints

UNMEASURED = -1
_CELLS_AT_ONCE = 1 << 21


def distance(x: Ints, y: Ints) -> Ints:
    """Give the largest gap between the quantiles of two samples, each sorted on its last axis."""
    if not x.shape[-1] or not y.shape[-1]:
        raise ValueError("an empty sample has no distance")
    return np.asarray(np.maximum(_excess(x, y), _excess(y, x)))


def _excess(x: Ints, y: Ints) -> Ints:
    # Each value of x meets the least value of y that shares a quantile with it. Ranks are
    # compared as integers: a rounded share can slip past a step, and pair far-apart values.
    facing = np.arange(x.shape[-1]) * y.shape[-1] // x.shape[-1]
    return np.asarray((x - y[..., facing]).max(axis=-1))


def distances(cascades: Cascades) -> Ints:
    """Measure, for each node, how far its status moves the total.

    That is the `distance` between the totals of the cascades that reached it and the totals of the
    others. A node that all of them reached, or none, is `UNMEASURED`.
    """
    count, times = len(cascades), cascades.times_active
    order = np.argsort(cascades.total)
    totals, found = cascades.total[order], np.full(len(times), UNMEASURED)
    step = max(1, _CELLS_AT_ONCE // count)
    # Nodes that were reached equally often have samples of one shape, and are taken together.
    for reached in np.unique(times[(times > 0) & (times < count)]):
        alike = np.flatnonzero(times == reached)
        for nodes in np.split(alike, range(step, len(alike), step)):
            active = cascades.active(nodes).take(order, axis=1)
            rows = np.broadcast_to(totals, active.shape)
            x, y = (rows[side].reshape(len(nodes), -1) for side in (active, ~active))
            found[nodes] = distance(x, y)
    return found
