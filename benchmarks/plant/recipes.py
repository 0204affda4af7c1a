"""What each scenario of the accuracy tables plants."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Recipe:
    """One planting is made for each of `cuts`, `copies` times over, under numbers of its own."""

    # The log's days on which churn starts, and the days of calls kept before and after.
    cuts: tuple[int, ...]
    copies: int
    history: int = 90
    after: int = 16
    # A subscriber has so many contacts in the whole log. The others are off-net.
    min_contacts: int = 25
    # Shares of the subscribers.
    returners: float = 0.03
    leavers: float = 0.05
    joiners: float = 0.12
    # Over more than one day, a returner also comes back from 7 days before the cut to 21 after.
    churn_days: int = 1
    # Leaving and joining concentrate in the same neighbourhoods.
    clustered: bool = False
    # The log's own (new, old) changes of number, on the day of the cut.
    switches: tuple[tuple[str, str], ...] = ()
    # After so many days, a returner's new line is cut too, and they come back on a third.
    again: int | None = None


def _rare(cuts: tuple[int, ...], copies: int, history: int, after: int) -> Recipe:
    """One new line in seventy is a returner, as is one defaulter in ten."""
    shares = {"returners": 0.003, "leavers": 0.027, "joiners": 0.2}
    return Recipe(cuts, copies, history, after, churn_days=20, **shares)


_FRIENDS = Recipe((300, 330, 360, 390), 6)
_VAST = (("300", "200"), ("309", "1"), ("306", "5"), ("397", "2"), ("360", "3"))
RECIPES = {
    "email": Recipe((150, 300, 420), 2, min_contacts=0),
    "friends": _FRIENDS,
    "friends-clustered": replace(_FRIENDS, clustered=True),
    "friends-none": replace(_FRIENDS, returners=0, leavers=0.08),
    "friends-rolling": Recipe((300, 330, 360), 8, after=67, churn_days=30),
    "reality": Recipe((45, 55, 65, 75), 8, history=45),
    "reality-rolling": Recipe((40, 45, 50), 10, history=40, after=52, churn_days=15),
    "vast": Recipe((7,), 1, 7, 3, 0, returners=0, leavers=0.025, joiners=0.05, switches=_VAST),
    "rare-friends": _rare((290, 310, 330, 350), 35, history=60, after=60),
    "rare-reality": _rare((39, 42, 45, 48), 50, history=38, after=55),
}
