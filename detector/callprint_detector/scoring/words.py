"""The words of a name or an address, and when two of them are one word typed twice."""

import re

from anyascii import anyascii
from rapidfuzz.distance import OSA

# One long word with a digit, or in base64: a digest, in which a near miss means nothing.
DIGEST = re.compile(r"(?=[^ ]{16})(?=.*[\d=])[\w+/=:$-]+", re.ASCII)


def in_ascii(text: str) -> str:
    """The text in lower-case Latin letters, with no accents or apostrophes."""
    plain = text if text.isascii() else anyascii(text)
    return plain.lower().replace("'", "").replace("`", "")


def slips_allowed(letters: int) -> int:
    """How many typing slips a word of this length may have, and still be no other word."""
    if letters < 5:
        return 0
    return 1 if letters < 8 else 2


def is_within(one: str, other: str, slips: int) -> bool:
    """Whether they differ by at most so many letters added, dropped, changed or swapped."""
    return OSA.distance(one, other, score_cutoff=slips) <= slips
