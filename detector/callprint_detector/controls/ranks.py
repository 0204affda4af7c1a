"""Controls' statistics, as the yardstick for a new line's."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Self, overload

import numpy as np
from pydantic import Field, with_config

from callprint_detector.records.calls import Floats, Ints

# A scale from fewer controls is so noisy that it costs more recall than it gains.
_FEWEST_IN_A_GROUP = 700
_TOP = 0.01
# Keeps a group in which hardly anyone has a match from making much of a slight one.
_SMALLEST_SCALE = 0.1

# For each kind of returner, a likelihood ratio for each bin of rank. See `returners.py`.
Curves = tuple[tuple[float, ...], ...]


@overload
def bin_of(as_high: int) -> int: ...
@overload
def bin_of(as_high: Ints) -> Ints: ...
def bin_of(as_high: int | Ints) -> int | Ints:
    """The bin of a line that so many controls match as well as. Each is twice as wide as the last.

    The ranks 1, 2 to 3, and 4 to 7 are the first three.
    """
    if isinstance(as_high, int):
        return (1 + as_high).bit_length() - 1
    return np.frexp(1 + as_high)[1].astype(np.int64) - 1


def bin_widths(controls: int) -> Floats:
    """The share of honest lines that falls in each bin, among so many controls."""
    edges = np.minimum(2 ** np.arange(bin_of(controls) + 2), controls + 2)
    return np.diff(edges) / (controls + 1)


@with_config(serialize_by_alias=True)
@dataclass(frozen=True)
class Ranks:
    """Ranks a line among all the controls, each measured against others of its own size.

    What a chance match scores depends on the size of the circle. So controls are grouped by their
    count of contacts, and a statistic is divided by its group's scale: the mean of its top 1%.

    A new line's scale counts the line itself, as each control's does. Its rank is therefore no
    better than it would be as one more control, and `tails` are valid p-values wherever it is
    exchangeable with them.
    """

    # The most contacts in each group but the last.
    sizes: tuple[int, ...]
    # Each group's top 1%, lowest first.
    tops: tuple[tuple[float, ...], ...]
    # The controls' scaled statistics, lowest first.
    values: tuple[float, ...] = ()
    # How returners rank among them.
    curves: Curves = ()
    # The first tick of the span over which they were scored.
    since: int = 0
    # How many more fresh sets must agree, each with the one before, before any are kept.
    agreements_due: Annotated[int, Field(alias="unsettled")] = 0

    @classmethod
    def of(cls, statistics: Floats, contacts: Ints) -> Self:
        """From the controls' statistics and their counts of contacts."""
        sizes = _size_groups(contacts)
        group, tops = np.searchsorted(sizes, contacts), []
        for at in range(len(sizes) + 1):
            own = np.sort(np.append(statistics[group == at], 0.0))
            tops.append(tuple(own[-max(1, round(_TOP * len(own))) :].tolist()))
        ranks = cls(tuple(sizes.tolist()), tuple(tops))
        return replace(ranks, values=tuple(np.sort(ranks.scaled(statistics, contacts)).tolist()))

    @property
    def scales(self) -> Floats:
        """What each size group's statistics are divided by."""
        return self._scale(np.zeros(len(self.tops)), np.arange(len(self.tops)))

    def scaled(self, statistics: Floats, contacts: Ints) -> Floats:
        """The controls' own statistics, each on its group's scale."""
        return np.asarray(statistics / self.scales[np.searchsorted(self.sizes, contacts)])

    def as_high(self, statistics: Floats, contacts: Ints) -> Ints:
        """For each line, how many controls rank with it or above."""
        group = np.searchsorted(self.sizes, contacts)
        # With one group there is nothing to even out, and the ranks are those of the statistics.
        scale = self._scale(statistics, group) if self.sizes else self.scales[0]
        return len(self.values) - np.searchsorted(self.sorted, statistics / scale)

    def tails(self, statistics: Floats, contacts: Ints) -> Floats:
        """For each line, the share of controls as high, itself counted among them."""
        return (1 + self.as_high(statistics, contacts)) / (1 + len(self.values))

    @cached_property
    def sorted(self) -> Floats:
        """`values`, as an array."""
        return np.array(self.values)

    @cached_property
    def _tops(self) -> Floats:
        return np.array([(top[0], np.sum(top[1:]), len(top)) for top in self.tops])

    def _scale(self, statistics: Floats, group: Ints) -> Floats:
        least, others, count = self._tops[group].T
        return np.asarray(
            np.maximum((others + np.maximum(statistics, least)) / count, _SMALLEST_SCALE)
        )


def _size_groups(contacts: Ints) -> Ints:
    """The most contacts in each group but the last. Groups are as narrow as the controls allow."""
    limits, taken = [], 0
    for size, so_far in enumerate(np.cumsum(np.bincount(contacts)).tolist()):
        if min(so_far - taken, len(contacts) - so_far) >= _FEWEST_IN_A_GROUP:
            limits.append(size)
            taken = so_far
    return np.array(limits, np.int64)
