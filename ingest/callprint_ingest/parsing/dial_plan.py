"""An operator's own way to write numbers: its country, and its rules for prefixes."""

import re
from collections.abc import Mapping

import polars as pl

from callprint_detector.records.calls import Bools
from callprint_ingest.parsing.batches import BadValue
from callprint_ingest.parsing.numbers import normalise, surely_normal

_PATTERN = re.compile(r"([^X]*)(X+)(\*?)([^X]*)")
_MOST_REWRITES = 5


class DialPlan:
    """Gives each number its one spelling.

    A rule `91XXXXXXXXXX: +1` keeps the digits under the X's, and puts `+1` before them. Raises
    ValueError for a rule of another shape.
    """

    def __init__(self, region: str | None, rewrite: Mapping[str, str]) -> None:
        self._region = region
        self._rules = [(_compiled(pattern), prefix) for pattern, prefix in rewrite.items()]

    def number(self, text: str) -> str | None:
        """Spell a number as the rules and the region say, or return None if it is withheld.

        Reading the result again changes nothing.
        """
        number = normalise(text, self._region)
        if not self._rules or number is None:
            return number
        # A rule may name the digits as they were written, or as they were read.
        written = normalise(text, None) or number
        for _ in range(_MOST_REWRITES):
            rewritten = self._rewritten(written) or self._rewritten(number)
            result = normalise(rewritten, self._region) if rewritten else number
            if result is None or result == number == written:
                return result
            number = written = result
        raise BadValue("bad_number", f"{text!r} is rewritten without end; correct --rewrite")

    def leaves_alone(self, texts: pl.Series) -> Bools:
        """Mark the texts that `number` would surely not change, at a hundredth of its cost."""
        normal = surely_normal(texts)
        for rule, _ in self._rules:
            normal = normal & ~texts.str.contains(rule.pattern).fill_null(False).to_numpy()
        return normal

    def _rewritten(self, number: str) -> str | None:
        for rule, prefix in self._rules:
            if found := rule.match(number):
                return prefix + found[1]
        return None


def _compiled(pattern: str) -> re.Pattern[str]:
    parts = _PATTERN.fullmatch(pattern)
    if not parts:
        raise ValueError(
            f"{pattern!r} is no pattern. Write the prefix to drop, an X for each digit to keep, "
            "and the prefix to add, as in 91XXXXXXXXXX=+1"
        )
    before, digits, more, after = parts.groups()
    count = f"{len(digits)}{',' if more else ''}"
    return re.compile(f"^{re.escape(before)}([0-9]{{{count}}}){re.escape(after)}$")
