"""The debt ledger: each earlier line once, with what was found on it and what has come back.

Every figure of money is read from here. It is worked out from the cases and billing's events, and
nothing of it is stored. docs/console.md defines the figures.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache

from callprint.cases import billing
from callprint.cases.results import Results
from callprint_cypher.cases.summaries import CaseSummary, NamedLine, Pairing
from callprint_detector.records.lines import LineEvent, LineKey
from callprint_detector.ticks import TICK, day_of

ONE_PERSON = ("fraud", "same_person")
# Far more than one person has had. It bounds the work if cases join strangers.
_MOST_ROUNDS = 25
_ZERO = Decimal()


@dataclass(frozen=True)
class Debt:
    """One earlier line's entry."""

    line: LineKey
    # The case that first named it, and the tick on which it did.
    case_id: str
    tick: int
    found: Decimal
    recovered: Decimal
    confirmed: bool
    # Whether billing has lowered the debt. If not, `recovered` is what analysts typed.
    billed: bool

    @property
    def outstanding(self) -> Decimal:
        """What is still owed of `found`."""
        return self.found - self.recovered

    @property
    def month(self) -> str:
        """Such as "2025-04"."""
        return month_of(self.tick)


@dataclass(frozen=True)
class Totals:
    """Of some entries."""

    found: Decimal
    confirmed: Decimal
    recovered: Decimal
    outstanding: Decimal

    @classmethod
    def of(cls, debts: Iterable[Debt]) -> "Totals":
        """Each entry must come once."""
        found = confirmed = recovered = _ZERO
        for debt in debts:
            found, recovered = found + debt.found, recovered + debt.recovered
            confirmed += debt.found if debt.confirmed else 0
        return cls(found, confirmed, recovered, found - recovered)


class DebtLedger:
    """Of some cases, given the events of their earlier lines' numbers."""

    def __init__(
        self, cases: Iterable[CaseSummary], events: Mapping[str, Sequence[LineEvent]]
    ) -> None:
        self.cases = {one.id: one for one in sorted(cases, key=lambda one: (one.opened, one.id))}
        self._balance: Callable[[NamedLine], billing.Balance | None] = cache(
            lambda one: billing.balance(
                events.get(one.line.number, ()), one.line, one.cut, one.tick * TICK
            )
        )
        # For each new line: the old lines that it was matched with, and whether each match holds.
        self._links = defaultdict[LineKey, dict[LineKey, bool]](dict)
        self._groups = defaultdict[str | None, list[str]](list)
        for case in self.cases.values():
            self._groups[case.group].append(case.id)
            for pairing in case.pairings:
                if not pairing.by_hand or pairing.verdict not in (None, "unsure"):
                    self._links[case.new][pairing.old] = not self._withdrawn(pairing)
        # For each case, the earlier lines that still count, oldest first. A withdrawn one has none.
        self.chains: dict[str, list[LineKey]] = {}
        self.debts: dict[LineKey, Debt] = {}
        self._enter_debts()
        self._enter_typed_amounts()

    def stands(self, case_id: str) -> bool:
        """Whether a case still says that its new line continues any earlier one."""
        case = self.cases.get(case_id)
        return case is not None and any(self._counts(case, one) for one in case.pairings)

    def of_row(self, case_id: str) -> Totals | None:
        """Give the debt that the queue shows and sorts by: the case's, or its whole group's."""
        group = case.group if (case := self.cases.get(case_id)) else None
        return self.of_case(*self._groups[group]) if group else self.of_case(case_id)

    def of_case(self, *case_ids: str) -> Totals | None:
        """Over these cases' earlier lines, which others may name too. None if none has a debt."""
        lines = {line for case_id in case_ids for line in self.chains.get(case_id, ())}
        debts = [self.debts[line] for line in lines if line in self.debts]
        return Totals.of(debts) if debts else None

    def totals(self) -> Totals:
        """Over every line."""
        return Totals.of(self.debts.values())

    def by_month(self) -> dict[str, Totals]:
        """In order. All of a line's figures go to the month in which it was first named."""
        months = defaultdict(list)
        for debt in self.debts.values():
            months[debt.month].append(debt)
        return {month: Totals.of(months[month]) for month in sorted(months)}

    def _withdrawn(self, pairing: Pairing) -> bool:
        if pairing.verdict == "different_person":
            return True
        if pairing.cleared != "not_cut":
            return pairing.cleared not in (None, "settled")
        # A line is restored after a payment too, and then its cut was owed.
        old = next((one for one in pairing.chain if one.line == pairing.old), None)
        now = old and self._balance(old)
        if not (old and now and now.cut_stands):
            return True
        return not (now.settled or (now.lowest is not None and now.lowest < (old.debt or 0)))

    def _counts(self, case: CaseSummary, pairing: Pairing) -> bool:
        """A match that the detector has left, or never made, counts only on an analyst's word."""
        is_said = pairing.detected or pairing.verdict in ONE_PERSON
        return is_said and self._links[case.new][pairing.old]

    def _joined(self, pairing: Pairing) -> list[NamedLine]:
        """The part of the chain that matches which hold still join to the old line."""
        keys, edges = [one.line for one in pairing.chain], []
        for at, line in enumerate(keys):
            links = {old: holds for old, holds in self._links[line].items() if old in keys}
            # With no case left to ask, a line follows the one before it.
            earlier = [old for old in links if links[old]] if links else keys[:at][-1:]
            edges += [{line, old} for old in earlier]
        joined = {pairing.old} if pairing.old in keys else set(keys[-1:])
        for _ in keys:
            joined = joined.union(*(edge for edge in edges if edge & joined))
        return [one for one in pairing.chain if one.line in joined]

    def _enter_debts(self) -> None:
        namings = defaultdict[LineKey, list[tuple[NamedLine, str, Pairing]]](list)
        for case in self.cases.values():
            lines = set()
            for pairing in (one for one in case.pairings if self._counts(case, one)):
                for named in self._joined(pairing):
                    lines.add(named.line)
                    namings[named.line].append((named, case.id, pairing))
            self.chains[case.id] = sorted(lines, key=lambda line: (line.since, line.number))
        for line, named_by in namings.items():
            stated = [
                (one.tick, at) for at, (one, *_) in enumerate(named_by) if one.debt is not None
            ]
            if not stated:
                continue
            first, case_id, _ = named_by[min(stated)[1]]
            if not first.debt or first.debt < 0:
                continue
            left = self._left(first, [(named, pairing) for named, _, pairing in named_by])
            recovered = min(first.debt, max(_ZERO, first.debt - left))
            self.debts[line] = Debt(
                line=line,
                case_id=case_id,
                tick=first.tick,
                found=first.debt,
                recovered=recovered,
                confirmed=_is_confirmed(line, [pairing for *_, pairing in named_by]),
                billed=recovered > 0,
            )

    def _left(self, first: NamedLine, namings: Sequence[tuple[NamedLine, Pairing]]) -> Decimal:
        """Give the least that billing has said is owed. If its events expire, cases remember."""
        now = self._balance(first)
        if now and now.lowest is not None:
            return _ZERO if now.settled else now.lowest
        if any(one.cleared == "settled" and one.old == first.line for _, one in namings):
            return _ZERO
        told = (named.last_debt for named, _ in namings if named.last_debt is not None)
        return min(told, default=first.debt or _ZERO)

    def _enter_typed_amounts(self) -> None:
        """An amount is all that its case's lines have given, so two cases' do not add up."""
        typed = (one for one in self.cases.values() if one.typed)
        for case in sorted(typed, key=lambda one: len(self.chains[one.id])):
            debts = [self.debts[line] for line in self.chains[case.id] if line in self.debts]
            more = (case.typed or _ZERO) - Totals.of(debts).recovered
            for debt in reversed(debts):
                if not debt.billed and (part := min(more, debt.outstanding)) > 0:
                    self.debts[debt.line] = replace(debt, recovered=debt.recovered + part)
                    more -= part


def _is_confirmed(line: LineKey, naming: Sequence[Pairing]) -> bool:
    """A verdict on the line's own pair decides. Without one, that of a longer chain does."""
    own = [one.verdict for one in naming if one.old == line and one.verdict in ONE_PERSON]
    return "fraud" in own if own else any(one.verdict == "fraud" for one in naming)


def read_debts(results: Results, around: Collection[str] | None = None) -> DebtLedger:
    """Of every case, or of all that cases join to these numbers, whose figures are the same."""
    if around is None:
        cases = {one.id: one for one in results.summaries(None)}
    else:
        cases, asked, numbers = {}, set[str](), set(around)
        for _ in range(_MOST_ROUNDS):
            if not (fresh := numbers - asked):
                break
            found, asked = results.summaries(fresh), asked | fresh
            cases |= {one.id: one for one in found}
            numbers |= _earlier_numbers(found) | {one.new.number for one in found}
    return DebtLedger(cases.values(), results.events(_earlier_numbers(cases.values())))


def month_of(tick: int) -> str:
    """Such as "2025-04"."""
    return f"{day_of(tick):%Y-%m}"


def _earlier_numbers(cases: Iterable[CaseSummary]) -> set[str]:
    return {one.line.number for case in cases for pair in case.pairings for one in pair.chain}
