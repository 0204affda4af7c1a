"""Identifiers: values that tie a new line to an older one with no call, and the lines with them.

An identifier is `KIND:VALUE`. Its value is a keyed hash, and must match exactly. A name with an
address counts as one too: a few keys find its candidates, which are then compared closely.
"""

from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from hashlib import blake2b

from callprint_detector.records.lines import Line, LineEvent, by_number
from callprint_detector.scoring.addresses import parse_address
from callprint_detector.scoring.graph import Lines
from callprint_detector.scoring.likeness import same_name_and_address, spelling
from callprint_detector.scoring.names import folded, name_words
from callprint_detector.scoring.words import DIGEST

HANDSET, NAME_AND_ADDRESS = "handset", "name_and_address"


def identifiers_of(record: Line | LineEvent) -> list[str]:
    """A line's or an event's identifiers: its identifiers, and its name with its address."""
    given = record.identifiers or ()
    found = given.split() if isinstance(given, str) else list(given)
    if record.name and record.address:
        name = record.name.replace("\n", " ")
        found.append(f"{NAME_AND_ADDRESS}:{name}\n{record.address}")
    return found


def handset_identifier(device: str) -> str:
    """A handset that billing knows. Calls' handsets are in the graph. No kind's name is empty."""
    return f":{spelling('device', device)}"


def kind_of(identifier: str) -> str:
    """An identifier's kind, such as `email`."""
    return identifier.partition(":")[0]


def event_keys(event: LineEvent) -> list[int]:
    """The keys under which a store must find an event's number."""
    keys = [_hashed(identifier) for identifier in (event.identifiers or "").split()]
    if event.name and event.address:
        keys += _person_keys(event.name, event.address)
    if event.device:
        keys.append(_hashed(handset_identifier(event.device)))
    return keys


def event_kinds(event: LineEvent) -> list[str]:
    """What an event can be found by, in order: `HANDSET`, and its kinds of identifier."""
    kinds = set(map(kind_of, identifiers_of(event)))
    return sorted(kinds | {HANDSET} if event.device else kinds)


def lines_with(
    lines: Lines, identifiers: Collection[str], stop: int, limit: int
) -> dict[str, list[Line]]:
    """The lines that had each identifier before the tick `stop`.

    An identifier on over `limit` numbers ties nobody, and is left out. So is such a name,
    whatever the address: shops type one filler for many customers.
    """
    keys = {identifier: _keys(identifier) for identifier in identifiers}
    rare = _rare(lines, (key for own in keys.values() for key in own), stop, limit)
    numbers = {
        identifier: sorted({number for key in own for number in rare.get(key, ())})
        for identifier, own in keys.items()
        if own[0] in rare
    }
    tenures = by_number(lines.of({number for some in numbers.values() for number in some}).values())
    found = {
        identifier: [
            line for number in some for line in tenures.get(number, ()) if _has(line, identifier)
        ]
        for identifier, some in numbers.items()
    }
    # A rare spelling may be alike to a common name.
    named = [identifier for identifier in found if kind_of(identifier) == NAME_AND_ADDRESS]
    theirs = {
        line.name: _person_keys(line.name or "", "")[0]
        for identifier in named
        for line in found[identifier]
    }
    rare |= _rare(lines, set(theirs.values()) - rare.keys(), stop, limit)
    for identifier in named:
        found[identifier] = [line for line in found[identifier] if theirs[line.name] in rare]
    return found


def _rare(lines: Lines, keys: Iterable[int], stop: int, limit: int) -> dict[int, list[str]]:
    """The numbers of each of these keys that has no more than `limit`."""
    asked = list(set(keys))
    found: Mapping[int, list[str]] = lines.numbers_with(asked, stop, limit + 1) if asked else {}
    return {key: found.get(key, []) for key in asked if len(found.get(key, ())) <= limit}


def _keys(identifier: str) -> list[int]:
    """The hashes by which a store finds an identifier. The first tells whether it is common."""
    kind, _, value = identifier.partition(":")
    if kind != NAME_AND_ADDRESS:
        return [_hashed(identifier)]
    name, _, address = value.partition("\n")
    return _person_keys(name, address)


def _person_keys(name: str, address: str) -> list[int]:
    """A key for the name, and then some for the address with the name's initials.

    The first survives any slip in the address, and the others survive slips in the name. They
    combine the hashes of words and places, as most of those have been seen before.
    """
    if not (words := _outer_words(name)):
        return [_hashed(f"name\n{name}")]
    (first, first_initial), (last, last_initial) = _word_keys(words[0]), _word_keys(words[1])
    house, postcode = _place_keys(address)
    keys = [(first + last) >> 1, house ^ first_initial]
    if last_initial != first_initial:
        keys.append(house ^ last_initial)
    if postcode:
        keys.append(postcode ^ ((first_initial + last_initial) >> 1))
    return keys


def _outer_words(name: str) -> tuple[str, str] | None:
    """A name's first and last words, initials aside. A digest has none."""
    words = () if DIGEST.fullmatch(name) else name_words(name)
    if len(words) > 2 and len(whole := [word for word in words if len(word) > 1]) > 1:
        return whole[0], whole[-1]
    return (words[0], words[-1]) if words else None


@lru_cache(maxsize=1 << 16)
def _place_keys(address: str) -> tuple[int, int | None]:
    """Hashes of the house with the start of its street, and of the postcode if there is one."""
    parts = parse_address(address)
    postcode = _hashed(f"postcode\n{parts.codes[-1]}") if parts.codes else None
    return _hashed(f"house\n{parts.house}\n{parts.street[:4]}"), postcode


@lru_cache(maxsize=1 << 16)
def _word_keys(word: str) -> tuple[int, int]:
    """Hashes of a word of a name, and of its initial."""
    spelt = folded(word)
    return _hashed(f"word\n{spelt}"), _hashed(f"word\n{spelt[0]}")


def _hashed(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def _has(line: Line, identifier: str) -> bool:
    kind, _, value = identifier.partition(":")
    if kind == NAME_AND_ADDRESS:
        name, _, address = value.partition("\n")
        return same_name_and_address(name, address, line)
    return identifier in line.identifiers or bool(
        line.device and identifier == handset_identifier(line.device)
    )
