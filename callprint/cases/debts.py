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
# The most steps that a search from case to case takes. It is far more lines than one person has
# had, and bounds the work if cases join strangers.
_MOST_ROUNDS = 25
_ZERO = Decimal()


@dataclass(frozen=True)
class Debt:
    """The ledger's entry for one earlier line: the debt found on it, and how much has come back."""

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
        """The month in which a case first named the line, such as "2025-04"."""
        return month_of(self.tick)


@dataclass(frozen=True)
class Totals:
    """The sums of some entries of the ledger."""

    found: Decimal
    confirmed: Decimal
    recovered: Decimal
    outstanding: Decimal

    @classmethod
    def of(cls, debts: Iterable[Debt]) -> "Totals":
        """Add up these entries. The caller must give each only once."""
        found = confirmed = recovered = _ZERO
        for debt in debts:
            found, recovered = found + debt.found, recovered + debt.recovered
            confirmed += debt.found if debt.confirmed else 0
        return cls(found, confirmed, recovered, found - recovered)


@dataclass(frozen=True)
class _Naming:
    """One mention of an earlier line, in the chain of one match of one case."""

    named: NamedLine
    case_id: str
    pairing: Pairing


class DebtLedger:
    """The money of some cases, worked out from them and from their earlier lines' events.

    `cases` has the cases by id, `chains` each case's earlier lines, and `debts` each such line's
    entry. A line that several cases name is counted once.
    """

    def __init__(
        self, cases: Iterable[CaseSummary], events: Mapping[str, Sequence[LineEvent]]
    ) -> None:
        self.cases = {one.id: one for one in sorted(cases, key=lambda one: (one.opened, one.id))}
        self._balance: Callable[[NamedLine], billing.Balance | None] = cache(
            lambda one: billing.balance(
                events.get(one.line.number, ()), one.line, one.cut, one.tick * TICK
            )
        )
        # For each new line: the old lines that it was matched with, and whether each match stands.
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
        """Tell whether a case still says that its new line continues any earlier one."""
        case = self.cases.get(case_id)
        return case is not None and any(self._counts(case, one) for one in case.pairings)

    def of_row(self, case_id: str) -> Totals | None:
        """Give the debt that the queue shows and sorts by: the case's, or its whole group's."""
        group = case.group if (case := self.cases.get(case_id)) else None
        return self.of_case(*self._groups[group]) if group else self.of_case(case_id)

    def of_case(self, *case_ids: str) -> Totals | None:
        """Add up the debts of these cases' earlier lines, or return None if none has a debt.

        Other cases may name the same lines, so the totals of two calls must not be added.
        """
        lines = {line for case_id in case_ids for line in self.chains.get(case_id, ())}
        debts = [self.debts[line] for line in lines if line in self.debts]
        return Totals.of(debts) if debts else None

    def totals(self) -> Totals:
        """Add up the debts of every line in the ledger."""
        return Totals.of(self.debts.values())

    def by_month(self) -> dict[str, Totals]:
        """Add up the debts by month, oldest first.

        All of a line's figures go to the month in which a case first named it.
        """
        months = defaultdict(list)
        for debt in self.debts.values():
            months[debt.month].append(debt)
        return {month: Totals.of(months[month]) for month in sorted(months)}

    def _withdrawn(self, pairing: Pairing) -> bool:
        """Tell whether a match was taken back as mistaken. One whose debt was paid still stands."""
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
        """Tell whether a match's old line counts in the ledger.

        A match that the detector has replaced, or never made, counts only if an analyst confirmed
        it.
        """
        is_said = pairing.detected or pairing.verdict in ONE_PERSON
        return is_said and self._links[case.new][pairing.old]

    def _joined(self, pairing: Pairing) -> list[NamedLine]:
        """Return the lines of a match's chain that standing matches still join to its old line."""
        keys = [one.line for one in pairing.chain]
        edges = []
        for at, line in enumerate(keys):
            links = {old: stands for old, stands in self._links[line].items() if old in keys}
            if links:
                edges += [{line, old} for old, stands in links.items() if stands]
            elif at > 0:
                # With no case left to ask, a line follows the one before it.
                edges.append({line, keys[at - 1]})
        joined = {pairing.old} if pairing.old in keys else set(keys[-1:])
        for _ in keys:
            joined = joined.union(*(edge for edge in edges if edge & joined))
        return [one for one in pairing.chain if one.line in joined]

    def _enter_debts(self) -> None:
        """Fill `chains` for every case, and `debts` for every line that those name."""
        namings = defaultdict[LineKey, list[_Naming]](list)
        for case in self.cases.values():
            lines = set()
            for pairing in (one for one in case.pairings if self._counts(case, one)):
                for named in self._joined(pairing):
                    lines.add(named.line)
                    namings[named.line].append(_Naming(named, case.id, pairing))
            self.chains[case.id] = sorted(lines, key=lambda line: (line.since, line.number))
        for line, of_line in namings.items():
            if debt := self._debt(of_line):
                self.debts[line] = debt

    def _debt(self, namings: Sequence[_Naming]) -> Debt | None:
        """Make a line's entry from the first debt that a case gave it, if that was above zero."""
        stated = (one for one in namings if one.named.debt is not None)
        first = min(stated, key=lambda one: one.named.tick, default=None)
        if first is None or not first.named.debt or first.named.debt < 0:
            return None
        found = first.named.debt
        recovered = min(found, max(_ZERO, found - self._left(first.named, namings)))
        return Debt(
            line=first.named.line,
            case_id=first.case_id,
            tick=first.named.tick,
            found=found,
            recovered=recovered,
            confirmed=_is_confirmed(first.named.line, [one.pairing for one in namings]),
            billed=recovered > 0,
        )

    def _left(self, first: NamedLine, namings: Sequence[_Naming]) -> Decimal:
        """Give the least that billing has said a line owes.

        Once the line's events have expired, this is read from the cases that name it.
        """
        now = self._balance(first)
        if now and now.lowest is not None:
            return _ZERO if now.settled else now.lowest
        pairings = (one.pairing for one in namings)
        if any(one.cleared == "settled" and one.old == first.line for one in pairings):
            return _ZERO
        told = (one.named.last_debt for one in namings if one.named.last_debt is not None)
        return min(told, default=first.debt or _ZERO)

    def _enter_typed_amounts(self) -> None:
        """Count what analysts typed as recovered, on the lines whose debts billing has not lowered.

        A typed amount is the total recovered on all of its case's lines. So two cases that name one
        line are not added together.
        """
        typed = (one for one in self.cases.values() if one.typed)
        for case in sorted(typed, key=lambda one: len(self.chains[one.id])):
            debts = [self.debts[line] for line in self.chains[case.id] if line in self.debts]
            more = (case.typed or _ZERO) - Totals.of(debts).recovered
            for debt in reversed(debts):
                if not debt.billed and (part := min(more, debt.outstanding)) > 0:
                    self.debts[debt.line] = replace(debt, recovered=debt.recovered + part)
                    more -= part


def _is_confirmed(line: LineKey, naming: Sequence[Pairing]) -> bool:
    """Tell whether a line's debt is confirmed as fraud, given the matches that name it.

    A verdict on a match with the line itself decides. Without one, a verdict of fraud on any match
    that has the line in its chain does.
    """
    own = [one.verdict for one in naming if one.old == line and one.verdict in ONE_PERSON]
    return "fraud" in own if own else any(one.verdict == "fraud" for one in naming)


def read_debts(results: Results, around: Collection[str] | None = None) -> DebtLedger:
    """Read the ledger of every case, or only of the cases connected to the numbers `around`.

    Those numbers get the same figures from either, and the second is much quicker.
    """
    if around is None:
        cases = {one.id: one for one in results.summaries(None)}
    else:
        cases, asked, numbers = {}, set[str](), set(around)
        for _ in range(_MOST_ROUNDS):
            if not (fresh := numbers - asked):
                break
            asked |= fresh
            found = results.summaries(fresh)
            cases |= {one.id: one for one in found}
            numbers |= _earlier_numbers(found) | {one.new.number for one in found}
    return DebtLedger(cases.values(), results.events(_earlier_numbers(cases.values())))


def month_of(tick: int) -> str:
    """Name a tick's month, such as "2025-04"."""
    return f"{day_of(tick):%Y-%m}"


def _earlier_numbers(cases: Iterable[CaseSummary]) -> set[str]:
    return {one.line.number for case in cases for pair in case.pairings for one in pair.chain}
