"""The lines that were cut lately: which are watched for a new line, and how long ago each was."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import scipy

from callprint_detector.controls.fits import Fit
from callprint_detector.controls.ranks import bin_of
from callprint_detector.method import Method
from callprint_detector.records.calls import Bools, Ints
from callprint_detector.records.lines import NEVER, Line
from callprint_detector.scoring.columns import Objects, objects
from callprint_detector.scoring.tables import LineTable

# An account with so many cut lines is a fleet. A household's lines rarely resemble a fleet's, so
# the two kinds are counted apart. Arrays by kind have households first.
FLEET = 10
KINDS = 2
# A count is more than noise if chance would give it this rarely. Counts are looked at every day.
SURPRISE = 0.001


class Cuts:
    """Every cut that can matter to a window, as of the tick that is closing.

    A *gap* is the days from a cut to a connection. Arrays by gap begin at `1 - grace`.
    """

    def __init__(self, lines: LineTable, ticks: range, method: Method) -> None:
        """`lines` are all those that were cut on these `ticks`."""
        self.lines, self._ticks, self._method = lines, ticks, method
        # The last row is no line's, and has the largest id, so that every search ends on a row.
        order = np.argsort(lines.id)
        self._id = np.append(lines.id[order], 2**63 - 1)
        self._since, self._cut = (np.append(c[order], NEVER) for c in (lines.since, lines.cut))
        self._reasons = np.append(lines.reasons[order], objects([()]))
        watches = np.fromiter(map(cache(method.watches), self._reasons), bool)
        self._owed, self._harmless = watches & ~np.append(lines.settled[order], True), ~watches
        owners, which, lines_of = np.unique(lines.owner, return_inverse=True, return_counts=True)
        self._kind = np.append(lines_of[which[order]] >= FLEET, False).astype(np.int64)
        # The `owner_id` of each fleet.
        self.fleets = frozenset(owners[lines_of >= FLEET].tolist())
        # By the `id` of a fit's `strong`, which is held here so that no other gets it.
        self._owing: dict[int, tuple[Ints, Ints, object]] = {}
        self._counts: dict[int, Ints] = {}
        self._harmless_counts: dict[int, int] = {}

    def __contains__(self, line: Line) -> bool:
        return line.cut in self._ticks

    def reasons(self, ids: Ints) -> tuple[Bools, Objects]:
        """Marks the `line_id`s that are among these cuts, and gives the reasons of just those."""
        rows = np.searchsorted(self._id, ids)
        is_cut = self._id[rows] == ids
        return is_cut, self._reasons[rows[is_cut]]

    def watched(self, since: int | Ints, ids: Ints) -> Bools:
        """Marks the `line_id`s that are watched for a line connected on `since`."""
        rows = np.searchsorted(self._id, ids)
        return np.asarray((self._id[rows] == ids) & self._owed[rows] & self._within(since, rows))

    def counts(self, since: int) -> Ints:
        """Count the lines that are watched for one connected on `since`, by kind and gap."""
        if since not in self._counts:
            rows = np.flatnonzero(self._within(since, slice(None)) & self._owed)
            self._counts[since] = self._tally(since, rows)
        return self._counts[since]

    def count_harmless(self, since: int) -> int:
        """Count the lines that would be watched for `since`, but whose reason is not watched."""
        if since not in self._harmless_counts:
            marked = self._within(since, slice(None)) & self._harmless
            self._harmless_counts[since] = int(np.count_nonzero(marked))
        return self._harmless_counts[since]

    def hits(self, fits: Sequence[Fit]) -> Ints:
        """Count how often these fits' strong controls matched a watched line, by kind and gap."""
        each = [self._owing_among(fit)[1] for fit in fits]
        since, rows = np.repeat([fit.since for fit in fits], list(map(len, each))), np.hstack(each)
        watched = self._within(since, rows)
        return self._tally(since[watched], rows[watched])

    def watched_chance(self, since: int, strong: Ints, eligible: int) -> float:
        """Estimate π, the chance that an honest line's best match is watched, from one cohort.

        `strong` are the matches of its strong controls, and `eligible` counts its candidates.
        """
        among_strong = (1 + int(self.watched(since, strong).sum())) / (1 + len(strong))
        return max(int(self.counts(since).sum()) / max(1, eligible), among_strong)

    def floors(self, fit: Fit, usual: float) -> tuple[float, ...]:
        """The least π for each of the first bins of rank, if one is clearly over the `usual` π.

        If some honest people inherit a cut line's circle, the very best matches are watched far
        more often than the strong ones at large. The controls that rank as high show how often.
        """
        places, rows = self._owing_among(fit)
        if not len(places):
            return ()
        tops = np.minimum(2 ** np.arange(1, bin_of(len(fit.strong)) + 2), len(fit.strong))
        hits = places[self._within(fit.since, rows)].searchsorted(tops)
        is_clear = scipy.special.bdtrc(hits - 1, tops, min(1.0, usual)) < SURPRISE
        if not is_clear.any():
            return ()
        # The new line counts as one control more, and no bin gets less than a lower one.
        shares = np.where(is_clear, (hits + 1) / (tops + 1), 0.0)
        return tuple(np.maximum.accumulate(shares[::-1])[::-1].tolist())

    def _owing_among(self, fit: Fit) -> tuple[Ints, Ints]:
        """Find the fit's strong matches that owe: their places in `strong`, and their rows here.

        The answer is kept, as several cohorts share one `strong`.
        """
        if (found := self._owing.get(id(fit.strong))) is None:
            rows = np.searchsorted(self._id, fit.strong_ids)
            places = np.flatnonzero((self._id[rows] == fit.strong_ids) & self._owed[rows])
            found = self._owing[id(fit.strong)] = places, rows[places], fit.strong
        return found[:2]

    def _within(self, since: int | Ints, rows: Ints | slice) -> Bools:
        gap, method = since - self._cut[rows], self._method
        older = self._since[rows] < since
        return np.asarray(older & (gap > -method.grace) & (gap <= method.lookback))

    def _tally(self, since: int | Ints, rows: Ints) -> Ints:
        gaps = self._method.grace + self._method.lookback
        cells = self._kind[rows] * gaps + since - self._cut[rows] + self._method.grace - 1
        return np.bincount(cells, minlength=KINDS * gaps).reshape(KINDS, gaps)
