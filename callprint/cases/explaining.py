"""Why a number's line alerted, or why it did not."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from callprint.cases.people import is_new_line, is_old_line
from callprint.cases.results import Results
from callprint.cases.sentences import chance, day
from callprint_cypher.cases.history import CaseHistory
from callprint_detector.cases.alerts import Alert, case_id
from callprint_detector.cases.signals import Signal
from callprint_detector.controls.family import window_at
from callprint_detector.deciding.report import NearMiss
from callprint_detector.graph import Graph
from callprint_detector.method import Method
from callprint_detector.records.lines import NEVER, Line
from callprint_detector.scoring.looks import STRONG, Look
from callprint_detector.ticks import day_of, moment


@dataclass(frozen=True)
class Explanation:
    """A number's cases and signals, or the reason why it has no case."""

    number: str
    # The latest revision of every case that the detector raised on the number's line, new or old.
    cases: list[Alert]
    # Why the number's latest line has no case of its own. None if it has one.
    why_not: str | None
    # The provisional matches that name its line, new or old.
    signals: Sequence[Signal] = ()


def cases_of(results: Results, number: str, line: Line | None) -> list[CaseHistory]:
    """Return the cases that name this line of the number, and not those of its other owners."""
    return [
        case
        for case in results.cases_naming([number])
        if line is None or is_new_line(case.alert, line) or is_old_line(case.alert, line)
    ]


def signals_of(results: Results, line: Line | None) -> tuple[Signal, ...]:
    """Return the signals that name this line, and that no closing has yet confirmed or cleared."""
    found = results.signals()
    return tuple(s for s in found if line and (is_new_line(s, line) or is_old_line(s, line)))


def signal_sentence(signal: Signal) -> str:
    """Describe a signal, with the warning that it is provisional."""
    return (
        f"Provisional signal: {signal.new_number} may be {signal.old_number}, with a chance of "
        f"{chance(signal.chance)}. No closing has confirmed it, and it carries no guarantee."
    )


def explain(
    results: Results, number: str, *, leads: bool = True, on: date | None = None
) -> Explanation:
    """Explain the number's latest line, or the one that it had on the day `on`.

    `number` must be spelt as the records spell it: `numbers.resolve` finds that spelling. Without
    `leads`, cases that are only leads are left out.
    """
    line = results.line(number, on)
    found = cases_of(results, number, line)
    raised = [case.published for case in found if case.published]
    cases = [revisions[-1] for revisions in raised if leads or not _is_lead(revisions)]
    signals = signals_of(results, line)
    own = next((case for case in found if line and is_new_line(case.alert, line)), None)
    if own is None:
        return Explanation(number, cases, why_not(results, number, line), signals)
    if own.alert.id in {alert.id for alert in cases}:
        return Explanation(number, cases, None, signals)
    if own.published:
        return Explanation(number, cases, "This line's match is only a lead.", signals)
    by_hand = f"Its case, {own.alert.id}, was opened by hand, and no closing has raised it."
    return Explanation(number, cases, f"{by_hand} {why_not(results, number, line)}", signals)


def _is_lead(revisions: Sequence[Alert]) -> bool:
    return next((one.tier for one in reversed(revisions) if one.tier != "cleared"), None) == "lead"


def why_not(results: Results, number: str, line: Line | None) -> str:
    """Say why this line has no case. `line` is None for a number that no line event names."""
    if results.method is None:
        return "No day has been closed yet, so nothing was examined."
    report = results.report()
    misses = report.near_misses if report else ()
    reasons = Reasons(results.graph, results.method, results.start, results.closed, misses)
    return reasons.for_line(line) if line else reasons.no_line(number)


@dataclass(frozen=True)
class Reasons:
    """Finds why a line has no case, by naming the first of the method's steps that it failed."""

    graph: Graph
    method: Method
    start: int
    closed: int
    near_misses: Sequence[NearMiss] = ()

    def no_line(self, number: str) -> str:
        """Give the reason for a number that no line event names."""
        seen = self.graph.contacts.circle(number, range(self.start, NEVER))
        return "No line event names this number, so it is not known as a subscriber's. " + (
            "It does appear in calls." if seen else "No stored call has it either."
        )

    def for_line(self, line: Line) -> str:
        """Give the reason for a line that has no case, and say when it will next be examined."""
        method = self.method
        if line.since <= self.start:
            return f"This line was there when the history began, on {_day(self.start)}: never new."
        if not method.tests(line):
            return "This line is not tested: its number or its segment is on an ignore list."
        look = self.graph.decisions.look(case_id(line.key))
        opening = f"This line was connected on {_day(line.since, line.connected_time)}."
        window = window_at(method, self.start, self.closed)
        if look is None and (line.since > self.closed or line.since in window):
            first = self._due(line, method.looks[0])
            return f"{opening} It is first examined when {first} closes."
        if look is None:
            return f"{opening} A line is tested, and its results kept, for {method.window} days."
        later = [days for days in method.looks if line.since + days > self.closed + 1]
        more = f" It is next examined when {self._due(line, later[0])} closes." if later else ""
        age = "day" if look.days == 1 else f"{look.days} days"
        reason = self._for_look(line, look) + self._chance(line, look)
        return f"{opening} In its first {age}, {reason}{more}"

    def _near_miss(self, line: Line) -> NearMiss | None:
        return next((one for one in self.near_misses if one.id == case_id(line.key)), None)

    def _chance(self, line: Line, look: Look) -> str:
        miss = self._near_miss(line)
        if miss is None or miss.chance is None:
            return ""
        said = f"chance, {chance(miss.chance)}, is too low for a lead."
        if miss.by_handset and look.last_user:
            return f" Its handset was last used by {look.last_user.line.number}, but that {said}"
        return f" Its {said}"

    def _for_look(self, line: Line, look: Look) -> str:
        """Say what the line's latest examination found. The text continues a sentence."""
        method, stop = self.method, line.since + look.days
        if look.contacts < method.min_contacts:
            circle = self.graph.contacts.circle(line.number, range(stop - method.history, stop))
            if len(circle) > method.hub_limit:
                return f"it had over {method.hub_limit:,} contacts, and a hub is not tested."
            had = "1 contact" if look.contacts == 1 else f"{look.contacts} contacts"
            return f"it had {had}, and a test needs {method.min_contacts}."
        if not look.suspects:
            whom = "older line" if look.controls or look.null == "controls" else "watched line"
            return f"no {whom} shared enough of its {look.contacts} contacts to be a match."
        best = look.suspects[0]
        match = (
            f"its best match was {best.line.number}, with {best.overlap} of its {look.contacts} "
            f"contacts and a score of {best.score:.2f}."
        )
        old = self.graph.lines.of([best.line.number]).get(best.line)
        if excuse := self._unwatched(line, old):
            return f"{match} {excuse}"
        miss = self._near_miss(line)
        if look.in_crowd:
            return f"{match} Many other people match about as well, so that singles out nobody."
        if best.clues.get("called_before"):
            return f"{match} That line had called this number, so they are most likely two people."
        if look.controls and look.tail > STRONG:
            return (
                f"{match} That is ordinary: {look.controls_as_high:,} of {look.controls:,} "
                f"comparable lines matched someone as well."
            )
        if miss is None or miss.by_handset:
            return f"{match} That line is watched, but the match was not strong enough to pass."
        return (
            f"{match} That line is watched and the match is strong, but its q-value of "
            f"{miss.q_value:.2g} is over the {method.q:g} that an alert needs."
        )

    def _unwatched(self, line: Line, old: Line | None) -> str | None:
        """Say why the best match, `old`, could not make a case, or return None if it could."""
        method = self.method
        if old is None:
            return "That line has since been voided."
        if old.shares_account(line):
            return "Both belong to one account."
        if old.is_unrelated_to(line):
            return "The two were declared to be different people's."
        if old.settled:
            return "That line's debt was settled, so it is not watched."
        if old.cut == NEVER:
            return "That line has not been cut, so it is not watched."
        if not method.watches(old.reasons):
            reasons = ", ".join(old.reasons) or "no stated reason"
            return f"That line was cut for {reasons}, which is not watched."
        if not method.is_watched(old, line.since):
            cut = _day(old.cut, old.cut_time)
            return f"That line's cut, on {cut}, is too far from the connection to count."
        return None

    def _due(self, line: Line, days: int) -> str:
        return _day(max(line.since + days - 1, self.closed + 1))


def _day(tick: int, time: int | None = None) -> str:
    return day(day_of(tick) if time is None else moment(time))
