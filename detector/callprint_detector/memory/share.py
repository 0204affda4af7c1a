"""The part of the calls that one shard keeps in memory."""

from collections.abc import Sequence

from callprint_detector.memory.pairs import PairTicks
from callprint_detector.records.calls import Calls
from callprint_detector.records.contacts import Pair, handset_uses, in_history, use_of
from callprint_detector.scoring.shards import split


class Share:
    """One shard's contacts and handsets.

    It has each pair with an end whose home is this shard, and the handsets that those numbers use.
    """

    def __init__(self) -> None:
        self.pairs, self.uses = PairTicks(), PairTicks()

    @property
    def size(self) -> int:
        """About how many bytes it takes."""
        tables = self.pairs, self.uses
        return sum(30 * len(one) + 50 * one.pair_count + 8 * one.tick_count for one in tables)

    def __sizeof__(self) -> int:
        # Dask moves small values freely between workers.
        return self.size

    def count(self, *, uses: bool = False) -> int:
        """How many pairs, or uses of handsets, there are to `page` through."""
        return (self.uses if uses else self.pairs).pair_count

    def page(self, first: int, count: int, *, uses: bool = False) -> list[Pair]:
        """List `count` of the pairs, starting at `first`.

        With `uses`, it lists uses of handsets instead, as (number, handset, ticks).
        """
        if uses:
            return list(map(use_of, self.uses.page(first, count)))
        return list(self.pairs.page(first, count))

    def absorb(self, other: "Share") -> None:
        """Add everything from another share of the same shard."""
        self.pairs.absorb(other.pairs)
        self.uses.absorb(other.uses)

    def drop_before(self, tick: int) -> None:
        """Forget earlier ticks."""
        self.pairs.drop_before(tick)
        self.uses.drop_before(tick)


def share_out(calls: Calls, shares: Sequence[Share], start: int = 0) -> None:
    """Deal calls out to the shares, one for each shard in order.

    Calls before the tick `start` are left out.
    """
    contacts, uses = in_history(calls, start), handset_uses(calls, start)
    for share, own in zip(shares, split(contacts, len(shares)), strict=True):
        share.pairs.add(own)
    for share, own in zip(
        shares, split(uses, len(shares), by_caller=True) if uses else (), strict=False
    ):
        share.uses.add(own)
