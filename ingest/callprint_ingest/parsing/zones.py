"""Time zones, by the names that settings give them."""

from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo


def zone_named(name: str) -> tzinfo:
    """Give the IANA zone or the fixed offset with this name, or raise ValueError."""
    if name.upper() in ("UTC", "GMT", "Z"):
        return UTC
    with suppress(ValueError, LookupError, OSError):
        if name.startswith(("+", "-")):
            return datetime.strptime(name, "%z").tzinfo or UTC
        return ZoneInfo(name)
    raise ValueError(f"unknown zone {name!r}; use a name such as Europe/Rome, or +02:00")
