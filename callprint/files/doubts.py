"""Records that read cleanly, and would still hide matches without a word."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

from detector.method import Method
from detector.records.lines import LineEvent

log = logging.getLogger(__name__)
# Fewer lines, or a smaller share of them, may be a real company's or a coincidence.
_MANY, _LARGE_SHARE = 20, 0.1
# A national number is at least this long, and a country code at most that.
_NATIONAL, _COUNTRY = 7, 3


def warn_of_lines(events: Sequence[LineEvent], method: Method) -> None:
    warn_of_reasons(unknown_reasons(events, method))
    if doubt := shared_account(events):
        log.warning("%s", doubt)


def warn_of_reasons(unknown: Counter[str]) -> None:
    if unknown:
        log.warning(
            "cuts with these reason codes are not watched: %s. "
            "Name each in --watch-reasons or --unwatched-reasons",
            ", ".join(f"{code!r} ({count})" for code, count in unknown.most_common(10)),
        )


def unknown_reasons(events: Sequence[LineEvent], method: Method) -> Counter[str]:
    cuts = (e for e in events if e.event in ("suspended", "disconnected"))
    reasons = Counter(event.reason for event in cuts if event.reason)
    return Counter({code: count for code, count in reasons.items() if not method.knows(code)})


def shared_account(events: Sequence[LineEvent]) -> str | None:
    held = Counter(account for _, account in {(e.number, e.account) for e in events} if account)
    for account, count in held.most_common(1):
        if _is_large(count, events):
            return (
                f"{count:,} numbers have the account {account!r}, and so can never match each "
                "other. If that is a placeholder, leave it empty"
            )
    return None


def two_spellings(events: Sequence[LineEvent], called: Iterable[str]) -> str | None:
    """Whether lines' numbers are in the calls both with a country code and without."""
    ours = {event.number for event in events}
    ends = {number[-_NATIONAL:] for number in ours}
    near = ours | {number for number in called if number[-_NATIONAL:] in ends}
    national = {number.lstrip("0"): number for number in sorted(near) if number.isdecimal()}
    twins = [
        (number, twin)
        for number in near
        for code in range(_COUNTRY + 1)
        if (twin := national.get(number.lstrip("+")[code:])) and (number in ours) != (twin in ours)
    ]
    count = len(ours.intersection(chain(*twins)))
    if not _is_large(count, events):
        return None
    number, twin = min(twins)
    return (
        f"{count:,} lines' numbers are written in two forms, such as {number!r} and {twin!r}, "
        "which count as different people. Set --region"
    )


def _is_large(count: int, events: Sequence[LineEvent]) -> bool:
    return count > _MANY and count > _LARGE_SHARE * len({event.number for event in events})
