"""The handsets of new lines, and who had them before."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from callprint_detector.method import Method
from callprint_detector.records.lines import NEVER, Line, LineKey, by_number
from callprint_detector.scoring.graph import RecordGraph, Spelt
from callprint_detector.scoring.likeness import spelling
from callprint_detector.scoring.ranking import EVERY
from callprint_detector.scoring.shards import Circle


class Use(NamedTuple):
    """A line that had a handset, and the last tick on which it did."""

    tick: int
    line: Line


def last_users(
    graph: RecordGraph, asked: Sequence[tuple[str, range]], method: Method
) -> Iterator[tuple[int, Use]]:
    """Find the cut lines that had some handsets, each on its ticks, in their last days of service.

    Yields a place in `asked`, and a use.
    """
    users = graph.contacts.users(asked, EVERY)
    tenures = by_number(graph.lines.of({n for one in users.values() for n in one}).values())
    for place, days in users.items():
        for line in (line for number in days for line in tenures.get(number, ())):
            last = range(
                max(line.since, line.cut - method.last_days), min(line.cut + 1, line.until)
            )
            if own := [tick for tick in days[line.number] if tick in last]:
                yield place, Use(max(own), line)


class Handsets:
    """The handsets of some new lines, as calls and billing give them, and their other users.

    A handset on over `common_limit` lines says nothing of its owner, and is left out.
    """

    def __init__(self, graph: RecordGraph, method: Method, new: Sequence[Line], stop: int) -> None:
        """Only the calls before the tick `stop` count."""
        self._graph, self._method = graph, method
        # By a new line's connection, the ticks on which calls show who had a handset.
        self._ticks = {
            since: range(since - method.lookback - method.history, stop)
            for since in {line.since for line in new}
        }
        self._all_ticks = self._ticks[min(self._ticks)]
        # The uses of each new line's handsets by older lines of other numbers.
        self._uses: dict[LineKey, list[Use]] = defaultdict(list)
        rare = self._add_recent_uses(self._had_by(new))
        self._add_earlier_uses(rare)
        self._known = {line.key for line, _ in rare}

    def known(self, new: LineKey) -> bool:
        """Whether a new line has a handset that counts."""
        return new in self._known

    def shared(self, pairs: Sequence[tuple[Line, Line]]) -> list[bool | None]:
        """For each new and old line, whether they have had one handset.

        It is None if either has none that is known.
        """
        unbilled = {old.number for new, old in pairs if not old.device and self.known(new.key)}
        in_calls = self._graph.contacts.handsets(unbilled, self._all_ticks)

        def verdict(new: Line, old: Line) -> bool | None:
            if not self.known(key := new.key):
                return None
            if key in self._uses and old.key in [use.line.key for use in self._uses[key]]:
                return True
            if old.device:
                return False
            lasts = (_last_tick(old, ticks) for ticks in in_calls.get(old.number, {}).values())
            return False if any(tick in self._ticks[new.since] for tick in lasts) else None

        return [verdict(new, old) for new, old in pairs]

    def last_users(self, new: Sequence[Line]) -> dict[LineKey, Line]:
        """For each new line, its handsets' last user, if that line can be a candidate."""
        found, method = {}, self._method
        for line in new:
            if uses := self._uses.get(line.key):
                _, last = max(uses, key=lambda use: (use.tick, use.line.key))
                excluded = last.shares_account(line) or method.ignores(last.number)
                if last.cut >= line.since - method.reach and not excluded:
                    found[line.key] = last
        return found

    def _had_by(self, new: Sequence[Line]) -> list[tuple[Line, str]]:
        """Each new line with each of its handsets."""
        in_calls = self._graph.contacts.handsets({line.number for line in new}, self._all_ticks)
        found = []
        for line in new:
            billed = spelling("device", line.device) if line.device else None
            if billed is not None:
                found.append((line, billed))
            for handset, ticks in in_calls.get(line.number, {}).items():
                if handset != billed and _last_tick(line, ticks) != NEVER:
                    found.append((line, handset))
        return found

    def _add_recent_uses(self, had: Sequence[tuple[Line, str]]) -> list[tuple[Line, str]]:
        """Note the uses that billing and recent calls show. Returns the rare ones of `had`."""
        graph, most, reach = self._graph, self._method.common_limit + 1, self._method.reach
        in_calls = graph.contacts.users([(one, self._ticks[new.since]) for new, one in had], most)
        billed = graph.lines.spelt(
            [Spelt("device", one, new.since - reach) for new, one in had], most
        )
        rare, others = [], {}
        for place, (new, handset) in enumerate(had):
            keys = billed.get(place, ())
            numbers = {key.number for key in keys}.union(in_calls.get(place, ()))
            if len(keys) < most and len(numbers) < most:
                rare.append((new, handset))
                numbers.discard(new.number)
                if numbers:
                    others[place] = numbers

        tenures = by_number(graph.lines.of(set().union(*others.values())).values())
        for place, numbers in others.items():
            new, _ = had[place]
            for old in [line for number in numbers for line in tenures.get(number, ())]:
                if old.since < new.since:
                    self._add_uses(new, old, billed.get(place, ()), in_calls.get(place, {}))
        return rare

    def _add_uses(self, new: Line, old: Line, billed: Sequence[LineKey], in_calls: Circle) -> None:
        if old.key in billed:
            self._uses[new.key].append(Use(old.since, old))
        if (tick := _last_tick(old, in_calls.get(old.number, ()))) != NEVER:
            self._uses[new.key].append(Use(tick, old))

    def _add_earlier_uses(self, had: Sequence[tuple[Line, str]]) -> None:
        """Note the uses on earlier ticks, of which a pruned store has only the watchlist's."""
        method = self._method
        earlier = {
            since: range(since - method.reach - method.last_days, ticks.start)
            for since, ticks in self._ticks.items()
        }
        asked = [(handset, earlier[new.since]) for new, handset in had]
        for place, use in last_users(self._graph, asked, method):
            new, _ = had[place]
            if use.line.number != new.number and method.is_listed(use.line, new.since):
                self._uses[new.key].append(use)


def _last_tick(line: Line, ticks: Sequence[int]) -> int:
    """The last of a number's ticks, which are in order, that is this line's, or else `NEVER`."""
    at = bisect_left(ticks, line.until)
    return ticks[at - 1] if at and ticks[at - 1] >= line.since else NEVER
