"""Ranks each probe's candidates, from the best few that every shard returns."""

import numpy as np

from callprint_detector.records.calls import Ints
from callprint_detector.scoring.matches import PRECISION, Candidates, Matches, Probes, Span
from callprint_detector.scoring.shards import ShardedContacts
from callprint_detector.scoring.tables import among

# A line is in a crowd if so many people match it at least half as well as its best match does.
CROWD = 8
EVERY = 2**31 - 1


def ranked(
    contacts: ShardedContacts, probes: Probes, span: Span, depth: int
) -> tuple[Ints, Candidates]:
    """Each probe's count of contacts, and every shard's best candidates for it, in order.

    Equal scores go to the smaller number, and then to the older line.
    """
    counts, found = contacts.candidates(probes, span, depth)
    return counts, found.take(_order(found))


def match(contacts: ShardedContacts, probes: Probes, span: Span, depth: int = CROWD) -> Matches:
    """Each probe's best candidate, and the best of another person. No probe may be a hub."""
    matches = Matches.blank(len(probes))
    matches.contacts[:], found = ranked(contacts, probes, span, depth)
    found = _first_of_each(found, found.owner)
    # Past `depth` owners, a shard may have left better ones out.
    place = _places(found)
    full, found = found.probe[place == depth - 1], found.take(place < depth)
    if span.people.owners:
        found = _first_of_each(found, span.people.persons(found.owner))
    place = _places(found)
    best, second, crowd = ((place == at).nonzero()[0] for at in (0, 1, CROWD - 1))
    probe, score = found.probe, found.score / PRECISION
    rows = probe[best]
    matches.best[rows], matches.score[rows] = found.line[best], score[best]
    matches.best_id[rows], matches.best_owner[rows] = found.id[best], found.owner[best]
    matches.overlap[rows] = found.overlap[best]
    matches.second[probe[second]] = found.line[second]
    matches.runner_up[probe[second]] = score[second]
    matches.in_crowd[probe[crowd]] = 2 * score[crowd] >= matches.score[probe[crowd]]

    # Where alerts have joined some of those owners, more are needed to make up the people.
    if len(rows := full[~among(full, probe[crowd])]):
        return matches.updated(rows, match(contacts, probes.take(rows), span, 8 * depth))
    return matches


def _order(found: Candidates) -> Ints:
    strength = found.probe * (2 * PRECISION) - found.score
    order = np.argsort(strength, kind="stable")
    same = np.diff(strength[order]) == 0
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    rows = order[tied]
    keys = zip(strength[rows].tolist(), found.line[rows], rows.tolist(), strict=True)
    order[tied] = [row for *_, row in sorted(keys)]
    return order


def _places(found: Candidates) -> Ints:
    return np.arange(len(found)) - np.searchsorted(found.probe, found.probe)


def _first_of_each(found: Candidates, owners: Ints) -> Candidates:
    """Keep each probe's first candidate from each owner, given the owner of every row."""
    order = np.lexsort((owners, found.probe))
    first = np.ones(len(found), bool)
    first[order[1:]] = (np.diff(found.probe[order]) != 0) | (np.diff(owners[order]) != 0)
    return found.take(first)
