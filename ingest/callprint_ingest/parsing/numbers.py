"""One spelling for each phone number. Ids that are not phone numbers stay as they are."""

import re
import unicodedata
from functools import cache, lru_cache
from urllib.parse import unquote

import numpy as np
import phonenumbers
import polars as pl
from phonenumbers import (
    PhoneMetadata,
    PhoneNumber,
    PhoneNumberFormat,
    PhoneNumberType,
    ValidationResult,
)

from callprint_detector.records.calls import Bools
from callprint_ingest.parsing.batches import BadValue, check_text
from callprint_ingest.parsing.withheld import WITHHELD_DIGITS, is_withheld

# The sign or the point is required, since a hash may be all digits but for one "e".
_SCIENTIFIC = re.compile(r"\+?\d(?:[.,]\d+e[+-]?|e\+)\d{1,3}", re.IGNORECASE)
_WRAPPERS = re.compile(
    r"""
      ="(.*)" | '(.*?)'?                    # a spreadsheet's ways to keep digits as text
    | (\+?\d+)[.,]0                         # a whole number that went through a float
    | [^<>]*<([^<>]*)>(?:;.*)?              # a display name before the address
    | (?:tel|whatsapp):([^;]*)(?:;.*)?
    """,
    re.IGNORECASE | re.VERBOSE,
)
_LONG = r"\+?\d{7,}"
# What else may stand around a whole number, and the number without it.
_DRESSINGS = [
    (re.compile(pattern, re.ASCII), plain)
    for pattern, plain in [
        # A decimal column's scale, a dialler's last key, the filler of packed digits.
        (rf"({_LONG})(?:[.,]0+|#)", r"\1"),
        (r"(\+\d{7,}|\d{9,13})F+", r"\1"),
        # A code that shows or hides the caller.
        (rf"(?:\*67|\*82|[*#]31#)({_LONG})", r"\1"),
        (r"(?i)(?:tel|sips?):([\d-]+);phone-context=(\+[\d-]+)(?:[;@].*)?", r"\2\1"),
        # An address with no scheme, and a switch's channel.
        (rf"({_LONG})[;@].*", r"\1"),
        (rf"(?i)(?:(?:pj)?sip|iax2|local|dahdi|sofia)/(?:[\w.-]+/)*({_LONG})(?:@.*)?", r"\1"),
        (r"%2[Bb](\d{7,})", r"+\1"),
        (r"\+521([2-9]\d{9})", r"+52\1"),
    ]
]
_MASKED = re.compile(r"(?=.*\d)(?=.*[*xX#•?]{2})\+?(?:[ ().-]*[\d*xX#•?]){7,}")
# A balance check, a top-up or a feature: *100#, *141*CODE#, *97. Not the caller's #31#NUMBER#.
_SERVICE_CODE = re.compile(r"(?![*#]31#\d|\*(?:67|82)\d{7})[*#][\d*#+]*\d[\d*#]*#|[*#]\d{1,5}")
_SIP = re.compile(r"sips?:([^@;]*)[^@]*(?:@([^:;?]*).*)?", re.IGNORECASE)
_DIALLED = re.compile(r"\(?(\+?)[ (]*\d[\d ().,/\u2010-\u2015\u2212-]+")
_SHORTEST_PUNCTUATED = 7
_SHORTEST_INTERNATIONAL = 11
# By its count of digits, the least that an E.164 number can be.
_LEAST = np.array([10 ** (digits - 1) if 7 <= digits <= 15 else np.inf for digits in range(17)])


@lru_cache(maxsize=1 << 19)
def normalise(text: str, region: str | None = None) -> str | None:
    """Spell a number in E.164 if it can be, and leave any other id as given.

    Returns None if the party is withheld, and raises `BadValue` for text that can name nobody
    reliably. Normalising the result changes nothing, with the same region or with none.
    """
    check_text(text)
    number = text.strip()
    if not number.isascii():
        # Address books wrap numbers in invisible direction marks.
        visible = "".join(c for c in number if unicodedata.category(c) != "Cf")
        number = unicodedata.normalize("NFKC", visible).strip()
    if not number.isprintable():
        raise BadValue("bad_number", f"{text!r} has a control character")
    if is_withheld(number):
        return None
    if _SERVICE_CODE.fullmatch(number):
        return None
    refuse_scientific(number)
    if _MASKED.fullmatch(number):
        detail = f"{text!r} has masked digits, so strangers would share it; export whole numbers"
        raise BadValue("bad_number", f"{detail}, or hashes of them")
    number = _respelled(number, region)
    if WITHHELD_DIGITS.fullmatch(number):
        return None
    return number if number == text else normalise(number, region)


def surely_normal(texts: pl.Series) -> Bools:
    """Mark the E.164 numbers that `normalise` would leave alone, at a hundredth of its cost."""
    # A plus and 7 to 15 digits, the first not 0. A pattern would take three times as long.
    digits = texts.str.len_bytes().fill_null(0).to_numpy().astype(np.int64) - 1
    value = texts.cast(pl.Int64, strict=False).fill_null(0).to_numpy()
    plain = (texts.str.starts_with("+") & ~texts.str.contains(_doubtful())).fill_null(False)
    return np.asarray(plain.to_numpy() & (value >= _LEAST.take(digits, mode="clip")))


def refuse_scientific(text: str) -> None:
    """Raise `BadValue` for an id that a spreadsheet has rounded."""
    if _SCIENTIFIC.fullmatch(text):
        raise BadValue(
            "spreadsheet",
            f"{text!r} has lost digits to a spreadsheet's scientific notation; "
            "export it again with the column as text",
        )


@cache
def _doubtful() -> str:
    """Build a pattern for +digits that are withheld, or have a trunk prefix after the country."""
    starts = [f"{WITHHELD_DIGITS.pattern}$", "521"]
    for code, regions in phonenumbers.COUNTRY_CODE_TO_REGION_CODE.items():
        plan = PhoneMetadata.metadata_for_region_or_calling_code(code, regions[0])
        if plan and plan.national_prefix_for_parsing:
            starts.append(f"{code}(?:{plan.national_prefix_for_parsing})")
    return rf"^\+(?:{'|'.join(starts)})".replace(r"\d", "[0-9]")


def _respelled(text: str, region: str | None) -> str:
    """Take one step towards the normal form. `normalise` repeats it until nothing changes."""
    for pattern, plain in _DRESSINGS:
        if dressed := pattern.fullmatch(text):
            return dressed.expand(plain)
    if wrapped := _WRAPPERS.fullmatch(text):
        return wrapped[wrapped.lastindex or 0]
    if sip := _SIP.fullmatch(text):
        user, host = unquote(sip[1]), sip[2]
        if not host or is_withheld(user) or _DIALLED.fullmatch(user):
            return user
        return f"sip:{sip[1]}@{host.lower()}"
    if "@" in text[1:] and is_withheld(text.partition("@")[0]):
        return ""
    if dialled := _DIALLED.fullmatch(text):
        plus, digits = dialled[1], phonenumbers.normalize_digits_only(text)
        if WITHHELD_DIGITS.fullmatch(digits):
            return digits
        if len(digits) >= _SHORTEST_PUNCTUATED:
            return _e164(plus + digits, region) or plus + digits
    return text


def _e164(digits: str, region: str | None) -> str | None:
    number = _parsed(digits, region)
    if region and digits[0] not in "+0" and len(digits) >= _SHORTEST_INTERNATIONAL:
        # Switches write numbers with a country code and no plus.
        whole = _parsed(f"+{digits}", None)
        at_home = number and phonenumbers.is_valid_number(number)
        if whole and phonenumbers.is_valid_number(whole):
            doubtful = number and _lacks_trunk_prefix(number, whole, digits)
            number = whole if doubtful or not at_home else number
    if number is None and region:
        return _former_mexican(digits, region)
    return phonenumbers.format_number(number, PhoneNumberFormat.E164) if number else None


def _lacks_trunk_prefix(national: PhoneNumber, whole: PhoneNumber, digits: str) -> bool:
    """Tell whether digits that are valid both ways are likelier to begin with a country code.

    Where numbers vary in length, as in Germany, almost any digits pass for a fixed line. But a
    fixed line's number would have been written with its trunk prefix.
    """
    return (
        phonenumbers.national_significant_number(national) == digits
        and phonenumbers.number_type(national) != PhoneNumberType.MOBILE
        and (whole.country_code == national.country_code or len(digits) > _SHORTEST_INTERNATIONAL)
    )


def _former_mexican(digits: str, region: str) -> str | None:
    """Read a Mexican number with a prefix that ended in 2019, which `phonenumbers` has dropped."""
    prefixes = "(?:00)?521|04[45]|01" if region == "MX" else "(?:00|011)?521"
    found = re.fullmatch(rf"(?:{prefixes})([2-9]\d{{9}})", digits)
    return f"+52{found[1]}" if found else None


def _parsed(digits: str, region: str | None) -> PhoneNumber | None:
    """Parse a number if its length is possible. Ranges open faster than the library learns them."""
    try:
        number = phonenumbers.parse(digits, region)
    except phonenumbers.NumberParseException:
        return None
    whole = phonenumbers.is_possible_number_with_reason(number) == ValidationResult.IS_POSSIBLE
    return number if whole else None
