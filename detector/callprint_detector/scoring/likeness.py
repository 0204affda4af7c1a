"""Whether two lines carry the same name, address or device."""

import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from hashlib import blake2b
from typing import Literal, get_args

from callprint_detector.method import Method
from callprint_detector.records.lines import Line
from callprint_detector.scoring.graph import Lines, Trait

Resemblance = Literal["same", "alike", "different", "common"]
TRAITS: tuple[Trait, ...] = get_args(Trait)
_ALIKE = 0.8
_WORD = re.compile(r"[^\W_]+")
# One long word with a digit, or in base64: a digest, in which a near miss means nothing.
_HASHED = re.compile(r"(?=.*[\d=])[\w+/=:$-]{16,}", re.ASCII)


@lru_cache(maxsize=1 << 14)
def spelling(trait: Trait, value: str) -> str:
    """A form that ignores case, accents, punctuation and, for a name, the order of words."""
    if trait == "device":
        bare = value if value.isalnum() else re.sub(r"[\s-]", "", value)
        # An IMEI's check digit, or its software version, follows the 14 digits that name it.
        return bare[:14] if re.fullmatch(r"[0-9]{15,16}", bare) else bare
    if _HASHED.fullmatch(value):
        return value
    plain = value.casefold()
    if not plain.isascii():
        plain = "".join(
            c for c in unicodedata.normalize("NFKD", plain) if not unicodedata.combining(c)
        )
    words = _WORD.findall(plain)
    return " ".join(sorted(words) if trait == "name" else words) or value


def trait_key(trait: Trait, spelt: str) -> int:
    """A hash of a trait's spelling, by which the lines that carry it are counted."""
    return int.from_bytes(blake2b(f"{trait}\n{spelt}".encode(), digest_size=7).digest())


def common_among(
    lines: Lines,
    method: Method,
    since: int,
    pairs: Iterable[tuple[Line, Line]],
    traits: Sequence[Trait] = TRAITS,
) -> set[tuple[Trait, str]]:
    """Of the spellings that these pairs share, those that over `common_limit` lines carry.

    Lines that were cut before the lookback do not count.
    """
    shared: dict[Trait, set[str]] = {trait: set() for trait in traits}
    for new, old in pairs:
        for trait, verdict in compare(new, old, (), traits).items():
            if verdict != "different":
                shared[trait] |= {spelling(trait, getattr(line, trait)) for line in (new, old)}
    most, cut_from = method.common_limit + 1, since - method.lookback
    return {
        (trait, spelt)
        for trait, some in shared.items()
        if some
        for spelt, holders in lines.holders(trait, list(some), cut_from, most).items()
        if len(holders) == most
    }


def compare(
    new: Line, old: Line, common: Container[tuple[Trait, str]], traits: Sequence[Trait] = TRAITS
) -> dict[Trait, Resemblance]:
    """Each of these traits that both lines have."""
    found: dict[Trait, Resemblance] = {}
    for trait in traits:
        ours, theirs = getattr(new, trait), getattr(old, trait)
        if not (ours and theirs):
            continue
        if ours != theirs and not _alike(trait, ours, theirs):
            found[trait] = "different"
        elif any((trait, spelling(trait, value)) in common for value in (ours, theirs)):
            found[trait] = "common"
        else:
            found[trait] = "same" if ours == theirs else "alike"
    return found


@lru_cache(maxsize=1 << 14)
def _alike(trait: Trait, ours: str, theirs: str) -> bool:
    a, b = spelling(trait, ours), spelling(trait, theirs)
    if a == b or trait == "device" or _HASHED.fullmatch(ours) or _HASHED.fullmatch(theirs):
        return a == b
    fewer, more = sorted((a.split(), b.split()), key=len)
    # Neighbours differ in little but the house number.
    numbers = [set(re.findall(r"\d+", text)) for text in (a, b)]
    if not (numbers[0] <= numbers[1] or numbers[1] <= numbers[0]):
        return False
    if len(fewer) > 1 and all(any(_same_word(word, other) for other in more) for word in fewer):
        return True
    return trait == "address" and _is_near(a, b)


def _same_word(a: str, b: str) -> bool:
    """Allows a slip of the pen, an initial, and a contraction such as Rd for Road."""
    short, long = sorted((a, b), key=len)
    contracted = len(short) == 2 and short == long[0] + long[-1]
    return (len(short) <= 3 and long.startswith(short)) or contracted or _is_near(a, b)


def _is_near(a: str, b: str) -> bool:
    matcher = SequenceMatcher(None, a, b, autojunk=False)
    return matcher.quick_ratio() >= _ALIKE and matcher.ratio() >= _ALIKE
