"""What ranking by a plain similarity finds, given as many alerts as the detector raised.

Weighted Dice is that of Hill, Agarwal, Bell and Volinsky (2006): the mean, over the two circles,
of the share of a circle's weight that lies on shared contacts.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy.sparse import diags_array

from callprint.lab.backtest.trials import Pair, Trial, lines_of
from detector.memory.adjacency import Adjacency, Matrix
from detector.method import Method
from detector.records.calls import Bools, Floats, Ints
from detector.records.contacts import Contacts
from detector.records.lines import NEVER, Line, rank

MEASURES = ("plain count", "Jaccard", "weighted Dice")


def similarities(
    now: Matrix, past: Matrix, shareable: Bools
) -> tuple[Ints, Ints, dict[str, Floats]]:
    """Each row of `now` and row of `past` with a shared contact, and their measures."""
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


def top_pairs(trial: Trial, method: Method, count: int) -> dict[tuple[str, int], set[Pair]]:
    """For each measure and look, the best watched match of the `count` highest new lines."""
    best: dict[tuple[str, int], list[tuple[float, Pair]]] = {
        (measure, look): [] for measure in MEASURES for look in method.looks
    }
    for measure, look, value, pair in _best_matches(trial, method) if count else ():
        if trial.can_judge(pair):
            best[measure, look].append((value, pair))
    # Counts tie often, and the numbers' own order would put the planted ones first.
    return {
        key: {pair for _, pair in sorted(rows, key=lambda r: (-r[0], rank(r[1][0])))[:count]}
        for key, rows in best.items()
    }


def _best_matches(trial: Trial, method: Method) -> Iterator[tuple[str, int, float, Pair]]:
    log, contacts = trial.log, Contacts()
    ignored = np.fromiter(map(method.ignores, log.numbers), bool)
    contacts.add(log.calls().where(~(ignored[log.a] | ignored[log.b])))
    adjacency, index = Adjacency(contacts), contacts.index
    lines = [line for line in lines_of(log.events) if line.number in index]
    cut = [line for line in lines if line.cut != NEVER]
    cohorts = defaultdict(list)
    for line in lines:
        if log.span.start < line.since < trial.ticks.stop and method.tests(line):
            cohorts[line.since].append(line)

    def column(of: list[Line], name: str) -> Ints:
        return np.array([getattr(line, name) for line in of], np.int64)

    for since, cohort in cohorts.items():
        watched = [old for old in cut if old.since < since and method.is_watched(old, since)]
        if not watched or since + method.window <= trial.ticks.start:
            continue
        olds, news = (np.array([index[line.number] for line in of]) for of in (watched, cohort))
        end = np.minimum(since, column(watched, "cut"))
        begin = np.maximum(column(watched, "since"), end - method.history)
        usual = range(since - method.history, since)
        past = adjacency.circles(olds, begin, end, usual, method.half_life)
        for look in method.looks:
            stop = min(since + look, trial.ticks.stop)
            until = np.minimum(stop, column(cohort, "until"))
            now = adjacency.circles(news, column(cohort, "since"), until, range(since, stop))
            shareable, nobody = np.ones(adjacency.size, bool), np.zeros(adjacency.size, bool)
            recent = range(stop - method.history, stop)
            shareable[adjacency.hubs(recent, method.hub_limit, nobody)] = False
            new, old, measures = similarities(now, past, shareable)
            enough = (measures[MEASURES[0]] >= method.min_shared) & (news[new] != olds[old])
            enough &= np.diff(now.indptr)[new] >= method.min_contacts
            enough &= shareable[news[new]] & shareable[olds[old]]
            rows = np.flatnonzero(enough)
            rows = rows[[not cohort[new[at]].shares_account(watched[old[at]]) for at in rows]]
            for measure, values in measures.items():
                order = rows[np.argsort(-values[rows], kind="stable")]
                for at in order[np.unique(new[order], return_index=True)[1]]:
                    pair = cohort[new[at]].number, watched[old[at]].number
                    yield measure, look, float(values[at]), pair
