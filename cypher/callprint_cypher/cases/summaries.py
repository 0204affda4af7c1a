"""As much of a case as money and counts need, so that no report reads every revision."""

from decimal import Decimal
from typing import NamedTuple

from pydantic import TypeAdapter

from callprint_cypher.cases.by_hand import CaseTier, HandCase
from callprint_cypher.cases.history import CaseHistory, line_key
from callprint_detector.cases.alerts import Alert, Clearance
from callprint_detector.cases.chains import earlier_lines
from callprint_detector.cases.erasure import ERASED
from callprint_detector.cases.verdicts import Judgement, Measure
from callprint_detector.records.lines import LineKey
from callprint_detector.ticks import tick_of


class NamedLine(NamedTuple):
    """An earlier line, as one pair's revisions tell of it."""

    line: LineKey
    # The tick of the first revision to name it, and the time of its cut then.
    tick: int
    cut: int | None
    # The first debt that a revision gave, and the last.
    debt: Decimal | None
    last_debt: Decimal | None


class Pairing(NamedTuple):
    """The new line's match with one old line."""

    old: LineKey
    # The person's earlier lines, oldest first, with the old line among them.
    chain: tuple[NamedLine, ...]
    verdict: Judgement | None
    cleared: Clearance | None
    # Whether it is the detector's latest match, and whether no closing has ever raised it.
    detected: bool
    by_hand: bool


class CaseSummary(NamedTuple):
    """The facts of a case that the ledger and the counts use. Times are seconds since 1970."""

    id: str
    new: LineKey
    # The tick and the time of its first revision.
    opened: int
    raised: float
    # For a cleared case, the tier that it had.
    tier: CaseTier
    # Its match with each old line. The present one is last.
    pairings: tuple[Pairing, ...]
    # When it first had a verdict other than "unsure".
    judged: float | None
    # What staff have concluded of the new line, over all its pairs.
    conclusion: Judgement | None
    action: Measure | None
    acted: float | None
    tickets: tuple[str, ...]
    # The amount that was last typed as recovered.
    typed: Decimal | None
    dealer: str | None
    group: str | None
    chance: float


SUMMARY = TypeAdapter(CaseSummary)


def summarise(history: CaseHistory) -> CaseSummary:
    """Work out a case's summary. An erased line is in no chain."""
    alert, by_pair = history.alert, dict[LineKey, list[Alert]]()
    for one in history.revisions:
        old = history.old_line(one)
        # Taken out and put back, so that the latest revision's pair comes last.
        by_pair[old] = [*by_pair.pop(old, ()), one]
    firm = (one.effective for one in history.verdicts if one.verdict.verdict != "unsure")
    return CaseSummary(
        id=alert.id,
        new=line_key(alert.new_number, alert.new_connected),
        opened=tick_of(history.opened),
        raised=history.opened.timestamp(),
        tier=history.last_tier,
        pairings=tuple(_pairing(history, revisions) for revisions in by_pair.values()),
        judged=next(firm, None),
        conclusion=history.conclusion,
        action=history.action,
        acted=history.acted.effective if history.acted else None,
        tickets=tuple(history.tickets),
        typed=history.recovered,
        dealer=alert.dealer,
        group=alert.group,
        # A case with no `chance`, as under a textbook null, is placed by its q-value.
        chance=max(0.0, 1 - alert.q_value) if alert.chance is None else alert.chance,
    )


def _pairing(history: CaseHistory, revisions: list[Alert]) -> Pairing:
    named: dict[LineKey, NamedLine] = {}
    for alert in revisions:
        for link in earlier_lines(alert):
            key = line_key(link.number, link.connected)
            cut = int(link.cut.timestamp()) if link.cut else None
            first = named.get(key) or NamedLine(key, tick_of(alert.raised), cut, None, None)
            debt = link.debt if first.debt is None else first.debt
            named[key] = first._replace(debt=debt, last_debt=link.debt)
    last = revisions[-1]
    keys = (line_key(link.number, link.connected) for link in earlier_lines(last))
    chain = tuple(named[key] for key in keys if key.number != ERASED)
    old = line_key(last.old_number, last.old_connected)
    verdict = history.verdict_on(last)
    return Pairing(
        old=old,
        chain=chain,
        verdict=verdict.verdict if verdict else None,
        cleared=None if history.is_reinstated(last) else last.cleared_because,
        detected=last in history.published[-1:],
        by_hand=isinstance(last, HandCase),
    )
