"""The estimate of the loss that barring returners' new lines avoided."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from math import inf

from callprint.cases import billing
from callprint.cases.debts import DebtLedger
from callprint.cases.results import Results
from callprint.cases.sentences import money
from callprint_cypher.cases.summaries import CaseSummary
from callprint_detector.records.lines import LineEvent, LineKey

# The mean debt is taken from returners' own lines only if this many have been cut.
_FEWEST_RETURNS = 5


@dataclass(frozen=True)
class Avoided:
    """The loss that barring lines is estimated to have avoided.

    Always show it with the word "estimate" and with `method`, which says how it was reached.
    """

    estimate: Decimal
    barred: int
    method: str


def loss_avoided(results: Results, ledger: DebtLedger, among: Iterable[CaseSummary]) -> Avoided:
    """Estimate the loss avoided by barring the new lines of the cases `among`.

    Each line is taken to have been heading for the usual debt, less what it already owed. `ledger`
    must cover the whole store, as the usual debt is learnt from it.
    """
    barred = {one.new: one for one in among if one.action == "barred" and ledger.stands(one.id)}
    if not barred:
        return Avoided(Decimal(), 0, "No line that was barred has a match that stands.")
    cases = ledger.cases.values()
    returns = {one.new for one in cases if ledger.stands(one.id)}
    events = results.events({line.number for line in returns})
    left_alone = returns - {one.new for one in cases if one.action == "barred"}
    at_cuts = (_owed_at_cut(events.get(line.number, ()), line) for line in left_alone)
    debts, whose = [debt for debt in at_cuts if debt is not None], "returners' lines"
    if len(debts) < _FEWEST_RETURNS:
        debts, whose = [debt.found for debt in ledger.debts.values()], "cases' earlier lines"
    if not debts:
        return Avoided(Decimal(), len(barred), "No line has a debt to estimate it from.")
    usual = round(sum(debts, Decimal()) / len(debts), 2)
    owed = (_owed_when_barred(events.get(line.number, ()), one) for line, one in barred.items())
    return Avoided(
        sum((max(Decimal(), usual - debt) for debt in owed), Decimal()),
        len(barred),
        f"For each barred line whose match stands: {money(usual)}, the mean debt with which "
        f"{whose} were cut here ({len(debts):,} of them), less what it owed when barred. It "
        "assumes that each would have defaulted again.",
    )


def _owed_at_cut(events: Sequence[LineEvent], key: LineKey) -> Decimal | None:
    """Return what a line owed when it was cut, or None if it was not cut or no debt was stated."""
    line = billing.line_of(events, key)
    return _owed_by(events, key, line.cut_time) if line and line.cut_time is not None else None


def _owed_when_barred(events: Sequence[LineEvent], case: CaseSummary) -> Decimal:
    """Return what a case's new line owed when it was barred, or when it was cut if that is later.

    Billing may cut the line, and state its debt, some time after the verdict.
    """
    line = billing.line_of(events, case.new)
    cut_time = line.cut_time if line else None
    time = max(case.acted or inf, cut_time or 0)
    return _owed_by(events, case.new, time) or Decimal()


def _owed_by(events: Sequence[LineEvent], key: LineKey, time: float) -> Decimal | None:
    line = billing.line_of((event for event in events if event.time <= time), key)
    return Decimal(line.debt) if line and line.debt is not None else None
