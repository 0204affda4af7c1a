"""Reading cases: the queue, one case, a number's cases, and totals."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from callprint_cypher.cases.by_hand import CaseTier
from callprint_cypher.cases.history import CaseHistory, read_histories
from callprint_cypher.cases.kinds import read_match
from callprint_cypher.cases.summaries import SUMMARY, CaseSummary
from callprint_cypher.connection import Connection, query
from callprint_detector.cases.alerts import Alert
from callprint_detector.cases.verdicts import Judgement, Measure
from callprint_detector.records.lines import LineEvent

# `strength` is tier, then q-value, then score. `debt` is chance times debt, `owed` debt alone.
Order = Literal["strength", "chance", "debt", "owed"]
_PLACES: dict[Order, str] = {
    "strength": "place",
    "chance": "place_by_chance",
    "debt": "place_by_debt",
    "owed": "place_by_owed",
}

_BY_STRENGTH = r"\d\d+\.\d{15}-?\d\.\d{9}\w+"
_SHAPES: dict[Order, str] = {
    "strength": _BY_STRENGTH,
    "chance": rf"\d\d\.\d{{9}}{_BY_STRENGTH}",
    "debt": rf"\d{{18}}\.\d{{9}}{_BY_STRENGTH}",
    "owed": rf"\d{{18}}\.\d{{9}}{_BY_STRENGTH}",
}
_PLACES_AT_ONCE = 2000
_FEW = 500


def is_place(text: str, order: Order) -> bool:
    """Tell whether text has the shape of a place in this order.

    A place is a case's sort key. It is text, so that an index can give a page from any place on.
    """
    return bool(re.fullmatch(_SHAPES[order], text))


@dataclass(frozen=True)
class Selection:
    """Which cases to read, and in what order. A filter that is None lets everything through."""

    order: Order = "strength"
    cleared: bool | None = None
    # For a cleared case, the tier that it had.
    tier: CaseTier | None = None
    # Whether to include cases that have never been more than a lead.
    leads: bool = True
    by_hand: bool = True
    # Whether a page has only the first selected case of each group.
    grouped: bool = False
    # The dealer and the segment are given in lower case.
    dealer: str | None = None
    segment: str | None = None
    action: Measure | None = None
    ids: Sequence[str] | None = None
    # "none" stands for a case without a verdict.
    verdicts: Sequence[str] | None = None
    reason: str | None = None
    alike: bool = False
    # A search: part of an account or a ticket, or the start of an id, in lower case, or
    # any of these parts of a number.
    text: str | None = None
    numbers: Sequence[str] = ()


class Entry(NamedTuple):
    """One row of the queue."""

    alert: Alert
    # The tick on which its first revision was raised.
    opened: int
    verdict: Judgement | None
    action: Measure | None
    ticket: str | None
    # The other selected cases of its group, if the selection is grouped.
    others: list[str]
    # Its place in the order that was asked for. The next page starts after it.
    place: str


class Choices(NamedTuple):
    """The reasons for a cut, the dealers and the segments that cases have, in no order."""

    reasons: list[str]
    dealers: list[str]
    segments: list[str]


class CaseCount(NamedTuple):
    """The number of cases that have the same tier, verdict, day of alert and days to alert."""

    tier: CaseTier
    verdict: Judgement | None
    # The tick on which the cases reached the alert tier, if they have, and their lines' age then.
    alerted: int | None
    days_to_alert: int | None
    cases: int


class VerdictCount(NamedTuple):
    """The number of pairs that have the same latest verdict, and that were rated alike."""

    verdict: Judgement
    # Whether the pairs reached the alert tier.
    alerted: bool
    # The tenth, from 0 to 9, in which their chance lay when judged, and those chances' sum.
    tenth: int | None
    chances: float
    pairs: int


class Casebook:
    """Reads cases from the store. It takes no lock, and any method may raise `Outage`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def page(self, selection: Selection, after: str, count: int) -> list[Entry]:
        """Read up to `count` cases whose place follows `after`, which is "" for the first page."""
        selection = self._narrowed(selection)
        in_order = "USING INDEX c:CallprintCase(PLACE) WHERE"
        text = _selecting("cases/queue", selection, in_order)
        text = text.replace("PLACE", _PLACES[selection.order])
        found = self._connection.run_text(text, after=after, count=count, **vars(selection))
        return [
            Entry(read_match(kind, body), opened, verdict, action, ticket, others, place)
            for kind, body, opened, verdict, action, ticket, others, place in found
        ]

    def entries(self, selection: Selection) -> Iterator[Entry]:
        """Read every selected case, a page at a time."""
        after = ""
        while page := self.page(selection, after, 1000):
            yield from page
            after = page[-1].place

    def count(self, selection: Selection) -> dict[CaseTier, int]:
        """Count the selected cases by tier."""
        selection = self._narrowed(selection)
        text = _selecting("cases/count", selection, "WHERE")
        found = self._connection.run_text(text, **vars(selection))
        return {tier: cases for tier, cases in found}  # noqa: C416

    def _narrowed(self, selection: Selection) -> Selection:
        """Name the cases that a search finds, if they are few, so that no query reads the rest."""
        if not selection.text or selection.ids is not None:
            return selection
        wanted = {"text": selection.text, "numbers": selection.numbers}
        # A case may be found by several spellings, so far more rows than that are asked for.
        ids = self._connection.value("cases/search", most=10 * _FEW, **wanted)
        return replace(selection, ids=ids) if len(ids) < _FEW else selection

    def place(self, case_id: str, order: Order) -> str:
        """Give a case's place in this order, or "" if there is no such case."""
        return self._connection.value("cases/place", id=case_id, place=_PLACES[order]) or ""

    def choices(self) -> Choices:
        """Read every case for the values that the queue can be filtered by."""
        [[reasons, dealers, segments]] = self._connection.read("cases/choices")
        return Choices(reasons=reasons, dealers=dealers, segments=segments)

    def place_by_debts(self, places: Mapping[str, tuple[str, str]]) -> None:
        """Re-sort cases in the two orders by debt. `places` has each one's `debt_places`, by id."""
        moved = [
            (case_id, *places[case_id])
            for case_id, *stored in self._connection.stream("cases/debt_places")
            if case_id in places and tuple(stored) != places[case_id]
        ]
        for at in range(0, len(moved), _PLACES_AT_ONCE):
            with self._connection.write() as transaction:
                transaction.run("cases/set_debt_places", rows=moved[at : at + _PLACES_AT_ONCE])

    def history(self, case_id: str) -> CaseHistory | None:
        """Read one case, by its id or by one that it once had. None if there is no such case."""
        case_id, _ = self._connection.value("cases/real_id", id=case_id)
        return next(iter(self.histories([case_id])), None)

    def histories(self, ids: Sequence[str]) -> list[CaseHistory]:
        """Read these cases, in the same order. Any that does not exist is left out."""
        found = read_histories(self._connection, ids)
        return [found[case_id] for case_id in ids if case_id in found]

    def naming(self, numbers: Sequence[str]) -> list[CaseHistory]:
        """Read the cases whose new or old line has one of these numbers, oldest first."""
        return self.histories(self._connection.value("cases/cases_of", numbers=numbers))

    def quoting(self, number: str) -> list[str]:
        """Give the ids of the cases that name this number in any role."""
        return list(self._connection.value("cases/quoting", line=f"\n{number}\n"))

    def group(self, name: str | None) -> list[CaseHistory]:
        """Read the cases of a group, whose lines returned together. None names no group."""
        return self.histories(self._connection.value("cases/group", group=name)) if name else []

    def numbers_in_groups(self, names: Collection[str]) -> list[str]:
        """Give the new numbers of all the cases in these groups."""
        return list(self._connection.value("cases/group_numbers", groups=list(names)))

    def summaries(self, numbers: Collection[str] | None) -> list[CaseSummary]:
        """Read the summaries of the cases that `naming` would give or, with None, of all cases."""
        if numbers is None:
            found = self._connection.stream("cases/all_summaries")
        else:
            found = self._connection.stream("cases/summaries", numbers=list(numbers))
        return [SUMMARY.validate_json(body) for (body,) in found]

    def events(self, numbers: Collection[str]) -> dict[str, list[LineEvent]]:
        """Read billing's events for each of these numbers that has any."""
        asked = {"numbers": list(numbers), "fields": LineEvent._fields}
        found = self._connection.stream("cases/events", **asked)
        # Each row has the values of the fields that were asked for, in their order.
        return {number: list(map(LineEvent._make, rows)) for number, rows in found}

    def activations(self, ticks: range) -> dict[str, int]:
        """Count the lines that each dealer connected on these ticks, under one spelling."""
        found = self._connection.read("cases/activations", lo=ticks.start, hi=ticks.stop)
        return {dealer: lines for dealer, lines in found}  # noqa: C416

    def case_counts(self) -> list[CaseCount]:
        """Count the cases for the overview. This reads every case."""
        return [
            CaseCount(tier=tier, verdict=verdict, alerted=alerted, days_to_alert=days, cases=cases)
            for tier, verdict, alerted, days, cases in self._connection.read("cases/case_counts")
        ]

    def verdict_counts(self) -> list[VerdictCount]:
        """Count the judged pairs for the overview. This reads every verdict."""
        found = self._connection.read("cases/verdict_counts")
        return [
            VerdictCount(verdict=verdict, alerted=alerted, tenth=tenth, chances=total, pairs=pairs)
            for verdict, alerted, tenth, total, pairs in found
        ]

    def verdict_ids(self) -> set[str]:
        """Give the id of every stored verdict."""
        return set(self._connection.value("cases/verdict_ids"))


def _selecting(name: str, selection: Selection, otherwise: str) -> str:
    """Fill a query's placeholders with the conditions that select cases.

    It finds the cases by their ids if the selection has those, and else by the clause `otherwise`.
    """
    by_id = "USING INDEX c:CallprintCase(id) WHERE c.id IN $ids AND"
    selected = query("cases/selected")
    text = query(name).replace("FOUND_BY", otherwise if selection.ids is None else by_id)
    return text.replace("OTHER_CHOSEN", re.sub(r"\bc\.", "o.", selected)).replace(
        "SELECTED", selected
    )
