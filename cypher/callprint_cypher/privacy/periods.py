"""How long each kind of record is kept."""

from typing import NamedTuple

from callprint_detector.errors import InputError
from callprint_detector.method import Method


class Periods(NamedTuple):
    """Days for which each kind of record is kept. None is for ever."""

    cases: int | None = None
    lines: int | None = None
    audit: int | None = None

    def check(self, method: Method) -> None:
        """Raise `InputError` if a period would delete what this method may still read."""
        needed = max(method.retention, method.window + method.lookback + method.grace)
        for name, days in (("retain_cases", self.cases), ("retain_lines", self.lines)):
            if days is not None and days < needed:
                raise InputError(
                    f"{name} is {days} days, but the method looks back {needed}: "
                    "set it to at least that. Nothing was deleted"
                )
