"""The signal, as consumers read it."""

from typing import Literal, Self

from callprint_detector.cases.alerts import Alert
from callprint_detector.ticks import TICK, moment, tick_of

# A new line is young, and may be signalled, until the day on which it has this age closes.
YOUNG_DAYS = 3


class Signal(Alert):
    """A young line's likely match, before its day has closed. It carries no guarantee.

    It has its case's `id`, and revisions of its own. It is tested in no family. Its `q_value` is
    the one that so much evidence would have got on the last closed day.
    """

    tier: Literal["signal", "cleared"]  # type: ignore[assignment]
    cleared_because: Literal["not_confirmed"] | None = None  # type: ignore[assignment]
    """No closing had raised a case by the line's look at 3 days, or none will: the old line has
    paid or is restored, the two are different people's, or one of them was erased."""

    @property
    def last_tick(self) -> int:
        """The tick whose closing clears it, unless the line has a case by then."""
        return tick_of(self.new_connected) + YOUNG_DAYS - 1

    def cleared(self, closed: int | None = None) -> Self:
        """Make its second and last revision, early if `closed` is a tick before its last."""
        tick = self.last_tick if closed is None else min(closed, self.last_tick)
        raised = max(self.raised, moment((tick + 1) * TICK))
        changes = {"tier": "cleared", "cleared_because": "not_confirmed", "raised": raised}
        return self.model_copy(update=changes | {"revision": 2})
