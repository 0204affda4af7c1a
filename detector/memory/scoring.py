"""The score of `detector.scoring.matches`, as sparse products."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from detector.memory.adjacency import Adjacency, Matrix
from detector.memory.roster import NO_ACCOUNT, Roster
from detector.records.calls import Bools, Floats, Ints
from detector.records.lines import Line
from detector.scoring.matches import PRECISION, Matches, Span
from detector.scoring.overlaps import Degrees, Overlap, Overlaps

# Bounds the memory of one product.
_PROBES_AT_ONCE = 10_000
Indices = NDArray[np.int32]


class Pairs(NamedTuple):
    """Probes and their candidates. A score is a whole multiple of 1 / PRECISION."""

    probe: Ints
    candidate: Ints
    overlap: Ints
    score: Ints


class Past(NamedTuple):
    """Candidates' circles, as one look leaves them for the next."""

    # Each circle's roster row, first tick and end.
    rows: Ints
    begin: Ints
    end: Ints
    circles: Matrix


class Candidates:
    """The past circles of every line that is eligible for a connection tick, in tie order."""

    def __init__(
        self, adjacency: Adjacency, roster: Roster, span: Span, ignored: Bools, past: Past | None
    ) -> None:
        """`past` is that of an earlier look. Only circles that events have changed are read."""
        self._adjacency, self._roster, self._ignored = adjacency, roster, ignored
        self.rows = roster.order[(roster.eligible(span) & ~ignored[roster.number])[roster.order]]
        self.number, self._account = roster.number[self.rows], roster.account[self.rows]
        history = span.method.history
        end = np.minimum(span.since, roster.cut[self.rows])
        begin = np.maximum(roster.since[self.rows], end - history)
        usual, half_life = range(span.since - history, span.since), span.method.half_life
        if past is None or not len(past.rows):
            circles = self._read(self.number, begin, end, usual, half_life)
        else:
            place = np.zeros(len(roster.number), np.int64)
            place[past.rows] = np.arange(len(past.rows))
            at = place[self.rows]
            stale = (past.rows[at] != self.rows) | (past.begin[at] != begin) | (past.end[at] != end)
            fresh = self._read(self.number[stale], begin[stale], end[stale], usual, half_life)
            at[stale] = len(past.rows) + np.arange(fresh.shape[0])
            circles = vstack([past.circles, fresh], format="csr")[at]
        self.past = Past(self.rows, begin, end, circles)
        # So that a match reads only its probes' contacts.
        self._by_contact, self._total = circles.T.tocsr(), _totals(circles)

    def match(self, probes: Sequence[Line], span: Span, index: Mapping[str, int]) -> Matches:
        return Matches.join(
            [
                self._best(*self.score(probes[at : at + _PROBES_AT_ONCE], span, index))
                for at in range(0, len(probes), _PROBES_AT_ONCE)
            ]
        )

    def overlaps(self, probes: Sequence[Line], span: Span, index: Mapping[str, int]) -> Overlaps:
        span, cut, found = replace(span, own_past=False), self._is_cut(span), Overlaps([], [])
        for at in range(0, len(probes), _PROBES_AT_ONCE):
            contacts, pairs = self.score(probes[at : at + _PROBES_AT_ONCE], span, index)
            probe, candidate, overlap, score = (column[cut[pairs.candidate]] for column in pairs)
            columns = (
                at + probe,
                self._roster.keys[self.rows[candidate]],
                overlap,
                score / PRECISION,
            )
            found.contacts.extend(contacts.tolist())
            found.pairs.extend(sorted(map(Overlap, *(column.tolist() for column in columns))))
        return found

    def degrees(self, span: Span, index: Mapping[str, int]) -> Degrees:
        plain = np.ones(self._adjacency.size, bool)
        plain[[index[name] for name in span.hubs]] = False
        circles, counted = _ones(self.past.circles), plain[self.number]
        sizes, memberships = (circles @ plain) * counted, (circles.T @ counted) * plain
        cut = self._is_cut(span) & counted
        keys = self._roster.keys[self.rows[cut]].tolist()
        return Degrees(
            _tally(sizes), _tally(memberships), dict(zip(keys, sizes[cut].tolist(), strict=True))
        )

    def score(
        self, probes: Sequence[Line], span: Span, index: Mapping[str, int]
    ) -> tuple[Ints, Pairs]:
        """Each probe's number of contacts, and every candidate of those that have enough."""
        method, size, roster = span.method, self._adjacency.size, self._roster
        own = roster.rows_of(probes)
        number, account = roster.number[own], roster.account[own]
        stop = np.minimum(roster.until[own], span.stop)
        since = np.full_like(stop, span.since)
        now = self._read(number, since, stop, range(span.since, span.stop), np.inf)
        contacts = np.diff(now.indptr).astype(np.int64)

        new = np.array([index[name] for name in span.aliases], np.int64)
        person = np.arange(size, dtype=np.int32)
        person[new] = [index[old] for old in span.aliases.values()]
        hub = np.zeros(size, bool)
        hub[[index[name] for name in span.hubs]] = True
        # Most contacts know one number only, and so can lead to nothing but the probe's own past.
        shared = self._adjacency.degree > (0 if span.own_past else 1)
        shared[new] = shared[person[new]] = True
        usable = (shared & ~hub).take(now.indices)
        entries = np.flatnonzero(usable & np.repeat(contacts >= method.min_contacts, contacts))
        bounds = np.searchsorted(entries, now.indptr).astype(np.int32)
        column = person.take(now.indices.take(entries))
        # Nobody is their own contact.
        weight = now.data.take(entries) * (column != np.repeat(person[number], np.diff(bounds)))
        ours = _roots(weight, column, bounds, size)

        wanted = np.zeros(size, bool)
        wanted[ours.indices] = True
        wanted[new] = wanted[person[new]]
        people, theirs = self._known_to(np.flatnonzero(wanted & ~hub), person)
        place = np.empty(size, np.int32)
        place[people] = np.arange(len(people))
        ours = csr_array((ours.data, place[ours.indices], ours.indptr), (len(probes), len(people)))

        # Both products visit the same entries in the same order, so their results line up.
        sums, counts = ours @ theirs, _ones(ours) @ _ones(theirs)
        at = np.flatnonzero(counts.data >= method.min_shared)
        probe = np.repeat(np.arange(len(probes)), np.diff(np.searchsorted(at, sums.indptr)))
        candidate = sums.indices[at].astype(np.int64)

        same_number = self.number[candidate] == number[probe]
        same_account = (self._account[candidate] == account[probe]) & (account[probe] != NO_ACCOUNT)
        allowed = ~(same_number | same_account)
        if span.own_past:
            allowed |= self.rows[candidate] == own[probe]
        keep = np.flatnonzero(allowed & ~hub[self.number][candidate])
        at, probe, candidate = at[keep], probe[keep], candidate[keep]

        u = _totals(now)[probe] - _entries(now, probe, self.number[candidate])
        v = self._total[candidate] - _entries(self._by_contact, number[probe], candidate)
        overlap = counts.data[at].astype(np.int64)
        score = sums.data[at] / np.sqrt(u * v) * overlap / (overlap + 2)
        return contacts, Pairs(
            probe, candidate, overlap, (score * PRECISION + 0.5).astype(np.int64)
        )

    def _is_cut(self, span: Span) -> Bools:
        return self._roster.cut[self.rows] < span.since + span.method.grace

    def _known_to(self, numbers: Ints, person: Indices) -> tuple[Indices, Matrix]:
        """These numbers' people in order, each with a row of root weights to the candidates."""
        numbers = numbers[np.argsort(person[numbers], kind="stable")]
        rows, whose = self._by_contact[numbers], person[numbers]
        owner = person[self.number].take(rows.indices)
        rows.data[np.repeat(whose, np.diff(rows.indptr)) == owner] = 0
        # A person's numbers lie side by side, so leaving out the bounds between them joins them.
        first = np.flatnonzero(np.diff(whose, prepend=-1))
        bounds = rows.indptr[np.append(first, len(numbers))]
        return whose[first], _roots(rows.data, rows.indices, bounds, len(self.rows))

    def _read(self, numbers: Ints, lo: Ints, hi: Ints, usual: range, half_life: float) -> Matrix:
        circles = self._adjacency.circles(numbers, lo, hi, usual, half_life)
        if self._ignored.any():
            circles.data[self._ignored[circles.indices]] = 0
            circles.eliminate_zeros()
        return circles

    def _best(self, contacts: Ints, pairs: Pairs) -> Matches:
        matches = Matches.blank(len(contacts))
        matches.contacts[:] = contacts
        strength = pairs.score * len(self.rows) + (len(self.rows) - 1 - pairs.candidate)
        won = _strongest(pairs.probe, strength, len(contacts))
        rows = pairs.probe[won]
        matches.best[rows] = self._roster.keys[self.rows[pairs.candidate[won]]]
        matches.score[rows] = pairs.score[won] / PRECISION
        matches.overlap[rows] = pairs.overlap[won]

        best_account = np.full(len(contacts), NO_ACCOUNT)
        best_account[rows] = self._account[pairs.candidate[won]]
        account = self._account[pairs.candidate]
        strength[(account != NO_ACCOUNT) & (account == best_account[pairs.probe])] = -1
        strength[won] = -1
        won = _strongest(pairs.probe, strength, len(contacts))
        matches.second[pairs.probe[won]] = self._roster.keys[self.rows[pairs.candidate[won]]]
        matches.runner_up[pairs.probe[won]] = pairs.score[won] / PRECISION
        return matches


def _strongest(probe: Ints, strength: Ints, probes: int) -> Ints:
    """Each probe's pair with the greatest strength. A negative strength never wins."""
    greatest = np.zeros(probes, np.int64)
    np.maximum.at(greatest, probe, strength)
    return np.flatnonzero(strength == greatest[probe])


def _roots(weights: Floats, columns: Indices, bounds: Indices, width: int) -> Matrix:
    """The roots of weights, with those of one cell added first. It overwrites its arguments."""
    matrix = csr_array((weights, columns, bounds), shape=(len(bounds) - 1, width))
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    np.sqrt(matrix.data, out=matrix.data)
    return matrix


def _ones(matrix: Matrix) -> Matrix:
    return csr_array((np.ones(matrix.nnz, np.int32), matrix.indices, matrix.indptr), matrix.shape)


def _tally(degrees: Ints) -> dict[int, int]:
    return {d: count for d, count in enumerate(np.bincount(degrees).tolist()) if d and count}


def _totals(circles: Matrix) -> Floats:
    return np.asarray(circles @ np.ones(circles.shape[1]), np.float64)


def _entries(matrix: Matrix, row: Ints, column: Ints) -> Floats:
    return np.asarray(matrix[row, column], np.float64) if len(row) else np.zeros(0)
