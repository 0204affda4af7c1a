"""The handsets of a cohort's lines, and who had them before."""

from collections.abc import Iterator, Sequence

from callprint_detector.method import Method
from callprint_detector.records.lines import Line, LineKey, by_number
from callprint_detector.scoring.graph import RecordGraph
from callprint_detector.scoring.likeness import spelling
from callprint_detector.scoring.matches import Span
from callprint_detector.scoring.ranking import EVERY


def last_users(
    graph: RecordGraph, handsets: Sequence[str], ticks: range, method: Method
) -> Iterator[tuple[str, int, Line]]:
    """Each cut line that had one of these handsets on such a tick of its `last_days`."""
    users = graph.contacts.users(handsets, ticks, EVERY) if ticks else {}
    tenures = by_number(graph.lines.of({n for one in users.values() for n in one}).values())
    for handset, days in users.items():
        for line in (line for number in days for line in tenures.get(number, ())):
            last = range(
                max(line.since, line.cut - method.last_days), min(line.cut + 1, line.until)
            )
            if own := [tick for tick in days[line.number] if tick in last]:
                yield handset, max(own), line


class Handsets:
    """The handsets of some new and old lines, as calls and billing give them.

    A handset on over `common_limit` lines says nothing of its owner, and is left out.
    """

    def __init__(
        self, graph: RecordGraph, new: Sequence[Line], old: Sequence[Line], span: Span
    ) -> None:
        method, self._span = span.method, span
        self._ticks = range(span.since - method.lookback - method.history, span.stop)
        self._of = self._read(graph, new)
        # Each handset's other lines, with the last tick on which they had it.
        self._holders: dict[str, list[tuple[int, Line]]] = {}
        if not (handsets := sorted({one for own in self._of.values() for one in own})):
            return
        most = method.common_limit + 1
        users = graph.contacts.users(handsets, self._ticks, most)
        listed = graph.lines.spelt("device", handsets, span.since - method.reach, most)
        tenures = by_number(graph.lines.of({n for one in users.values() for n in one}).values())
        for handset in handsets:
            days, lines = users.get(handset, {}), listed.get(handset, ())
            if len(lines) < most > len(days.keys() | {line.number for line in lines}):
                self._holders[handset] = [(line.since, line) for line in lines] + [
                    (max(own), line)
                    for number, ticks in days.items()
                    for line in tenures.get(number, ())
                    if (own := [tick for tick in ticks if line.since <= tick < line.until])
                ]
        # Of earlier ticks, a pruned store has only the watchlist's.
        earlier = range(span.since - method.reach - method.last_days, self._ticks.start)
        for handset, tick, line in last_users(graph, list(self._holders), earlier, method):
            if method.is_listed(line, span.since):
                self._holders[handset].append((tick, line))
        self._of = {key: own & self._holders.keys() for key, own in self._of.items()}
        self._of = self._read(graph, old) | self._of

    def known(self, line: Line) -> bool:
        """Whether a new line has a handset that counts."""
        return bool(self._of.get(line.key))

    def shared(self, new: Line, old: Line) -> bool | None:
        """Whether the two have had one handset. None if either has none that is known."""
        if not self.known(new):
            return None
        if any(line.key == old.key for one in self._of[new.key] for _, line in self._holders[one]):
            return True
        return False if self.known(old) else None

    def last_user(self, new: Line) -> Line | None:
        """The line that last had one of a new line's handsets, if it could be a candidate."""
        held = [
            (tick, line.key, line)
            for handset in self._of.get(new.key, ())
            for tick, line in self._holders[handset]
            if line.since < new.since and line.number != new.number
        ]
        if not held:
            return None
        *_, last = max(held, key=lambda row: row[:2])
        method = self._span.method
        recent = last.cut >= new.since - method.reach
        excluded = last.shares_account(new) or method.ignores(last.number)
        return last if recent and not excluded else None

    def _read(self, graph: RecordGraph, lines: Sequence[Line]) -> dict[LineKey, set[str]]:
        used = graph.contacts.handsets({line.number for line in lines}, self._ticks)
        found = {}
        for line in lines:
            days = used.get(line.number, {})
            own = {one for one in days if any(line.since <= t < line.until for t in days[one])}
            if own := own | ({spelling("device", line.device)} if line.device else set()):
                found[line.key] = own
        return found
