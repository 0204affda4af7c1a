"""Checking new lines' matches for clues. What each is worth is learnt in `evidence`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from callprint_detector.method import Method
from callprint_detector.records.lines import NEVER, Line, LineKey
from callprint_detector.scoring import likeness
from callprint_detector.scoring.graph import RecordGraph, Trait
from callprint_detector.scoring.handsets import Handsets
from callprint_detector.scoring.looks import STRONG, Look, Suspect
from callprint_detector.scoring.sharing import Identifiers
from callprint_detector.scoring.silence import DAYS_OF_SILENCE, silent_among

_TRAITS: tuple[Trait, ...] = ("name", "address")


class _Pair(NamedTuple):
    """A new line, an older one that it led to, and what is known of the two so far."""

    new: Line
    old: Line
    suspect: Suspect


def with_clues(
    graph: RecordGraph, method: Method, lines: Mapping[LineKey, Line], looks: Iterable[Look]
) -> dict[LineKey, Look]:
    """Add clues to looks, and the lines that handsets and identifiers lead to.

    `lines` has the new lines. The graph is asked at once about all looks that end on one tick.
    """
    by_stop = defaultdict(list)
    for look in looks:
        by_stop[look.line.since + look.days].append(look)
    return {
        look.line: look
        for stop, some in by_stop.items()
        for look in _with_clues(graph, method, [lines[look.line] for look in some], some, stop)
    }


def _with_clues(
    graph: RecordGraph, method: Method, new: Sequence[Line], looks: Sequence[Look], stop: int
) -> list[Look]:
    matched = graph.lines.of({suspect.line.number for look in looks for suspect in look.suspects})
    identifiers = Identifiers(graph.lines, method, new, stop)
    handsets = Handsets(graph, method, new, stop)
    last_users, sharing = handsets.last_users(new), list(map(identifiers.sharing, new))

    pairs: dict[tuple[LineKey, LineKey], _Pair] = {}
    for line, look, others in zip(new, looks, sharing, strict=True):
        # A best match may have been voided since the last closing, which only a signal can see.
        for suspect in look.suspects:
            if old := matched.get(suspect.line):
                pairs[look.line, suspect.line] = _Pair(line, old, suspect)
        for old in filter(None, (last_users.get(look.line), *others)):
            pairs.setdefault((look.line, old.key), _Pair(line, old, Suspect(old.key)))
    checked = _checked(graph, method, list(pairs.values()), identifiers, handsets, stop)
    suspects = dict(zip(pairs, _with_silence(graph, method, checked, stop), strict=True))

    def taken(look: Look, older: Iterable[LineKey]) -> tuple[Suspect, ...]:
        """Each suspect is taken once, in the first role that it has."""
        return tuple([one for old in older if (one := suspects.pop((look.line, old), None))])

    found = []
    for look, others in zip(looks, sharing, strict=True):
        best = taken(look, [one.line for one in look.suspects]) if look.suspects else ()
        last = last_users.get(look.line)
        found.append(
            replace(
                look,
                suspects=best,
                has_handset=handsets.known(look.line),
                last_user=suspects.pop((look.line, last.key), None) if last else None,
                kinds=identifiers.kinds(look.line),
                sharing=taken(look, [old.key for old in others]) if others else (),
            )
        )
    return found


def _checked(
    graph: RecordGraph,
    method: Method,
    pairs: Sequence[_Pair],
    identifiers: Identifiers,
    handsets: Handsets,
    stop: int,
) -> list[_Pair]:
    """The pairs, each with every clue that can be checked for its two lines."""
    if not pairs:
        return []
    lines, past = [(pair.new, pair.old) for pair in pairs], method.lookback + method.history
    sinces = [new.since for new, _ in lines]
    ticks = range(min(sinces) - past, stop)
    calls = graph.contacts.between([(new.number, old.number) for new, old in lines], ticks)
    likenesses = likeness.compare_all(graph.lines, method, lines, sinces, _TRAITS)
    checked = []
    for pair, alike, handset in zip(pairs, likenesses, handsets.shared(lines), strict=True):
        new, old, suspect = pair
        clues = {} if handset is None else {"handset": handset}
        for trait, verdict in alike.items():
            if verdict != "common":
                clues[trait] = verdict != "different"
        clues |= _calls_between(new, old, calls.get((new.number, old.number), ()), past)
        suspect = replace(
            suspect,
            clues=clues,
            identifiers=identifiers.compare(new, old),
            is_old=old.cut < new.since - method.lookback,
        )
        checked.append(_Pair(new, old, suspect))
    return checked


def _calls_between(new: Line, old: Line, ticks: Sequence[int], past: int) -> dict[str, bool]:
    """The clues in the ticks on which two lines' numbers met, going back `past` days."""
    before = since = False
    for tick in ticks:
        if old.since <= tick < old.until:
            before |= new.since - past <= tick < new.since
            since |= new.since <= tick < new.until
    if old.cut > new.since:
        return {"called_each_other": since, "called_before": before}
    return {"called_before": before}


def _with_silence(
    graph: RecordGraph, method: Method, pairs: Sequence[_Pair], stop: int
) -> list[Suspect]:
    """The pairs' suspects, of which those that have gone out of use are marked.

    Only those that may be the same person's are checked.
    """
    long_from = stop - min(DAYS_OF_SILENCE, method.looks[-1])
    asked = {
        (suspect.line, new.since)
        for new, old, suspect in pairs
        if old.cut == NEVER
        if (new.since <= long_from and suspect.tail <= STRONG) or suspect.is_shared
    }
    silent = silent_among(graph, method, asked, stop)
    return [
        replace(one, is_silent=True) if (one.line, new.since) in silent else one
        for new, _, one in pairs
    ]
