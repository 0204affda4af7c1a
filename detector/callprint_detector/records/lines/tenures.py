"""A line while its events are being taken, and the changes that an event can make to it."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from callprint_detector.records.lines.events import DETAILS, LineEvent, reason_code
from callprint_detector.records.lines.line import NEVER, Line
from callprint_detector.ticks import TICK

State = Literal["active", "suspended", "ended"]


class Bar(NamedTuple):
    """A suspension that is in force."""

    reason: str | None
    time: int


@dataclass(slots=True)
class Tenure:
    """A line so far, with what its later events need to know and a `Line` does not keep."""

    line: Line
    bars: tuple[Bar, ...] = ()
    # The `reason_code` of every bar that it has had, lifted or not.
    barred_for: frozenset[str] = frozenset()
    end_time: int | None = None
    # The numbers that its connection and its disconnection gave in `other`.
    came_from: str | None = None
    went_to: str | None = None

    @classmethod
    def opened_by(cls, event: LineEvent) -> "Tenure":
        """A new line that begins at this event, and has all that the event says of it."""
        details: dict[str, Any] = {
            name: given for name in DETAILS if (given := getattr(event, name))
        }
        line = Line(
            event.number,
            since=event.time // TICK,
            connected_time=event.time,
            debt=event.debt,
            identifiers=tuple(sorted(event.identifiers.split())) if event.identifiers else (),
            **details,
        )
        return cls(line, came_from=event.other)

    @property
    def state(self) -> State:
        """Where the line is in its life."""
        if self.end_time is not None:
            return "ended"
        return "suspended" if self.bars else "active"

    def bar(self, event: LineEvent) -> None:
        """Suspend the line. A second reason is a second bar."""
        if all(_code(bar.reason) != _code(event.reason) for bar in self.bars):
            self.barred_for |= {_code(event.reason)}
            self._set_bars((*self.bars, Bar(event.reason, event.time)))

    def lift(self, event: LineEvent) -> None:
        """Lift the bar that the event's reason names, or every bar.

        A reason for which the line was never barred, such as "paid", says why it is restored.
        """
        if self.names_a_bar(event):
            self._set_bars(tuple(b for b in self.bars if _code(b.reason) != _code(event.reason)))
        else:
            self._set_bars(())

    def names_a_bar(self, event: LineEvent) -> bool:
        """Whether the event's reason is one for which the line has been barred."""
        return bool(event.reason) and _code(event.reason) in self.barred_for

    def end(self, event: LineEvent) -> None:
        """Disconnect the line. One that is suspended keeps the earlier time as its cut."""
        if not self.bars:
            self.line = replace(self.line, cut=event.time // TICK, cut_time=event.time)
        self.line = replace(self.line, until=event.time // TICK)
        self.end_time = event.time
        self.explain(event)

    def explain(self, event: LineEvent) -> None:
        """Add to what is known of the line's end, as billing may do some time afterwards."""
        if event.reason and _code(event.reason) not in map(_code, self.line.reasons):
            self.line = replace(self.line, reasons=(*self.line.reasons, event.reason))
        if event.event == "disconnected":
            self.went_to = self.went_to or event.other

    def reopen(self, event: LineEvent) -> None:
        """Put a disconnected line back in service, with its calls."""
        self.line = replace(self.line, until=NEVER)
        self.end_time = self.went_to = None
        self._set_bars(())

    def settle(self, event: LineEvent) -> None:
        """Note that the debt is paid. That excuses the cut in force, and no later one."""
        self.line = replace(self.line, settled=self.state != "active", settled_time=event.time)

    def part(self, event: LineEvent) -> None:
        """Note that the number in `other` is another person's."""
        if event.other and event.other not in self.line.unrelated:
            self.line = replace(self.line, unrelated=(*self.line.unrelated, event.other))

    def relate(self, event: LineEvent) -> None:
        """Note that the number in `other` is the same person's."""
        if event.other and event.other not in self.line.related:
            self.line = replace(self.line, related=(*self.line.related, event.other))

    def stay(self, event: LineEvent) -> None:
        """Leave the line in its state."""

    def describe(self, event: LineEvent, *, overwrite: bool) -> None:
        """Take the event's debt and identifiers, and any details that the line lacks."""
        changes: dict[str, Any] = {
            name: given
            for name in DETAILS
            if (given := getattr(event, name)) and (overwrite or getattr(self.line, name) is None)
        }
        if event.debt is not None:
            changes["debt"] = event.debt
        if event.identifiers:
            every = {*self.line.identifiers, *event.identifiers.split()}
            changes["identifiers"] = tuple(sorted(every))
        if changes:
            self.line = replace(self.line, **changes)

    def disown(self) -> None:
        """Drop all that points to the customer, as the line has passed to another."""
        self.line = replace(
            self.line, account=None, name=None, address=None, device=None, identifiers=(), debt=None
        )

    def _set_bars(self, bars: tuple[Bar, ...]) -> None:
        self.bars = bars
        if bars:
            reasons = tuple(bar.reason for bar in bars if bar.reason)
            first = bars[0].time
            self.line = replace(self.line, cut=first // TICK, cut_time=first, reasons=reasons)
        else:
            self.line = replace(self.line, cut=NEVER, cut_time=None, reasons=(), settled=False)


def _code(reason: str | None) -> str:
    return reason_code(reason or "")
