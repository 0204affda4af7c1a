"""The likeliest watched matches that have no case, as the last closing left them."""

from dataclasses import dataclass

from callprint.cases.results import Results
from callprint_cypher.cases.by_hand import BY_HAND
from callprint_detector.deciding.report import NearMiss
from callprint_detector.records.lines import Line
from callprint_detector.scoring.looks import Look, Suspect

MOST_LISTED = 100


@dataclass(frozen=True)
class WeakMatch:
    """A new line's match with a watched line that was too weak for a case. It has no guarantee."""

    new: Line
    old: Line
    look: Look
    suspect: Suspect
    p_value: float
    q_value: float
    chance: float | None


def below_threshold(results: Results) -> list[WeakMatch]:
    """List the last closing's near misses, likeliest first.

    A line is left out if it has been erased since, or if an analyst has opened its case by hand.
    """
    report, method = results.report(), results.method
    if not (report and method):
        return []
    looks = [
        (miss, look)
        for miss in report.near_misses[:MOST_LISTED]
        if (look := results.graph.decisions.look(miss.id))
    ]
    numbers = {look.line.number for _, look in looks}
    numbers |= {one.line.number for miss, look in looks for one in _suspects(miss, look)}
    lines = results.graph.lines.of(numbers)
    opened = {case.new for case in results.summaries(numbers) if case.tier == BY_HAND}
    found = []
    for miss, look in looks:
        new = lines.get(look.line)
        if new is None or look.line in opened:
            continue
        for suspect in _suspects(miss, look):
            old = lines.get(suspect.line)
            if old and method.is_watched(old, new.since):
                match = WeakMatch(new, old, look, suspect, miss.p_value, miss.q_value, miss.chance)
                found.append(match)
                break
    return found


def _suspects(miss: NearMiss, look: Look) -> list[Suspect]:
    """Return the old lines that a near miss may be about, best first."""
    return list(filter(None, [look.last_user])) if miss.by_handset else list(look.suspects)
