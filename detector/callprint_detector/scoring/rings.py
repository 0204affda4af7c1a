"""Scoring a tick's probes again, once its first alerts have shown who is who."""

from collections import defaultdict
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from callprint_detector.scoring.matches import Matches, Probes, Span
from callprint_detector.scoring.people import People
from callprint_detector.scoring.ranking import match
from callprint_detector.scoring.shards import ShardedContacts
from callprint_detector.scoring.tables import among


class _Answer(NamedTuple):
    probes: Probes
    span: Span
    matches: Matches


class Scorer:
    """Matches probes within one tick, and remembers the answers.

    When asked again after alerts have joined lines into people, it scores again only the probes
    that this can change.
    """

    def __init__(self, contacts: ShardedContacts) -> None:
        self._contacts = contacts
        # Every answer about one span needs the same contacts, and reading them is a round trip.
        self._contacts_of = cache(partial(_contacts_of, contacts))
        # By the span's first tick and days, and then by what else was asked.
        self._done: dict[tuple[int, int], dict[tuple[bool, bytes], _Answer]] = defaultdict(dict)

    def match(self, probes: Probes, span: Span) -> Matches:
        """Each probe's best candidate and its runner-up, as `ranking.match` would give them."""
        if not len(probes):
            return Matches.blank(0)
        done, key = self._done[span.since, span.days], (span.own_past, probes.id.tobytes())
        if key not in done:
            matches = match(self._contacts, probes, span)
        else:
            matches = self._again(done[key], span)
        done[key] = _Answer(probes, span, matches)
        return matches

    def answers_stand(self, span: Span) -> bool:
        """Whether these ticks were asked about, and the span's `people` change no answer."""
        answers = list(self._done[span.since, span.days].values())
        return bool(answers) and all(
            self.match(probes, replace(asked, people=span.people)).equals(matches)
            for probes, asked, matches in answers
        )

    def _again(self, answer: _Answer, span: Span) -> Matches:
        """An earlier answer, with those probes scored again that the span's `people` can change."""
        probes, before, matches = answer.probes, answer.span.people, answer.matches
        if before is span.people:
            return matches
        circles = self._in_contact(before, span)
        touched = np.fromiter(map(circles.__contains__, probes.number), bool)
        touched |= among(matches.best_owner, np.array(_joined(before, span.people), np.int64))
        if not len(rows := np.flatnonzero(touched)):
            return matches
        return matches.updated(rows, match(self._contacts, probes.take(rows), span))

    def _in_contact(self, before: People, span: Span) -> set[str]:
        """The numbers in contact with someone whose aliases have changed since `before`."""
        changed = {alias.person for alias in set(before.aliases) ^ set(span.people.aliases)}
        aliases = (*before.aliases, *span.people.aliases)
        numbers = {alias.number for alias in aliases if alias.person in changed} - span.hubs
        return self._contacts_of(frozenset(numbers), range(span.since, span.stop))


def _contacts_of(contacts: ShardedContacts, numbers: frozenset[str], ticks: range) -> set[str]:
    return {contact for circle in contacts.days(numbers, ticks).values() for contact in circle}


def _joined(before: People, now: People) -> list[int]:
    """The owners of every person who has gained or lost an owner between `before` and `now`."""
    changed = {owner for owner, _ in before.owners.items() ^ now.owners.items()}
    return [
        owner
        for people in (before, now)
        for persons in [{people.owners.get(one, one) for one in changed}]
        for owner, person in people.owners.items()
        if person in persons
    ]
