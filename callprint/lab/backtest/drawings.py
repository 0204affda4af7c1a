"""The charts of a backtest's page. A function returns None if its chart would be empty."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from math import floor, log10

from markupsafe import Markup

from callprint.cases.proportions import Proportion
from callprint.lab.backtest.money import Money
from callprint.lab.backtest.results import Result
from callprint.lab.backtest.wording import TIERS
from callprint.reports import charts
from callprint.reports.charts import Axis, Colour, Series
from callprint.reports.pages import percent

_NULLS: Mapping[str, tuple[str, Colour]] = {
    "controls": ("Comparable lines", "blue"),
    "er": ("Erdős–Rényi", "orange"),
    "ws": ("Watts–Strogatz", "green"),
    "ba": ("Barabási–Albert", "purple"),
    "chung-lu": ("Chung–Lu", "red"),
}
# On most graphs Barabási–Albert gives the very same curve, which shows through the dashes.
_DASHED = "Chung–Lu"
_MOST_SHARED = 15


def title_of(null: str) -> str:
    """Give a null's name as the report shows it."""
    return _null(null)[0]


def _null(name: str) -> tuple[str, Colour]:
    return _NULLS.get(name, (name, "grey"))


def _shares(
    name: str,
    colour: Colour,
    shares: Iterable[tuple[float, Proportion]],
    *,
    band: bool = False,
    dots: bool = True,
) -> Series:
    """Make a series of shares by their x. With `band`, their intervals are drawn around it."""
    known = [(x, share.value, share) for x, share in shares if share.value is not None]
    ends = [(share.low, share.high) for *_, share in known] if band else []
    points = [(x, value) for x, value, _ in known]
    return Series(name, points, colour, ends, dashed=name == _DASHED, dots=dots)


def _share_axis(label: str, fitting: Iterable[Series] = ()) -> Axis:
    """Make an axis from 0 to 100%, or to the round share that the `fitting` series stay under."""
    most = max((y for series in fitting for _, y in series.points), default=1)
    top = next((top for top in (0.1, 0.2, 0.3, 0.5) if most <= top), 1)
    return Axis(label, 0, top, form=percent)


def _q_axis(result: Result) -> Axis:
    levels = [level.q for level in result.nulls[result.null].levels]
    ticks = [q for q, after in pairwise([*levels, 9]) if after > 1.3 * q]
    return Axis(
        "q, the promised false share", levels[0], levels[-1], log=True, form=percent, ticks=ticks
    )


def _day_axis(result: Result) -> Axis:
    return Axis(f"Days from {result.first_closed}", 0, len(result.days) - 1, whole=True)


def _promise(axis: Axis) -> Series:
    qs = [axis.low * (axis.high / axis.low) ** (step / 30) for step in range(30)] + [axis.high]
    return Series("The promise", [(q, q) for q in qs], "grey", dashed=True)


def false_share(result: Result) -> Markup:
    """Draw the false share of alerts against q."""
    levels, x = result.nulls[result.null].levels, _q_axis(result)
    series = [
        _shares(
            "On the busiest day",
            "blue",
            ((at.q, at.window_false_share) for at in levels),
            band=True,
        ),
        _shares("Ever", "orange", ((at.q, at.false_share) for at in levels), band=True),
        _promise(x),
    ]
    return charts.lines("False share against q", x, _share_axis("False alerts", series), series)


def recall(result: Result) -> Markup:
    """Draw recall against q, under the share of returners who could be tested."""
    shares = ((at.q, at.recall) for at in result.nulls[result.null].levels)
    series = [_shares("Found", "blue", shares, band=True)]
    if (quiet := result.too_quiet.value) is not None:
        x = _q_axis(result)
        ceiling = [(x.low, 1 - quiet), (x.high, 1 - quiet)]
        series.append(Series("Made enough calls to be tested", ceiling, "grey", dashed=True))
    return charts.lines("Recall against q", _q_axis(result), _share_axis("Returners"), series)


def false_by_day(result: Result) -> Markup:
    """Draw the false share on each day, and of all alerts so far."""
    days, x = list(enumerate(result.days)), _day_axis(result)
    windows = ((at, day.window_false_share) for at, day in days)
    series = [
        _shares("Standing that day", "blue", windows, dots=False),
        _shares("Ever", "orange", ((at, day.false_share) for at, day in days), dots=False),
        Series("The promise", [(x.low, result.q), (x.high, result.q)], "grey", dashed=True),
    ]
    return charts.lines("False share by day", x, _share_axis("False alerts", series), series)


def by_days(result: Result) -> Markup:
    """Draw each tier's recall by the age of the new line."""
    colours: tuple[Colour, ...] = ("blue", "green", "orange")
    series = [
        _shares(TIERS[depth.down_to], colour, depth.recall_by_days.items())
        for depth, colour in zip(result.queue.depths, colours, strict=True)
    ]
    days = list(result.queue.depths[0].recall_by_days)
    x = Axis("Days since connection", days[0], days[-1], log=True, ticks=days)
    return charts.lines("Recall by days", x, _share_axis("Returners found"), series[::-1])


def by_effort(result: Result) -> Markup | None:
    """Draw what a team finds, by how many cases it opens in a day."""
    if not (efforts := result.queue.efforts):
        return None
    paces = [one.cases_a_day for one in efforts]
    series = [
        _shares("Returners found", "blue", ((e.cases_a_day, e.recall) for e in efforts), band=True),
        _shares("False cases", "orange", ((e.cases_a_day, e.false_share) for e in efforts)),
    ]
    x = Axis("Cases opened a day", paces[0], paces[-1], log=True, ticks=paces)
    return charts.lines("Recall by cases opened a day", x, _share_axis("Share"), series)


def chances(result: Result) -> Markup | None:
    """Draw the share of cases that was right, against their mean chance."""
    if not (bands := result.queue.chances):
        return None
    series = [
        _shares("Cases", "blue", ((band.mean_chance, band.right) for band in bands), band=True),
        Series("Exactly as claimed", [(0, 0), (1, 1)], "grey", dashed=True),
    ]
    x = Axis("Mean chance, as first raised", 0, 1, form=percent)
    return charts.lines("Chance against the truth", x, _share_axis("Right"), series)


def net(result: Result) -> Markup | None:
    """Draw the net gain, by how many cases are worked in a month."""

    def curve(name: str, colour: Colour, money: Money) -> Series:
        points = [(0.0, 0.0), *((one.cases, one.net) for one in money.by_chance)]
        return Series(
            name, points, colour, dashed=money is not result.money, dots=money is result.money
        )

    if not result.money.by_chance:
        return None
    series = [curve("Likeliest cases first", "blue", result.money)]
    if result.against:
        series.append(curve("Other settings", "purple", result.against.money))
    if best := result.money.best:
        series.append(Series("Best place to stop", [(best.cases, best.net)], "orange"))
    cases, nets = zip(*(point for one in series for point in one.points), strict=True)
    x = Axis("Cases a month", 0, 1.05 * max(cases))
    y = Axis("Net a month", 1.1 * min(nets), 1.1 * max(nets), form=_short)
    return charts.lines("Net by cases worked", x, y, series)


def _short(amount: float) -> str:
    units = ((1e9, "bn"), (1e6, "m"), (1e3, "k"))
    size, letter = next((one for one in units if abs(amount) >= one[0]), (1, ""))
    return f"{amount / size:.3g}{letter}"


def nulls_false(result: Result) -> Markup:
    """Draw each null's false share against q."""
    series = [
        _shares(*_null(name), ((at.q, at.window_false_share) for at in null.levels))
        for name, null in result.nulls.items()
    ]
    x, y = _q_axis(result), _share_axis("False alerts on the busiest day")
    return charts.lines("Each method's false share", x, y, [*series, _promise(x)])


def nulls_recall(result: Result) -> Markup | None:
    """Draw each null's recall against q."""
    if result.own_labels:
        return None
    series = [
        _shares(*_null(name), ((at.q, at.recall) for at in null.levels))
        for name, null in result.nulls.items()
    ]
    return charts.lines("Each method's recall", _q_axis(result), _share_axis("Returners"), series)


def calibration(result: Result) -> Markup | None:
    """Draw how often honest lines get small p-values, under each null."""
    if not result.nulls[result.null].calibration[-1][1].total:
        return None
    series = [
        _shares(*_null(name), ((p, share) for p, share in null.calibration if share.count))
        for name, null in result.nulls.items()
    ]
    ps = [p for p, _ in result.nulls[result.null].calibration]
    exact = Series("Calibrated", [(ps[0], ps[0]), (ps[-1], ps[-1])], "grey", dashed=True)
    x = Axis("p-value", ps[0], ps[-1], log=True, form=charts.power)
    y = Axis("Share of honest tests at or under it", ps[0], 1, log=True, form=charts.power)
    return charts.lines("Calibration", x, y, [*series, exact])


def overlaps(result: Result) -> Markup | None:
    """Draw the overlaps that honest lines have, and those that the textbook nulls expect."""
    seen = [share for share in result.overlaps.get("observed", ()) if share > 0][: _MOST_SHARED + 1]
    if not seen:
        return None
    series = []
    for name, curve in result.overlaps.items():
        if name != "observed":
            title, colour = _null(name)
            series.append(Series(title, list(enumerate(curve)), colour, dashed=title == _DASHED))
    series.append(Series("Observed", list(enumerate(seen)), "ink", dots=True))
    x = Axis("Shared contacts", 0, max(2, len(seen) - 1), whole=True)
    low = 10.0 ** (floor(log10(seen[-1])) - 2)
    y = Axis("Share of honest pairs with at least so many", low, 1, log=True, form=charts.power)
    return charts.lines("Expected and observed overlaps", x, y, series)


def self_check(result: Result) -> Markup:
    """Draw the recall that the self-check estimates, beside the true one."""
    days = list(enumerate(result.days))
    estimates = [(at, day.estimated_recall) for at, day in days if day.estimated_recall is not None]
    series = [
        _shares(
            "True", "blue", ((at, day.window_recall) for at, day in days), band=True, dots=False
        ),
        Series("Estimated without labels", estimates, "orange"),
    ]
    y = _share_axis("Recall among the lines being examined")
    return charts.lines("Estimated and true recall", _day_axis(result), y, series)
