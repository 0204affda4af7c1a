"""The dealers' ranking, as the page and the API ask for it."""

from flask import abort, request

from callprint.cases.dealers import DealerRate, rank_dealers, returners
from callprint.cases.debts import read_debts
from callprint.console.backend import backend

_USUAL_DAYS, _MOST_DAYS = 90, 3660


def read_dealers() -> tuple[int, list[DealerRate]]:
    """The query string's `days`, and the ranking over the lines connected in so many days."""
    days = request.args.get("days", type=int) if request.args.get("days") else _USUAL_DAYS
    if days is None or not 0 < days <= _MOST_DAYS:
        abort(400, f"days: give a whole number from 1 to {_MOST_DAYS}.")
    results = backend().results()
    # A line that was there when the history began was never examined.
    ticks = range(max(results.start + 1, results.closed + 1 - days), results.closed + 1)
    sold = backend().casebook.activations(ticks)
    return days, rank_dealers(sold, returners(read_debts(results), ticks))
