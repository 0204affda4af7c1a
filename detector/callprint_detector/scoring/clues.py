"""Checking a cohort's matches for clues. What each is worth is learnt in `evidence`."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

from callprint_detector.records.lines import NEVER, Line, LineKey
from callprint_detector.scoring import likeness
from callprint_detector.scoring.graph import RecordGraph, Trait
from callprint_detector.scoring.handsets import Handsets
from callprint_detector.scoring.identifiers import identifiers_of, kind_of, lines_with
from callprint_detector.scoring.looks import STRONG, Look, Suspect
from callprint_detector.scoring.matches import Span
from callprint_detector.scoring.silence import DAYS_OF_SILENCE, silent_among

# Of the lines that share a trace with a new one, a look keeps so many.
_MOST_CARRIERS = 4
_TRAITS: tuple[Trait, ...] = ("name", "address")


def with_clues(
    graph: RecordGraph, lines: Mapping[LineKey, Line], looks: Sequence[Look], span: Span
) -> list[Look]:
    """The looks of one span, with their matches' clues, and whom handsets and traces lead to."""
    method, new = span.method, [lines[look.line] for look in looks]
    older = graph.lines.of({suspect.line.number for look in looks for suspect in look.suspects})
    traces = {look.line: identifiers_of(line) for look, line in zip(looks, new, strict=True)}
    every = {trace for own in traces.values() for trace in own}
    held = lines_with(graph.lines, every, span.stop, method.common_limit) if every else {}
    traces = {key: [trace for trace in own if trace in held] for key, own in traces.items()}
    sharing = {k: _likeliest(lines[k], [held[t] for t in own], span) for k, own in traces.items()}
    shared = [line for some in sharing.values() for line in some]
    handsets = Handsets(graph, new, [*older.values(), *shared], span)
    holders = {key: handsets.last_user(lines[key]) for key in traces}
    matched = [k.line.number for k in looks if k.suspects or holders[k.line] or sharing[k.line]]
    ticks = range(span.since - method.lookback - method.history, span.stop)
    circles = graph.contacts.days(matched, ticks)
    pairs = [
        (line, old)
        for look, line in zip(looks, new, strict=True)
        for old in (
            *(older.get(s.line) for s in look.suspects),
            holders[look.line],
            *sharing[look.line],
        )
        if old
    ]
    common = likeness.common_among(graph.lines, method, span.since, pairs, _TRAITS)

    def checked(suspect: Suspect, new: Line, old: Line) -> Suspect:
        clues: dict[str, bool] = {}
        if (same := handsets.shared(new, old)) is not None:
            clues["handset"] = same
        for trait, verdict in likeness.compare(new, old, common, _TRAITS).items():
            if verdict != "common":
                clues[trait] = verdict != "different"
        ticks = [t for t in circles[new.number].get(old.number, ()) if old.since <= t < old.until]
        if old.cut > span.since:
            clues["called_each_other"] = any(new.since <= tick < new.until for tick in ticks)
        clues["called_before"] = any(tick < new.since for tick in ticks)
        ours, theirs = traces[new.key], identifiers_of(old)
        both = set(map(kind_of, ours)) & set(map(kind_of, theirs))
        alike = {kind_of(trace) for trace in ours if old in held[trace]}
        kinds = {kind: kind in alike for kind in sorted(both)}
        return Suspect(
            line=suspect.line,
            score=suspect.score,
            overlap=suspect.overlap,
            tail=suspect.tail,
            clues=clues,
            identifiers=kinds,
            is_old=old.cut < span.since - method.lookback,
        )

    found = []
    for look, line in zip(looks, new, strict=True):
        # A best match may have been voided since the last closing, which only a signal can see.
        best = tuple(checked(s, line, older[s.line]) for s in look.suspects if s.line in older)
        known, holder = {suspect.line for suspect in best}, holders[look.line]
        last = (
            checked(Suspect(holder.key), line, holder)
            if holder and holder.key not in known
            else None
        )
        known |= {last.line} if last else set()
        others = (
            checked(Suspect(o.key), line, o) for o in sharing[look.line] if o.key not in known
        )
        kinds = tuple(sorted(set(map(kind_of, traces[look.line]))))
        found.append(look.with_clues(best, handsets.known(line), last, kinds, tuple(others)))
    uncut = {old.key for _, old in pairs if old.cut == NEVER}
    return _with_silence(graph, found, uncut, span)


def _with_silence(
    graph: RecordGraph, looks: Sequence[Look], uncut: Container[LineKey], span: Span
) -> list[Look]:
    """Mark the matches that have gone out of use, among those that may be the same person's."""
    is_long = span.days >= min(DAYS_OF_SILENCE, span.method.looks[-1])
    asked = {
        suspect.line
        for look in looks
        for suspect in (*look.suspects, *look.others)
        if suspect.line in uncut and ((is_long and suspect.tail <= STRONG) or suspect.is_shared)
    }
    silent = silent_among(graph, asked, span)

    def marked(suspect: Suspect) -> Suspect:
        return replace(suspect, is_silent=True) if suspect.line in silent else suspect

    return [
        replace(
            look,
            suspects=tuple(map(marked, look.suspects)),
            last_user=marked(look.last_user) if look.last_user else None,
            sharing=tuple(map(marked, look.sharing)),
        )
        if any(suspect.line in silent for suspect in (*look.suspects, *look.others))
        else look
        for look in looks
    ]


def _likeliest(new: Line, carrying: Sequence[Sequence[Line]], span: Span) -> list[Line]:
    """Of the lines that carry each of a line's traces: defaulters first, and the latest cut."""
    method = span.method
    found = {
        old.key: old
        for some in carrying
        for old in some
        if old.since < new.since and old.number != new.number and not old.shares_account(new)
        if old.cut >= new.since - method.lookback or method.is_listed(old, new.since)
        if not method.ignores(old.number)
    }

    def place(old: Line) -> tuple[bool, int, LineKey]:
        return old.cut == NEVER or not method.is_owed(old), -old.cut, old.key

    return sorted(found.values(), key=place)[:_MOST_CARRIERS]
