"""Finds phone numbers in free text, however people write them."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import accumulate

import phonenumbers

_GAP = r"[\s().,/_\u2010-\u2015\u2212-]{0,3}"
_ABROAD = r"(?:\+|00|011)"
# With fewer digits, a number cannot be told from an amount or a date.
_FEWEST_DIGITS = 7
_ANY_NUMBER = re.compile(rf"\(?\+?\d(?:{_GAP}\d){{{_FEWEST_DIGITS - 1},}}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}")
_MOST_DIGITS = 19
# 999 is reserved, and the simulator's.
_COUNTRY_CODES = (*phonenumbers.COUNTRY_CODE_TO_REGION_CODE, 999)


class Spellings:
    """Finds one number: with or without its country code or trunk prefix, however it is spaced.

    An id that is no phone number, or a short code, is found only as a whole word.
    """

    def __init__(self, number: str) -> None:
        self._pattern = re.compile(_pattern_of(number))

    def occur_in(self, text: str) -> bool:
        """Tell whether the text names the number."""
        return bool(self._pattern.search(_plain_digits(text)))

    def replace(self, text: str, by: str) -> str:
        """Put `by` in place of each spelling of the number in the text."""
        for found in reversed(list(self._pattern.finditer(_plain_digits(text)))):
            text = text[: found.start()] + by + text[found.end() :]
        return text


def without_numbers(text: str, by: str) -> str:
    """Put `by` in place of whatever in the text looks like a phone number, and not like a date."""
    return _ANY_NUMBER.sub(lambda found: found[0] if _DATE.fullmatch(found[0]) else by, text)


def in_any_country(digits: str) -> set[str]:
    """List every international number that these digits could be, if dialled within a country."""
    # A first digit of 0, 1 or 8 may be a trunk prefix.
    forms = {digits, digits[1:]} if digits.startswith(("0", "1", "8")) else {digits}
    national = (form for form in forms if len(form) >= _FEWEST_DIGITS - 1)
    return {f"+{code}{form}" for form in national for code in _COUNTRY_CODES}


def possible_numbers(text: str) -> Iterator[str]:
    """Yield every number or id that `Spellings` might find in the text, and many that it won't."""
    text = _plain_digits(text)
    yield from (text, *text.split(), *re.findall(r"\w+|[\w+][\w@:.+-]*\w", text))
    runs = set[str]()
    for run in re.findall(rf"\d(?:{_GAP}\d)+", text):
        groups = re.findall(r"\d+", run)
        for first in range(len(groups)):
            runs.update(accumulate(groups[first : first + _MOST_DIGITS]))
    for digits in runs:
        if _FEWEST_DIGITS - 1 <= len(digits) <= _MOST_DIGITS:
            bare = re.sub(f"^{_ABROAD}", "", digits)
            yield from (digits, f"0{digits}", bare, f"+{bare}", *in_any_country(digits))


def _pattern_of(number: str) -> str:
    """Build the regular expression that matches every spelling of a number."""
    if not re.fullmatch(rf"\+?[0-9]{{{_FEWEST_DIGITS},}}", number):
        return rf"(?<!\w){re.escape(_plain_digits(number))}(?!\w)"
    forms = {number.lstrip("+0")}
    try:
        parsed = phonenumbers.parse(number)
        national = phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.NATIONAL)
        country = _spaced(str(parsed.country_code))
        forms |= {str(parsed.national_number), re.sub(r"\D", "", national)}
    except phonenumbers.NumberParseException:
        # The country code is unassigned, or the number is stored without one.
        country = _spaced(number[1:4]) if number[0] == "+" else r"\d{1,3}"
        forms |= {number[4:]} if number[0] == "+" else set()
    long_enough = (form for form in forms if len(form) >= _FEWEST_DIGITS - 1)
    digits = "|".join(map(_spaced, sorted(long_enough, key=len, reverse=True)))
    needs_mark = "" if number[0] != "+" else "?"
    prefix = rf"(?:(?:{_ABROAD}{_GAP}){needs_mark}{country}{_GAP})?(?:[018]{_GAP})?"
    return rf"(?<!\d)\(?{prefix}(?:{digits or _spaced(number.lstrip('+'))})(?!\d)"


def _spaced(digits: str) -> str:
    return _GAP.join(digits)


def _plain_digits(text: str) -> str:
    """Replace other scripts' digits with ASCII ones, keeping every character's position."""
    return text if text.isascii() else "".join(str(unicodedata.decimal(c, c)) for c in text)
