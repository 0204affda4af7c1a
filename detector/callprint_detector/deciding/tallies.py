"""Counts of the window's new lines by group: their cases, and how many only changed number.

They name no line, so a closed day's report can keep them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from callprint_detector.controls.family import Family
from callprint_detector.evidence.rotations import Rotation
from callprint_detector.records.lines import Line, LineKey
from callprint_detector.scoring.looks import circle_size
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
    """`matches` has the old number of each line with a case.

    A change of number that billing knows of is neither a new line nor a disconnection.
    """
    counts: dict[tuple[str, By, str, bool], Counter[str]] = defaultdict(Counter)
    months = {day: f"{day_of(day):%Y-%m}" for day in family.window}
    leaving = family.tick + 1 - family.method.window
    rotated = {one.new.key: one.how for one in rotations if one.chance >= LIKELY}
    for key, line in family.lines.items():
        if line.continues:
            continue
        found = ["new"]
        if key in matches:
            found += ["cases", "mistaken"] if matches[key] in line.unrelated else ["cases"]
        if key in rotated:
            found.append("after_silence" if rotated[key] == "silent" else "after_disconnection")
        look = family.looks.get(key)
        for by, group in groups_of(line, look.contacts if look else 0).items():
            counts[months[key.since], by, group, key.since == leaving].update(found)
    for line in family.cuts.lines.values():
        if line.until in months and not line.continued_by:
            counts[months[line.until], "month", "", line.until == leaving]["disconnected"] += 1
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
    """Of the closed days' tallies, oldest first, those that count each line once."""
    final = [one for day in days for one in day if one.is_final]
    return final + [one for day in days[-1:] for one in day if not one.is_final]
