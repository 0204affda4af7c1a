"""Whether two lines carry the same name, address or device."""

import re
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import Literal, get_args

from callprint_detector.method import Method
from callprint_detector.records.lines import Line
from callprint_detector.scoring.addresses import closeness, is_another_house, parse_address
from callprint_detector.scoring.graph import Lines, Trait
from callprint_detector.scoring.names import folded, is_part_of_name, name_words, names_alike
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
    since: int,
    pairs: Sequence[tuple[Line, Line]],
    traits: Sequence[Trait] = TRAITS,
) -> list[dict[Trait, Resemblance]]:
    """`compare` each pair. A spelling that over `common_limit` lines have makes a trait "common".

    Lines that were cut before the lookback of the tick `since` do not count towards that.
    """
    found = [compare(new, old, traits) for new, old in pairs]
    most, cut_from = method.common_limit + 1, since - method.lookback
    for trait in traits:
        agreeing = {
            at: {spelling(trait, getattr(line, trait)) for line in pairs[at]}
            for at, verdicts in enumerate(found)
            if verdicts.get(trait, "different") != "different"
        }
        if not agreeing:
            continue
        counted = lines.spelt(trait, list(set().union(*agreeing.values())), cut_from, most)
        for at, spellings in agreeing.items():
            if any(len(counted.get(spelt, ())) == most for spelt in spellings):
                found[at][trait] = "common"
    return found


def same_name_and_address(name: str, address: str, line: Line) -> bool:
    """Whether a line is this person's, by its name and its address together.

    Each makes up for a gap in the other: with a whole name, a `nearby` address will
    do, and with a whole address, a surname that was given alone.
    """
    if not (line.name and line.address):
        return False
    # Most who are asked about are strangers, and without a postcode no other house is `nearby`.
    if is_another_house(address, line.address) and not parse_address(address).codes:
        return False
    if not _alike("name", name, line.name):
        return is_part_of_name(name, line.name) and _alike("address", address, line.address)
    if DIGEST.fullmatch(address) or DIGEST.fullmatch(line.address):
        return address == line.address
    return _alike("address", address, line.address) or closeness(address, line.address) == "nearby"


@lru_cache(maxsize=1 << 14)
def _alike(trait: Trait, ours: str, theirs: str) -> bool:
    if trait == "address" and is_another_house(ours, theirs):
        return False
    if spelling(trait, ours) == spelling(trait, theirs):
        return True
    if trait == "device" or DIGEST.fullmatch(ours) or DIGEST.fullmatch(theirs):
        return False
    return names_alike(ours, theirs) if trait == "name" else closeness(ours, theirs) == "alike"
