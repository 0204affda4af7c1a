"""What a null is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from callprint_detector.controls.cuts import Cuts
from callprint_detector.controls.fits import Fit
from callprint_detector.controls.ranks import Ranks
from callprint_detector.method import Method
from callprint_detector.records.calls import Bools
from callprint_detector.records.lines import Line
from callprint_detector.scoring.graph import Lines, RecordGraph
from callprint_detector.scoring.looks import Look
from callprint_detector.scoring.matches import Probes, Span
from callprint_detector.scoring.rings import Scorer


class Established:
    """The uncut lines that were connected long ago, in their fixed random order.

    They are read once a tick, as far as its cohorts need them.
    """

    def __init__(self, lines: Lines, method: Method, start: int, tick: int) -> None:
        self._lines, self._method, self._start, self._tick = lines, method, start, tick
        self._probes, self._tested = Probes.of([]), np.zeros(0, bool)
        self._exhausted = False

    def page(self, span: Span, skip: int, count: int) -> tuple[Probes, Bools]:
        """Up to `count` established lines after the first `skip`, and which may be probes."""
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
        last = self._probes.number[-1] if len(self._probes) else None
        more = self._lines.established(self._before(self._tick), last, count)
        self._probes, self._exhausted = Probes.join([self._probes, more]), len(more) < count
        self._tested = np.append(self._tested, self._method.tests_each(more.number, more.segment))


class Kept(NamedTuple):
    """An earlier cohort's controls of the same look.

    They serve again if a `sample` of so many fresh controls agrees with them.
    """

    fit: Fit
    ranks: Ranks
    sample: int


@dataclass(frozen=True)
class Cohort:
    """New lines that were connected on one tick and are due the same look. None is a hub."""

    lines: Sequence[Line]
    span: Span
    graph: RecordGraph
    scorer: Scorer
    established: Established
    cuts: Cuts
    # About how many lines the window will hold. A larger family needs more controls.
    family_size: int
    # The latest controls of the same look, and the terms on which they may serve again.
    last: Ranks | None = None
    kept: Kept | None = None


class Examined(NamedTuple):
    """One look for each line of a cohort, and its controls if the null has any."""

    looks: list[Look]
    fit: Fit | None = None
    ranks: Ranks | None = None
