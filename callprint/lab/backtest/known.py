"""The user's own cases against the detector's: those that it missed, and those that they lack."""

from dataclasses import dataclass

from callprint.cases.explaining import Reasons
from callprint.lab.backtest.queue import TIERS
from callprint.lab.backtest.replay import Revision, Run
from callprint.lab.planting import Pair
from callprint_detector.cases.alerts import case_id
from callprint_detector.graph import Graph
from callprint_detector.method import Method
from callprint_detector.records.lines import Line, by_number


@dataclass(frozen=True)
class Missed:
    """A known return that never alerted. `cause` names no line, and `reason` tells it in full."""

    new_number: str
    old_number: str
    # The strongest tier that the right pair did reach.
    tier: str | None
    cause: str
    reason: str


@dataclass(frozen=True)
class NotInTruth:
    """A pair that was raised, and that the truth neither confirms nor rejects by name."""

    new_number: str
    old_number: str
    tier: str
    chance: float | None


def missed(graph: Graph, run: Run, method: Method, start: int) -> list[Missed]:
    """List the returns that no alert found, with why. The graph must be as the run left it."""
    trial, raised = run.trial, _strongest(run)
    tiers = {new: one.tier for (new, _), one in reversed(raised.items()) if one.pair in trial.right}
    left = sorted(pair for pair in trial.truth if tiers.get(pair[0]) != "alert")
    lines = by_number(graph.lines.of({number for pair in left for number in pair}).values())
    reasons, found = Reasons(graph, method, start, trial.ticks[-1]), []
    for new, old in left:
        if tier := tiers.get(new):
            cause = "Raised for review" if tier == "review" else "Raised as a lead"
            reason = f"{cause}, as the evidence was too weak for an alert."
        elif new not in lines:
            cause, reason = "No such line", reasons.no_line(new)
        else:
            line = lines[new][-1]
            cause, reason = _cause(graph, method, line, lines.get(old, [])), reasons.for_line(line)
        found.append(Missed(new, old, tier, cause, reason))
    return found


def not_in_truth(run: Run) -> list[NotInTruth]:
    """List the raised pairs that the truth does not name, strongest first.

    Each is fraud that nobody had found, or else a mistake.
    """
    named = run.trial.right | run.trial.wrong
    return [
        NotInTruth(new, old, one.tier, one.chance)
        for (new, old), one in _strongest(run).items()
        if (new, old) not in named
    ]


def _strongest(run: Run) -> dict[Pair, Revision]:
    """Give each raised pair's revision in its highest tier, the strongest pair first."""
    raised = [one for day in run.days for one in day.revisions if one.tier in TIERS]
    found: dict[Pair, Revision] = {}
    for one in sorted(
        raised, key=lambda one: (TIERS.index(one.tier), -(one.chance or 0), one.pair)
    ):
        found.setdefault(one.pair, one)
    return found


def _cause(graph: Graph, method: Method, new: Line, olds: list[Line]) -> str:
    """Name the first step of the method that a return fails."""
    if not any(method.is_watched(old, new.since) and method.suspects(new, old) for old in olds):
        return "The old line is not watched"
    look = graph.decisions.look(case_id(new.key))
    if look is None:
        return "Not examined"
    if look.contacts < method.min_contacts:
        return "Too quiet to match"
    if not look.suspects or look.suspects[0].line not in {old.key for old in olds}:
        return "Too few contacts in common"
    return "The match is too weak"
