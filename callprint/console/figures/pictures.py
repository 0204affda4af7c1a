"""Two lines as pictures, drawn from nothing but the evidence in an alert or a comparison."""

from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from math import cos, pi, sin, sqrt

from markupsafe import Markup

from callprint.cases.comparing import SideBySide
from callprint.cases.people import PersonLine
from callprint.cases.rings import Ring
from callprint.cases.zone import local_date
from callprint.reports import charts
from callprint.reports.charts import Axis, tag, text
from callprint_detector.cases.alerts import Alert, SharedContact
from callprint_detector.ticks import day_of, tick_of

# Only this many contacts are drawn: those with the largest shares. A table lists them all.
MOST_DRAWN = 12
_WIDTH, _ROW = 440, 24
_MOST_OTHERS = 48


def circles(alert: Alert | SideBySide, old: str = "Old line", new: str = "New line") -> Markup:
    """Draw each line among its own contacts, with the contacts that they share between them."""
    shown = alert.evidence[:MOST_DRAWN]
    height = max(230, 2 * _ROW + 30 * len(shown))
    middle, largest = height / 2, max(shared.share for shared in shown)
    left, right, column = 68, _WIDTH - 68, _WIDTH / 2
    links, dots = [], []
    for at, shared in enumerate(shown):
        y = middle + 30 * (at - (len(shown) - 1) / 2)
        for x, edge, colour in ((left, column - 68, "blue"), (right, column + 68, "orange")):
            bend = (x + edge) / 2
            path = f"M{x},{middle} C{bend},{middle} {bend},{y} {edge},{y}"
            width = {"stroke-width": 0.7 + 3.5 * shared.share / largest}
            links.append(tag("path", f"link {colour}", "", d=path, **width))
        hint = tag("title", "", f"{shared.contact}: {shared.share:.0%} of the score")
        radius = 2 + 9 * sqrt(shared.share / largest)
        dots += [
            tag("rect", "pill", hint, x=column - 68, y=y - 13, width=136, height=26, rx=13),
            tag(
                "circle",
                "purple" if shared.old_contact else "green",
                cx=column - 55,
                cy=y,
                r=radius,
            ),
            text(_short(shared.contact), "value small", column - 41, y + 4),
        ]
    if more := len(alert.evidence) - len(shown):
        dots.append(text(f"and {more} more", "middle", column, height - 6))
    for x, name, colour, contacts, facing, anchor, outside in (
        (left, old, "blue", alert.old_contacts, pi, "", 0),
        (right, new, "orange", alert.new_contacts, 0.0, "end", _WIDTH),
    ):
        others = max(0, contacts - alert.overlap)
        dots += _others(x, middle, min(others, _MOST_OTHERS), facing, colour)
        dots += [
            tag("circle", colour, cx=x, cy=middle, r=15),
            text(name, "middle value strong", x, middle - 80),
            text(f"{others:,} not shared", anchor, outside, middle + 88),
        ]
    return _drawing(
        "The two lines' circles, and the contacts that they share", height, links + dots
    )


def _others(x: float, y: float, count: int, facing: float, colour: str) -> list[Markup]:
    """Draw a line's unshared contacts as dots, on arcs that face away from the shared ones."""
    dots: list[Markup] = []
    for radius, room in ((34, 11), (48, 16), (62, 21)):
        here = min(room, count - len(dots))
        for at in range(here):
            angle = facing + (at - (here - 1) / 2) * 1.1 * pi / room
            place = {"cx": x + radius * cos(angle), "cy": y + radius * sin(angle)}
            dots.append(tag("circle", f"{colour} faint", "", r=3.5, **place))
    return dots


def timeline(
    evidence: Sequence[SharedContact],
    connected: date,
    look_days: int,
    cut_on: datetime | None,
    begins: str = "connected",
) -> Markup:
    """Draw a row for each shared contact, with a mark for each day on which a line called it.

    The evidence counts its days from `connected`, and the picture labels that day with `begins`.
    """
    shown = evidence[:MOST_DRAWN]
    # Calls are counted by UTC's days, but billing's two moments are named as billing names them.
    named = local_date(connected)
    connected = day_of(tick_of(connected))
    cut = tick_of(cut_on) - tick_of(connected) if cut_on else 0
    first = min(cut - 1, -7, *(days for shared in shown for days in shared.old_days))
    days, top = Axis("", first, max(look_days, cut + 1)), 36
    bottom, left, right = top + _ROW * len(shown), 108, _WIDTH - 8

    def x(day: float) -> float:
        return left + days.place(day) * (right - left)

    parts, width = [], max(1.5, min(9, x(1) - x(0) - 1))
    for at, shared in enumerate(shown):
        y = top + _ROW * (at + 0.5)
        parts += [
            tag("line", "grid", x1=left, x2=right, y1=y, y2=y),
            text(_short(shared.contact), "end small", left - 7, y + 4),
        ]
        for colour, listed in (("blue", shared.old_days), ("orange", shared.new_days)):
            for day in listed:
                hint = tag("title", "", str(connected + timedelta(day)))
                box = {"x": x(day + 0.5) - width / 2, "y": y - 6, "width": width, "height": 12}
                parts.append(tag("rect", colour, hint, rx=1, **box))
    # Labels lie left of their lines, so the later one goes above the other line's top.
    moments = [(0, begins, "orange", named)]
    if cut_on:
        moments.append((cut, "cut", "blue", local_date(cut_on)))
    for (day, name, colour, when), level in zip(
        sorted(moments, reverse=True), (11, 28), strict=False
    ):
        ends = {"x1": x(day), "x2": x(day), "y1": level - 10, "y2": bottom}
        parts += [
            tag("line", f"line dashed {colour}", "", **ends),
            text(f"{name} {when.day} {when:%b}", "end value", x(day) - 5, level),
        ]
    for mark, anchor in (
        (days.low, ""),
        ((days.low + days.high) // 2, "middle"),
        (days.high, "end"),
    ):
        when = connected + timedelta(mark)
        parts.append(text(f"{when.day} {when:%b}", anchor, x(mark), bottom + 16))
    return _drawing("Days of contact, passing from the old line to the new", bottom + 22, parts)


def chain(lines: Sequence[PersonLine], today: date) -> Markup:
    """Draw a bar for each of a person's lines, from its connection to its cut or to `today`."""
    known = [when.date() for line in lines for when in (line.connected, line.cut) if when]
    last = max([today, *known])
    # The first line may be years old, and would squeeze the returns into a corner.
    later = sorted(known)[1:] if lines[0].connected else known
    recent = min([last, *later])
    first = recent - timedelta(max(7, (last - recent).days // 3))
    days, left, right = Axis("", first.toordinal(), last.toordinal() + 1), 10, _WIDTH - 10

    def x(when: date) -> float:
        return left + max(0, days.place(when.toordinal())) * (right - left)

    parts, bottom = [], 40 * len(lines) + 4
    for at, line in enumerate(lines):
        y, begun = 40 * at + 22, line.connected.date() if line.connected else first
        start, end = x(begun), x(line.cut.date()) if line.cut else right
        colour = "blue" if line.cut else "orange" if line.state == "active" else "grey"
        cut = local_date(line.cut) if line.cut else None
        ended = f"cut {cut.day} {cut:%b}" if cut else line.state
        anchor, place = ("end", end) if start > _WIDTH / 2 else ("", start)
        parts += [
            tag("line", "grid", x1=left, x2=right, y1=y + 6, y2=y + 6),
            tag("rect", colour, "", x=start, y=y, width=max(3, end - start), height=12, rx=3),
            text(f"{_short(line.number)}, {ended}", f"value {anchor}", place, y - 6),
        ]
    for when, anchor in ((first, ""), (first + (last - first) / 2, "middle"), (last, "end")):
        place = right if when == last else x(when)
        parts.append(text(f"{when.day} {when:%b %Y}", anchor, place, bottom + 12))
    return _drawing("The person's lines, one after another", bottom + 18, parts)


def ring(found: Ring, here: str, link: Callable[[str], str]) -> Markup:
    """Draw a row of lines for each person, with an arc between each two people who are tied.

    `here` is the id of the case in hand, and `link` gives the address of a case's page.
    """
    box, gap, row = 124, 30, 38
    right = max(map(len, found.people)) * (box + gap) - gap
    parts = []
    for first, second in found.ties:
        top, bottom = row * first + 16, row * second + 16
        bulge = right + 24 + 130 * (second - first) / len(found.people)
        path = f"M{right},{top} C{bulge},{top} {bulge},{bottom} {right},{bottom}"
        parts.append(tag("path", "line purple", "", d=path))
    for at, person in enumerate(found.people):
        for back, line in enumerate(reversed(person)):
            x, y, case_id = right - box - back * (box + gap), row * at + 3, found.cases.get(line)
            shape = "pill here" if case_id == here else "pill"
            label = Markup().join(
                [
                    tag("rect", shape, "", x=x + 1, y=y, width=box - 2, height=26, rx=13),
                    text(_short(line.number), "middle value", x + box / 2, y + 17),
                ]
            )
            parts.append(tag("a", "", label, href=link(case_id)) if case_id else label)
            if back:
                follows = line in found.earlier.get(person[-back], ())
                parts.append(text("→" if follows else "and", "middle", x + box + gap / 2, y + 17))
    width = right + (130 if found.ties else 0)
    inside = Markup().join([tag("title", "", "The lines that cases join to this one"), *parts])
    box_of_all = f"0 0 {width} {row * len(found.people)}"
    return tag("svg", "chart ring", inside, viewBox=box_of_all, width=round(1.15 * width))


def among_controls(alert: Alert) -> Markup:
    """Draw how well the comparable lines matched anyone, and mark this match among them."""
    top = max(alert.control_histogram)
    return charts.histogram(
        "How well comparable lines matched anyone",
        Axis("Strength of the best match", 0, 2),
        Axis("Comparable lines", 0.5, max(10, top * 2), log=True),
        alert.control_histogram,
        ("this line", 2 * alert.score - alert.runner_up),
    )


def _short(number: str) -> str:
    return number if len(number) <= 14 else f"…{number[-13:]}"


def _drawing(title: str, height: float, parts: list[Markup]) -> Markup:
    inside = Markup().join([tag("title", "", title), *parts])
    return tag("svg", "chart", inside, viewBox=f"0 0 {_WIDTH} {height}", role="img")
