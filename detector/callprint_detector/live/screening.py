"""Asking the watchlist about an applicant, who has no line yet."""

from collections import defaultdict
from typing import NamedTuple

from callprint_detector.evidence.model import Model
from callprint_detector.evidence.pairs import Pair
from callprint_detector.method import Method
from callprint_detector.records.lines import NEVER, Line
from callprint_detector.scoring import likeness
from callprint_detector.scoring.graph import RecordGraph
from callprint_detector.scoring.handsets import last_users
from callprint_detector.scoring.identifiers import (
    HANDSET,
    NAME_AND_ADDRESS,
    handset_identifier,
    identifiers_of,
    kind_of,
)
from callprint_detector.scoring.looks import Look, Suspect
from callprint_detector.scoring.sharing import lines_with


class Listed(NamedTuple):
    """A defaulter whom an applicant may be."""

    line: Line
    chance: float
    # `handset`, and kinds of identifier.
    matched: tuple[str, ...]


class Search(NamedTuple):
    """What the indexes gave for an applicant."""

    # Each line that shares something with the applicant, defaulter or not, and what it shares.
    matched: dict[Line, set[str]]
    # The kinds that were looked for. A value that too many lines share is not among them.
    kinds: set[str]


def screen(graph: RecordGraph, model: Model, method: Method, applicant: Line) -> list[Listed]:
    """The defaulters whom an applicant may be. The applicant is a line that is connected today."""
    return listed(search(graph, method, applicant), model, method, applicant)


def search(graph: RecordGraph, method: Method, applicant: Line) -> Search:
    """Look up the applicant's handset and identifiers, by indexes alone."""
    today, limit = applicant.since, method.common_limit
    handsets = [handset_identifier(applicant.device)] if applicant.device else []
    held = lines_with(
        graph.lines, dict.fromkeys([*identifiers_of(applicant), *handsets], NEVER), limit
    )
    searched = {kind_of(identifier) or HANDSET for identifier in held}
    matched: dict[Line, set[str]] = defaultdict(set)
    for identifier, lines in held.items():
        for line in lines:
            matched[line].add(kind_of(identifier) or HANDSET)
    if applicant.device and handsets[0] in held:
        device = likeness.spelling("device", applicant.device)
        recent = range(today - method.lookback - method.history, NEVER)
        if len(graph.contacts.users([(device, recent)], limit + 1).get(0, ())) <= limit:
            ticks = range(today - method.reach - method.last_days, NEVER)
            for _, use in last_users(graph, [(device, ticks)], method):
                matched[use.line].add(HANDSET)
        else:
            searched.remove(HANDSET)
            matched = {line: rest for line, kinds in matched.items() if (rest := kinds - {HANDSET})}
    return Search(matched, searched)


def listed(searched: Search, model: Model, method: Method, applicant: Line) -> list[Listed]:
    """The defaulters among the lines that were found, likeliest first.

    One person may have several lines on the list, so each chance is worked out alone.
    """
    today = applicant.since
    owing = {
        line: kinds
        for line, kinds in searched.matched.items()
        if line.cut != NEVER and method.is_listed(line, max(today, line.cut))
    }
    numbers = {line.number for line in owing}
    found = []
    for line, kinds in owing.items():
        # One debt is listed once, under the subscription's latest number.
        if not numbers.isdisjoint(line.continued_by):
            continue
        both = searched.kinds & set(map(kind_of, identifiers_of(line)))
        alike = likeness.compare(applicant, line, ("name", "address"))
        if applicant.address and NAME_AND_ADDRESS not in searched.kinds:
            # The name is too common to count.
            alike.pop("name", None)
        clues: dict[str, bool] = {trait: verdict != "different" for trait, verdict in alike.items()}
        if HANDSET in kinds or (applicant.device and line.device):
            clues[HANDSET] = HANDSET in kinds
        identifiers = {kind: kind in kinds for kind in sorted(both)}
        suspect = Suspect(
            line.key,
            clues=clues,
            identifiers=identifiers,
            is_old=line.cut < today - method.lookback,
        )
        evidence = model.weigh(Pair(applicant, line, Look(applicant.key, 0, method.null), suspect))
        found.append(Listed(line, round(model.chance(evidence.ratio), 6), tuple(sorted(kinds))))
    return sorted(found, key=lambda one: (-one.chance, one.line.key))
