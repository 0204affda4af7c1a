"""Comparing postal addresses as they are really typed."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import filterfalse
from typing import Literal, NamedTuple

from callprint_detector.scoring.words import in_ascii, is_within, slips_allowed

# `nearby` is the same street, in two addresses with postcodes, under another number or none.
Closeness = Literal["alike", "nearby", "different"]


def _long_forms(*groups: str) -> dict[str, str]:
    """Each spelling, with the first of its group."""
    return {word: group.split()[0] for group in groups for word in group.split()}


_TYPES = _long_forms(
    *("street st str strasse straat saint", "road rd", "avenue ave av avenida avda", "lane ln"),
    *("drive dr", "court ct", "place pl platz", "crescent cres cr", "close cl", "square sq"),
    *("terrace ter tce", "boulevard blvd bd", "highway hwy", "parkway pkwy", "circuit cct"),
    *("circle cir", "parade pde", "gardens gdns", "grove gr", "way weg", "via", "viale vle"),
    *("piazza pza", "corso", "rue", "rua", "calle", "ulica ul", "gatan", "vagen"),
)
_DIRECTIONS = _long_forms(
    *("north n nth", "south s sth", "east e", "west w"),
    *("northeast ne", "northwest nw", "southeast se", "southwest sw"),
)
_FILLERS = frozenset(("the", "no", "nr", "number"))
# "Flat 2" and "#2", anywhere, and the 2 of "2/14 Mill Road".
_FLAT = re.compile(
    r"(?:\b(?:flat|fl|apartment|apt|appt|app|unit|suite|ste|room|int|whg)\b|(?<=[\w,] )#)"
    r"[.\s#]*(\d+[a-z]?|[a-z]\d*)\b|^(\d+[a-z]?)\s*[/,]\s*(?=\d)"
)
# Postcodes whose space is often left out: British, Canadian and Swedish ones, and Dutch ones.
_SPACED_POSTCODE = re.compile(
    r"\b(?:[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}|[a-z]\d[a-z] \d[a-z]\d|\d{3} \d\d)\b"
)
_DUTCH_POSTCODE = re.compile(r"(?<= \d{4})(?=[a-z]{2}\b)")
# Those are slow to look for, and an address with no digit past its start has none.
_LATER_DIGIT = re.compile(r"\D\d")
# The place before the type in "Hauptstrasse".
_JOINED_TYPE = re.compile(r"(?<=[a-z]{3})(?=(?:str|strasse|straat|platz|weg|gatan|vagen)\b)")
_TOKEN = re.compile(r"[a-z0-9]+|,")
_HOUSE = re.compile(r"(\d{1,5})([a-z]?)")
# Longer addresses are cut short, so that a comparison stays quick.
_MOST_TOKENS = 30


class Address(NamedTuple):
    """An address in parts. Any may be empty."""

    flat: str
    house: str
    # The street's name, and its type, such as "road".
    street: str
    type: str
    direction: str
    # The words of the town and the region, and the postcodes.
    places: tuple[str, ...]
    codes: tuple[str, ...]
    # All but the flat, the house and the direction, in order.
    words: tuple[str, ...]


@lru_cache(maxsize=1 << 14)
def parse_address(text: str) -> Address:
    """The parts of an address, with abbreviations spelt out."""
    plain, flat = in_ascii(text), ""
    if found := _FLAT.search(plain):
        flat, plain = found[1] or found[2], f"{plain[: found.start()]},{plain[found.end() :]}"
    if _LATER_DIGIT.search(plain):
        plain = _SPACED_POSTCODE.sub(lambda code: code[0].replace(" ", ""), plain)
        plain = _DUTCH_POSTCODE.sub(" ", plain)
    tokens = _TOKEN.findall(_JOINED_TYPE.sub(" ", plain))[:_MOST_TOKENS]
    tokens = [_TYPES.get(token, token) for token in tokens if token not in _FILLERS]
    house, letter, first = _take_house(tokens)
    street = _street_from(tokens, first)
    before, after = tokens[:first], tokens[first + len(street) :]
    names = [word for word in street if word not in _TYPES]
    # North Road has no direction.
    pointing = [word for word in names if word in _DIRECTIONS] if len(names) > 1 else []
    if after and after[0] in _DIRECTIONS and after[1:2] in ([], [","]):
        pointing.append(after.pop(0))
    street = [_DIRECTIONS.get(word, word) for word in street if word not in pointing]
    rest = [word for word in (*before, *after) if word != ","]
    long_words = [word for word in rest if len(word) > 3]
    return Address(
        flat=flat or letter,
        house=house,
        street="".join([word for word in street if word not in _TYPES]),
        type="".join([word for word in street if word in _TYPES]),
        direction="".join(map(_DIRECTIONS.__getitem__, pointing)),
        places=tuple(filter(str.isalpha, long_words)),
        codes=tuple(filterfalse(str.isalpha, long_words)),
        words=(*street, *rest),
    )


def is_another_house(one: str, other: str) -> bool:
    """Whether the house number of one address is nowhere in the other, which is not parsed.

    Most addresses that are compared are strangers', and this tells them apart at little cost.
    """
    return parse_address(one).house not in in_ascii(other).replace(" ", "")


def closeness(one: str, other: str) -> Closeness:
    """How close two addresses are. A flat, town or postcode that just one gives is ignored."""
    a, b = parse_address(one), parse_address(other)
    a_runs, b_runs = _runs(a.words), _runs(b.words)
    same_street = _has_street(a, b, b_runs) or _has_street(b, a, a_runs)
    if not same_street or _conflict(a.direction, b.direction):
        return "different"
    same_town = _any_found(a.places, b_runs) or _any_found(b.places, a_runs)
    same_area = same_town or any(is_within(one, other, 1) for one in a.codes for other in b.codes)
    can_tell = (a.places and b.places) or (a.codes and b.codes)
    if (can_tell and not same_area) or _conflict(a.flat, b.flat):
        return "different"
    if a.house == b.house:
        return "alike"
    return "nearby" if a.codes and b.codes else "different"


def _take_house(tokens: list[str]) -> tuple[str, str, int]:
    """Remove the house's number. Returns it, its letter, and where its street begins."""
    start = 0
    while start < len(tokens) and tokens[start] == ",":
        start += 1
    # A long number is a postcode, unless it comes first and there is no shorter one.
    at, number = start, None
    for place in range(start, len(tokens)):
        if found := _HOUSE.fullmatch(tokens[place]):
            is_short = len(found[1]) < (5 if place == start else 4)
            if is_short or place == start:
                at, number = place, found
            if is_short:
                break
    if number is None:
        return "", "", start if start < len(tokens) else 0
    del tokens[at]
    first = at
    while first and tokens[first - 1] != ",":
        first -= 1
    if first < at:
        # As in "Via Roma 12", the street came first, and ends here.
        tokens.insert(at, ",")
    elif tokens[at : at + 1] in ([], [","]):
        # The number stands alone, before its street or after it.
        first = at + 1 if at == start else start
    return number[1].lstrip("0"), number[2], first


def _street_from(tokens: Sequence[str], first: int) -> list[str]:
    """The words up to a comma, a postcode, or the type that follows a name."""
    street: list[str] = []
    is_named = False
    for token in tokens[first:]:
        if token == "," or (street and token.isdecimal()):
            break
        street.append(token)
        if token not in _TYPES:
            is_named = True
        elif is_named:
            break
    return street


def _runs(words: Sequence[str]) -> list[str]:
    """Every few neighbouring words as one, since spaces are often dropped or misplaced."""
    return ["".join(words[at : at + size]) for size in range(1, 6) for at in range(len(words))]


def _has_street(one: Address, other: Address, runs: Sequence[str]) -> bool:
    """Whether the street of `one` is in the other address, whose `_runs` are given."""
    if not one.street or (one.street == other.street and _conflict(one.type, other.type)):
        return False
    # 5th Avenue is no slip for 6th Avenue.
    slips = slips_allowed(len(one.street)) if one.street.isalpha() else 0
    spellings = {one.street + one.type, one.type + one.street}
    return any(is_within(spelt, run, slips) for spelt in spellings for run in runs)


def _any_found(words: Iterable[str], runs: Sequence[str]) -> bool:
    return any(is_within(word, run, slips_allowed(len(word))) for word in words for run in runs)


def _conflict(one: str, other: str) -> bool:
    return bool(one and other and one != other)
