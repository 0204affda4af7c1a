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

# The most lines that are joined into one person. It bounds the work if cases join strangers.
_MOST_LINES = 50


@dataclass(frozen=True)
class PersonLine:
    """A line as pages show it. Its state is `unknown` if only a case still tells of it."""

    number: str
    connected: datetime | None
    cut: datetime | None = None
    debt: Decimal | None = None
    state: Literal["active", "suspended", "disconnected", "unknown"] = "unknown"
    settled: bool = False
    reasons: tuple[str, ...] = ()
    account: str | None = None
    name: str | None = None
    # `owed` is what is still to be paid. `debt` is the last amount that billing stated, which may
    # have been paid since.
    owed: Decimal | None = None
    # Its entry in the debt ledger, if it has one.
    found: Decimal | None = None
    recovered: Decimal | None = None

    @property
    def key(self) -> LineKey:
        """The key by which the store knows the line."""
        return line_key(self.number, self.connected)

    @property
    def in_use_on(self) -> date | None:
        """A day on which this line had its number, by which a link tells it from the others.

        If its connection is not known, this is the day before its cut.
        """
        if self.connected:
            return self.connected.date()
        return self.cut.date() - timedelta(1) if self.cut else None


@dataclass(frozen=True)
class Person:
    """One person's lines and cases, as found from one number. Lines are listed oldest first."""

    # The line that was asked about, if the number has one.
    line: PersonLine | None
    # That line, and those that cases join to it.
    lines: list[PersonLine]
    # The other lines that have had the number, which may be other people's.
    other_owners: list[PersonLine]
    # The cases that name any of `lines`, even if withdrawn.
    cases: list[CaseHistory]
    # The cases that name only the number's other lines.
    others_cases: list[CaseHistory]
    ledger: DebtLedger

    @property
    def totals(self) -> Totals:
        """The sums of the person's entries in the ledger."""
        return Totals.of(filter(None, (self.ledger.debts.get(line.key) for line in self.lines)))

    @property
    def owed(self) -> Decimal | None:
        """What all of their lines owe, the newest too, or None if no debt was ever stated."""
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
    """Add a line's entry in the ledger to its description, and correct what it owes."""
    if not (debt := ledger.debts.get(line.key)):
        return line
    # Billing's own balance may have grown since. It knows nothing of a typed amount.
    typed = Decimal() if debt.billed else debt.recovered
    now = debt.outstanding if line.state == "unknown" or line.owed is None else line.owed - typed
    return replace(line, owed=now, found=debt.found, recovered=debt.recovered)


def is_new_line(alert: Alert, line: Line) -> bool:
    """Tell whether the alert's new line is this line, and not another that had its number."""
    return (
        alert.new_number == line.number and line.since <= tick_of(alert.new_connected) < line.until
    )


def is_old_line(alert: Alert, line: Line) -> bool:
    """Tell whether the alert's old line is this line, and not another that had its number.

    A number may pass to its next owner on the very day of the cut.
    """
    if alert.old_number != line.number:
        return False
    if alert.old_connected:
        return line.since <= tick_of(alert.old_connected) < line.until
    return line.since < tick_of(alert.old_cut) <= line.until


def find_person(results: Results, number: str, on: date | None = None) -> Person:
    """Gather the person behind a number's latest line, or the line that it had on the day `on`."""
    asked, ledger = results.line(number, on), read_debts(results, [number])
    keys = _joined_lines(ledger, number, asked)
    numbers = sorted({number, *(key.number for key in keys)})
    naming, events = results.cases_naming(numbers), results.events(numbers)

    # A case still tells of a line whose events have expired, but the events know better.
    known = {line.key: line for case in naming for line in _lines_of(case)}
    known |= {line.key: _billed(line, events) for line in results.lines(*numbers)}
    known = {key: _in_ledger(line, ledger) for key, line in known.items()}
    lines = sorted(known.values(), key=lambda line: (line.key.since, line.number))
    own = [case for case in naming if keys & {line.key for line in _pair_of(case.alert)}]
    others = [
        case
        for case in naming
        if case not in own and number in (case.alert.new_number, case.alert.old_number)
    ]
    return Person(
        line=known[asked.key] if asked else None,
        lines=[line for line in lines if line.key in keys],
        other_owners=[line for line in lines if line.number == number and line.key not in keys],
        cases=own,
        others_cases=others,
        ledger=ledger,
    )


def _joined_lines(ledger: DebtLedger, number: str, line: Line | None) -> set[LineKey]:
    """Return a line, and all that standing matches join to it.

    With no `line`, it starts from the number's latest line that any case names.
    """
    matches = [{case.new, *ledger.chains[case.id]} for case in ledger.cases.values()]
    on_record = sorted(key for match in matches for key in match if key.number == number)
    keys = {line.key} if line else set(on_record[-1:])
    while len(keys) < _MOST_LINES:
        grown = keys.union(*(match for match in matches if match & keys))
        if grown == keys:
            break
        keys = grown
    return keys


def _pair_of(alert: Alert) -> tuple[PersonLine, PersonLine]:
    old = PersonLine(alert.old_number, alert.old_connected, alert.old_cut)
    new = PersonLine(alert.new_number, alert.new_connected, account=alert.new_account)
    return old, replace(new, debt=alert.new_debt, owed=alert.new_debt)


def _lines_of(case: CaseHistory) -> Iterator[PersonLine]:
    for alert in case.matches().values():
        yield from _pair_of(alert)
        for one in earlier_lines(alert):
            yield PersonLine(one.number, one.connected, one.cut, one.debt, owed=one.debt)
