"""Dealers, ranked by how many of the lines that they sold were returners'."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.stats import beta, hypergeom

from callprint.cases.debts import ONE_PERSON, DebtLedger
from callprint_cypher.cases.summaries import CaseSummary

# The chance that any dealer stands out, when all sell to returners at one rate.
_FALSE_BLAME = 0.05


@dataclass(frozen=True)
class DealerRate:
    """Rates are returners per hundred activations."""

    dealer: str
    activations: int
    returners: int
    rate: float
    # An exact 95% interval.
    low: float
    high: float
    # Above the other dealers' rate by more than chance explains, given how many were compared.
    stands_out: bool


def returners(ledger: DebtLedger, ticks: range) -> list[CaseSummary]:
    """Give the cases of lines connected on these ticks that alerted, or were judged returns."""
    return [
        case
        for case in ledger.cases.values()
        if case.dealer and case.new.since in ticks and ledger.stands(case.id)
        if case.tier == "alert" or case.conclusion in ONE_PERSON
    ]


def by_dealer(cases: Iterable[CaseSummary], dealers: Iterable[str]) -> Counter[str]:
    """Count cases by dealer in any letter case, under its spelling in `dealers` if it has one."""
    spelling = {dealer.lower(): dealer for dealer in dealers}
    return Counter(spelling.setdefault(c.dealer.lower(), c.dealer) for c in cases if c.dealer)


def rank_dealers(activations: Mapping[str, int], returned: Mapping[str, int]) -> list[DealerRate]:
    """By the interval's low end, so that a small shop's bad luck does not put it first.

    The interval is Clopper and Pearson's. `stands_out` is Fisher's one-sided test against all other
    dealers together, with Bonferroni's correction.
    """
    sold = dict(activations) | {d: max(n, activations.get(d, 0)) for d, n in returned.items()}
    k, n = [returned.get(dealer, 0) for dealer in sold], list(sold.values())
    if not sold:
        return []
    rest = [all_ - some for some, all_ in zip(k, n, strict=True)]
    lows = beta.ppf(0.025, [max(1, some) for some in k], [one + 1 for one in rest])
    highs = beta.ppf(0.975, [some + 1 for some in k], [max(1, one) for one in rest])
    tails = hypergeom.sf([some - 1 for some in k], sum(n), sum(k), n)
    lows, highs, tails = np.asarray(lows), np.asarray(highs), np.asarray(tails)
    rates = (
        DealerRate(
            dealer,
            n[at],
            k[at],
            100 * k[at] / n[at],
            100 * float(lows[at]) if k[at] else 0.0,
            100 * float(highs[at]) if rest[at] else 100.0,
            bool(tails[at] < _FALSE_BLAME / len(sold)),
        )
        for at, dealer in enumerate(sold)
    )
    return sorted(rates, key=lambda one: (-one.low, -one.activations, one.dealer))
