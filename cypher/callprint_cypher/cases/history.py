"""One case's revisions and verdicts, and what follows from them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from hashlib import sha256
from typing import NamedTuple

from callprint_cypher.cases.by_hand import SIGNALLED, CaseTier, HandCase
from callprint_cypher.cases.kinds import MATCHES, Kind, read_match
from callprint_cypher.connection import Connection, Transaction
from callprint_detector.cases.alerts import Alert
from callprint_detector.cases.signals import Signal
from callprint_detector.cases.verdicts import Judgement, Measure, Verdict
from callprint_detector.records.lines import ALWAYS, LineKey
from callprint_detector.ticks import tick_of


def line_key(number: str, connected: datetime | None) -> LineKey:
    """Give the key of a line that an alert or a verdict names."""
    return LineKey(number, tick_of(connected) if connected else ALWAYS)


class StoredVerdict(NamedTuple):
    """A verdict, with what the store worked out when it arrived."""

    # Its id on arrival, which erasing a number from its note does not change.
    id: str
    verdict: Verdict
    # The revision whose pair of lines it judged. No revision ever changes its pair.
    revision: int
    # The time by which verdicts are ordered, in seconds since 1970: its own, but never later than
    # its arrival.
    effective: float


@dataclass
class CaseHistory:
    """All that is known of one new line's case, whoever opened it.

    A verdict belongs to the pair of lines that it judged. An action and a ticket belong to the new
    line, so a later match with another old line changes neither.
    """

    # The present match is last. A line that has nothing but a signal has that as its one revision.
    revisions: list[Alert] = field(default_factory=list)
    # Oldest first.
    verdicts: list[StoredVerdict] = field(default_factory=list)
    # The line's signal as it last stood, with the revision `SIGNALLED`.
    signal: Signal | None = None

    @property
    def alert(self) -> Alert:
        """The present match: the detector's while that stands, or else the latest by hand."""
        return self.revisions[-1]

    @property
    def published(self) -> list[Alert]:
        """The revisions that closings have raised, in order."""
        return [one for one in self.revisions if not isinstance(one, HandCase | Signal)]

    @property
    def opened(self) -> datetime:
        """The time of the earliest revision."""
        return min(one.raised for one in self.revisions)

    @property
    def only_signal(self) -> bool:
        """Whether neither a closing nor an analyst has yet taken up the line's signal."""
        return isinstance(self.alert, Signal)

    @property
    def last_tier(self) -> CaseTier:
        """The case's tier, or the one that it had before it was cleared."""
        return next((a.tier for a in reversed(self.revisions) if a.tier != "cleared"), "cleared")

    @property
    def only_lead(self) -> bool:
        """Whether the case is a lead, and has never been an alert or for review."""
        return self.last_tier == "lead" and all(
            alert.tier in ("lead", "cleared") for alert in self.published
        )

    @property
    def by_hand(self) -> bool:
        """Whether an analyst opened the present match."""
        return isinstance(self.alert, HandCase)

    def find(self, revision: int) -> Alert | None:
        """Give the revision with this number, if the case has it."""
        found = (one for one in (*self.revisions, self.signal) if one and one.revision == revision)
        return next(found, None)

    def revision(self, number: int | None) -> Alert:
        """Give the revision with this number, or the present match if there is none."""
        return (number and self.find(number)) or self.alert

    def old_line(self, match: Alert) -> LineKey:
        """Give the key of a match's old line, which is the same for every revision about that line.

        Billing may date the line's connection, or move its cut, between two revisions.
        """
        own = line_key(match.old_number, match.old_connected)
        for one in self.revisions:
            key = line_key(one.old_number, one.old_connected)
            if key == own or (key.number == own.number and one.old_cut == match.old_cut):
                return key
        return own

    def matches(self) -> dict[LineKey, Alert]:
        """Give the latest revision on each old line that the new line has been matched with."""
        return {self.old_line(one): one for one in self.revisions}

    def on_pair(self, match: Alert) -> list[StoredVerdict]:
        """Give the verdicts on this match's two lines, oldest first."""
        old = self.old_line(match)
        return [one for one in self.verdicts if self.old_line(self.revision(one.revision)) == old]

    def by_pair(self) -> dict[LineKey, StoredVerdict]:
        """Give the latest verdict on each old line that has one."""
        return {self.old_line(self.revision(one.revision)): one for one in self.verdicts}

    def verdict_on(self, match: Alert) -> Verdict | None:
        """Give the latest verdict on this match's two lines."""
        found = self.on_pair(match)
        return found[-1].verdict if found else None

    def is_reinstated(self, match: Alert) -> bool:
        """Tell whether a "different person" that cleared this match has since been corrected.

        The detector learns of the correction only when the next day closes.
        """
        said = [one.verdict.verdict for one in self.on_pair(match)]
        corrected = "different_person" in said and said[-1] != "different_person"
        return corrected and match.cleared_because == "unrelated"

    @property
    def current(self) -> Verdict | None:
        """The latest verdict on the present match."""
        return self.verdict_on(self.alert)

    @property
    def firm(self) -> str | None:
        """The latest judgement of the present match, or None if it has none or that is "unsure"."""
        return self.current.verdict if self.current and self.current.verdict != "unsure" else None

    @property
    def conclusion(self) -> Judgement | None:
        """What staff have concluded of the new line: the gravest verdict on any of its pairs."""
        said = {one.verdict.verdict for one in self.by_pair().values()}
        gravest: tuple[Judgement, ...] = ("fraud", "same_person", "unsure", "different_person")
        return next((one for one in gravest if one in said), None)

    @property
    def acted(self) -> StoredVerdict | None:
        """The verdict with which the latest action on the new line began."""
        found = None
        for one in self.verdicts:
            if one.verdict.action and not (found and found.verdict.action == one.verdict.action):
                found = one
        return found

    @property
    def action(self) -> Measure | None:
        """The latest action that any verdict gave."""
        return self.acted.verdict.action if self.acted else None

    @property
    def tickets(self) -> list[str]:
        """Every ticket that a verdict gave, with the latest last."""
        given = (one.verdict.ticket for one in reversed(self.verdicts) if one.verdict.ticket)
        return list(dict.fromkeys(given))[::-1]

    @property
    def ticket(self) -> str | None:
        """The latest ticket that any verdict gave."""
        return self.tickets[-1] if self.tickets else None

    @property
    def last_verdict_id(self) -> str:
        """The latest verdict's id, by which a form can say what its sender had seen."""
        return self.verdicts[-1].id if self.verdicts else ""

    @property
    def recovered(self) -> Decimal | None:
        """The latest amount that any verdict gave."""
        amounts = (one.verdict.recovered for one in reversed(self.verdicts))
        return next((amount for amount in amounts if amount is not None), None)


def judged_together(case: CaseHistory, group: Iterable[CaseHistory]) -> list[CaseHistory]:
    """Give the group's other standing cases that are open, or were judged as this one was."""
    others = (one for one in group if one.alert.id != case.alert.id and one.alert.tier != "cleared")
    alike = (one for one in others if one.firm in (None, case.firm))
    return sorted(alike, key=lambda one: one.alert.id)


def seen_mark(case: CaseHistory, others: Sequence[CaseHistory]) -> str:
    """Sum up the state of a case, so that a verdict given on an older state can be refused.

    The mark has three parts between dots: the last verdict's id, a hash of the present old line,
    and a hash of the `others` in its group.
    """
    group = [(one.alert.id, one.alert.old_number, one.last_verdict_id) for one in others]
    digests = (
        sha256(repr(one).encode()).hexdigest()[:12] for one in (case.alert.old_number, group)
    )
    return ".".join((case.last_verdict_id, *digests))


def read_histories(store: Connection | Transaction, ids: Iterable[str]) -> dict[str, CaseHistory]:
    """Read these cases, by id. One with neither a revision nor a signal is left out."""
    matches, verdicts = defaultdict[str, list[Alert]](list), defaultdict(list)
    rows = store.run("cases/case_history", ids=list(ids), kinds=list(MATCHES))
    for case_id, kind, body, verdict_id, revision, effective in rows:
        if kind == Kind.VERDICTS:
            verdict = Verdict.model_validate_json(body)
            verdicts[case_id].append(StoredVerdict(verdict_id, verdict, revision, effective))
        else:
            matches[case_id].append(read_match(kind, body))
    return {case_id: _history(found, verdicts[case_id]) for case_id, found in matches.items()}


def _history(matches: list[Alert], verdicts: list[StoredVerdict]) -> CaseHistory:
    """Put a case's stored matches and verdicts in order, with the present match last."""
    matches.sort(key=lambda one: one.revision)
    by_hand = [one for one in matches if isinstance(one, HandCase)]
    published = [one for one in matches if not isinstance(one, HandCase | Signal)]
    case = CaseHistory([*by_hand, *published])
    if published and published[-1].tier == "cleared":
        raised = set(map(case.old_line, published))
        # A match by hand on another old line is then all that still stands.
        if standing := [one for one in by_hand if case.old_line(one) not in raised]:
            case.revisions.remove(standing[-1])
            case.revisions.append(standing[-1])
    if signals := [one for one in matches if isinstance(one, Signal)]:
        case.signal = signals[-1].model_copy(update={"revision": SIGNALLED})
        case.revisions = case.revisions or [case.signal]
    placed = (one for one in verdicts if one.revision is None or case.find(one.revision))
    case.verdicts = sorted(placed, key=lambda one: (one.effective, one.id))
    return case
