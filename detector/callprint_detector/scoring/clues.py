"""Checking a cohort's matches for clues. What each is worth is learnt in `evidence`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from callprint_detector.records.lines import NEVER, Line, LineKey
from callprint_detector.scoring import likeness
from callprint_detector.scoring.graph import RecordGraph, Trait
from callprint_detector.scoring.handsets import Handsets
from callprint_detector.scoring.looks import STRONG, Look, Suspect
from callprint_detector.scoring.matches import Span
from callprint_detector.scoring.sharing import Identifiers
from callprint_detector.scoring.silence import DAYS_OF_SILENCE, silent_among

_TRAITS: tuple[Trait, ...] = ("name", "address")


class _Pair(NamedTuple):
    """A new line, an older one that it led to, and what is known of the two so far."""

    new: Line
    old: Line
    suspect: Suspect


def with_clues(
    graph: RecordGraph, lines: Mapping[LineKey, Line], looks: Sequence[Look], span: Span
) -> list[Look]:
    """Add clues to the looks of one span, and the lines that handsets and identifiers lead to.

    `lines` has the new lines. The graph is asked about all of them at once.
    """
    new = [lines[look.line] for look in looks]
    matched = graph.lines.of({suspect.line.number for look in looks for suspect in look.suspects})
    identifiers, handsets = Identifiers(graph.lines, new, span), Handsets(graph, new, span)
    last_users, sharing = map(handsets.last_user, new), map(identifiers.sharing, new)
    rows = list(zip(new, looks, last_users, sharing, strict=True))

    pairs: dict[tuple[LineKey, LineKey], _Pair] = {}
    for line, look, last_user, others in rows:
        # A best match may have been voided since the last closing, which only a signal can see.
        for suspect in look.suspects:
            if old := matched.get(suspect.line):
                pairs[look.line, suspect.line] = _Pair(line, old, suspect)
        for old in filter(None, (last_user, *others)):
            pairs.setdefault((look.line, old.key), _Pair(line, old, Suspect(old.key)))
    checked = _checked(graph, list(pairs.values()), identifiers, handsets, span)
    suspects = dict(zip(pairs, _with_silence(graph, checked, span), strict=True))

    # Each suspect is taken once, in the first role that it has.
    found = []
    for _, look, last_user, others in rows:
        best = [suspects.pop((look.line, one.line), None) for one in look.suspects]
        last = suspects.pop((look.line, last_user.key), None) if last_user else None
        rest = [suspects.pop((look.line, old.key), None) for old in others]
        found.append(
            look.with_clues(
                suspects=tuple(filter(None, best)),
                has_handset=handsets.known(look.line),
                last_user=last,
                kinds=identifiers.kinds(look.line),
                sharing=tuple(filter(None, rest)),
            )
        )
    return found


def _checked(
    graph: RecordGraph,
    pairs: Sequence[_Pair],
    identifiers: Identifiers,
    handsets: Handsets,
    span: Span,
) -> list[_Pair]:
    """The pairs, each with every clue that can be checked for its two lines."""
    method, lines = span.method, [(pair.new, pair.old) for pair in pairs]
    ticks = range(span.since - method.lookback - method.history, span.stop)
    calls = graph.contacts.between([(new.number, old.number) for new, old in lines], ticks)
    likenesses = likeness.compare_all(graph.lines, method, span.since, lines, _TRAITS)
    checked = []
    for pair, alike, handset in zip(pairs, likenesses, handsets.shared(lines), strict=True):
        new, old, suspect = pair
        clues = {} if handset is None else {"handset": handset}
        for trait, verdict in alike.items():
            if verdict != "common":
                clues[trait] = verdict != "different"
        clues |= _calls_between(new, old, calls.get((new.number, old.number), ()), span)
        suspect = Suspect(
            line=suspect.line,
            score=suspect.score,
            overlap=suspect.overlap,
            tail=suspect.tail,
            clues=clues,
            identifiers=identifiers.compare(new, old),
            is_old=old.cut < span.since - method.lookback,
        )
        checked.append(_Pair(new, old, suspect))
    return checked


def _calls_between(new: Line, old: Line, ticks: Sequence[int], span: Span) -> dict[str, bool]:
    """The clues in the ticks on which two lines' numbers were in contact."""
    before = since = False
    for tick in ticks:
        if old.since <= tick < old.until:
            before |= tick < new.since
            since |= new.since <= tick < new.until
    if old.cut > span.since:
        return {"called_each_other": since, "called_before": before}
    return {"called_before": before}


def _with_silence(graph: RecordGraph, pairs: Sequence[_Pair], span: Span) -> list[Suspect]:
    """The pairs' suspects, of which those that have gone out of use are marked.

    Only those that may be the same person's are checked.
    """
    is_long = span.days >= min(DAYS_OF_SILENCE, span.method.looks[-1])
    asked = {
        suspect.line
        for _, old, suspect in pairs
        if old.cut == NEVER and ((is_long and suspect.tail <= STRONG) or suspect.is_shared)
    }
    silent = silent_among(graph, asked, span)
    return [replace(one, is_silent=True) if one.line in silent else one for *_, one in pairs]
