"""The table of states and events: what each of a number's events does to its lines."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from operator import attrgetter

from callprint_detector.records.lines.events import (
    ABOUT_ANOTHER,
    ACTIVATION,
    RECYCLED,
    Kind,
    LineEvent,
)
from callprint_detector.records.lines.line import Line
from callprint_detector.records.lines.tenures import State, Tenure
from callprint_detector.ticks import TICK

# An event first finds its line, by `Number._line_for`. This is what it then does to that line.
TABLE: dict[Kind, dict[State, Callable[[Tenure, LineEvent], None]]] = {
    "connected": {"active": Tenure.stay, "suspended": Tenure.lift, "ended": Tenure.reopen},
    "restored": {"active": Tenure.stay, "suspended": Tenure.lift, "ended": Tenure.reopen},
    "suspended": {"active": Tenure.bar, "suspended": Tenure.bar, "ended": Tenure.explain},
    "disconnected": {"active": Tenure.end, "suspended": Tenure.end, "ended": Tenure.explain},
    "settled": {"active": Tenure.settle, "suspended": Tenure.settle, "ended": Tenure.settle},
    "unrelated": {"active": Tenure.part, "suspended": Tenure.part, "ended": Tenure.part},
    "related": {"active": Tenure.relate, "suspended": Tenure.relate, "ended": Tenure.relate},
}

# For so long after its disconnection, a line's own account can take it up again.
_REACTIVATION = 30 * TICK
# No number is given to a stranger this soon, so such a connection needs no account: a SIM swap.
_SWAP = 3600
# Midnight in any zone falls on a quarter of an hour.
_QUARTER = 900

# Events of one moment, as those with no time of day are, come in the order that their line allows.
_ORDER: dict[State, tuple[str, ...]] = {
    "active": ("suspended", "restored", "disconnected", "settled", "connected", *ABOUT_ANOTHER),
    "suspended": ("restored", "suspended", "disconnected", "settled", "connected", *ABOUT_ANOTHER),
    "ended": ("connected", "suspended", "restored", "disconnected", "settled", *ABOUT_ANOTHER),
}


class Number:
    """One number's lines, from its events. The events' order and repeats do not matter."""

    def __init__(self, events: Iterable[LineEvent]) -> None:
        self.tenures: list[Tenure] = []
        # The events that changed nothing, and those that lifted a bar or reopened a line.
        self.idle: list[LineEvent] = []
        self.restorations: list[LineEvent] = []
        standing = self._not_voided(events)
        connections = [event for event in standing if event.event == "connected"]
        early: list[LineEvent] = []
        for _, group in groupby(standing, attrgetter("time")):
            tied = self._in_turn(list(group))
            # A snapshot says "active" with both, and at most one of them can apply.
            says_active = {"connected", "restored"} <= {event.event for event in tied}
            for event in tied:
                if self._is_early(event, connections):
                    early.append(event)
                    continue
                if not self._take(event) and not says_active:
                    self.idle.append(event)
                if event.event == "connected":
                    self.idle += [e for e in early if not self._take(e._replace(time=event.time))]
                    early = []

    def _not_voided(self, events: Iterable[LineEvent]) -> list[LineEvent]:
        """The events in order of time, without voids and what they withdraw."""
        # Daily snapshots repeat one cut with a growing debt, so the largest comes last.
        ordered = sorted(
            set(events), key=lambda e: (e.time, float(e.debt or 0), [str(x or "") for x in e])
        )
        voided = {_named(event) for event in ordered if event.void}
        given = {_named(event) for event in ordered if not event.void}
        self.idle += [event for event in ordered if event.void and _named(event) not in given]
        return [event for event in ordered if _named(event) not in voided]

    def _in_turn(self, tied: list[LineEvent]) -> list[LineEvent]:
        """Events of one moment: first those of the number's customer, and then a newcomer's."""
        if len(tied) == 1:
            return tied
        kinds = {event.event for event in tied}
        newcomer = next((event.account for event in tied if event.event == "connected"), None)
        last = self.tenures[-1] if self.tenures else None

        def place(event: LineEvent) -> tuple[bool, int]:
            if last is None or last.state == "ended":
                return not _differ(event.account, newcomer), _ORDER["ended"].index(event.event)
            if _differ(event.account, last.line.account):
                return True, _ORDER["ended"].index(event.event)
            restores = event.event == "connected" and "disconnected" not in kinds
            return False, _ORDER[last.state].index("restored" if restores else event.event)

        return sorted(tied, key=place)

    def _is_early(self, event: LineEvent, connections: Sequence[LineEvent]) -> bool:
        """Whether it is a date with no time of day, for a line that is connected later that day."""
        if event.event == "connected" or event.time % _QUARTER:
            return False
        if self.tenures and (self.tenures[-1].state != "ended" or event.event not in ABOUT_ANOTHER):
            return False
        return any(
            0 < later.time - event.time < TICK and not _differ(later.account, event.account)
            for later in connections
        )

    def _take(self, event: LineEvent) -> bool:
        """Apply one event, and say whether it changed anything."""
        if self._starts_a_line(event):
            self._hand_over(event.time)
            self.tenures.append(Tenure.opened_by(event))
            return True
        if (tenure := self._line_for(event)) is None:
            return False
        before, went_to = tenure.line, tenure.went_to
        state, bars = tenure.state, tenure.bars
        TABLE[event.event][state](tenure, event)
        moved = (state, bars) != (tenure.state, tenure.bars)
        if moved and event.event in ("connected", "restored"):
            self.restorations.append(event)
        tenure.describe(event, overwrite=moved)
        return moved or tenure.line != before or tenure.went_to != went_to

    def _starts_a_line(self, event: LineEvent) -> bool:
        """Whether the event begins a new subscription, and does not belong to the last one."""
        if event.event not in ("connected", "restored"):
            return False
        if not self.tenures:
            return event.event == "connected"
        last = self.tenures[-1]
        if _differ(event.account, last.line.account):
            return event.event == "connected" or self._of_account(event) is None
        if event.event == "restored":
            return False
        is_own = event.account is not None and event.account == last.line.account
        if last.end_time is not None:
            gap = event.time - last.end_time
            return not (gap <= _REACTIVATION if is_own else 0 < gap <= _SWAP)
        # A snapshot shows a recycled number only by its later date of activation.
        return event.reason == ACTIVATION and not is_own and last.line.since < event.time // TICK

    def _hand_over(self, time: int) -> None:
        """End a line that billing never disconnected, as its number is now someone else's."""
        if self.tenures and (last := self.tenures[-1]).state != "ended":
            reason = None if last.bars else RECYCLED
            last.end(LineEvent(last.line.number, "disconnected", time, reason))

    def _line_for(self, event: LineEvent) -> Tenure | None:
        """The line that an event is about: that of its account, or else the number's last."""
        is_cut = event.event in ("suspended", "disconnected")
        if not self.tenures and is_cut:
            # A blacklist knows a line by its cut alone.
            self.tenures.append(Tenure(Line(event.number)))
        if not self.tenures:
            return None
        tenure = self.tenures[-1]
        if _differ(event.account, tenure.line.account):
            if earlier := self._of_account(event):
                return None if event.event == "restored" else earlier
            return self._unlisted_line(event) if is_cut else None
        if event.event == "restored" and tenure.end_time is not None:
            # Lifting one bar, such as for theft, does not undo a disconnection.
            lifts_one = tenure.names_a_bar(event) and len(tenure.line.reasons) > 1
            if lifts_one or event.time - tenure.end_time > _REACTIVATION:
                return None
        return tenure

    def _of_account(self, event: LineEvent) -> Tenure | None:
        """The account's latest line. One that ended on its first day does not count."""
        own = (one for one in reversed(self.tenures) if one.line.account == event.account)
        return next((one for one in own if one.line.since < one.line.until), None)

    def _unlisted_line(self, cut: LineEvent) -> Tenure:
        """The line for a cut of an account that got the number with no connection."""
        last = self.tenures[-1]
        if last.end_time is not None:
            self.tenures.append(Tenure.opened_by(cut._replace(time=last.end_time, other=None)))
        elif last.state == "active":
            # When it changed hands is unknown, but its first customer does not owe this debt.
            last.disown()
        return self.tenures[-1]


def _named(event: LineEvent) -> tuple[str, int, str | None]:
    """What a void must share with the event that it withdraws."""
    return event.event, event.time, event.other if event.event in ABOUT_ANOTHER else None


def _differ(account: str | None, other: str | None) -> bool:
    """Whether both accounts are known, and are not the same."""
    return account is not None and other is not None and account != other
