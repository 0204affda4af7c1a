"""What each customer told the operator. Every name and place is made up from syllables."""

import numpy as np
import polars as pl
from numpy.random import Generator

from callprint.lab.simulation.churn import Churn
from callprint_detector.records.calls import Ints

_SYLLABLES = [onset + vowel for onset in "bdfgklmnprstvz" for vowel in "aeiou"]
_STREETS = ("Street", "Road", "Lane", "Avenue")
_SHORT_STREETS = ("St", "Rd", "Ln", "Ave")

# The shares of returners who keep each detail of their old identity.
_REORDERED_NAME = 0.1
_SIMILAR_ADDRESS = 0.3
_SAME_DEVICE = 0.25
# The share of honest changers who give their own name and address. The others are as anonymous as
# a returner, as with a prepaid SIM.
_KNOWN_CHANGERS = 0.5


def invent_identities(household: Ints, churn: Churn, rng: Generator) -> pl.DataFrame:
    """Make up each line's account, name, address and device, as a table with one row a line."""
    lines = len(churn.tenures)
    # A returner claims a household of their own.
    home = np.concatenate([household, np.arange(len(household), lines)])
    given, surname = _words(lines, 2, rng), _words(lines, 3, rng).gather(home)
    house, kind = rng.integers(1, 200, lines)[home], rng.choice(len(_STREETS), lines)[home]
    street = _words(lines, 3, rng).gather(home)
    account, device = rng.permutation(lines), rng.integers(2**48, size=lines)

    # The line whose name, and the line whose address, each line gives.
    name_of, address_of = np.arange(lines), np.arange(lines)
    sims = churn.second_sims
    account[sims.new] = account[sims.old]
    name_of[sims.new] = address_of[sims.new] = sims.old
    reordered, reworded = np.zeros((2, lines), dtype=np.bool_)
    for returns in (churn.returns, churn.second_returns):
        kept = rng.random((len(returns.new), 3)) < (
            _REORDERED_NAME,
            _SIMILAR_ADDRESS,
            _SAME_DEVICE,
        )
        for keeps, values in zip(kept.T, (name_of, address_of, device), strict=True):
            values[returns.new[keeps]] = values[returns.old[keeps]]
        reordered[returns.new], reworded[returns.new] = kept[:, 0], kept[:, 1]

    changes = churn.changes.where(rng.random(len(churn.changes.new)) < _KNOWN_CHANGERS)
    name_of[changes.new] = address_of[changes.new] = changes.old
    reordered[changes.new] = reworded[changes.new] = False

    given, surname, street = (
        given.gather(name_of),
        surname.gather(name_of),
        street.gather(address_of),
    )
    swap, alter = pl.Series(reordered), pl.Series(reworded)
    number = pl.Series(house[address_of]).cast(pl.String)
    kinds = pl.Series([*_STREETS, *_SHORT_STREETS]).gather(
        kind[address_of] + np.where(reworded, len(_STREETS), 0)
    )
    return pl.DataFrame(
        {
            "account": "A" + pl.Series(account).cast(pl.String).str.zfill(8),
            "name": (surname + " " + given).zip_with(swap, given + " " + surname),
            "address": (number + "A").zip_with(alter, number) + " " + street + " " + kinds,
            "device": [f"D{code:012x}" for code in device.tolist()],
        }
    )


def _words(count: int, syllables: int, rng: Generator) -> pl.Series:
    parts = rng.choice(len(_SYLLABLES), (count, syllables)).T
    word = pl.concat_str(pl.Series(_SYLLABLES).gather(part) for part in parts)
    return pl.select(word.str.to_titlecase()).to_series()
