"""A person: the lines that cases have joined, one after another."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Literal

from callprint.cases import billing
from callprint.cases.debts import DebtLedger, Totals, read_debts
from callprint.cases.results import Results
from callprint_cypher.cases.history import CaseHistory, line_key
from callprint_detector.cases.alerts import Alert
from callprint_detector.cases.chains import earlier_lines, owed
from callprint_detector.records.lines import NEVER, Line, LineEvent, LineKey
from callprint_detector.ticks import moment, tick_of

# Far more than one person has had. It bounds the work if cases join strangers.
_MOST_LINES = 50


@dataclass(frozen=True)
class PersonLine:
    """One tenure of a number. Its state is `unknown` if only a case still tells of it."""

    number: str
    connected: datetime | None
    cut: datetime | None = None
    debt: Decimal | None = None
    state: Literal["active", "suspended", "disconnected", "unknown"] = "unknown"
    settled: bool = False
    reasons: tuple[str, ...] = ()
    account: str | None = None
    name: str | None = None
    # What is still to be paid. `debt` is the last that billing stated, which may have been.
    owed: Decimal | None = None
    # Its entry in the debt ledger, if it has one.
    found: Decimal | None = None
    recovered: Decimal | None = None

    @property
    def key(self) -> LineKey:
        """As the store knows the line."""
        return line_key(self.number, self.connected)

    @property
    def held_on(self) -> date | None:
        """A day that picks this line among its number's. One known only by its cut is the first."""
        if self.connected:
            return self.connected.date()
        return self.cut.date() - timedelta(1) if self.cut else None


@dataclass(frozen=True)
class Person:
    """What is known around one number. Both lists of lines are oldest first."""

    # The line that was asked about, if the number has one.
    line: PersonLine | None
    # That line, and those that cases join to it.
    lines: list[PersonLine]
    # The number's other tenures, which may be other people's.
    other_holders: list[PersonLine]
    # All that name any of those lines, even if withdrawn.
    cases: list[CaseHistory]
    # Those that name only the number's other tenures.
    others_cases: list[CaseHistory]
    ledger: DebtLedger

    @property
    def totals(self) -> Totals:
        """Of the person's entries in the ledger."""
        return Totals.of(filter(None, (self.ledger.debts.get(line.key) for line in self.lines)))

    @property
    def owed(self) -> Decimal | None:
        """Over all of their lines, the newest too. None if no debt was ever stated."""
        debts = [line.owed for line in self.lines if line.owed is not None]
        return sum(debts, Decimal()) if debts else None


def describe(line: Line) -> PersonLine:
    """Describe a line from its own fields. `with_money` also asks the debt ledger."""
    cut = line.cut != NEVER
    return PersonLine(
        number=line.number,
        connected=None if line.connected_time is None else moment(line.connected_time),
        cut=None if line.cut_time is None else moment(line.cut_time),
        debt=None if line.debt is None else Decimal(line.debt),
        state="disconnected" if line.until != NEVER else "suspended" if cut else "active",
        settled=line.settled,
        reasons=line.reasons,
        account=line.account,
        name=line.name,
        owed=owed(line),
    )


def with_money(results: Results, lines: Sequence[Line]) -> list[PersonLine]:
    """Describe these lines with what each owes by the debt ledger, as every page must show it."""
    numbers = {line.number for line in lines}
    ledger, events = read_debts(results, numbers), results.events(numbers)
    return [_in_ledger(_billed(line, events), ledger) for line in lines]


def _billed(line: Line, events: Mapping[str, Sequence[LineEvent]]) -> PersonLine:
    return replace(describe(line), owed=billing.owed(events.get(line.number, ()), line))


def _in_ledger(line: PersonLine, ledger: DebtLedger) -> PersonLine:
    if not (debt := ledger.debts.get(line.key)):
        return line
    # Billing's own balance may have grown since. It knows nothing of a typed amount.
    typed = Decimal() if debt.billed else debt.recovered
    now = debt.outstanding if line.state == "unknown" or line.owed is None else line.owed - typed
    return replace(line, owed=now, found=debt.found, recovered=debt.recovered)


def is_new_line(alert: Alert, line: Line) -> bool:
    """Whether the case is about this tenure of its number, and not another holder's."""
    return (
        alert.new_number == line.number and line.since <= tick_of(alert.new_connected) < line.until
    )


def is_old_line(alert: Alert, line: Line) -> bool:
    """Likewise. A number may pass to its next holder on the very day of the cut."""
    if alert.old_number != line.number:
        return False
    if alert.old_connected:
        return line.since <= tick_of(alert.old_connected) < line.until
    return line.since < tick_of(alert.old_cut) <= line.until


def find_person(results: Results, number: str, on: date | None = None) -> Person:
    """Starts from the number's latest line, or the one that it had on the day `on`."""
    held, ledger = results.line(number, on), read_debts(results, [number])
    matches = [{case.new, *ledger.chains[case.id]} for case in ledger.cases.values()]
    on_record = sorted(key for match in matches for key in match if key.number == number)
    keys, before = {held.key} if held else set(on_record[-1:]), 0
    while before < len(keys) < _MOST_LINES:
        before, keys = len(keys), keys.union(*(match for match in matches if match & keys))
    numbers = sorted({number, *(key.number for key in keys)})
    naming, events = results.cases_naming(numbers), results.events(numbers)
    known = {line.key: line for case in naming for line in _lines_of(case)}
    known |= {line.key: _billed(line, events) for line in results.lines(*numbers)}
    known = {key: _in_ledger(line, ledger) for key, line in known.items()}
    lines = sorted(known.values(), key=lambda line: (line.key.since, line.number))
    own = [case for case in naming if keys & {line.key for line in _pair_of(case.alert)}]
    return Person(
        known[held.key] if held else None,
        [line for line in lines if line.key in keys],
        [line for line in lines if line.number == number and line.key not in keys],
        own,
        [c for c in naming if c not in own and number in (c.alert.new_number, c.alert.old_number)],
        ledger,
    )


def _pair_of(alert: Alert) -> tuple[PersonLine, PersonLine]:
    old = PersonLine(alert.old_number, alert.old_connected, alert.old_cut)
    new = PersonLine(alert.new_number, alert.new_connected, account=alert.new_account)
    return old, replace(new, debt=alert.new_debt, owed=alert.new_debt)


def _lines_of(case: CaseHistory) -> Iterator[PersonLine]:
    for alert in case.matches().values():
        yield from _pair_of(alert)
        for one in earlier_lines(alert):
            yield PersonLine(one.number, one.connected, one.cut, one.debt, owed=one.debt)
