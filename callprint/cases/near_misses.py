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
    """It carries no guarantee."""

    new: Line
    old: Line
    look: Look
    suspect: Suspect
    p_value: float
    q_value: float
    chance: float | None


def below_threshold(results: Results) -> list[WeakMatch]:
    """Likeliest first. One whose line has been erased since the closing is left out.

    So is one whose case an analyst has opened since.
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
    lines, found = results.graph.lines.of(numbers), []
    opened = {case.new for case in results.summaries(numbers) if case.tier == BY_HAND}
    for miss, look in (one for one in looks if one[1].line not in opened):
        watched = (
            WeakMatch(new, old, look, suspect, miss.p_value, miss.q_value, miss.chance)
            for suspect in _suspects(miss, look)
            if (new := lines.get(look.line)) and (old := lines.get(suspect.line))
            if method.is_watched(old, new.since)
        )
        if match := next(watched, None):
            found.append(match)
    return found


def _suspects(miss: NearMiss, look: Look) -> list[Suspect]:
    return list(filter(None, [look.last_user])) if miss.by_handset else list(look.suspects)
