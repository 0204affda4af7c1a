"""What each line's holder told the operator. Every name and place is made up from syllables."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from callprint.lab.simulation.churn import Churn
from detector.records.calls import Ints

_SYLLABLES = [onset + vowel for onset in "bdfgklmnprstvz" for vowel in "aeiou"]
_STREETS = ("Street", "Road", "Lane", "Avenue")
_SHORT_STREETS = dict(zip(_STREETS, ("St", "Rd", "Ln", "Ave"), strict=True))

# The shares of returners who leave each trace of their old identity.
_REORDERED_NAME = 0.1
_SIMILAR_ADDRESS = 0.3
_SAME_DEVICE = 0.25


class Identity(NamedTuple):
    account: str
    name: str
    address: str
    device: str


def invent_identities(household: Ints, churn: Churn, rng: Generator) -> list[Identity]:
    """One a line."""
    lines = len(churn.tenures)
    # A returner claims a household of their own.
    home = np.concatenate([household, np.arange(len(household), lines)])
    given, family, addresses = _words(lines, 2, rng), _words(lines, 3, rng), _addresses(lines, rng)
    accounts, devices = rng.permutation(lines).tolist(), rng.integers(2**48, size=lines).tolist()
    identities = [
        Identity(f"A{account:08d}", f"{name} {family[at]}", addresses[at], f"D{device:012x}")
        for account, name, at, device in zip(accounts, given, home.tolist(), devices, strict=True)
    ]
    for new, old in zip(churn.second_sims.new, churn.second_sims.old, strict=True):
        identities[new] = identities[old]._replace(device=identities[new].device)
    for new, old in zip(churn.returns.new, churn.returns.old, strict=True):
        identities[new] = _disguised(identities[old], identities[new], rng)
    return identities


def _disguised(old: Identity, alias: Identity, rng: Generator) -> Identity:
    if rng.random() < _REORDERED_NAME:
        alias = alias._replace(name=" ".join(reversed(old.name.split())))
    if rng.random() < _SIMILAR_ADDRESS:
        house, street, kind = old.address.split()
        alias = alias._replace(address=f"{house}A {street} {_SHORT_STREETS[kind]}")
    if rng.random() < _SAME_DEVICE:
        alias = alias._replace(device=old.device)
    return alias


def _words(count: int, syllables: int, rng: Generator) -> list[str]:
    return ["".join(word).title() for word in rng.choice(_SYLLABLES, (count, syllables)).tolist()]


def _addresses(count: int, rng: Generator) -> list[str]:
    houses, kinds = rng.integers(1, 200, count).tolist(), rng.choice(_STREETS, count).tolist()
    return [
        f"{house} {street} {kind}"
        for house, street, kind in zip(houses, _words(count, 3, rng), kinds, strict=True)
    ]
