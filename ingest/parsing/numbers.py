"""One spelling for each phone number. Ids that are not phone numbers stay as they are."""

import re
import unicodedata
from functools import cache, lru_cache
from urllib.parse import unquote

import phonenumbers
import polars as pl
from phonenumbers import PhoneMetadata, PhoneNumber, PhoneNumberFormat, ValidationResult

from detector.errors import InputError
from detector.records.calls import Bools
from ingest.parsing.batches import BadValue, check_length

# How databases and data frames export a null.
NULLS = frozenset({"", "-", "#n/a", "<na>", "\\n", "n/a", "na", "nan", "none", "null"})

WITHHELD = NULLS | {"anonymous", "private", "restricted", "unavailable", "unknown", "withheld"}
# Zeros, and ANONYMOUS, RESTRICTED, BLOCKED, UNKNOWN and UNAVAILABLE on a keypad.
_WITHHELD_DIGITS = re.compile(r"\+?(0+|266696687|7378742833|2562533|8656696|86282452253)")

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
_SIP = re.compile(r"sips?:([^@;]*)[^@]*(?:@([^:;?]*).*)?", re.IGNORECASE)
_DIALLED = re.compile(r"\(?(\+?)[ (]*\d[\d ().,/\u2010-\u2015\u2212-]+")
_SHORTEST_PUNCTUATED = 7
_SHORTEST_INTERNATIONAL = 11


@lru_cache(maxsize=1 << 19)
def normalise(text: str, region: str | None = None) -> str | None:
    """The number in E.164 if it can be, else the id as given; None if the party is withheld.

    Normalising the result changes nothing, with the same region or with none.
    Raises `BadValue` for text that can name nobody reliably.
    """
    check_length(text)
    number = text.strip()
    if not number.isascii():
        # Address books wrap numbers in invisible direction marks.
        visible = "".join(c for c in number if unicodedata.category(c) != "Cf")
        number = unicodedata.normalize("NFKC", visible).strip()
    if not number.isprintable():
        raise BadValue("bad_number", f"{text!r} holds a control character")
    if number.lower() in WITHHELD:
        return None
    refuse_scientific(number)
    number = _respelled(number, region)
    if _WITHHELD_DIGITS.fullmatch(number):
        return None
    return number if number == text else normalise(number, region)


def typed_number(text: str, region: str | None) -> str:
    """A number that a user asks about, spelt as the records' numbers are."""
    try:
        number = normalise(text, region)
    except BadValue as bad:
        raise InputError(str(bad)) from None
    if number is None:
        raise InputError(f"{text!r} is empty or withheld, and names nobody")
    return number


def surely_normal(texts: pl.Series) -> Bools:
    """Marks E.164 numbers that `normalise` would leave alone, at a hundredth of its cost."""
    text = pl.first()
    normal = text.str.contains(r"^\+[1-9][0-9]{6,14}$") & ~text.str.contains(_doubtful())
    return texts.to_frame().select(normal.fill_null(False)).to_series().to_numpy()


def refuse_scientific(text: str) -> None:
    if _SCIENTIFIC.fullmatch(text):
        raise BadValue(
            "spreadsheet",
            f"{text!r} has lost digits to a spreadsheet's scientific notation; "
            "export it again with the column as text",
        )


@cache
def _doubtful() -> str:
    """A pattern for +digits that are withheld, or have a trunk prefix after the country code."""
    starts = [f"{_WITHHELD_DIGITS.pattern}$"]
    for code, regions in phonenumbers.COUNTRY_CODE_TO_REGION_CODE.items():
        plan = PhoneMetadata.metadata_for_region_or_calling_code(code, regions[0])
        if plan and plan.national_prefix_for_parsing:
            starts.append(f"{code}(?:{plan.national_prefix_for_parsing})")
    return rf"^\+(?:{'|'.join(starts)})".replace(r"\d", "[0-9]")


def _respelled(text: str, region: str | None) -> str:
    """One step towards the normal form."""
    if wrapped := _WRAPPERS.fullmatch(text):
        return wrapped[wrapped.lastindex or 0]
    if sip := _SIP.fullmatch(text):
        user, host = unquote(sip[1]), sip[2]
        if not host or user.lower() in WITHHELD or _DIALLED.fullmatch(user):
            return user
        return f"sip:{sip[1]}@{host.lower()}"
    if dialled := _DIALLED.fullmatch(text):
        plus, digits = dialled[1], phonenumbers.normalize_digits_only(text)
        if _WITHHELD_DIGITS.fullmatch(digits):
            return digits
        if len(digits) >= _SHORTEST_PUNCTUATED:
            return _e164(plus + digits, region) or plus + digits
    return text


def _e164(digits: str, region: str | None) -> str | None:
    number = _parsed(digits, region)
    if region and digits[0] not in "+0" and len(digits) >= _SHORTEST_INTERNATIONAL:
        # Switches write foreign numbers with a country code and no plus.
        abroad = _parsed(f"+{digits}", None)
        at_home = number and phonenumbers.is_valid_number(number)
        if not at_home and abroad and phonenumbers.is_valid_number(abroad):
            number = abroad
    return phonenumbers.format_number(number, PhoneNumberFormat.E164) if number else None


def _parsed(digits: str, region: str | None) -> PhoneNumber | None:
    """Length is the only test: ranges are opened faster than the library learns of them."""
    try:
        number = phonenumbers.parse(digits, region)
    except phonenumbers.NumberParseException:
        return None
    whole = phonenumbers.is_possible_number_with_reason(number) == ValidationResult.IS_POSSIBLE
    return number if whole else None
