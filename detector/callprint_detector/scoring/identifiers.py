"""Identifiers: values that tie a new line to an older one with no call.

An identifier is `KIND:VALUE`. Its value is a keyed hash, and must match exactly. A name with an
address counts as one too: a few keys find its candidates, which are then compared closely.
"""

from functools import lru_cache
from hashlib import blake2b

from callprint_detector.records.lines import Line, LineEvent
from callprint_detector.scoring.addresses import parse_address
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
    """The identifier of a handset that billing gave. Its kind is empty, as no other's is."""
    return f":{spelling('device', device)}"


def kind_of(identifier: str) -> str:
    """An identifier's kind, such as `email`."""
    return identifier.partition(":")[0]


def person_in(identifier: str) -> tuple[str, str]:
    """The two parts of an identifier of the kind `NAME_AND_ADDRESS`."""
    name, _, address = identifier[len(NAME_AND_ADDRESS) + 1 :].partition("\n")
    return name, address


def event_keys(event: LineEvent) -> list[int]:
    """The keys under which a store must find an event's number."""
    keys = [_hashed(identifier) for identifier in (event.identifiers or "").split()]
    if event.name and event.address:
        keys += _person_keys(event.name, event.address)
    if event.device:
        keys.append(_hashed(handset_identifier(event.device)))
    return keys


def event_kinds(event: LineEvent) -> list[str]:
    """The kinds of identifier that an event has, in order, with `HANDSET` if it has one."""
    kinds = set(map(kind_of, identifiers_of(event)))
    return sorted(kinds | {HANDSET} if event.device else kinds)


def keys_of(identifier: str) -> list[int]:
    """The hashes by which a store finds an identifier. The first tells whether it is common."""
    if kind_of(identifier) == NAME_AND_ADDRESS:
        return _person_keys(*person_in(identifier))
    return [_hashed(identifier)]


def name_key(name: str) -> int:
    """The key by which a store counts the numbers that have a name."""
    return _person_keys(name, "")[0]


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


def has_identifier(line: Line, identifier: str) -> bool:
    """Whether a line has this identifier, or a name and an address that are close to it."""
    if kind_of(identifier) == NAME_AND_ADDRESS:
        if not (line.name and line.address):
            return False
        return same_name_and_address(*person_in(identifier), line.name, line.address)
    return identifier in line.identifiers or bool(
        line.device and identifier == handset_identifier(line.device)
    )
