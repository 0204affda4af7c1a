"""A new line with a watched one that it may continue: what is weighed, and then decided."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import replace

from callprint_detector.controls.family import Family
from callprint_detector.controls.ranks import Curves, bin_of
from callprint_detector.method import Method
from callprint_detector.records.lines import Line, LineKey
from callprint_detector.scoring.graph import RecordGraph
from callprint_detector.scoring.looks import STRONG, Look, Suspect
from callprint_detector.values import value

# Relatives who have joined together will have called each other within a week.
_DAYS_TO_CALL = 7


@value
class Pair:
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
        """For a look that was ranked among controls with these curves."""
        at = bin_of(look.controls_as_high)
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
        """Whether the old line had called this number, as a relative's who then ports in."""
        return self.suspect.clues.get("called_before", False)


def best_matches(graph: RecordGraph, family: Family) -> list[Pair]:
    """The window's lines whose best match is watched, in order of line.

    Who is watched is read afresh each day, so a later cut needs no rescoring.
    """
    pairs, cut = [], family.cuts.lines
    for at in family.tested:
        for look in family.cohorts[at]:
            if not look.suspects or (best := look.suspects[0].line) not in cut:
                continue
            if old := family.watched_for(look.line, best):
                new, curves = family.lines[look.line], family.fits[at].curves
                pairs.append(Pair.of_best_match(new, old, look, curves))
    pairs.sort(key=lambda pair: pair.new.key)
    new_numbers = {key.number for key in family.lines}
    ticks = range(family.window.start, family.tick + 1)
    return with_housemates(graph, pairs, new_numbers, ticks, family.method)


def other_matches(graph: RecordGraph, family: Family) -> list[Pair]:
    """The defaulters that handsets and identifiers lead to, as far back as the watchlist goes."""
    rows = [(look, one) for look in family.led for one in look.others]
    listed = graph.lines.of({one.line.number for _, one in rows if one.is_old})
    return [
        Pair(family.lines[look.line], old, look, one)
        for look, one in rows
        if (old := listed.get(one.line) or family.cuts.lines.get(one.line))
        if family.method.suspects(family.lines[look.line], old)
    ]


def with_housemates(
    graph: RecordGraph,
    pairs: Sequence[Pair],
    new_numbers: Container[str],
    ticks: range,
    method: Method,
) -> list[Pair]:
    """Mark the new lines that match one old line together, as a family that joins does.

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
