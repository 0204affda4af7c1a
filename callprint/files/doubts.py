"""Former names. `Intake` now gives these warnings itself."""

from collections import Counter


def warn_of_lines(*_: object) -> None: ...


def warn_of_reasons(*_: object) -> None: ...


def unknown_reasons(*_: object) -> Counter[str]:
    return Counter()


def shared_account(*_: object) -> str | None:
    return None


def two_spellings(*_: object) -> str | None:
    return None
