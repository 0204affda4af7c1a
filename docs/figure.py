"""Draws the figure of method.md from a simulated operator: python -m docs.figure"""

from pathlib import Path

import numpy as np
from markupsafe import Markup

from callprint.lab import simulation
from callprint.reports.charts import Axis, Colour, Series, lines, tag, text
from callprint.reports.pages import percent, stylesheet
from callprint_detector.closing import close_tick
from callprint_detector.controls.drawing import HISTOGRAM_BINS
from callprint_detector.memory import MemoryGraph
from callprint_detector.method import Method
from callprint_detector.ticks import tick_of

SCENARIO = simulation.Scenario(subscribers=10_000, joiners=0.004, leavers=0.003, tail_days=7)
EDGES = np.linspace(0, 2, HISTOGRAM_BINS + 1)


def histograms() -> dict[tuple[str, Colour], np.ndarray]:
    operator, method = simulation.Operator(SCENARIO), Method(looks=(7,))
    graph = MemoryGraph(start := tick_of(SCENARIO.start))
    for calls in operator.days():
        graph.add(calls)
    graph.add(events=operator.events())
    closings = [close_tick(graph, method, start, start + d) for d in range(SCENARIO.total_days)]
    returners, strengths = dict(operator.truth), ([], [])
    for look in (look for closing in closings for look in closing.looks if look.hypotheses):
        strength = 2 * look.suspects[0].score - look.runner_up if look.suspects else 0
        strengths[look.line.number in returners].append(strength)
    return {
        ("controls", "grey"): np.sum([fit.histogram for c in closings for fit in c.fits], axis=0),
        ("honest newcomers", "blue"): np.histogram(strengths[0], EDGES)[0],
        ("returners", "orange"): np.histogram(strengths[1], EDGES)[0],
    }


def main() -> None:
    series, keys = [], []
    for (name, colour), counts in histograms().items():
        tail = np.cumsum(counts[::-1])[::-1] / counts.sum()
        series.append(Series(name, [p for p in zip(EDGES, tail, strict=False) if p[1]], colour))
        y = 160 + 17 * len(series)
        keys += [
            tag("line", f"line {colour}", x1=200, x2=220, y1=y - 4, y2=y - 4),
            text(name, "value", 226, y),
        ]
    x = Axis("Strength of the best match (z), after 7 days", 0, 1.5)
    y = Axis("Share of lines at least this strong", 0.001, 1, log=True, form=percent)
    chart = lines("Controls, honest newcomers and returners", x, y, series).split("<ul")[0]
    page = ":root { background: var(--card); font-family: sans-serif }"
    style = f"<style>{stylesheet()} {page}</style>"
    body = str(chart).removesuffix("</svg>") + style + str(Markup().join(keys))
    body = body.replace('viewBox="0 0 440 270"', 'viewBox="-10 -10 460 290"', 1)
    body = body.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg" width="600"', 1)
    Path(__file__).with_name("controls.svg").write_text(f"{body}</svg>\n", "utf-8")


if __name__ == "__main__":
    main()
