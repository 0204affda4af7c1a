"""What a null is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from detector.deciding.cuts import Cuts
from detector.deciding.looks import Fit, Look
from detector.graph import Graph, Lines
from detector.method import Method
from detector.records.calls import Bools
from detector.records.lines import Line
from detector.scoring.matches import Probes, Span
from detector.scoring.rings import Scorer


class Established:
    """The uncut lines that were connected long ago, in their fixed random order.

    They are read once a tick, as far as its cohorts need them.
    """

    def __init__(self, lines: Lines, method: Method, start: int, tick: int) -> None:
        self._lines, self._method, self._start, self._tick = lines, method, start, tick
        self._probes, self._tested = Probes.of([]), np.zeros(0, bool)
        self._last: Line | None = None
        self._exhausted = False

    def page(self, span: Span, skip: int, count: int) -> tuple[Probes, Bools]:
        """Up to `count` of those established for a span, and which of them may be probes."""
        while True:
            rows = np.flatnonzero(self._probes.since < self._before(span.since))[
                skip : skip + count
            ]
            if len(rows) == count or self._exhausted:
                return self._probes.take(rows), self._tested[rows]
            self._read(count - len(rows) + count // 20)

    def _before(self, since: int) -> int:
        # Recent lines stay out: returners among the controls would hide the others.
        return max(since - self._method.lookback - self._method.grace, self._start + 1)

    def _read(self, count: int) -> None:
        lines = self._lines.established(self._before(self._tick), self._last, count)
        self._exhausted, self._last = len(lines) < count, lines[-1] if lines else None
        self._probes = Probes.join([self._probes, Probes.of(lines)])
        self._tested = np.append(self._tested, np.fromiter(map(self._method.tests, lines), bool))


@dataclass(frozen=True)
class Cohort:
    """New lines that were connected on one tick and are due the same look. None is a hub."""

    lines: Sequence[Line]
    span: Span
    graph: Graph
    scorer: Scorer
    established: Established
    cuts: Cuts
    # New lines in the window that have been, or are being, examined.
    family_size: int


# One look for each line of the cohort, and the fit if the null has controls.
Null = Callable[[Cohort], tuple[list[Look], Fit | None]]
