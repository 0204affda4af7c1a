"""A customer's identifiers, such as a document's number, as keyed hashes.

A hash begins with a mark of its key, so that one made with another key is known for what it is.
"""

import hmac
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from pydantic import SecretStr

from callprint_detector.errors import InputError
from callprint_detector.records.lines import LineEvent
from callprint_ingest.parsing.batches import HASHED, BadValue
from callprint_ingest.parsing.identifier_rules import Rule, rule_for, spellings

# Comes before the kind in the name of a field that has one identifier.
IDENTIFIER = "identifiers."
MOST_KINDS = 16
NEEDS_KEY = (
    "identifiers are stored only as keyed hashes: set CALLPRINT_IDENTIFIER_KEY, or "
    "CALLPRINT_IDENTIFIER_KEY_FILE, to 32 or more random characters, and keep them"
)


def hashed(
    values: Mapping[str, str], key: SecretStr | None, rules: Mapping[str, Rule] = {}
) -> str | None:
    """Hash values, given by kind, into the text of `LineEvent.identifiers`.

    Returns None if none of them identifies anybody. Without a key the hashes protect nothing, and
    are only for work that stores nothing.
    """
    words: set[str] = set()
    for name, value in sorted(values.items())[:MOST_KINDS]:
        if kind := kind_of(name):
            with suppress(BadValue):
                words |= hashes_of(kind, value, key, rules)
    return " ".join(sorted(words)) or None


def hashes_of(kind: str, cell: str, key: SecretStr | None, rules: Mapping[str, Rule]) -> set[str]:
    """Give `KIND:HASH` for each spelling of each value in a cell, or raise `BadValue` if none."""
    secret, mark = key.get_secret_value().encode() if key else b"", key_mark(key)
    if cell.startswith(HASHED):
        ready = cell.removeprefix(HASHED).split()
        if not ready or not all(re.fullmatch(f"{mark}[0-9a-f]{{24}}", one) for one in ready):
            raise BadValue("bad_field", "is a hash under another key")
        return {f"{kind}:{one}" for one in ready}
    return {
        f"{kind}:{mark}{hmac.digest(secret, f'{kind}:{spelt}'.encode(), 'sha256')[:12].hex()}"
        for spelt in spellings(cell, rules.get(kind) or rule_for(kind))
    }


def kinds_in(identifiers: str | None) -> set[str]:
    """Give the kinds that the text of a `LineEvent.identifiers` has."""
    return {word.partition(":")[0] for word in (identifiers or "").split()}


def kind_of(name: str) -> str | None:
    """Give a kind's one spelling, or None if `name` cannot be a kind's name."""
    kind = re.sub("[ -]", "_", name.strip().lower())
    usable = re.fullmatch("[a-z][a-z0-9_]{0,39}", kind) and kind != "name_and_address"
    return kind if usable else None


def key_mark(key: SecretStr | None) -> str:
    """Give the mark with which every hash under this key begins."""
    return hmac.digest(key.get_secret_value().encode() if key else b"", b"", "sha256")[:4].hex()


def require_keyed(events: Iterable[LineEvent]) -> None:
    """Raise InputError if these events were read with no key, and so may not leave the process."""
    unkeyed = f":{key_mark(None)}"
    if any(event.identifiers and unkeyed in event.identifiers for event in events):
        raise InputError(NEEDS_KEY)
