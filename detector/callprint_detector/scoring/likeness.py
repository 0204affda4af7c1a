"""Whether two lines carry the same name, address or device."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import Literal, get_args

from callprint_detector.method import Method
from callprint_detector.records.lines import Line
from callprint_detector.scoring.addresses import closeness, is_another_house, parse_address
from callprint_detector.scoring.graph import Lines, Spelt, Trait
from callprint_detector.scoring.names import (
    folded,
    is_another_name,
    is_part_of_name,
    name_words,
    names_alike,
)
from callprint_detector.scoring.words import DIGEST

Resemblance = Literal["same", "alike", "different", "common"]
TRAITS: tuple[Trait, ...] = get_args(Trait)


@lru_cache(maxsize=1 << 14)
def spelling(trait: Trait, value: str) -> str:
    """The form in which a value is counted: without case, accents, punctuation or abbreviations."""
    if trait == "device":
        bare = value if value.isalnum() else re.sub(r"[\s-]", "", value)
        # An IMEI's check digit, or its software version, follows the 14 digits that name it.
        return bare[:14] if len(bare) in (15, 16) and bare.isascii() and bare.isdecimal() else bare
    if DIGEST.fullmatch(value):
        return value
    if trait == "name":
        return " ".join(sorted(map(folded, name_words(value)))) or value
    address = parse_address(value)
    if not address.words:
        return value
    return " ".join((address.flat, address.house, address.direction, *address.words))


def trait_key(trait: Trait, spelt: str) -> int:
    """A hash of a trait's spelling, by which the lines that carry it are counted."""
    return int.from_bytes(blake2b(f"{trait}\n{spelt}".encode(), digest_size=7).digest())


def compare(new: Line, old: Line, traits: Sequence[Trait] = TRAITS) -> dict[Trait, Resemblance]:
    """How far two lines agree in each of these traits that both have."""
    found: dict[Trait, Resemblance] = {}
    for trait in traits:
        ours, theirs = getattr(new, trait), getattr(old, trait)
        if not (ours and theirs):
            continue
        if ours == theirs:
            found[trait] = "same"
        else:
            found[trait] = "alike" if _alike(trait, ours, theirs) else "different"
    return found


def compare_all(
    lines: Lines,
    method: Method,
    pairs: Sequence[tuple[Line, Line]],
    sinces: Sequence[int],
    traits: Sequence[Trait] = TRAITS,
) -> list[dict[Trait, Resemblance]]:
    """`compare` each pair. A spelling that over `common_limit` lines have makes a trait "common".

    Lines that were cut before the lookback of a pair's tick in `sinces` do not count towards that.
    """
    found = [compare(new, old, traits) for new, old in pairs]
    # Each spelling in which a pair agrees, and the places of those pairs.
    agreeing: dict[Spelt, list[int]] = defaultdict(list)
    for at, verdicts in enumerate(found):
        for trait, verdict in verdicts.items():
            if verdict != "different":
                cut_from = sinces[at] - method.lookback
                for line in pairs[at]:
                    spelt = Spelt(trait, spelling(trait, getattr(line, trait)), cut_from)
                    agreeing[spelt].append(at)
    asked, most = list(agreeing), method.common_limit + 1
    for place, keys in lines.spelt(asked, most).items():
        if len(keys) == most:
            for at in agreeing[asked[place]]:
                found[at][asked[place].trait] = "common"
    return found


@lru_cache(maxsize=1 << 16)
def same_name_and_address(name: str, address: str, their_name: str, their_address: str) -> bool:
    """Whether two customers are one person, by name and address together.

    Each makes up for a gap in the other: with a whole name, a `nearby` address will
    do, and with a whole address, a surname that was given alone.
    """
    # Most who are asked about are strangers, and without a postcode no other house is `nearby`.
    if is_another_house(address, their_address) and not parse_address(address).codes:
        return False
    if is_another_name(name, their_name):
        return False
    if not _alike("name", name, their_name):
        return is_part_of_name(name, their_name) and _alike("address", address, their_address)
    if DIGEST.fullmatch(address) or DIGEST.fullmatch(their_address):
        return address == their_address
    return (
        _alike("address", address, their_address) or closeness(address, their_address) == "nearby"
    )


@lru_cache(maxsize=1 << 14)
def _alike(trait: Trait, ours: str, theirs: str) -> bool:
    if trait == "address" and is_another_house(ours, theirs):
        return False
    if trait == "name" and is_another_name(ours, theirs):
        return False
    if spelling(trait, ours) == spelling(trait, theirs):
        return True
    if trait == "device" or DIGEST.fullmatch(ours) or DIGEST.fullmatch(theirs):
        return False
    return names_alike(ours, theirs) if trait == "name" else closeness(ours, theirs) == "alike"
