"""Charts as SVG. They name classes of the style sheet, and carry no style of their own."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from typing import Literal

from markupsafe import Markup

Colour = Literal["blue", "orange", "green", "purple", "red", "grey", "ink"]
Point = tuple[float, float]

_WIDTH, _HEIGHT = 440, 270
_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 422, 26, 226
_MOST_TICKS = 6
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def plain(value: float) -> str:
    """Write a number with thousands separators and no needless decimals."""
    return f"{value:,.10g}"


def power(value: float) -> str:
    """Write a value for a log axis: plainly from 0.01 up, and below that as a power of ten."""
    return plain(value) if value >= 0.01 else "10" + str(round(log10(value))).translate(_RAISED)


@dataclass(frozen=True)
class Axis:
    """A chart's scale from `low` to `high`. `form` writes the values that label it."""

    label: str
    low: float
    high: float
    log: bool = False
    form: Callable[[float], str] = plain
    # The values to label. If none are given, a few round ones are chosen, and whole ones if
    # `whole`.
    ticks: Sequence[float] = ()
    whole: bool = False

    def place(self, value: float) -> float:
        """Return where a value lies along the axis, from 0 at `low` to 1 at `high`.

        A log axis puts zero well below `low`.
        """
        low, high = self.low, self.high
        if self.log:
            value, low, high = log10(max(value, low * 1e-30)), log10(low), log10(high)
        return (value - low) / (high - low) if high > low else 0.5

    def marks(self) -> Sequence[float]:
        """Return the values to label: `ticks`, or else a few round ones."""
        if self.ticks or self.high <= self.low:
            return self.ticks or [self.low]
        if self.log:
            top, bottom = floor(log10(self.high) + 1e-9), ceil(log10(self.low) - 1e-9)
            stride = max(1, ceil((top - bottom) / _MOST_TICKS))
            return [10.0**exponent for exponent in range(top, bottom - 1, -stride)]
        least = max((self.high - self.low) / _MOST_TICKS, self.whole)
        unit = 10.0 ** floor(log10(least))
        step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= least)
        first, last = ceil(self.low / step - 1e-9), floor(self.high / step + 1e-9)
        return [step * at for at in range(first, last + 1)]


@dataclass(frozen=True)
class Series:
    """One line of a chart, under its name in the legend."""

    name: str
    points: Sequence[Point]
    colour: Colour = "blue"
    # The low and high end of an interval at each point.
    band: Sequence[tuple[float, float]] = ()
    dashed: bool = False
    dots: bool = False


def lines(title: str, x: Axis, y: Axis, series: Sequence[Series]) -> Markup:
    """Draw a line chart and its legend. Whatever lies outside the axes is clipped."""
    shown = [one for one in series if one.points]
    bands, strokes, dots = [], [], []
    for one in shown:
        if one.band:
            spans = list(zip((at for at, _ in one.points), one.band, strict=True))
            lower = [(at, low) for at, (low, _) in spans]
            upper = [(at, high) for at, (_, high) in spans]
            outline = lower + upper[::-1]
            bands.append(tag("polygon", f"band {one.colour}", points=_path(outline, x, y)))
        strokes.append(tag("polyline", f"line {_classes(one)}", points=_path(one.points, x, y)))
        for a, b in one.points if one.dots or len(one.points) == 1 else ():
            if 0 <= x.place(a) <= 1 and 0 <= y.place(b) <= 1:
                hint = tag("title", "", f"{one.name}: {y.form(b)} at {x.form(a)}")
                dots.append(tag("circle", one.colour, hint, cx=_x(x, a), cy=_y(y, b), r=2.8))
    # A nested drawing clips with no id, so that a page may have any number of charts.
    box = {"x": _LEFT, "y": _TOP - 2, "width": _RIGHT - _LEFT, "height": _BOTTOM - _TOP + 4}
    view = " ".join(map(str, box.values()))
    plot = tag("svg", "", Markup().join(bands + strokes), viewBox=view, **box)
    ticks = [text(x.form(at), "middle", _x(x, at), _BOTTOM + 18) for at in x.marks()]
    keys = (tag("li", _classes(one), one.name) for one in shown)
    legend = tag("ul", "legend", Markup().join(keys))
    return _chart(title, x.label, y, [*ticks, plot, *dots]) + legend


def bars(
    title: str, label: str, y: Axis, values: Sequence[tuple[str, float]], colour: Colour = "blue"
) -> Markup:
    """Draw a bar chart, with one bar for each name and its value above it."""
    room, parts = (_RIGHT - _LEFT) / max(1, len(values)), []
    for at, (name, value) in enumerate(values):
        middle, top, width = _LEFT + room * (at + 0.5), _y(y, value), min(0.7 * room, 64)
        box = {"x": middle - width / 2, "y": top, "width": width, "height": _BOTTOM - top}
        parts += [
            tag("rect", colour, "", rx=2, **box),
            text(y.form(value), "middle value", middle, top - 5),
            text(name, "middle", middle, _BOTTOM + 18),
        ]
    return _chart(title, label, y, parts)


def histogram(
    title: str, x: Axis, y: Axis, counts: Sequence[int], mark: tuple[str, float]
) -> Markup:
    """Draw counts as equal bins across the x axis, with a labelled line at the value of `mark`."""
    room, parts = (_RIGHT - _LEFT) / len(counts), []
    for at, count in enumerate(counts):
        if count:
            box = {"y": _y(y, count), "width": room - 1, "height": _BOTTOM - _y(y, count)}
            parts.append(
                tag("rect", "grey", tag("title", "", f"{count:,}"), x=_LEFT + room * at, **box)
            )
    name, across = mark[0], _x(x, mark[1])
    anchor, gap = ("end", -6) if x.place(mark[1]) > 0.8 else ("", 6)
    parts += [
        tag("line", "line orange", x1=across, x2=across, y1=_TOP, y2=_BOTTOM),
        text(name, f"value {anchor}", across + gap, _TOP + 12),
        *(text(x.form(at), "middle", _x(x, at), _BOTTOM + 18) for at in x.marks()),
    ]
    return _chart(title, x.label, y, parts)


def _chart(title: str, across: str, y: Axis, parts: Iterable[Markup]) -> Markup:
    frame = [text(y.label, "label", 0, 12)]
    for value in y.marks():
        level = _y(y, value)
        frame.append(tag("line", "grid", x1=_LEFT, x2=_RIGHT, y1=level, y2=level))
        frame.append(text(y.form(value), "end", _LEFT - 7, level + 4))
    frame.append(tag("line", "axis", x1=_LEFT, x2=_RIGHT, y1=_BOTTOM, y2=_BOTTOM))
    frame.append(text(across, "middle label", (_LEFT + _RIGHT) / 2, _HEIGHT - 5))
    inside = Markup().join([tag("title", "", title), *frame, *parts])
    return tag("svg", "chart", inside, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img")


def _classes(series: Series) -> str:
    return f"{series.colour} dashed" if series.dashed else series.colour


def _x(axis: Axis, value: float) -> float:
    return _LEFT + axis.place(value) * (_RIGHT - _LEFT)


def _y(axis: Axis, value: float) -> float:
    return _BOTTOM - axis.place(value) * (_BOTTOM - _TOP)


def _path(points: Iterable[Point], x: Axis, y: Axis) -> str:
    return " ".join(f"{_x(x, a):.1f},{_y(y, b):.1f}" for a, b in points)


def text(words: str, classes: str, x: float, y: float) -> Markup:
    """Write an SVG label at (x, y)."""
    return tag("text", classes, words, x=x, y=y)


def tag(name: str, classes: str, inside: str = "", **attributes: str | float) -> Markup:
    """Write one SVG or HTML element.

    Its attributes are escaped, and so is `inside` unless it is `Markup`.
    """
    pairs = Markup().join(
        Markup(' {}="{}"').format(key, value if isinstance(value, str) else round(value, 1))
        for key, value in {"class": classes, **attributes}.items()
        if value != ""
    )
    return Markup("<{0}{1}>{2}</{0}>").format(name, pairs, inside)
