"""Finds phone numbers that are written in two ways, and so would count as two people."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Set
from contextlib import suppress
from itertools import combinations, product
from typing import NamedTuple

import phonenumbers
import polars as pl

from callprint.files.checking.tally import AFTER_DIGITS, SHARED_DIGITS
from callprint_detector.errors import InputError
from callprint_ingest.parsing.batches import BadValue
from callprint_ingest.parsing.dial_plan import DialPlan
from callprint_ingest.parsing.reading import Reading

# Among millions of numbers some end alike by chance, but no one rule explains many of those.
_FEWEST, _LEAST_SHARE = 3, 0.01
_COUNTRY_DIGITS = 3
# Counted ids, such as 1234567 and 11234567, end alike in whole runs.
_SHORTEST_BARE = 9
_MOST_ALIKE = 40
_MOST_RULES = 5


class Split(NamedTuple):
    """A finding that many numbers are written in two ways, with the settings that would mend it."""

    # How many numbers are split, and their share of the lines or of all numbers, whichever is
    # larger.
    numbers: int
    share: float
    example: tuple[str, str]
    # The settings that would join them.
    remedy: str


class _Form(NamedTuple):
    """The prefix and the ending that one spelling puts around the digits that both share."""

    before: str
    after: str


def find_split(lines: Set[str], called: Set[str], reading: Reading) -> Split | None:
    """Find whether many numbers differ from another only by one prefix or ending.

    `lines` are the lines' numbers, and `called` those in calls. Samples of them will do, if they
    were taken by the numbers' last digits.
    """
    numbers = lines | called
    by_rule: dict[tuple[_Form, _Form, int], list[tuple[str, str]]] = defaultdict(list)
    for a, b, shared in _alike_pairs(numbers):
        (form_a, a), (form_b, b) = sorted((_form(number, shared), number) for number in (a, b))
        by_rule[form_a, form_b, shared].append((a, b))

    def share_of(pairs: Collection[tuple[str, str]]) -> float:
        ours = sum(a in lines or b in lines for a, b in pairs)
        return max(len(pairs) / len(numbers), ours / len(lines) if ours >= _FEWEST else 0)

    rules: dict[str, str] = {}
    joined: list[tuple[str, str]] = []
    for (*_, shared), pairs in sorted(by_rule.items(), key=lambda item: (-len(item[1]), item[0])):
        if len(pairs) >= _FEWEST and share_of(pairs) >= _LEAST_SHARE:
            pairs = _best_first(sorted(pairs), lines)
            pattern, prefix = _rule(pairs, shared)
            if rules.setdefault(pattern, prefix) == prefix:
                joined += pairs
    if not joined:
        return None
    shown = ",".join(f"{old}={new}" for old, new in [*reading.rewrite.items(), *rules.items()])
    remedy = f"--rewrite '{','.join(shown.split(',')[: len(reading.rewrite) + _MOST_RULES])}'"
    if not reading.region and (region := _region(*joined[0])):
        remedy = f"--region {region}, or {remedy}"
    return Split(len(joined), share_of(joined), joined[0], remedy)


def _alike_pairs(numbers: Collection[str]) -> Iterator[tuple[str, str, int]]:
    """Yield pairs of numbers that end alike but differ in shape, with how many digits they share.

    A number is paired only with the one that shares most digits with it.
    """
    number = pl.col("number")
    digits = number.str.strip_chars_end(AFTER_DIGITS)
    shape = pl.struct(
        length=number.str.len_bytes(),
        start=number.str.head(1).str.strip_chars("123456789"),
        after=number.str.strip_prefix(digits),
    )
    groups = (
        pl.LazyFrame({"number": list(numbers)}, {"number": pl.String})
        .group_by(end=digits.str.tail(SHARED_DIGITS), shape=shape)
        .agg(number.sort().head(_MOST_ALIKE))
        .filter(pl.len().over("end") > 1, pl.col("end").str.contains(f"[0-9]{{{SHARED_DIGITS}}}"))
        .group_by("end")
        .agg(number)
    )
    for shapes in groups.collect()["number"].to_list():
        for these, those in combinations(sorted(shapes), 2):
            pairs = product(these, those)
            taken: set[str] = set()
            for shared, a, b in sorted(((_shared(a, b), a, b) for a, b in pairs), reverse=True):
                if taken.isdisjoint((a, b)) and _could_be_one(a, b, shared):
                    taken |= {a, b}
                    yield a, b, shared


def _shared(a: str, b: str) -> int:
    """Count the digits in which two numbers end alike."""
    ends = [number.rstrip(AFTER_DIGITS)[::-1] for number in (a, b)]
    common = _common_start(ends)
    return len(common) - len(common.lstrip("0123456789"))


def _common_start(texts: list[str]) -> str:
    first, last = min(texts), max(texts)
    return next((first[:at] for at, char in enumerate(first) if char != last[at]), first)


def _form(number: str, shared: int) -> _Form:
    digits = number.rstrip(AFTER_DIGITS)
    return _Form(digits[:-shared], number[len(digits) :])


def _could_be_one(a: str, b: str, shared: int) -> bool:
    """Tell whether two numbers that end in the same `shared` digits may be one number.

    They may if one has little more than a country code before those digits, or if the other only
    adds digits between that prefix and them.
    """
    if shared < _SHORTEST_BARE and all(n.isdecimal() and n[0] != "0" for n in (a, b)):
        return False
    short, long = sorted((_form(number, shared).before for number in (a, b)), key=len)
    return len(short.lstrip("+0")) <= _COUNTRY_DIGITS or long.startswith(short)


def _best_first(pairs: list[tuple[str, str]], lines: Set[str]) -> list[tuple[str, str]]:
    """Turn the pairs so that the spelling to keep comes first in each.

    That is the plain international one, or else the one that the lines use, or else the shorter.
    """

    def merit(side: int) -> tuple[bool, bool, int, int]:
        first, count = pairs[0][side], sum(pair[side] in lines for pair in pairs)
        return first[-1].isdecimal(), first[0] == "+", count, -len(first)

    return pairs if merit(0) >= merit(1) else [(b, a) for a, b in pairs]


def _rule(pairs: list[tuple[str, str]], shared: int) -> tuple[str, str]:
    """Make the pattern and prefix of a --rewrite rule that turns each second into its first.

    If all the numbers are of one country, the rule names its code, so that it changes no others.
    """
    keep, drop = (_form(number, shared) for number in pairs[0])
    start = _common_start([kept for kept, _ in pairs])
    codes = (f"+{code}" for code in phonenumbers.COUNTRY_CODE_TO_REGION_CODE)
    more = next((code for code in codes if start.startswith(code)), "")[len(keep.before) :]
    return f"{drop.before}{more}{'X' * (shared - len(more))}{drop.after}", keep.before + more


def _region(kept: str, other: str) -> str | None:
    """Give the region whose setting would read `other` as `kept`, if there is one."""
    with suppress(phonenumbers.NumberParseException):
        code = phonenumbers.parse(kept).country_code or 0
        region = phonenumbers.region_code_for_country_code(code)
        if region in phonenumbers.SUPPORTED_REGIONS and DialPlan(region, {}).number(other) == kept:
            return region
    return None


def require_same_spelling(stored: Collection[str], reading: Reading) -> None:
    """Raise InputError if these settings would spell a store's lines otherwise than it does.

    `stored` is a sample of the numbers of its lines. Their next calls would be a stranger's.
    """
    plan = reading.dial_plan()
    home = f"+{phonenumbers.country_code_for_region(reading.region)}" if reading.region else ""
    changed = [(number, now) for number in stored if (now := _read_now(number, plan, home))]
    # A decimal column's ".00" was once taken for digits. A few true numbers end so, but not most.
    scaled = [(n, n[:-2]) for n in stored if n.endswith("00") and _is_valid(n[:-2], reading.region)]
    for found, share in ((changed, 5 * _LEAST_SHARE), (scaled, 0.5)):
        if len(found) > max(_FEWEST, share * len(stored)):
            number, now = found[0]
            raise InputError(
                f"the store has lines such as {number!r}, which would now be read as {now!r}, so "
                "each would be split in two. Use a --region and --rewrite that keep the store's "
                "spelling, or load the history into a new store"
            )


def _read_now(stored: str, plan: DialPlan, home: str) -> str | None:
    """Give a stored number's spelling under this dial plan, or None if it would not change."""
    with suppress(BadValue):
        if (now := plan.number(stored)) != stored:
            return now
        # Digits that begin with a country code may have been stored with the home's before it.
        rest = stored.removeprefix(home)
        if home and plan.number(rest) == f"+{rest}":
            return f"+{rest}"
    return None


def _is_valid(number: str, region: str | None) -> bool:
    with suppress(phonenumbers.NumberParseException):
        text = number if region else f"+{number.removeprefix('+')}"
        return phonenumbers.is_valid_number(phonenumbers.parse(text, region))
    return False
