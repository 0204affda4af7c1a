"""What billing's events say of one line's debt."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from callprint_detector.records.lines import NEVER, Line, LineEvent, LineKey, derive


class Balance(NamedTuple):
    """What has become of a line's debt since a case first named the line."""

    # The least that it has owed since, so that a later fee or bill undoes no payment. None if
    # billing never stated a debt.
    lowest: Decimal | None
    # Whether the debt for which it was cut was settled, whatever the line has done since.
    settled: bool
    # Whether the cut really happened, and was not voided as an error.
    cut_stands: bool


def balance(
    events: Sequence[LineEvent], key: LineKey, cut: int | None, named: int
) -> Balance | None:
    """Work out a line's balance from its number's events, or None if they tell of no such line.

    `cut` is the time of its cut, and `named` the time when a case first named it. Both are in
    seconds since 1970.
    """
    history = derive(events)
    line = _among(history.lines.get(key.number, ()), key)
    if line is None:
        return None
    lowest = owed(events, line)
    for event in events:
        if event.time >= named and event.debt and lowest and Decimal(event.debt) < lowest:
            # The event may be void, or another subscriber's, so the line as it then was decides.
            then = _stated(line_of((one for one in events if one.time <= event.time), key))
            lowest = lowest if then is None else min(lowest, then)
    # A restoration would hide the cut, so read the line as if it had never been restored.
    lifts = {one for one in history.restorations if cut is not None and one.time >= cut}
    kept_cut = line
    if lifts:
        kept_cut = line_of((one for one in events if one not in lifts), key) or line
    return Balance(lowest=lowest, settled=kept_cut.settled, cut_stands=kept_cut.cut != NEVER)


def owed(events: Sequence[LineEvent], line: Line) -> Decimal | None:
    """Give what the line owes now. A settled debt stays paid when its line is restored."""
    if line.debt is None:
        return None
    if line.settled:
        return Decimal()
    if line.settled_time is None:
        return _stated(line)
    restated = (e._replace(debt="0") if e.event == "settled" else e for e in events)
    return _stated(line_of(restated, line.key) or line)


def line_of(events: Iterable[LineEvent], key: LineKey) -> Line | None:
    """Work out the line `key` from these events, or return None if they make no such line."""
    return _among(derive(events).lines.get(key.number, ()), key)


def _among(lines: Iterable[Line], key: LineKey) -> Line | None:
    return next((line for line in lines if line.key == key), None)


def _stated(line: Line | None) -> Decimal | None:
    return None if line is None or line.debt is None else Decimal(line.debt)
