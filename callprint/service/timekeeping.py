"""How far a store's calls have come: which days are due, and why the others are not."""

from collections.abc import Collection
from dataclasses import dataclass
from time import monotonic, time
from typing import Literal

from callprint.health import LARGE_LATE_SHARE
from callprint.service.soundness import fault_in
from callprint.settings.service import ServiceSettings
from callprint_cypher.store.state import State, Store
from callprint_detector.records.traffic import Activity, Traffic, ended_by
from callprint_detector.records.volumes import USUAL_TICKS
from callprint_detector.ticks import day_of, tick_of

Hold = Literal[
    "load", "input", "alert_from", "lagging_source", "silence", "future", "no_records", "no_ingest"
]
UNFINISHED_LOAD = (
    "no day closes while a load is unfinished; if it was interrupted, run `callprint load` again, "
    "or give it up with `callprint load --abandon`"
)


@dataclass(frozen=True)
class Progress:
    """Where event time stands."""

    time: int | None
    # The last tick that may close, once the records now in Kafka are stored.
    due: int
    # What keeps days open, each with a sentence for the operator.
    holds: dict[Hold, str]
    lagging: tuple[str, ...]
    # Of the pairs on the last closed days. A replay adds no pair, so it is not late.
    late_share: float

    @property
    def problems(self) -> dict[str, str]:
        """Return what an operator must be told, each under a key that names the problem."""
        found = {str(cause): words for cause, words in self.holds.items()}
        if self.late_share >= LARGE_LATE_SHARE:
            found["late"] = (
                f"about {self.late_share:.0%} of the contacts on the last closed days came late, "
                "after their day had closed, so alerts may have been missed. Send all sources "
                "together and oldest first, or raise --lateness or --source-wait"
            )
        return found


class Standstill:
    """This notices when the store's positions have not moved for `seconds` of real time."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._since = seconds, monotonic()
        self._positions: object = None
        self._unread = 0

    def note(self, positions: object, unread: int) -> None:
        """Take the positions as they are now, and the records that lie beyond them."""
        # Records that have only just come are not yet anybody's fault.
        if positions != self._positions or (unread and not self._unread):
            self._since = monotonic()
        self._positions, self._unread = positions, unread

    def holds(self) -> dict[Hold, str]:
        """Return the cause of the standstill, or nothing if there is none."""
        if monotonic() - self._since <= self._seconds:
            return {}
        still = f"no record has been stored for {self._seconds:g} s"
        if self._unread:
            return {"no_ingest": f"{still}, although {self._unread:,} wait: is a worker running?"}
        return {"no_records": f"{still}, and none waits in Kafka: the feed has stopped"}


class Timekeeper:
    """This applies the rule of `records.traffic` to a store, and to this machine's clock."""

    def __init__(
        self, store: Store, settings: ServiceSettings, accepted: Collection[str] = ()
    ) -> None:
        """Keep time for this store. The checks of input that are `accepted` hold no day open."""
        self._store, self._settings, self._accepted = store, settings, accepted
        self._seen: dict[tuple[str, int], Activity] = {}
        # Days before this are long closed, and are not read again.
        self._settled = 0

    def traffic(self, state: State) -> Traffic:
        """Read each source's volumes as they are now."""
        first = max(state.pruned, self._settled)
        kept = {key: one for key, one in self._seen.items() if state.pruned <= key[1] < first}
        self._seen = kept | self._store.activity(first)
        self._settled = state.closed + 1 - USUAL_TICKS
        return Traffic(self._seen, state.pruned, state.closed)

    def progress(self, state: State) -> Progress:
        """Work out which days are due now, and what holds the others. `state` should be fresh."""
        settings, traffic = self._settings, self.traffic(state)
        lateness, holds = settings.lateness_seconds, dict[Hold, str]()
        due, lagging = traffic.due(lateness, round(settings.source_wait * 3600))
        if lagging:
            holds["lagging_source"] = (
                f"{day_of(due + 1)} is held open for up to {settings.source_wait:g} hours of "
                f"calls, as these sources have fallen behind: {', '.join(map(repr, lagging[:10]))}"
            )
        if due > (over := max(state.closed, ended_by(int(time()) - lateness))):
            due = over
            holds["future"] = (
                f"the calls have reached {day_of(traffic.reached)}, ahead of this machine's clock. "
                "No day closes before it is over: check the clocks, and --zone"
            )
        if ahead := traffic.ahead:
            holds["silence"] = (
                f"time holds at {day_of(traffic.reached)}: about {sum(ahead.values()):,} pairs "
                f"dated from {day_of(min(ahead))} lie past a silence, and are too few to be real "
                "traffic. Check their source's clock. If they are right, close the days between "
                "with `callprint run --through DATE --accept-jump`"
            )
        if settings.alert_from and due < tick_of(settings.alert_from) - 1:
            due = state.closed
            holds["alert_from"] = (
                f"no day closes until the calls reach --alert-from {settings.alert_from}"
            )
        if state.loading:
            holds["load"] = UNFINISHED_LOAD
        elif due > state.closed and (fault := fault_in(self._store, state, due, self._accepted)):
            due, holds["input"] = state.closed, fault
        return Progress(traffic.time, due, holds, lagging, self._late_share(state))

    def _late_share(self, state: State) -> float:
        reports = self._store.reports(max(state.pruned, state.closed + 1 - USUAL_TICKS))
        ticks = {report.tick for report in reports if report.tick <= state.closed}
        then = sum(v.pairs for report in reports if report.tick in ticks for v in report.volumes)
        now = sum(one.pairs for (_, tick), one in self._seen.items() if tick in ticks)
        return max(0.0, 1 - then / now) if now else 0.0
