"""A page of the queue, for people and programs alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from callprint.cases.debts import DebtLedger, read_debts
from callprint.cases.numbers import known_number
from callprint.cases.tables import likeness_words
from callprint.console import audit
from callprint.console.backend import backend
from callprint.console.casework.filters import Filters
from callprint_cypher.cases.by_hand import CaseTier
from callprint_cypher.cases.casebook import Entry
from callprint_cypher.store.signals import waiting
from callprint_detector.cases.signals import Signal
from callprint_detector.method import NO_REASON

PAGE = 50


@dataclass(frozen=True)
class Page:
    """One page of the cases that pass the filters."""

    entries: Sequence[Entry]
    # Where the next page starts, if there is one.
    after: str | None
    # How many cases pass the filters in all, by tier.
    counts: dict[CaseTier, int]
    # The number that was searched for, if the store knows it.
    number: str | None


def read_page(filters: Filters, *, grouped: bool = False) -> Page:
    """Read one page of the queue, and record in the audit log what was shown and searched for.

    With `grouped`, the cases of a group share one row.
    """
    casebook, reading = backend().casebook, backend().reading
    selection = filters.selection(grouped=grouped)
    if selection.text:
        counts, as_of = casebook.count(selection), None
    else:
        counted = replace(selection, order="strength", grouped=False)
        counts, as_of = backend().kept.get(counted, lambda: casebook.count(counted))
    # The index is read until the page is full, so a short list must not ask for a full one.
    most = PAGE + 1 if as_of else min(PAGE + 1, sum(counts.values()))
    found = casebook.page(selection, filters.after, most)
    shown = [case_id for entry in found[:PAGE] for case_id in (entry.alert.id, *entry.others)]
    number = known_number(backend().results(), filters.search, reading) if filters.search else None
    if filters.search:
        audit.record("searched", cases=shown, numbers=filter(None, [number]), detail=filters.search)
    else:
        audit.record("listed cases", cases=shown)
    after = found[PAGE - 1].place if len(found) > PAGE else None
    return Page(found[:PAGE], after, counts, number)


def read_signals(filters: Filters) -> list[Signal]:
    """Give the waiting signals that pass the filters, likeliest first."""
    only_cases = filters.tier or filters.action or filters.returners or filters.after
    if only_cases or filters.shown not in ("open", "all"):
        return []
    wanted = filters.selection()

    def passes(one: Signal) -> bool:
        accounts = f"{one.new_account or ''}\n{one.old_account or ''}".lower()
        named = any(part in n for part in wanted.numbers for n in (one.new_number, one.old_number))
        return (
            wanted.dealer in (None, (one.dealer or "").lower())
            and wanted.segment in (None, (one.segment or "").lower())
            and wanted.reason in (None, one.old_reason or NO_REASON)
            and (not wanted.alike or bool(likeness_words(one)))
            and (not wanted.text or named or wanted.text in accounts)
        )

    return sorted(filter(passes, waiting(backend().connection)), key=lambda s: -(s.chance or 0))


def record_signals(signals: Sequence[Signal]) -> None:
    """Record that the visitor is shown these signals, under both lines of each."""
    if signals:
        numbers = dict.fromkeys(n for one in signals for n in (one.new_number, one.old_number))
        audit.record("listed signals", numbers=numbers)


def debts_of(entries: Sequence[Entry]) -> DebtLedger:
    """Read as much of the ledger as these rows, and the rest of their groups, need."""
    groups = {entry.alert.group for entry in entries if entry.alert.group}
    numbers = {entry.alert.new_number for entry in entries}
    return read_debts(
        backend().results(), numbers.union(backend().casebook.numbers_in_groups(groups))
    )
