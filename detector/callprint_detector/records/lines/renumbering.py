"""Changes of number: a subscription's earlier lines share the fate of its later ones.

Calls stay under the number that made them. So when a customer changes number and then defaults,
the earlier line takes the default's reasons and debt, and is watched for them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from callprint_detector.records.lines.events import NO_REASON, RENUMBERED, LineEvent
from callprint_detector.records.lines.line import ALWAYS, NEVER, Line
from callprint_detector.records.lines.tenures import Tenure
from callprint_detector.ticks import TICK

# On a larger account, a line that ends and one that begins are most likely two employees'.
MOST_NUMBERS = 20


def first_numbers(events: Iterable[LineEvent]) -> list[str]:
    """Given the events that name one account, its first `MOST_NUMBERS` numbers."""
    ordered = sorted((event.time, event.number) for event in events)
    return list(dict.fromkeys(number for _, number in ordered))[:MOST_NUMBERS]


def follow_changes(
    tenures: Mapping[str, Sequence[Tenure]], events: Mapping[str, Sequence[LineEvent]]
) -> None:
    """Update the lines of every subscription that has had several numbers.

    Both arguments are by number, and the tenures are changed in place.
    """
    by_id: dict[int, Tenure] = {}
    successors: dict[int, list[Tenure]] = defaultdict(list)
    named = list(_named_changes(tenures))
    taken = {(id(old), "ended") for old, _ in named} | {(id(new), "began") for _, new in named}
    guessed = (
        (old, new)
        for old, new in _changes_on_accounts(tenures, events)
        if taken.isdisjoint([(id(old), "ended"), (id(new), "began")])
    )
    for old, new in (*named, *guessed):
        by_id[id(old)] = old
        successors[id(old)].append(new)

    later = {key: _all_after(old, successors) for key, old in by_id.items()}
    for old in by_id.values():
        if not old.bars and not old.line.reasons:
            old.line = replace(old.line, reasons=(RENUMBERED,))
    followed = {key: _followed(by_id[key].line, some) for key, some in later.items()}
    for key, line in followed.items():
        by_id[key].line = line
    for key, some in later.items():
        for new in some:
            earlier = {*new.line.continues, by_id[key].line.number}
            new.line = replace(new.line, continues=tuple(sorted(earlier)))


def _named_changes(tenures: Mapping[str, Sequence[Tenure]]) -> Iterator[tuple[Tenure, Tenure]]:
    """The (old, new) lines that an event's `other` pairs. Each takes the other's nearest line."""
    for one in (one for own in tenures.values() for one in own if one.went_to or one.came_from):
        forward = [(one, new) for new in tenures.get(one.went_to or "", ())]
        backward = [(old, one) for old in tenures.get(one.came_from or "", ())]
        for pairs in (forward, backward):
            if possible := [pair for pair in pairs if _may_follow(*pair)]:
                yield min(possible, key=lambda pair: _gap(*pair))


def _changes_on_accounts(
    tenures: Mapping[str, Sequence[Tenure]], events: Mapping[str, Sequence[LineEvent]]
) -> Iterator[tuple[Tenure, Tenure]]:
    """The (old, new) lines of one account, of which one began within a day of the other's end."""
    ended = {one.line.account for own in tenures.values() for one in own if one.state == "ended"}
    ended.discard(None)
    naming: dict[str | None, list[LineEvent]] = defaultdict(list)
    for event in (event for own in events.values() for event in own if event.account in ended):
        naming[event.account].append(event)
    for account, some in naming.items():
        own = [
            one for n in first_numbers(some) for one in tenures[n] if one.line.account == account
        ]
        for old in own:
            yield from ((old, n) for n in own if _may_follow(old, n) and _gap(old, n) <= TICK)


def _may_follow(old: Tenure, new: Tenure) -> bool:
    """Whether `new` began after `old` did, outlasted it, and is no other account's."""
    if old.end_time is None or new.line.connected_time is None:
        return False
    return (
        old.line.number != new.line.number
        and len({old.line.account, new.line.account} - {None}) < 2
        and (old.line.since == ALWAYS or (old.line.connected_time or 0) < new.line.connected_time)
        and (new.end_time is None or old.end_time <= new.end_time)
    )


def _gap(old: Tenure, new: Tenure) -> int:
    return abs((new.line.connected_time or 0) - (old.end_time or 0))


def _all_after(old: Tenure, successors: Mapping[int, Sequence[Tenure]]) -> list[Tenure]:
    """The lines that continue one, through any number of changes."""
    found: dict[int, Tenure] = {}
    left = list(successors[id(old)])
    while left:
        if id(new := left.pop()) not in found:
            found[id(new)] = new
            left += successors.get(id(new), ())
    return list(found.values())


def _followed(line: Line, later: Sequence[Tenure]) -> Line:
    """An earlier line, with the reasons and the debt of the later ones that are cut and unpaid."""
    lines = sorted((one.line for one in later), key=lambda one: (one.cut, one.key))
    paid = [one.settled_time for one in (line, *lines) if one.settled_time is not None]
    line = replace(
        line,
        continued_by=tuple(sorted({one.number for one in lines} - {line.number})),
        settled_time=max(paid, default=None),
    )
    if not (unpaid := [one for one in lines if one.cut != NEVER and not one.settled]):
        return line
    # A debt of its own that was paid stays paid.
    owing = unpaid if line.settled else [line, *unpaid]
    reasons = (reason for one in owing for reason in one.reasons or (NO_REASON,))
    debts = [one.debt for one in owing if one.debt is not None]
    return replace(
        line,
        reasons=tuple(dict.fromkeys(reasons)),
        settled=False,
        debt=debts[-1] if debts else None,
    )
