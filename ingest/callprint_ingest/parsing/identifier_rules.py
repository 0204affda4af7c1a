"""How each kind of identifier is spelt before it is hashed, so that one person's are equal.

Every value keeps its plain spelling, and a rule may add another. Stores have hashes of plain
spellings that cannot be made again, so `_plain` and `_mailbox` may never change what they return.
"""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from callprint_ingest.parsing.batches import BAD_BYTES, FIELD_LIMIT, BadValue
from callprint_ingest.parsing.withheld import is_placeholder, plain_id

Rule = Literal["email", "document", "card", "plain"]
# A kind gets the first of these rules whose pattern is found in its name.
_NAMED: dict[Rule, str] = {
    "email": "e_?mail|^mail$",
    "document": "doc|passport|national|personal|personn|identity|ssn|(^|_)id_(card|n)",
    "card": "card|(^|_)pan$",
}
_SHORTEST = 4
_MOST_VALUES = 4
_MAILBOX = re.compile(r"([^\s<>:\"=']+(?:'[^\s<>@]+)?)\s*@\s*([\w.-]*\w)")
_NOT = "no[nt]?|none|unknown|declined|refused|missing|sin|kein|keine|sans"
_ABOUT = "e?mail|address|customer|has|do|provided|given|available|supplied|known|reply|body|correo"
_FILLER = re.compile(rf"(?:{_ABOUT})*(?:{_NOT})(?:{_ABOUT})*\d*|test|dummy|fake|x+|na")
_MASKED = re.compile(r"[*•…]|\.{3}|x{3}|\bending\b|\blast\b")
_DIGEST = re.compile(r"(?=.*[\d=])[\w+/=:$-]{16,}")
# A date of birth with its century, and four digits more, as in Sweden.
_WITH_CENTURY = re.compile(r"(?:19|20)(\d\d(?:0[1-9]|1[0-2])\d{6})")


@lru_cache(maxsize=256)
def rule_for(kind: str) -> Rule:
    """Choose the rule that a kind's name suggests."""
    return next((rule for rule, words in _NAMED.items() if re.search(words, kind)), "plain")


def spellings(cell: str, rule: Rule) -> set[str]:
    """Give the spellings of each value in a cell.

    If there is none, `BadValue` says why and quotes nothing. Its cause is `missing_field` where the
    cell stands for no value, and `bad_field` where a value was mistyped.
    """
    if len(cell) > FIELD_LIMIT or BAD_BYTES in cell:
        raise BadValue("bad_field", "is too long, or has characters that cannot be read")
    text = unicodedata.normalize("NFKC", cell).casefold()
    found, faults = set[str](), list[BadValue]()
    for value in _values(text)[:_MOST_VALUES]:
        try:
            found |= _of_mailbox(value, rule) if "@" in value else _of_id(value, rule)
        except BadValue as bad:
            faults.append(bad)
    if not found:
        raise faults[0]
    return found


def _values(text: str) -> list[str]:
    """Split a cell into values. A comma parts two only where both are long enough to be whole."""
    if text.count("@") > 1:
        return [part for part in re.split(r"[\s,;|/]+", text) if "@" in part]
    if "@" in text:
        return [text]
    parts = re.split(r"[;|,\n]| / ", text)
    if len(parts) > 1 and all(sum(map(str.isalnum, part)) > _SHORTEST for part in parts):
        return [*parts, text]
    return [text]


def _of_mailbox(value: str, rule: Rule) -> set[str]:
    user, domain = _mailbox(value)
    if rule != "email":
        return {f"{user}@{domain}"}
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)+", domain) or re.search(r"@\S*,\w", value):
        raise BadValue("bad_field", "is not a whole e-mail address: look at the part after the @")
    # Mail to ana+shop@ goes to ana@, and Gmail ignores dots.
    mailbox = user.partition("+")[0] or user
    if domain in ("gmail.com", "googlemail.com"):
        return {f"{user}@{domain}", f"{mailbox.replace('.', '')}@gmail.com"}
    return {f"{user}@{domain}", f"{mailbox}@{domain}"}


def _mailbox(value: str) -> tuple[str, str]:
    """Split an e-mail address at its @. Punctuation is kept, as it tells mailboxes apart."""
    if not (found := _MAILBOX.search(value)) or not found[0].isprintable():
        raise BadValue("bad_field", "is not a whole e-mail address")
    if "*" in value or "•" in value:
        raise BadValue("missing_field", "is masked")
    if is_placeholder(found[1]) or _FILLER.fullmatch(re.sub(r"[\W_]", "", found[1])):
        raise BadValue("missing_field", "is a placeholder")
    return found[1], found[2]


def _of_id(value: str, rule: Rule) -> set[str]:
    is_digest = _DIGEST.fullmatch(value.strip())
    if not is_digest and _MASKED.search(value):
        raise BadValue("missing_field", "is masked")
    plain = _plain(value)
    if rule == "email" and not is_digest:
        raise BadValue("bad_field", "is not an e-mail address: it has no @")
    if rule == "card" and _is_part_of_card(value):
        raise BadValue("missing_field", "is only part of a card's number")
    if rule == "document" and (born := _WITH_CENTURY.fullmatch(plain)):
        return {plain, born[1].lstrip("0")}
    return {plain}


def _plain(value: str) -> str:
    """Keep only an id's letters and digits, without leading zeros."""
    bare = "".join(filter(str.isalnum, plain_id(value) or "")).lstrip("0")
    if len(bare) < _SHORTEST or len(set(bare)) == 1:
        raise BadValue("missing_field", "is a placeholder, is too short, or has lost digits")
    return bare


def _is_part_of_card(value: str) -> bool:
    """Tell whether a value is four digits, perhaps after a brand's name: "4417", "Visa x4417"."""
    return bool(re.fullmatch(r"\W*(?:[a-z ]+\W+x*|x+\W*)?\d{4}\W*", value))
