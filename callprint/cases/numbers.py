"""From a number as somebody typed it to the number that the records have."""

import re
import unicodedata
from contextlib import suppress

from callprint.cases.results import Results
from callprint_cypher.spellings import in_any_country
from callprint_detector.errors import InputError
from callprint_ingest.parsing.reading import Reading

_DIALLED = re.compile(r"[+(\s]*\d[\d\s().,/\u2010-\u2015\u2212-]*")
_ABROAD = re.compile(r"^(00|011)")
# Fewer digits than these, after a leading zero is dropped, would match numbers at random.
_FEWEST_DIGITS = 6


class AmbiguousNumber(InputError):
    """Raised when what was typed could be several people's number."""


def spellings(text: str, reading: Reading) -> list[str]:
    """List the whole numbers that typed text may mean, likeliest first. There may be none."""
    found = []
    with suppress(InputError):
        found.append(reading.typed_number(text))
    if digits := digits_of(text):
        for guess in (f"+{_ABROAD.sub('', digits)}", digits):
            with suppress(InputError):
                found.append(Reading().typed_number(guess))
    return list(dict.fromkeys(found))


def search_parts(text: str, reading: Reading) -> list[str]:
    """List the pieces of text to search for. A number matches if it contains any of them."""
    digits = digits_of(text)
    national = digits.lstrip("0") if len(digits.lstrip("0")) >= _FEWEST_DIGITS else ""
    parts = set(filter(None, [text, *spellings(text, reading), digits, national]))
    # A part that contains another finds nothing more, and each costs a pass over the cases.
    return sorted(part for part in parts if not any(other in part for other in parts - {part}))


def digits_of(text: str) -> str:
    """Return the digits of text that looks like all or part of a phone number, or else ""."""
    # Address books wrap numbers in invisible direction marks.
    visible = "".join(c for c in text if unicodedata.category(c) != "Cf")
    plain = unicodedata.normalize("NFKC", visible).strip()
    return re.sub(r"\D", "", plain) if _DIALLED.fullmatch(plain) else ""


def known_number(results: Results, text: str, reading: Reading) -> str | None:
    """Find the number on record that typed text means. Raises `InputError` if several fit.

    With no region set, a national form is looked for under every country code.
    """
    direct, digits = spellings(text, reading), digits_of(text)
    if found := results.known(direct):
        return next(number for number in direct if number in found)
    if reading.region or not digits or "+" in text or digits.startswith("00"):
        return None
    found = results.known(sorted(in_any_country(digits)))
    if len(found) > 1:
        raise AmbiguousNumber("that number is known in several countries: add its country code")
    return next(iter(found), None)


def resolve(results: Results, text: str, reading: Reading) -> str:
    """Return the number on record that typed text means, or else the text in its normal form.

    Raises `InputError` if the text cannot be a number.
    """
    return known_number(results, text, reading) or reading.typed_number(text)
