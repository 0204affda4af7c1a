"""The textbook nulls: a hypothesis is a (new, watched) pair, and its statistic the plain overlap.

Their p-values are valid only if people pick contacts as the random graph does. Relatives and
colleagues do not.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from callprint_detector.controls import random_graphs
from callprint_detector.controls.cohort import Cohort, Examined
from callprint_detector.method import NullName
from callprint_detector.records.calls import Floats, Ints
from callprint_detector.records.lines import Line, LineKey
from callprint_detector.scoring.graph import RecordGraph
from callprint_detector.scoring.looks import Look, Suspect
from callprint_detector.scoring.matches import PRECISION, Probes, Span
from callprint_detector.scoring.ranking import EVERY, ranked

# P(overlap ≥ k), from k and the sizes of the probe's and the watched line's circles.
Tail = Callable[[Ints, Ints, Ints], Floats]


@dataclass(frozen=True)
class Sample:
    """What a null is fitted to."""

    # The sizes of the tested probes' circles, and of the watched lines'.
    probes: Ints
    watched: Ints
    # Histograms: past circles by size, and contacts by the past circles that they are in.
    circles: Ints
    contacts: Ints

    @property
    def nodes(self) -> int:
        """The distinct contacts in past circles."""
        return max(1, int(self.contacts.sum()))

    @cached_property
    def moments(self) -> tuple[float, float]:
        """The mean and variance of a past circle's size."""
        sizes, shares = np.arange(len(self.circles)), self.circles / max(1, self.circles.sum())
        mean = float(shares @ sizes)
        return mean, float(shares @ (sizes - mean) ** 2)


def erdos_renyi(sample: Sample) -> Tail:
    """Fit the null in which every line picks each contact independently, with one chance."""
    chance = min(1.0, float(sample.probes.mean() * sample.watched.mean()) / sample.nodes**2)
    return lambda k, *_: random_graphs.binomial_tail(k, sample.nodes, chance)


def watts_strogatz(sample: Sample) -> Tail:
    """Fit the null of a rewired ring, by the mean and variance of past circles' sizes."""
    side, rewiring = random_graphs.watts_strogatz_fit(*sample.moments)
    nodes = max(sample.nodes, 4 * side + 1)
    return lambda k, *_: random_graphs.watts_strogatz_tail(k, nodes, side, rewiring)


def preferential_attachment(sample: Sample) -> Tail:
    """Fit the null of preferential attachment.

    It is exact for trees. With more edges a node it is `chung_lu`, which is conservative.
    """
    if round(sample.moments[0] / 2) > 1:
        return chung_lu(sample)
    return lambda k, *_: random_graphs.bollobas_riordan_tail(k, sample.nodes)


def chung_lu(sample: Sample) -> Tail:
    """Fit the null in which contacts are picked independently, by their popularity."""
    closure = random_graphs.chung_lu_fit(sample.contacts)
    return lambda k, ours, theirs: random_graphs.chung_lu_tail(k, ours, theirs, closure)


FITS: Mapping[NullName, Callable[[Sample], Tail]] = {
    "er": erdos_renyi,
    "ws": watts_strogatz,
    "ba": preferential_attachment,
    "chung-lu": chung_lu,
}


def examine(cohort: Cohort) -> Examined:
    """A look for each of a cohort's lines, with a hypothesis for each watched line."""
    span, method = cohort.span, cohort.span.method
    family = _Pairs(cohort.graph, cohort.lines, span)
    suspects: dict[int, list[Suspect]] = defaultdict(list)
    if family.pairs:
        rows = [(p.shared, family.contacts[p.probe], family.sizes[p.line]) for p in family.pairs]
        p_values = FITS[method.null](family.sample)(*np.array(rows).T)
        for pair, p_value in zip(family.pairs, p_values.tolist(), strict=True):
            suspects[pair.probe].append(Suspect(pair.line, pair.score, pair.shared, p_value))

    looks = []
    for row, line in enumerate(cohort.lines):
        best = sorted(suspects[row], key=lambda s: (s.tail, -s.score, s.line))
        lines = [family.watched[suspect.line] for suspect in best]
        rivals = (s for at, s in enumerate(best) if at and not lines[at].shares_account(lines[0]))
        second = max(rivals, key=lambda suspect: suspect.score, default=None)
        looks.append(
            Look(
                line.key,
                span.days,
                method.null,
                family.contacts[row],
                family.hypotheses[row],
                # No tier takes a p-value over q.
                tuple(suspect for suspect in best if suspect.tail <= method.q),
                runner_up=second.score if second else 0.0,
                runner_up_line=second.line if second else None,
            )
        )
    return Examined(looks)


def overlap_curves(graph: RecordGraph, probes: Sequence[Line], span: Span) -> dict[str, Floats]:
    """The share of (probe, watched) pairs with an overlap of at least 0, 1, … the largest seen.

    It is given as "observed", and as each textbook null expects it. Hubs and probes with too few
    contacts are left out. With no pair at all, every curve is [1].
    """
    span = replace(span, method=span.method.model_copy(update={"min_shared": 1}))
    family = _Pairs(graph, [line for line in probes if line.number not in span.hubs], span)
    size = sum(family.hypotheses)
    if not family.pairs:
        return {name: np.ones(1) for name in ("observed", *FITS)}
    counts = np.bincount([pair.shared for pair in family.pairs])
    counts[0] = size - len(family.pairs)
    curves = {"observed": np.cumsum(counts[::-1])[::-1] / size}

    # Pairs with circles of the same sizes have the same tail.
    by_sizes = np.outer(np.bincount(family.sample.probes), np.bincount(family.sample.watched))
    for row, own in family.own.items():
        for line in own:
            by_sizes[family.contacts[row], family.sizes[line.key]] -= 1
    ours, theirs = np.nonzero(by_sizes)
    k = np.arange(len(counts))[:, None]
    for name, fit in FITS.items():
        tails = np.broadcast_to(fit(family.sample)(k, ours, theirs), (len(k), len(ours)))
        curves[name] = tails @ by_sizes[ours, theirs] / size
    return curves


class _Overlap(NamedTuple):
    probe: int
    line: LineKey
    shared: int
    score: float


class _Pairs:
    """Every pair of a tested probe and a line that is watched for it now."""

    def __init__(self, graph: RecordGraph, probes: Sequence[Line], span: Span) -> None:
        method = span.method
        counts, found = ranked(graph.contacts, Probes.of(probes), span, EVERY)
        self.contacts: list[int] = counts.tolist()
        columns = found.probe, found.line, found.overlap, found.score / PRECISION
        pairs = sorted(
            _Overlap(probe=probe, line=line, shared=shared, score=score)
            for probe, line, shared, score in zip(*(one.tolist() for one in columns), strict=True)
        )
        tested = [row for row, count in enumerate(self.contacts) if count >= method.min_contacts]
        self.hypotheses = [0] * len(probes)
        self.pairs, self.watched = pairs, {}
        if not tested:
            return

        circles, _, memberships, self.sizes = graph.contacts.degrees(span)
        lines = graph.lines.of({key.number for key in self.sizes})
        self.watched = {key: lines[key] for key in self.sizes if method.is_owed(lines[key])}
        self.pairs = [pair for pair in pairs if pair.line in self.watched]
        self.sample = Sample(
            probes=np.array([self.contacts[row] for row in tested]),
            watched=np.array([self.sizes[key] for key in self.watched], np.int64),
            circles=np.bincount(circles, minlength=1),
            contacts=np.bincount(memberships, minlength=1),
        )

        by_number, by_account = defaultdict(set), defaultdict(set)
        numbers, accounts = {one.number for one in probes}, {one.account for one in probes} - {None}
        for line in self.watched.values():
            if line.number in numbers:
                by_number[line.number].add(line)
            if line.account in accounts:
                by_account[line.account].add(line)
        # A line of the probe's own number or account is no candidate, and so no hypothesis.
        self.own = {
            row: by_number[probes[row].number].union(by_account.get(probes[row].account or "", ()))
            for row in tested
        }
        for row, own in self.own.items():
            self.hypotheses[row] = len(self.watched) - len(own)
