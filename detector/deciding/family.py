"""The family: the new lines in the rolling window, each with its latest look."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from detector.deciding.looks import Fit, Look
from detector.graph import Graph
from detector.method import Method
from detector.records.lines import Line, LineKey


def window_at(method: Method, start: int, tick: int) -> range:
    """The connection ticks of the family that is tested as `tick` closes."""
    return range(max(start + 1, tick + 1 - method.window), tick + 1)


@dataclass
class Family:
    """Every line that the false-discovery rate is taken over as `tick` closes."""

    method: Method
    tick: int
    window: range
    lines: dict[LineKey, Line]
    looks: dict[LineKey, Look]
    # By connection tick and the look's days.
    fits: dict[tuple[int, int], Fit]

    @classmethod
    def read(cls, graph: Graph, method: Method, start: int, tick: int) -> Self:
        """Each line keeps just its latest look, so `tick` is the last closed one or the next."""
        window = window_at(method, start, tick)
        lines = {line.key: line for line in graph.lines.connected(window) if method.tests(line)}
        looks = {look.line: look for look in graph.decisions.looks(window) if look.line in lines}
        fits = {(fit.since, fit.look): fit for fit in graph.decisions.fits(window)}
        return cls(method, tick, window, lines, looks, fits)

    def due(self) -> dict[tuple[int, int], list[Line]]:
        """Lines due a look, by connection tick and days. A late one gets its latest look."""
        days_at = {
            since: max((d for d in self.method.looks if d <= self.tick + 1 - since), default=0)
            for since in self.window
        }
        due: dict[tuple[int, int], list[Line]] = {}
        for key, line in self.lines.items():
            if days_at[key.since] > (self.looks[key].days if key in self.looks else 0):
                due.setdefault((key.since, days_at[key.since]), []).append(line)
        return {span: sorted(due[span], key=lambda line: line.number) for span in sorted(due)}

    def update(self, looks: Iterable[Look], fits: Iterable[Fit]) -> None:
        """Take today's looks and fits in place of earlier ones."""
        self.looks.update((look.line, look) for look in looks)
        self.fits.update(((fit.since, fit.look), fit) for fit in fits)
