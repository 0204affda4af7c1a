"""The window's new lines whose best match is watched: what is learnt from, and then decided."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import field, replace

import numpy as np

from callprint_detector.calibrating.family import Family
from callprint_detector.calibrating.fits import STRONG
from callprint_detector.records.calls import Ints
from callprint_detector.records.lines import Line, LineKey, line_id
from callprint_detector.scoring.graph import RecordGraph
from callprint_detector.scoring.looks import Look, Suspect
from callprint_detector.values import value

# A rival whose score is at least this share of a line's own might as well be the returner.
_ABOUT_AS_GOOD = 0.5
_DAYS_TO_CALL = 7


@value
class Pair:
    """A new line and a watched one that it may continue."""

    new: Line
    old: Line
    look: Look
    suspect: Suspect
    # 1 if the old line is a fleet's.
    kind: int = 0
    # The least that π can be at this line's rank, for each kind.
    floors: tuple[float, ...] = (0.0, 0.0)
    # The lines of its kind that are watched for the new line, by gap.
    watched: Ints | None = field(default=None, compare=False)
    # Other new lines that match the same old one about as well, and whether they call each
    # other, or the same other new line.
    rivals: int = 0
    are_housemates: bool = False
    # Others match the same line, together about as well, and have had too few days to call.
    is_early: bool = False

    @property
    def gap(self) -> int:
        """The days from the cut to the connection."""
        return self.new.since - self.old.cut

    @property
    def is_strong(self) -> bool:
        """Whether it was tested against controls, and few of them match as well."""
        return bool(self.look.controls) and self.suspect.tail <= STRONG

    @property
    def is_in_doubt(self) -> bool:
        """Whether calls show, or may soon show, another person. Nobody calls themselves."""
        return self.called_before or self.are_housemates or self.is_early

    @property
    def called_before(self) -> bool:
        """Whether the old line had called this number, as a relative's who then ports in."""
        return self.suspect.clues.get("called_before", False)


def watched_pairs(graph: RecordGraph, family: Family) -> list[Pair]:
    """In order of line. Who is watched is read afresh, so a later cut needs no rescoring."""
    cohorts, cut = defaultdict(list), family.cuts.lines
    for key, look in family.looks.items():
        for suspect in look.suspects:
            if suspect.line in cut and (old := family.watched_for(key, suspect.line)):
                cohorts[key.since, look.days].append((family.lines[key], old, look, suspect))
    pairs = []
    for (since, days), rows in cohorts.items():
        if (fit := family.fits.get((since, days))) is None:
            pairs += [Pair(*row) for row in rows]
            continue
        as_high = np.array([look.controls_as_high for _, _, look, _ in rows])
        floors = family.cuts.far_tail_chance(fit, as_high)
        kinds = family.cuts.kinds(np.array([line_id(old.key) for _, old, _, _ in rows]))
        for row, kind, floor in zip(rows, kinds.tolist(), floors.tolist(), strict=True):
            least = tuple(floor) if row[3].tail <= STRONG else (0.0, 0.0)
            pairs.append(Pair(*row, kind, least, family.cuts.counts(since)[kind]))
    pairs.sort(key=lambda pair: (pair.new.key, pair.old.key))
    return _with_rivals(graph, pairs, family)


def _with_rivals(graph: RecordGraph, pairs: Sequence[Pair], family: Family) -> list[Pair]:
    """New lines that call each other are different people, so at most one is the old line's holder.

    Relatives who join together are not each other's runner-up, as neither is an older line.
    """
    by_old: dict[LineKey, list[Pair]] = defaultdict(list)
    for pair in pairs:
        if pair.look.controls and not pair.called_before:
            by_old[pair.old.key].append(pair)
    numbers = {pair.new.number for some in by_old.values() if some[1:] for pair in some}
    if not numbers:
        return list(pairs)
    circles = graph.contacts.days(numbers, range(family.window.start, family.tick + 1))
    new = {key.number for key in family.lines}

    def checked(pair: Pair) -> Pair:
        least = _ABOUT_AS_GOOD * pair.suspect.score
        # A line that was cut before another began may be the same person's, one identity earlier.
        scores = {
            one.new.number: one.suspect.score
            for one in by_old[pair.old.key]
            if one is pair or max(one.new.since, pair.new.since) < min(one.new.cut, pair.new.cut)
        }
        claimants = {number for number, score in scores.items() if score >= least}
        # A new line that two of them call, or one of them that another calls, is counted twice.
        called = [
            *claimants,
            *(other for one in claimants for other in circles[one] if other in new),
        ]
        return replace(
            pair,
            rivals=len(claimants) - 1,
            are_housemates=len(set(called)) < len(called),
            is_early=pair.look.days < min(_DAYS_TO_CALL, family.method.looks[-1])
            and sum(scores.values()) >= pair.suspect.score + least,
        )

    return [checked(pair) if pair.new.number in numbers else pair for pair in pairs]


def held_pairs(graph: RecordGraph, family: Family) -> list[Pair]:
    """The defaulters that handsets and traces lead to, as far back as the watchlist reaches."""
    rows = [(look, one) for look in family.led for one in look.others]
    counts = family.cuts.counts
    listed = graph.lines.of({one.line.number for _, one in rows if one.is_old})
    return [
        Pair(family.lines[look.line], old, look, one, watched=counts(look.line.since).sum(axis=0))
        for look, one in rows
        if (old := listed.get(one.line) or family.cuts.lines.get(one.line))
        if family.method.suspects(family.lines[look.line], old)
    ]
