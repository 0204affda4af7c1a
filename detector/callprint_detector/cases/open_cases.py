"""The cases that bear on a tick, held against their lines as those are now."""

from collections.abc import Iterable, Sequence

from callprint_detector.cases.alerts import Case, Clearance, case_id
from callprint_detector.cases.erasure import ERASED
from callprint_detector.cases.graph import CaseGraph
from callprint_detector.deciding.findings import Finding
from callprint_detector.deciding.report import NearMiss
from callprint_detector.method import Method
from callprint_detector.records.lines import Line, LineKey, by_number
from callprint_detector.scoring.graph import whole_lines
from callprint_detector.scoring.people import People
from callprint_detector.scoring.tables import LineTable
from callprint_detector.ticks import TICK

Pair = tuple[Line, Line]
_NEAR_MISSES = 200


class OpenCases:
    """The cases that a closing checks: recent lines', and those whose lines had an event today."""

    def __init__(
        self, graph: CaseGraph, method: Method, tick: int, near: Iterable[LineTable]
    ) -> None:
        """`near` are the new and the cut lines, whose `related` events join people too."""
        self._related = _related(graph, near)
        self._graph, self._method = graph, method
        # As far back as a line can be whose earlier one is still a candidate.
        self._recent = range(tick + 1 - method.window - method.lookback - method.grace, tick + 1)
        self.all = {case.new: case for case in graph.decisions.cases(self._recent, touched=tick)}
        cases = [case for _, case in sorted(self.all.items()) if case.tier != "cleared"]
        lines = graph.lines.of({n for case in cases for n in (case.new.number, case.old_number)})
        tenures = by_number(lines.values())
        # Each open case is in one of these: why it must be cleared, or its new and old lines.
        self.clearances: dict[LineKey, Clearance] = {}
        self.pairs: dict[LineKey, Pair] = {}
        self._people: tuple[Sequence[Pair], People] | None = None
        for case in cases:
            held = (
                o for o in tenures.get(case.old_number, ()) if o.since <= case.old_cut <= o.until
            )
            new, old = lines.get(case.new), next(held, None)
            if case.old_number == ERASED:
                self.clearances[case.new] = "erased"
            elif new is None or old is None:
                self.clearances[case.new] = "voided"
            elif because := _fault(case, new, old, method):
                paid = because == "not_cut" and _was_settled(case, old)
                self.clearances[case.new] = "settled" if paid else because
            else:
                self.pairs[case.new] = new, old

    def people(self, findings: Sequence[Finding] = ()) -> People:
        """Work out who is who, from `related` events and recent alerts.

        An alert among today's `findings` replaces its line's earlier one.
        """
        today = {f.new.key: (f.new, f.old) for f in findings if f.tier == "alert"}
        alerted = {
            key: pair
            for key, pair in self.pairs.items()
            if self.all[key].tier == "alert" and key.since in self._recent
        }
        pairs = (*{**alerted, **today}.values(), *self._related)
        if self._people is None or self._people[0] != pairs:
            self._people = pairs, self._people_of(pairs)
        return self._people[1]

    def _people_of(self, pairs: Sequence[Pair]) -> People:
        if not self._method.rings:
            return People.of(pairs, None)
        return People.of(pairs, self._graph.lines.of({n.number for p in pairs for n in p}).values())

    def near_misses(self, findings: Sequence[Finding]) -> tuple[NearMiss, ...]:
        """The likeliest findings that have neither a tier nor a case."""
        near = [f for f in findings if not f.tier and f.new.key not in self.pairs]
        near = [f for f in near if f.suspect not in f.look.sharing]
        near.sort(key=lambda finding: -(finding.chance or 0))
        return tuple(
            NearMiss(
                case_id(f.new.key), f.p_value, f.q_value, f.chance, f.suspect is f.look.last_user
            )
            for f in near[:_NEAR_MISSES]
        )


def _related(graph: CaseGraph, tables: Iterable[LineTable]) -> list[Pair]:
    """The (later, earlier) lines that were declared to be one person's, in order."""
    keys = {key for table in tables for key in table.keys(table.related)}
    declaring = whole_lines(graph.lines, keys)
    others = {number for line in declaring for number in line.related}
    tenures, pairs = by_number(graph.lines.of(others).values()) if others else {}, {}
    for line in declaring:
        for number in tenures.keys() & line.related:
            # Of a number's lines, it is the one whose time lies nearest to this one's.
            other = min(
                tenures[number], key=lambda o: max(o.since - line.until, line.since - o.until)
            )
            if not line.is_unrelated_to(other):
                earlier, later = sorted((line, other), key=lambda one: (one.since, one.number))
                pairs[later.key, earlier.key] = later, earlier
    return [pairs[key] for key in sorted(pairs)]


def _fault(case: Case, new: Line, old: Line, method: Method) -> Clearance | None:
    """Why the lines no longer support their case, or None if they still do."""
    if old.settled:
        return "settled"
    moved_away = old.cut != case.old_cut and not method.is_listed(old, new.since)
    if moved_away or not method.watches(old.reasons):
        return "not_cut"
    if old.shares_account(new):
        return "same_account"
    return "unrelated" if old.is_unrelated_to(new) else None


def _was_settled(case: Case, old: Line) -> bool:
    """Whether the debt was paid after the case's cut. The line is usually restored that day."""
    return old.settled_time is not None and old.settled_time // TICK >= case.old_cut
