"""The types by which long work reports its progress, without knowing who listens."""

from collections.abc import Callable

Advance = Callable[[int], None]
# Given a kind of work ("bytes", "records", "ticks" and so on) and its amount, starts a bar.
Track = Callable[[str, int], Advance]


def untracked(what: str, total: int) -> Advance:
    """Ignore all progress. This is the `Track` to pass when nobody is watching."""
    return lambda count: None
