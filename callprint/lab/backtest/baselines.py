"""What ranking by a plain similarity finds, given as many alerts as the detector raised.

Weighted Dice is that of Hill, Agarwal, Bell and Volinsky (2006): the mean, over the two circles,
of the share of a circle's weight that lies on shared contacts.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from scipy.sparse import csr_array, diags_array

from callprint.lab.backtest.replay import Run
from callprint.lab.backtest.trials import Trial, circles_of, lines_of
from callprint.lab.planting import Pair
from callprint_detector.graph import Graph
from callprint_detector.method import Method
from callprint_detector.records.calls import Bools, Floats, Ints
from callprint_detector.records.lines import NEVER, Line, rank

Matrix = csr_array
# For each measure and look, the pairs that it would raise.
Tops = dict[tuple[str, int], set[Pair]]
MEASURES = ("plain count", "Jaccard", "weighted Dice")


def similarities(
    now: Matrix, past: Matrix, shareable: Bools
) -> tuple[Ints, Ints, dict[str, Floats]]:
    """Score every row of `now` against every row of `past` with which it shares a contact.

    Returns the two rows of each such pair, and each measure's values for those pairs.
    """
    ours, theirs = now.multiply(shareable[None, :]).tocsr(), past.T.tocsr()
    ours.eliminate_zeros()
    counts = (ours.sign() @ theirs.sign()).tocoo()
    new, old, count = counts.row.astype(np.int64), counts.col.astype(np.int64), counts.data
    if not len(count):
        return new, old, dict.fromkeys(MEASURES, count)
    union = np.diff(now.indptr)[new] + np.diff(past.indptr)[old] - count
    ours_each, theirs_each = (diags_array(1 / np.maximum(m.sum(1), 1e-300)) for m in (now, past))
    shares = ours_each @ ours @ theirs.sign() + ours.sign() @ theirs @ theirs_each
    dice = np.asarray(shares.tocsr()[new, old], np.float64) / 2
    return new, old, dict(zip(MEASURES, (count, count / union, dice), strict=True))


def top_pairs(graph: Graph, run: Run, method: Method, start: int) -> Tops:
    """Give the pairs that each measure would raise, if it raised as many as the run did.

    Each new line has its best watched match, and the highest of those are taken.
    """
    trial = run.trial

    def counts(pair: Pair) -> bool:
        # With a user's few verdicts, keeping only judged pairs would hand a score the answers.
        return not trial.covered or trial.can_judge(pair)

    count = sum(map(counts, run.ages(method.q)))
    best: dict[tuple[str, int], list[tuple[float, Pair]]] = {
        (measure, look): [] for measure in MEASURES for look in method.looks
    }
    for measure, look, value, pair in _best_matches(graph, trial, method, start) if count else ():
        if counts(pair):
            best[measure, look].append((value, pair))
    # Counts tie often, and the numbers' own order would put the planted ones first.
    return {
        key: {pair for _, pair in sorted(rows, key=lambda r: (-r[0], rank(r[1][0])))[:count]}
        for key, rows in best.items()
    }


class _Circles:
    """Some lines' contact days, read once, as a row for each (line, contact, tick)."""

    def __init__(
        self,
        graph: Graph,
        lines: Sequence[Line],
        ticks: range,
        method: Method,
        index: dict[str, int],
    ) -> None:
        """Read the lines' contacts. `index` numbers those, and gains any that are new to it."""
        self.lines, rows_of = lines, defaultdict(list)
        for row, line in enumerate(lines):
            rows_of[line.number].append(row)
        days = (
            (row, index.setdefault(contact, len(index)), tick)
            for number, circle in circles_of(graph, list(rows_of), ticks)
            for row in rows_of[number]
            for contact, seen in circle.items()
            if not method.ignores(contact)
            for tick in seen
            if lines[row].since <= tick < lines[row].until
        )
        self._row, self._contact, self._tick = np.fromiter(days, np.dtype((np.int32, 3))).T

    def weights(self, begin: Ints, end: Ints, half_life: float, contacts: int) -> Matrix:
        """Weigh each line's contacts on its ticks [begin, end). A tick's weight halves by age."""
        inside = (self._tick >= begin[self._row]) & (self._tick < end[self._row])
        row, contact = self._row[inside], self._contact[inside]
        weight = 2.0 ** ((self._tick[inside] - end[row]) / half_life)
        return csr_array((weight, (row, contact)), shape=(len(self.lines), contacts))


def _best_matches(
    graph: Graph, trial: Trial, method: Method, start: int
) -> Iterator[tuple[str, int, float, Pair]]:
    """Yield each new line's best watched match, as its measure, look, value and pair."""
    lines, index = lines_of(trial.events), dict[str, int]()
    ticks, first = range(start, trial.ticks.stop), max(start, trial.ticks.start - method.window)
    tested = [line for line in lines if first < line.since < ticks.stop and method.tests(line)]
    cut = [
        line
        for line in lines
        if first - method.lookback < line.cut < NEVER and method.watches(line.reasons)
        if not method.ignores(line.number)
    ]
    news, olds = (_Circles(graph, some, ticks, method, index) for some in (tested, cut))
    new_since, old_since = (np.array([one.since for one in some], int) for some in (tested, cut))
    old_cut = np.array([line.cut for line in cut], int)

    @cache
    def hubs_at(stop: int) -> frozenset[str]:
        return graph.contacts.hubs(range(stop - method.history, stop), method)

    for since in np.unique(new_since).tolist():
        watched = (old_cut >= since - method.lookback) & (old_cut < since + method.grace)
        end = np.where(watched & (old_since < since), np.minimum(since, old_cut), 0)
        past = olds.weights(end - method.history, end, method.half_life, len(index))
        for look in method.looks:
            stop = min(since + look, ticks.stop)
            ends = np.where(new_since == since, stop, 0)
            now = news.weights(new_since, ends, np.inf, len(index))
            hubs, shareable = hubs_at(stop), np.ones(len(index), bool)
            shareable[[index[hub] for hub in hubs if hub in index]] = False
            new, old, measures = similarities(now, past, shareable)
            enough = measures[MEASURES[0]] >= method.min_shared
            enough &= np.diff(now.indptr)[new] >= method.min_contacts
            rows = np.flatnonzero(enough)
            rows = rows[[_may_match(tested[new[at]], cut[old[at]], hubs) for at in rows]]
            for measure, values in measures.items():
                order = rows[np.argsort(-values[rows], kind="stable")]
                for at in order[np.unique(new[order], return_index=True)[1]]:
                    pair = tested[new[at]].number, cut[old[at]].number
                    yield measure, look, float(values[at]), pair


def _may_match(new: Line, old: Line, hubs: frozenset[str]) -> bool:
    numbers = {new.number, old.number}
    return len(numbers - hubs) == 2 and not new.shares_account(old)
