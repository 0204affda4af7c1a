"""Line events: what billing says has happened to a number."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

Kind = Literal[
    "connected", "suspended", "restored", "disconnected", "settled", "unrelated", "related"
]
# The events that say whose line the number in `other` is.
ABOUT_ANOTHER = ("unrelated", "related")
# What events tell of a line. Each is a field of both `LineEvent` and `Line`.
DETAILS = ("account", "segment", "name", "address", "device", "dealer", "region")

# The reason on a `connected` event that gives a line's own activation time, as a snapshot does.
ACTIVATION = "activation"
# The reasons of lines that ended because their number went to someone else, or because their
# customer took another number.
RECYCLED, RENUMBERED = "recycled", "renumbered"
# Stands for the reason of a cut that has none.
NO_REASON = "none"


class LineEvent(NamedTuple):
    """One fact from billing about one number. `settled` means that a debt was paid."""

    number: str
    event: Kind
    time: int
    reason: str | None = None
    account: str | None = None
    segment: str | None = None
    name: str | None = None
    address: str | None = None
    device: str | None = None
    void: bool = False
    # A decimal in plain digits, such as "120.5": text, so that no float ever rounds it.
    debt: str | None = None
    # Another line's number. On a connection or a disconnection, it names a change of number.
    other: str | None = None
    # Keyed hashes, each as `KIND:HASH`, in order and with a space between them.
    identifiers: str | None = None
    dealer: str | None = None
    region: str | None = None


@lru_cache(maxsize=1024)
def reason_code(text: str) -> str:
    """One spelling for "Non-Payment", "NON_PAYMENT" and "nonpayment"."""
    return re.sub(r"[\s_-]", "", text).casefold()
