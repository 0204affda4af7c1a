"""Counts of the window's new lines by group: their cases, and how many only changed number.

They name no line, so a closed day's report can keep them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from callprint_detector.controls.family import Family
from callprint_detector.evidence.rotations import Rotation
from callprint_detector.records.calls import Bools
from callprint_detector.records.lines import Line, LineKey
from callprint_detector.scoring.columns import Objects, objects
from callprint_detector.scoring.graph import whole_lines
from callprint_detector.scoring.looks import circle_size
from callprint_detector.scoring.tables import among, line_ids
from callprint_detector.ticks import day_of

By = Literal["month", "dealer", "segment", "region", "circle"]
# A rotation is counted if it is more likely than not.
LIKELY = 0.5


@dataclass(frozen=True)
class Tally:
    """The lines of one group that were connected in one month, such as "2025-04"."""

    month: str
    by: By
    # The dealer, say. It is empty for lines that have none, and where `by` is the month.
    group: str
    # The lines leave the window with this closing. Any others are counted again tomorrow.
    is_final: bool
    new: int = 0
    # Those with a case, and of them, those since declared to be another person than their match.
    cases: int = 0
    mistaken: int = 0
    # Those that continue a line which billing disconnected, and one which fell silent.
    after_disconnection: int = 0
    after_silence: int = 0
    # The lines that billing disconnected on the same days. They are counted by month alone.
    disconnected: int = 0


def tally(
    family: Family, rotations: Iterable[Rotation], matches: Mapping[LineKey, str]
) -> tuple[Tally, ...]:
    """Count the window's lines by month and group.

    `matches` has the old number of each line with a case. A change of number that billing knows of
    is neither a new line nor a disconnection.
    """
    lines, cut = family.lines, family.cuts.lines
    contacts = np.zeros(len(lines), np.int64)
    contacts[family.line_rows] = family.looks.contacts
    sizes = objects(map(circle_size, range(contacts.max(initial=0) + 1)))
    groups: dict[By, Objects] = {
        "month": np.full(len(lines), "", object),
        "dealer": lines.dealer,
        "segment": lines.segment,
        "region": lines.region,
        "circle": sizes[contacts],
    }

    def marking(keys: Iterable[LineKey]) -> Bools:
        return among(lines.id, line_ids(keys))

    has_case, likely = marking(matches), [one for one in rotations if one.chance >= LIKELY]
    with_cases = whole_lines(family.stored_lines, lines.keys(has_case))
    marks = {
        "new": np.ones(len(lines), bool),
        "cases": has_case,
        "mistaken": marking(one.key for one in with_cases if matches[one.key] in one.unrelated),
        "after_silence": marking(one.new for one in likely if one.how == "silent"),
        "after_disconnection": marking(one.new for one in likely if one.how != "silent"),
    }

    counts: dict[tuple[str, By, str, bool], Counter[str]] = defaultdict(Counter)
    leaving = family.tick + 1 - family.method.window
    # The window's days, by their month and by whether their lines leave it today.
    periods = defaultdict(list)
    for day in family.window:
        periods[f"{day_of(day):%Y-%m}", day == leaving].append(day)
    for (month, is_final), days in periods.items():
        is_new = np.isin(lines.since, days) & ~lines.continues
        for name, marked in marks.items():
            rows = np.flatnonzero(marked & is_new)
            for by, column in groups.items():
                for group, count in Counter(column[rows].tolist()).items():
                    counts[month, by, group, is_final][name] = count
        if ended := np.count_nonzero(np.isin(cut.until, days) & ~cut.continued_by):
            counts[month, "month", "", is_final]["disconnected"] = int(ended)
    return tuple(
        Tally(month, by, group, is_final, **counted)
        for (month, by, group, is_final), counted in sorted(counts.items())
    )


def groups_of(line: Line, contacts: int) -> dict[By, str]:
    """The groups of a new line that had so many contacts when it was last examined."""
    return {
        "month": "",
        "dealer": line.dealer or "",
        "segment": line.segment or "",
        "region": line.region or "",
        "circle": circle_size(contacts),
    }


def so_far(days: Sequence[Sequence[Tally]]) -> list[Tally]:
    """Pick the tallies that count each line once, from those of the closed days, oldest first."""
    final = [one for day in days for one in day if one.is_final]
    return final + [one for day in days[-1:] for one in day if not one.is_final]
