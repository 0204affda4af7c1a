"""A person's earlier lines, and what is owed on them."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from callprint_detector.cases.alerts import Alert, EarlierLine, case_id
from callprint_detector.cases.graph import CaseGraph
from callprint_detector.records.lines import ALWAYS, Line, LineKey
from callprint_detector.scoring.people import People
from callprint_detector.ticks import moment, tick_of


def chains_of(
    graph: CaseGraph, people: People, pairs: Sequence[tuple[Line, Line]]
) -> list[tuple[EarlierLine, ...]]:
    """For each (new, old) pair, the old line with those before the new that alerts join it to."""
    joined = [
        [key for key in people.chains.get(old.key, (old.key,)) if key.since < new.since]
        for new, old in pairs
    ]
    # `people` knows recent alerts only. The first line's own case remembers the rest.
    firsts = graph.decisions.alerts(list({case_id(keys[0]) for keys in joined}))
    before = {name: earlier_lines(one) for name, one in firsts.items() if one.tier == "alert"}
    numbers = {one.number for chain in before.values() for one in chain}
    lines = graph.lines.of(numbers | {key.number for keys in joined for key in keys})
    chains = []
    for keys, (_, old) in zip(joined, pairs, strict=True):
        recent = [_entry(lines[key]) for key in keys if key in lines]
        chains.append(brought_up_to_date(lines, [*before.get(case_id(keys[0]), ()), *recent], old))
    return chains


def earlier_lines(alert: Alert) -> tuple[EarlierLine, ...]:
    """An alert's chain, or just its old line if it was raised with none."""
    return alert.chain or (
        EarlierLine(
            number=alert.old_number, connected=alert.old_connected, cut=alert.old_cut, debt=None
        ),
    )


def brought_up_to_date(
    lines: Mapping[LineKey, Line], chain: Sequence[EarlierLine], old: Line
) -> tuple[EarlierLine, ...]:
    """A chain with each line's cut and debt read afresh from `lines`, if it is still there.

    Where two neighbours were since declared unrelated, only the old line's side is left.
    """
    keys = [LineKey(o.number, tick_of(o.connected) if o.connected else ALWAYS) for o in chain]
    runs: list[list[EarlierLine]] = [[]]
    for key, before, one in zip(keys, [None, *keys], chain, strict=False):
        if before and {key, before} <= lines.keys() and lines[key].is_unrelated_to(lines[before]):
            runs.append([])
        runs[-1].append(_entry(lines[key]) if key in lines else one)
    own = (run for run in runs if any(one.number == old.number for one in run))
    return tuple(next(own, runs[-1]))


def debt_of(chain: Sequence[EarlierLine]) -> Decimal | None:
    """What a chain's lines owe together, or None if none has a debt stated."""
    debts = [line.debt for line in chain if line.debt is not None]
    return sum(debts, Decimal()) if debts else None


def owed(line: Line) -> Decimal | None:
    """What a line owes, which is 0 once it is settled, or None if no debt was stated."""
    return None if line.debt is None else Decimal(0 if line.settled else line.debt)


def _entry(line: Line) -> EarlierLine:
    return EarlierLine(
        number=line.number,
        connected=None if line.connected_time is None else moment(line.connected_time),
        cut=None if line.cut_time is None else moment(line.cut_time),
        debt=owed(line),
    )
