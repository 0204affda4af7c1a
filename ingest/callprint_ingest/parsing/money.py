"""Amounts of money as billing writes them. One that could be read two ways is never guessed."""

import re
import unicodedata
from decimal import Decimal

from callprint_ingest.parsing.batches import BadValue
from callprint_ingest.parsing.values import text

_CURRENCY = (
    r"(?:[A-Z]{3}|[A-Z]{0,2}[$£¥₠-₿฿]|(?i:euros?|eur|usd|gbp|s?fr|[dns]?kr|zł|kč|ft|lei|tl|r[spm]?"
    r"|ksh|s/|лв|руб|р|грн|円|元|원))\.?"
)
_WRITTEN = re.compile(
    rf"(?P<before>[-+(]?) ?(?:{_CURRENCY})? ?(?P<inner>[-(]?) ?(?P<digits>[\d.,' ]*\d)(?:[.,:]--?)?"
    rf" ?\)? ?(?:{_CURRENCY})? ?(?P<after>[-)]|CR|DR)?"
)
_EXPONENT = re.compile(r"-?\d(?:\.\d+)?[eE][+-]?[01]?\d", re.ASCII)
_BASE64 = re.compile(r"(?=.*[A-Za-z=])(?=[A-Za-z+/\d])(?:[A-Za-z\d+/=]{4}){1,3}")
_LONGEST = 32


def debt(written: str, mark: str | None = None) -> str | None:
    """Read an amount as plain digits, or raise `BadValue`.

    Two spellings of one amount thus make the same event. `mark` is the decimal mark, which only an
    amount such as 1,200 needs.
    """
    if (tidy := text(written)) is None:
        return None
    tidy = unicodedata.normalize("NFKC", tidy).replace("\u2212", "-").replace("\u2019", "'")
    found = _WRITTEN.fullmatch(tidy.strip("'\"=")) if len(tidy) <= _LONGEST else None
    if _EXPONENT.fullmatch(tidy):
        amounts = {Decimal(tidy)}
    elif _BASE64.fullmatch(tidy) and not re.fullmatch(r"\d{2,}[A-Za-z]{2,3}|[A-Z]{3}\d{5,}", tidy):
        remedy = "if it is Debezium's base64, set its decimal.handling.mode=string"
        raise BadValue("bad_field", f"{written!r} is not an amount; {remedy}")
    elif found:
        credit = {found["before"], found["inner"], found["after"]} & {"-", "(", "CR"}
        both = {one: _amount(found["digits"], one) for one in ".,"}
        by_mark = {one: amount for one, amount in both.items() if amount is not None}
        chosen = [by_mark[mark]] if mark and mark in by_mark else by_mark.values()
        amounts = {-amount if credit else amount for amount in chosen}
    else:
        amounts = set()
    if len(amounts) > 1:
        raise BadValue("bad_field", f"{written!r} may be thousands or not; set --decimal-mark")
    if not amounts:
        raise BadValue("bad_field", f"{written!r} is not an amount; write it as 1200.50")
    return unmistakable(f"{amounts.pop().normalize() + 0:f}")


def unmistakable(number: str) -> str:
    """Rewrite a number with a decimal point, so that its decimals cannot pass for thousands."""
    return f"{number}0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", number) else number


def _amount(digits: str, mark: str) -> Decimal | None:
    """Read an amount whose decimal mark is `mark`.

    Returns None if any other mark stands where neither thousands nor lakhs are parted.
    """
    whole, _, part = digits.partition(mark)
    if re.fullmatch(r"\d*|[1-9]\d{0,2}(?:[.,' ]\d{2,3})*[.,' ]\d{3}", whole) and re.fullmatch(
        r"\d*", part
    ):
        return Decimal(f"0{''.join(filter(str.isdecimal, whole))}.{part}")
    return None
