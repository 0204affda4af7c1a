"""Hides the phone numbers that error messages quote, so that the messages can be logged."""

import re

_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
_DATE = r"(?<![\d+])(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?)(?![\d./-])"
# Seven digits or more, whatever single marks or escapes stand among them.
_DATE_OR_NUMBER = re.compile(rf"({_DATE})|\d(?:(?:\\\w|[^\w:]){{0,3}}\d){{6,}}")
_KEPT = 4


def masked(message: str) -> str:
    """Mask the digits of each long number that stands in quotes.

    Its shape and its first characters stay, as they show how it was written.
    """

    def number(found: re.Match[str]) -> str:
        return found[1] or found[0][:_KEPT] + re.sub(r"\d", "#", found[0][_KEPT:])

    return _QUOTED.sub(lambda quoted: _DATE_OR_NUMBER.sub(number, quoted[0]), message)
