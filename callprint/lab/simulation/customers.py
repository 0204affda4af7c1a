"""What the shop noted of each customer: a document, an e-mail address, a card, and the dealer."""

import numpy as np
import polars as pl
from numpy.random import Generator

from callprint.lab.simulation.churn import Churn
from callprint.lab.simulation.scenario import Scenario
from callprint_detector.records.calls import Ints

KINDS = ("id_document", "email", "card_token")
# Of the returners who reuse anything, the shares who reuse each kind. Each reuses one at least.
_REUSED = (0.3, 0.4, 0.5)
_SHOP_SIZE_SPREAD = 0.8
_LAX_DEALERS, _LAX_FACTOR = 0.1, 6
_STRIDE = 387_420_489


def invent_identifiers(
    scenario: Scenario, household: Ints, churn: Churn, rng: Generator
) -> pl.DataFrame:
    """Make up each line's identifiers, as a table with a column for each of `KINDS`.

    A returner who reuses one may spell it differently.
    """
    lines, people = len(churn.tenures), len(household)
    # The line whose identifier each line gives, by kind.
    owner = np.tile(np.arange(lines), (len(KINDS), 1))
    payer = np.zeros(people, np.int64)
    payer[household[::-1]] = np.arange(people)[::-1]
    shares = np.flatnonzero(rng.random(people) < scenario.shared_card_share)
    owner[KINDS.index("card_token"), shares] = payer[household[shares]]
    if scenario.household_share:
        joiners = churn.honest_joiners
        sharing = joiners[rng.random(len(joiners)) < scenario.household_share]
        owner[:, sharing] = payer[household[sharing]]
    owner[:, churn.second_sims.new] = owner[:, churn.second_sims.old]
    respelt = np.zeros(lines, np.bool_)
    for returns in (churn.returns, churn.second_returns):
        count = len(returns.new)
        reuses = rng.random(count) < scenario.reused_identifier_share
        kinds = rng.random((count, len(KINDS))) < _REUSED
        kinds[np.arange(count), rng.integers(len(KINDS), size=count)] |= ~kinds.any(axis=1)
        for of_kind, kept in zip(owner, kinds.T & reuses, strict=True):
            of_kind[returns.new[kept]] = of_kind[returns.old[kept]]
        respelt[returns.new] = rng.random(count) < 0.5

    document, email, card = (
        pl.Series(((rng.permutation(lines) + 1) * _STRIDE % 10**9)[of_kind])
        .cast(pl.String)
        .str.zfill(9)
        for of_kind in owner
    )
    anew = pl.Series(respelt)
    columns = (
        ("id-" + document.str.head(4) + " " + document.str.tail(5)).zip_with(anew, "ID" + document),
        ("U" + email + "@Example.NET").zip_with(anew, "u" + email + "@example.net"),
        "tok_" + card,
    )
    return pl.DataFrame(dict(zip(KINDS, columns, strict=True)))


def assign_dealers(dealers: int, churn: Churn, rng: Generator) -> pl.Series:
    """Draw each line's dealer. Shops differ in size, and returners favour a tenth of them."""
    size = rng.lognormal(0, _SHOP_SIZE_SPREAD, dealers)
    favoured = size.copy()
    favoured[rng.permutation(dealers)[: max(1, round(_LAX_DEALERS * dealers))]] *= _LAX_FACTOR
    sold = rng.choice(dealers, len(churn.tenures), p=size / size.sum())
    returners = np.r_[churn.frauds.new, churn.second_returns.new]
    sold[returners] = rng.choice(dealers, len(returners), p=favoured / favoured.sum())
    return "D" + pl.Series(sold + 1).cast(pl.String).str.zfill(3)
