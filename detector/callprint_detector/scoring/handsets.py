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
    """Find the cut lines that had these handsets on `ticks`, in their last days before the cut.

    Yields a handset, the last such tick, and the line.
    """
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
    """The handsets of some new lines, as calls and billing give them, and their other users.

    A handset on over `common_limit` lines says nothing of its owner, and is left out.
    """

    def __init__(self, graph: RecordGraph, new: Sequence[Line], span: Span) -> None:
        method, self._graph, self._span = span.method, graph, span
        self._ticks = range(span.since - method.lookback - method.history, span.stop)
        used = self._used_by(new)
        # Each handset's older lines, with the last tick on which they had it.
        self._users = self._older_users(sorted(set().union(*used.values())))
        # Of earlier ticks, a pruned store has only the watchlist's.
        earlier = range(span.since - method.reach - method.last_days, self._ticks.start)
        for handset, tick, line in last_users(graph, list(self._users), earlier, method):
            if method.is_listed(line, span.since):
                self._users[handset].append((tick, line))
        self._of = {key: own.intersection(self._users) for key, own in used.items()}

    def known(self, new: LineKey) -> bool:
        """Whether a new line has a handset that counts."""
        return bool(self._of.get(new))

    def shared(self, pairs: Sequence[tuple[Line, Line]]) -> list[bool | None]:
        """For each new and old line, whether they have had one handset.

        It is None if either has none that is known.
        """
        unlisted = [old for new, old in pairs if not old.device and self.known(new.key)]
        in_calls = self._used_by(unlisted)

        def verdict(new: Line, old: Line) -> bool | None:
            if not self.known(new.key):
                return None
            if any(line.key == old.key for _, line in self._earlier_users(new)):
                return True
            return False if old.device or old.key in in_calls else None

        return [verdict(new, old) for new, old in pairs]

    def last_user(self, new: Line) -> Line | None:
        """The line that last had one of a new line's handsets, if it could be a candidate."""
        users = [one for one in self._earlier_users(new) if one[1].number != new.number]
        if not users:
            return None
        _, last = max(users, key=lambda user: (user[0], user[1].key))
        method = self._span.method
        recent = last.cut >= new.since - method.reach
        excluded = last.shares_account(new) or method.ignores(last.number)
        return last if recent and not excluded else None

    def _earlier_users(self, new: Line) -> list[tuple[int, Line]]:
        return [user for handset in self._of.get(new.key, ()) for user in self._users[handset]]

    def _used_by(self, lines: Sequence[Line]) -> dict[LineKey, set[str]]:
        """The handsets of each of these lines that has any."""
        used = self._graph.contacts.handsets({line.number for line in lines}, self._ticks)
        found = {}
        for line in lines:
            own = {spelling("device", line.device)} if line.device else set()
            for handset, ticks in used.get(line.number, {}).items():
                if handset not in own and _last_tick(line, ticks) is not None:
                    own.add(handset)
            if own:
                found[line.key] = own
        return found

    def _older_users(self, handsets: Sequence[str]) -> dict[str, list[tuple[int, Line]]]:
        """For each handset that is not common, the lines from before the span that had it."""
        if not handsets:
            return {}
        graph, since, method = self._graph, self._span.since, self._span.method
        most = method.common_limit + 1
        in_calls = graph.contacts.users(handsets, self._ticks, most)
        billed = graph.lines.spelt("device", handsets, since - method.reach, most)
        numbers = {}
        for handset in handsets:
            keys = billed.get(handset, ())
            users = {key.number for key in keys}.union(in_calls.get(handset, ()))
            if len(keys) < most and len(users) < most:
                numbers[handset] = users
        lines = graph.lines.of(set().union(*numbers.values())).values()
        older = by_number(line for line in lines if line.since < since)

        found: dict[str, list[tuple[int, Line]]] = {handset: [] for handset in numbers}
        for handset, users in numbers.items():
            for line in [line for number in users for line in older.get(number, ())]:
                if line.key in billed.get(handset, ()):
                    found[handset].append((line.since, line))
                ticks = in_calls.get(handset, {}).get(line.number, ())
                if (tick := _last_tick(line, ticks)) is not None:
                    found[handset].append((tick, line))
        return found


def _last_tick(line: Line, ticks: Sequence[int]) -> int | None:
    """The last of a number's ticks, which are in order, that is this line's."""
    return next((tick for tick in reversed(ticks) if line.since <= tick < line.until), None)
