"""The dealers' ranking, as the page, the API and the month's pack ask for it."""

from flask import abort, request

from callprint.cases.dealers import DealerRate, by_dealer, rank_dealers, returners
from callprint.console.backend import Backend, backend
from callprint.console.figures.kept import Figure

_USUAL_DAYS, MOST_DAYS = 90, 3660


def read_dealers() -> tuple[int, Figure[list[DealerRate]]]:
    """Give the query string's `days`, and the ranking over the lines connected in so many days."""
    days = request.args.get("days", type=int) if request.args.get("days") else _USUAL_DAYS
    if days is None or not 0 < days <= MOST_DAYS:
        abort(400, f"days: give a whole number from 1 to {MOST_DAYS}.")
    ours = backend()
    return days, ours.kept.get(
        ("dealers", days), lambda: ranked(ours, _last(ours, days)), money=True
    )


def ranked(backend: Backend, ticks: range) -> list[DealerRate]:
    """Rank the dealers by the lines that they connected on these ticks."""
    sold = backend.casebook.activations(ticks)
    return rank_dealers(sold, by_dealer(returners(backend.ledger().value, ticks), sold))


def counted_returners(backend: Backend, days: int, dealer: str | None) -> tuple[str, ...]:
    """Give the ids of the cases that the ranking over so many days counts, for a dealer or all."""

    def work_out() -> tuple[str, ...]:
        found = returners(backend.ledger().value, _last(backend, days))
        return tuple(one.id for one in found if dealer in (None, (one.dealer or "").lower()))

    return backend.kept.get(("returners", days, dealer), work_out, money=True).value


def _last(backend: Backend, days: int) -> range:
    state = backend.store.state()
    # A line that was there when the history began was never examined.
    return range(max(state.start + 1, state.closed + 1 - days), state.closed + 1)
