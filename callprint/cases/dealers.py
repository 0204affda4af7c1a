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
    """One dealer's sales to returners. `rate`, `low` and `high` are per hundred activations."""

    dealer: str
    activations: int
    returners: int
    rate: float
    # The ends of an exact 95% interval around the rate.
    low: float
    high: float
    # Whether the rate is above the other dealers' by more than chance explains, given how many were
    # compared.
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
    """Rank dealers by their rate of returners, given each one's activations and returners.

    The order is by the low end of the interval, so that a small shop's bad luck does not put it
    first. The interval is Clopper and Pearson's. `stands_out` is Fisher's one-sided test against
    all other dealers together, with Bonferroni's correction.
    """
    # A dealer sold at least as many lines as came back, even if some activations have expired.
    sold = dict(activations)
    for dealer, count in returned.items():
        sold[dealer] = max(count, sold.get(dealer, 0))
    if not sold:
        return []
    sales = np.array(list(sold.values()))
    returns = np.array([returned.get(dealer, 0) for dealer in sold])
    honest = sales - returns
    lows = np.where(returns, beta.ppf(0.025, np.maximum(1, returns), honest + 1), 0.0)
    highs = np.where(honest, beta.ppf(0.975, returns + 1, np.maximum(1, honest)), 1.0)
    p_values = np.asarray(hypergeom.sf(returns - 1, sales.sum(), returns.sum(), sales))
    rates = (
        DealerRate(
            dealer=dealer,
            activations=sold[dealer],
            returners=int(returns[at]),
            rate=100 * int(returns[at]) / sold[dealer],
            low=100 * float(lows[at]),
            high=100 * float(highs[at]),
            stands_out=bool(p_values[at] < _FALSE_BLAME / len(sold)),
        )
        for at, dealer in enumerate(sold)
    )
    return sorted(rates, key=lambda one: (-one.low, -one.activations, one.dealer))
