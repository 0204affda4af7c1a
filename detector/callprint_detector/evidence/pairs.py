"""A new line with a watched one that it may continue: what is weighed, and then decided."""

from collections import defaultdict
from collections.abc import Container, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from callprint_detector.controls.family import Family
from callprint_detector.controls.ranks import Curves, bin_of
from callprint_detector.method import Method
from callprint_detector.records.lines import Line, LineKey
from callprint_detector.scoring.graph import RecordGraph
from callprint_detector.scoring.looks import STRONG, Look, Suspect

# Relatives who have joined together will have called each other within a week.
_DAYS_TO_CALL = 7


class Pair(Struct, frozen=True):
    """A new line and a watched one. Its contacts led there, or else a handset or an identifier."""

    new: Line
    old: Line
    look: Look
    suspect: Suspect
    # For each kind of returner, how much likelier they are than a control to match so well. It is
    # empty unless the old line is the best match by contacts.
    lifts: tuple[float, ...] = ()
    # Other new lines match the same old one about as well, and look like its relatives.
    has_housemates: bool = False

    @classmethod
    def of_best_match(cls, new: Line, old: Line, look: Look, curves: Curves) -> "Pair":
        """Pair a look with its best match. `curves` are those of its controls."""
        # A line that came late may have brought its cohort other controls, and fewer bins.
        at = min(bin_of(look.controls_as_high), len(curves[0]) - 1)
        return cls(new, old, look, look.suspects[0], tuple(curve[at] for curve in curves))

    @property
    def gap(self) -> int:
        """The days from the cut to the connection."""
        return self.new.since - self.old.cut

    @property
    def is_strong(self) -> bool:
        """Whether few controls match anyone as well."""
        return self.suspect.tail <= STRONG

    @property
    def called_before(self) -> bool:
        """Whether the old line had called this number before, as when a relative ports in."""
        return self.suspect.clues.get("called_before", False)


def best_matches(graph: RecordGraph, family: Family) -> list[Pair]:
    """Pair each of the window's lines with its best match, where that is watched.

    They come in order of line. Who is watched is read afresh each day, so a later cut needs no
    rescoring.
    """
    is_watched = family.cuts.watched(family.looks.since.astype(np.int64), family.looks.best)
    whole = family.whole(is_watched & family.is_matched)
    looks = [(new, look) for new, look in whole if look.suspects]
    older = family.older([look.suspects[0].line for _, look in looks])
    pairs = [
        Pair.of_best_match(new, old, look, family.fits[new.since, look.days].curves)
        for new, look in looks
        if (old := older.get(look.suspects[0].line)) and family.can_accuse(new, old)
    ]
    new_numbers = set(family.lines.number.tolist())
    ticks = range(family.window.start, family.tick + 1)
    return with_housemates(graph, pairs, new_numbers, ticks, family.method)


def other_matches(family: Family) -> list[Pair]:
    """The defaulters that handsets and identifiers lead to, as far back as the watchlist goes."""
    watches, may_owe = family.method.watches, np.zeros(len(family.looks), bool)
    for row, shared, reasons in family.sharing:
        if not shared.is_best and (shared.is_old or (reasons is not None and watches(reasons))):
            may_owe[row] = True
    looks = family.whole(may_owe)
    older = family.older([one.line for _, look in looks for one in look.others])
    return [
        Pair(new, old, look, one)
        for new, look in looks
        for one in look.others
        if (old := older.get(one.line)) and (one.is_old or old in family.cuts)
        if family.method.suspects(new, old)
    ]


def with_housemates(
    graph: RecordGraph,
    pairs: Sequence[Pair],
    new_numbers: Container[str],
    ticks: range,
    method: Method,
) -> list[Pair]:
    """Mark the new lines that match one old line together, as a household that joins does.

    The score cannot see this: a runner-up is an older line, so such relatives are not each other's.
    """
    by_old: dict[LineKey, list[Pair]] = defaultdict(list)
    for pair in pairs:
        if not pair.called_before:
            by_old[pair.old.key].append(pair)
    contested = {pair.new.number for some in by_old.values() if len(some) > 1 for pair in some}
    circles = graph.contacts.days(contested, ticks) if contested else {}

    def has_housemates(pair: Pair) -> bool:
        # A line that was cut about when another began may be the same person's earlier one.
        rivals = {
            one.new.number: one.suspect.score
            for one in by_old[pair.old.key]
            if one is not pair
            if max(one.new.since, pair.new.since) + method.grace <= min(one.new.cut, pair.new.cut)
        }
        half = pair.suspect.score / 2
        is_too_soon = pair.look.days < min(_DAYS_TO_CALL, method.looks[-1])
        if is_too_soon and sum(rivals.values()) >= half:
            return True
        # One person's lines do not call each other, nor meet in a third new line.
        close = [pair.new.number, *(number for number, score in rivals.items() if score >= half)]
        met = [*close, *(other for one in close for other in circles[one] if other in new_numbers)]
        return len(set(met)) < len(met)

    return [
        replace(pair, has_housemates=True)
        if pair.new.number in contested and has_housemates(pair)
        else pair
        for pair in pairs
    ]
