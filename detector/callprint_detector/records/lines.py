"""Lines, derived from line events. A line is one tenure of a number."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from hashlib import blake2b
from itertools import groupby
from typing import Any, Literal, NamedTuple

from callprint_detector.ticks import TICK
from callprint_detector.values import value

Kind = Literal[
    "connected", "suspended", "restored", "disconnected", "settled", "unrelated", "related"
]
# The events that say whose line the number in `other` is.
ABOUT_ANOTHER = ("unrelated", "related")
# Events of one moment, as those with no time of day are, come in the order that their line allows.
_ORDER_IF_CLOSED = ("connected", "suspended", "restored", "disconnected", "settled", *ABOUT_ANOTHER)
_ORDER_IF_LIVE = ("suspended", "restored", "disconnected", "settled", "connected", *ABOUT_ANOTHER)
_ORDER_IF_CUT = ("restored", "suspended", "disconnected", "settled", "connected", *ABOUT_ANOTHER)
# What events tell of a line. Each is a field of both `LineEvent` and `Line`.
DETAILS = ("account", "segment", "name", "address", "device", "dealer", "region")

# The reason on a `connected` event that gives a line's own activation time, as a snapshot does.
ACTIVATION = "activation"
RECYCLED = "recycled"

# Ticks that stand for an open end, so that tenures compare as plain integers.
ALWAYS = -1_000_000
NEVER = 10_000_000


class LineEvent(NamedTuple):
    """One fact from billing. `settled` is a debt paid; `unrelated` parts the line from `other`."""

    number: str
    event: Kind
    time: int
    reason: str | None = None
    account: str | None = None
    segment: str | None = None
    name: str | None = None
    address: str | None = None
    device: str | None = None
    void: bool = False
    # A decimal in plain digits, such as "120.5": text, so that no float ever rounds it.
    debt: str | None = None
    other: str | None = None
    # Keyed hashes, each as `KIND:HASH`, in order and with a space between them.
    identifiers: str | None = None
    dealer: str | None = None
    region: str | None = None


class LineKey(NamedTuple):
    """Names a line: its number, and the tick on which it was connected."""

    number: str
    since: int


@value
class Line:
    """Owns its number's contacts on the ticks [since, until)."""

    number: str
    since: int = ALWAYS
    until: int = NEVER
    cut: int = NEVER
    connected_time: int | None = None
    cut_time: int | None = None
    # The suspension's reason, then the disconnection's: either may be the watched one.
    reasons: tuple[str, ...] = ()
    account: str | None = None
    segment: str | None = None
    name: str | None = None
    address: str | None = None
    device: str | None = None
    # The latest that any of its events gave.
    debt: str | None = None
    # Its debt has been paid since it was cut, so it is not watched.
    settled: bool = False
    # Numbers that were declared to be other people's.
    unrelated: tuple[str, ...] = ()
    # Every `KIND:HASH` that its events gave, in order.
    identifiers: tuple[str, ...] = ()
    dealer: str | None = None
    region: str | None = None
    # Numbers that were declared to be the same person's.
    related: tuple[str, ...] = ()

    @property
    def key(self) -> LineKey:
        """Unique, as a number has one line at a time."""
        # As `LineKey(…)`, in a third of the time.
        return tuple.__new__(LineKey, (self.number, self.since))

    def shares_account(self, other: "Line") -> bool:
        """Lines without an account share none."""
        return self.account is not None and self.account == other.account

    def is_unrelated_to(self, other: "Line") -> bool:
        """Whether either line has an `unrelated` event that names the other's number."""
        return other.number in self.unrelated or self.number in other.unrelated

    def is_related_to(self, other: "Line") -> bool:
        """Whether either line has a `related` event that names the other's number."""
        return other.number in self.related or self.number in other.related


def by_number(lines: Iterable[Line]) -> dict[str, list[Line]]:
    """Each number's tenures, oldest first."""
    tenures: dict[str, list[Line]] = {}
    for line in sorted(lines, key=lambda line: line.since):
        tenures.setdefault(line.number, []).append(line)
    return tenures


def rank(number: str) -> int:
    """A number's place in the fixed random order in which controls are taken."""
    return int.from_bytes(blake2b(number.encode(), digest_size=7, salt=b"controls").digest())


def line_id(key: LineKey) -> int:
    """A hash that stands for a line in columns of integers. Stored fits hold it."""
    return _hashed(f"{key.number}\n{key.since}")


def owner_id(key: LineKey, account: str | None) -> int:
    """A hash that is the same for the lines of one account. A line without one is its own owner."""
    return line_id(key) if account is None else _hashed(f"\n{account}")


@lru_cache(maxsize=1 << 16)
def _hashed(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def derive_lines(events: Iterable[LineEvent]) -> list[Line]:
    """The lines of one number, oldest first. The events' order and repeats do not matter."""
    lines, events = list[Line](), list(events)
    # Most numbers have just this.
    if len(events) == 1 and (only := events[0]).event == "connected" and not only.void:
        return [_noted(_opened(only), only)]
    for event in _in_turn(_not_voided(events), lines):
        if lines and _replaces(event, lines[-1]):
            gone = LineEvent(event.number, "disconnected", event.time, RECYCLED)
            lines[-1] = _after(lines[-1], gone)
        if not lines and event.event in ("suspended", "disconnected"):
            lines.append(Line(event.number))
        if lines and lines[-1].until == NEVER:
            lines[-1] = _after(lines[-1], event)
        elif event.event == "connected":
            lines.append(_opened(event))
        if lines:
            lines[-1] = _noted(lines[-1], event)
    # A line closed on the day it opened owns no tick, and would share its key with the next.
    return [line for line in lines if line.since < line.until]


def _opened(event: LineEvent) -> Line:
    details: dict[str, Any] = {name: getattr(event, name) or None for name in DETAILS}
    return Line(event.number, event.time // TICK, connected_time=event.time, **details)


def _not_voided(events: Iterable[LineEvent]) -> list[LineEvent]:
    distinct = set(events)
    voided = {(e.event, e.time, e.other) for e in distinct if e.void}
    return sorted(
        (e for e in distinct if (e.event, e.time, e.other) not in voided),
        # Daily snapshots repeat one cut with a growing debt, so the largest comes last.
        key=lambda e: (e.time, float(e.debt or 0), [str(x or "") for x in e]),
    )


def _in_turn(events: list[LineEvent], lines: list[Line]) -> Iterator[LineEvent]:
    """`lines` are those that the events given so far have made."""
    for _, group in groupby(events, lambda event: event.time):
        if len(tied := list(group)) > 1:
            if lines and lines[-1].until == NEVER:
                order = _ORDER_IF_LIVE if lines[-1].cut == NEVER else _ORDER_IF_CUT
            else:
                # Unless one account shows otherwise, the cut is of an earlier, unlisted holder.
                accounts = {event.account for event in tied}
                handed_on = not lines and (len(accounts) > 1 or None in accounts)
                order = _ORDER_IF_LIVE if handed_on else _ORDER_IF_CLOSED
            tied.sort(key=lambda event: order.index(event.event))
        yield from tied


def _replaces(event: LineEvent, line: Line) -> bool:
    """A later activation shows that the number was recycled, though no disconnection was seen."""
    activation = event.event == "connected" and event.reason == ACTIVATION
    return activation and line.until == NEVER and line.since < event.time // TICK


def _after(line: Line, event: LineEvent) -> Line:
    """An open line, after one more event."""
    before = line
    if event.event == "restored":
        line = replace(line, cut=NEVER, cut_time=None, reasons=(), settled=False)
    elif event.event in ("suspended", "disconnected"):
        if line.cut == NEVER:
            line = replace(line, cut=event.time // TICK, cut_time=event.time)
        if event.reason and event.reason not in line.reasons:
            line = replace(line, reasons=(*line.reasons, event.reason))
        if event.event == "disconnected":
            line = replace(line, until=event.time // TICK)
    return _described(line, event, overwrite=line != before)


def _noted(line: Line, event: LineEvent) -> Line:
    """A number's latest line after an event that counts even if the line is closed."""
    if event.event in ("suspended", "disconnected") and event.reason and not line.reasons:
        # Billing may explain a cut only after the line has closed.
        line = replace(line, reasons=(event.reason,))
    if event.debt is not None:
        line = replace(line, debt=event.debt)
    if event.identifiers:
        line = replace(
            line, identifiers=tuple(sorted({*line.identifiers, *event.identifiers.split()}))
        )
    if event.event == "settled" and line.cut != NEVER:
        line = replace(line, settled=True)
    if event.event == "unrelated" and event.other and event.other not in line.unrelated:
        line = replace(line, unrelated=(*line.unrelated, event.other))
    if event.event == "related" and event.other and event.other not in line.related:
        line = replace(line, related=(*line.related, event.other))
    return line


def _described(line: Line, event: LineEvent, *, overwrite: bool) -> Line:
    """Take the event's details. One that changed no state may only fill blanks."""
    details = {
        name: given
        for name in DETAILS
        if (given := getattr(event, name)) and (overwrite or getattr(line, name) is None)
    }
    return replace(line, **details) if details else line
